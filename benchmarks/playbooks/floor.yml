---
- name: The least that any module costs
  hosts: kube_node
  gather_facts: false
  become: true
  tasks:
    - name: Do nothing on every host
      ansible.builtin.ping:
