---
- name: The role in a play of one's own, in batches
  hosts: kube_node
  gather_facts: false
  serial: 10
  roles:
    - nicfleet.ainic.label_nodes
