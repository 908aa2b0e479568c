---
- name: Work once for all hosts
  ansible.builtin.import_tasks: publish.yml
  run_once: true # noqa: run-once[task]
