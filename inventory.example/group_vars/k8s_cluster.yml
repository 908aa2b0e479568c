---
# Without this, the credentials come from the environment or from the control plane.
# ainic_kubeconfig: ~/.kube/config

node_labels:
  site: lab
