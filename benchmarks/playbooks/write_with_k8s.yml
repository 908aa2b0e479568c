---
- name: Write labels with kubernetes.core alone
  hosts: localhost
  gather_facts: false
  tasks:
    - name: List the Nodes
      kubernetes.core.k8s_info:
        kubeconfig: "{{ ainic_kubeconfig }}"
        kind: Node

    - name: Patch them in one task
      kubernetes.core.k8s:
        kubeconfig: "{{ ainic_kubeconfig }}"
        state: patched
        definition: "{{ lookup('ansible.builtin.file', manifests_file) | from_json }}"
