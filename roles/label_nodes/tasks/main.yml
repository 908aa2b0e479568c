---
- name: Read the hosts
  ansible.builtin.import_tasks: read.yml

- name: Publish the labels
  ansible.builtin.import_tasks: finish_batch.yml
