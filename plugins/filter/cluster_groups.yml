---
DOCUMENTATION:
  name: cluster_groups
  short_description: Name the inventory groups that hold Kubernetes Nodes
  version_added: 1.0.0
  author: nicfleet.ainic contributors
  description:
    - Returns those of Kubespray's groups of Nodes that the inventory has, under old or new names, or else V(all).
  options:
    _input:
      description: The variable C(groups).
      type: dict
      required: true

EXAMPLES: |
  - name: Visit every Node, but no etcd-only or bastion host
    hosts: "{{ groups | nicfleet.ainic.cluster_groups }}"
    roles:
      - nicfleet.ainic.label_nodes

RETURN:
  _value:
    description: Group names, for a play's C(hosts).
    type: list
    elements: str
