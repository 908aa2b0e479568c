---
- name: Choose the hosts of the next play
  ansible.builtin.set_fact:
    ainic_chosen_hosts: "{{ ainic_choice }}"
  delegate_to: localhost
  delegate_facts: true
  vars:
    ansible_become: false # The keyword would lose against the inventory.
  run_once: true # noqa: run-once[task]
