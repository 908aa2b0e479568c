---
- name: Label the Nodes
  ansible.builtin.import_tasks: run.yml
  vars:
    ainic_job: label
