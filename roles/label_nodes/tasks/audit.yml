---
- name: Read the host and compute its labels
  nicfleet.ainic.read_host:
    audit: true
  become: true
  register: ainic_host
  ignore_errors: true
  ignore_unreachable: true

- name: Compare with the clusters
  ansible.builtin.import_tasks: clusters.yml

- name: Finish
  ansible.builtin.import_tasks: summary.yml
