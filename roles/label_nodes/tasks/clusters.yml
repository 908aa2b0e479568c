---
- name: Group the hosts by cluster
  nicfleet.ainic.gather_hosts:
  register: ainic_run
  run_once: "{{ ainic_once }}"

- name: Read admin.conf from the first control plane host that has it
  ansible.builtin.slurp:
    src: "{{ ainic_source.path }}"
  delegate_to: "{{ ainic_source.host }}"
  become: true
  no_log: true
  register: ainic_admin_conf
  failed_when: false
  ignore_unreachable: true
  # With run_once, ignore_unreachable alone would still end the play.
  ignore_errors: true
  loop: "{{ ainic_run.control_plane | default([]) }}"
  loop_control:
    loop_var: ainic_source
    break_when: ainic_admin_conf.content is defined
  run_once: "{{ ainic_once }}"

- name: Compare the Nodes with their hosts, and patch what differs
  nicfleet.ainic.sync_cluster:
    cluster: "{{ ainic_cluster.number }}"
  delegate_to: "{{ ainic_cluster.api_host }}"
  become: false
  loop: "{{ ainic_run.clusters | default([]) }}"
  loop_control:
    loop_var: ainic_cluster
    label: "{{ ainic_cluster.title }}"
  run_once: "{{ ainic_once }}"
