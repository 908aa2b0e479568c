---
- name: Audit the hosts
  ansible.builtin.import_tasks: main.yml
  vars:
    ainic_job: audit
