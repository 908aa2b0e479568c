---
- name: Read the host and compute its labels
  nicfleet.ainic.read_host:
  become: true
  register: ainic_host
  # A failure counts at the end. Only for Kubespray must the host drop out now, before its role runs.
  ignore_errors: "{{ ainic_output | default('') != 'kubespray' }}"
  ignore_unreachable: true

- name: Compare with the clusters
  ansible.builtin.import_tasks: clusters.yml

- name: Publish on the hosts
  ansible.builtin.import_tasks: hosts.yml

- name: Finish
  ansible.builtin.import_tasks: summary.yml
