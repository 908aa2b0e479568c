---
- name: Read the host and compute its labels
  nicfleet.ainic.read_host:
  become: true
  register: ainic_host
  # A failure counts at the end, so that the others are labelled even if a whole batch fails.
  ignore_errors: true
  ignore_unreachable: true

- name: Compare with the clusters
  ansible.builtin.import_tasks: clusters.yml

- name: Publish on the hosts
  ansible.builtin.import_tasks: hosts.yml

- name: Finish
  ansible.builtin.import_tasks: summary.yml

# Only these hosts fail, so that Kubespray's role still runs on the others.
- name: Keep a host that failed from Kubespray's role
  ansible.builtin.fail:
    msg: "{{ ainic_host.msg }}"
  when: ainic_host is failed and ainic_host.for_kubespray is defined
  run_once: "{{ not ainic_run.kubespray_errors | default(true) and ainic_once }}"
