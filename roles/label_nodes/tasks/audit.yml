---
- name: Audit the hosts
  ansible.builtin.import_tasks: run.yml
  vars:
    ainic_job: audit
