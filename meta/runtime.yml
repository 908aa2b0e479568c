---
requires_ansible: ">=2.18.0"
action_groups:
  k8s:
    - metadata:
        extend_group:
          - kubernetes.core.k8s
    - k8s_node_labels
