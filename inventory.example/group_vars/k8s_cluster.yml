---
# Without this, the credentials come from the environment or from the control plane.
# ainic_kubeconfig: ~/.kube/config

node_labels:
  site: lab

ainic_classes:
  training:
    - {key: fabric.health, operator: In, values: [ok]}
    - {key: nic.count, operator: Gte, values: [8]}
    - {key: nic.firmware-version, operator: Gte, values: [1.117.5-a-45]}
    - {key: gpu.count, operator: Gte, values: [8]}
    - {key: memory.gib, operator: Gte, values: [1024]}
