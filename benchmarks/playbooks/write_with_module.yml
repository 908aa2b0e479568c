---
- name: Write labels with k8s_node_labels
  hosts: localhost
  gather_facts: false
  tasks:
    - name: List and patch the Nodes
      nicfleet.ainic.k8s_node_labels:
        kubeconfig: "{{ ainic_kubeconfig }}"
        hosts: "{{ lookup('ansible.builtin.file', hosts_file) | from_json }}"
