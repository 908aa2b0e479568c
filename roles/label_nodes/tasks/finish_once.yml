---
- name: Work once for all hosts
  ansible.builtin.import_tasks: finish.yml
  run_once: true # noqa: run-once[task]
