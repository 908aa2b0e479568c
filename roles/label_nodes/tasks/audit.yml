---
- name: Read the hosts
  ansible.builtin.import_tasks: read_for_audit.yml

- name: Compare and report
  ansible.builtin.import_tasks: finish_batch.yml
