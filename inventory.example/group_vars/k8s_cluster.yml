---
# Without this, the credentials come from the environment or from the control plane.
# ainic_kubeconfig: ~/.kube/config

node_labels:
  site: lab

ainic_classes:
  training:
    - {key: fabric.health, operator: In, values: [ok]}
    - {key: fabric.count, operator: Gte, values: [8]}
    - {key: gpu.count, operator: Gte, values: [8]}
