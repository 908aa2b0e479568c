---
- name: Only read the hosts
  hosts: kube_node
  gather_facts: false
  become: true
  tasks:
    - name: Read the cards and GPUs
      nicfleet.ainic.ainic_facts:
        root: "{{ ainic_root }}"
