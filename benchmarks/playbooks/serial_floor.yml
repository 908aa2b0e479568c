---
- name: The least that any module costs, in batches
  hosts: kube_node
  gather_facts: false
  serial: 10
  become: true
  tasks:
    - name: Do nothing on every host
      ansible.builtin.ping:
