---
- name: The least that it costs to show every host as changed
  hosts: kube_node
  gather_facts: false
  tasks:
    - name: Report a change, with no module
      ansible.builtin.debug:
        msg: changed
      changed_when: true
