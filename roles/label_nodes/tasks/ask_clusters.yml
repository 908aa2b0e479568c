---
- name: Get credentials from the control plane, if none are set
  nicfleet.ainic.fetch_admin_conf:
  delegate_to: "{{ ainic_source | default('localhost') }}"
  become: true
  no_log: true
  ignore_errors: true # One host's broken variables must not fail the batch.
  register: ainic_admin_conf
  loop: "{{ ainic_batch.control_plane }}"
  loop_control:
    loop_var: ainic_source
    break_when: ainic_admin_conf.fallback is defined

- name: Read the Nodes and, in a labelling run, update them
  nicfleet.ainic.sync_cluster:
    group: "{{ ainic_cluster.group }}"
  delegate_to: "{{ ainic_cluster.api_host | default('localhost') }}"
  vars:
    ansible_become: false # The keyword would lose against the inventory.
  no_log: true
  ignore_errors: true # Nor must those of ainic_api_host.
  register: ainic_synced
  loop: "{{ ainic_batch.clusters }}"
  loop_control:
    loop_var: ainic_cluster
