---
# The controller's tasks are delegated, so that they do not hang on the first host's connection variables.
# Their results hold a whole batch, and one a credential, so no_log keeps them out of -v.
- name: Group the hosts by cluster
  nicfleet.ainic.group_hosts:
  delegate_to: localhost
  vars: &unprivileged
    ansible_become: false # The keyword would lose against the inventory.
  no_log: true
  register: ainic_batch

- name: Read admin.conf from the first control plane host that has it
  nicfleet.ainic.fetch_admin_conf:
  delegate_to: "{{ ainic_source }}"
  become: true
  no_log: true
  ignore_errors: true # One host's broken variables must not fail the batch.
  register: ainic_admin_conf
  loop: "{{ ainic_batch.control_plane }}"
  loop_control:
    loop_var: ainic_source
    break_when: ainic_admin_conf.fallback is defined

- name: Compare the Nodes with their hosts, and patch what differs
  nicfleet.ainic.sync_cluster:
    group: "{{ ainic_cluster.group }}"
  delegate_to: "{{ ainic_cluster.api_host }}"
  vars: *unprivileged
  no_log: true
  ignore_errors: true # Nor must those of ainic_api_host.
  register: ainic_synced
  loop: "{{ ainic_batch.clusters }}"
  loop_control:
    loop_var: ainic_cluster

- name: Work out each host's outcome
  nicfleet.ainic.settle_hosts:
  delegate_to: localhost
  vars: *unprivileged
  no_log: true
  register: ainic_settled

- name: Remember this batch for the next ones
  ansible.builtin.set_fact:
    "{{ ainic_settled.memo_name }}": "{{ ainic_settled.memo }}" # noqa: var-naming[no-jinja]
  delegate_to: localhost
  delegate_facts: true
  vars: *unprivileged
  no_log: true
  when: ainic_settled.memo | length > 0

# The tasks with their own run_once are for each host. Where no host needs one, it is skipped just once.
- name: Update the host, and report a change
  nicfleet.ainic.update_host:
  become: true
  ignore_errors: true # After a time-out, the host must stay for the summary. It fails with the others.
  register: ainic_update
  when: ainic_settled.updates | nicfleet.ainic.has_line(inventory_hostname)
  run_once: "{{ ainic_settled.skip_update }}" # noqa: run-once[task]

- name: Count the results
  nicfleet.ainic.summarize:
  delegate_to: localhost
  vars: *unprivileged
  no_log: true
  throttle: 1 # Under the free strategy, the last report to be written must be the last to be made.
  register: ainic_outcomes

- name: Add the labels to node_labels for Kubespray
  ansible.builtin.set_fact:
    node_labels: >-
      {{ (ainic_outcomes.for_kubespray | nicfleet.ainic.result_of(inventory_hostname)).labels
         | combine(ainic_host.spellings) }}
    ainic_own_node_labels: "{{ ainic_host.own_node_labels }}"
  when: ainic_outcomes.for_kubespray | nicfleet.ainic.has_line(inventory_hostname)
  run_once: "{{ ainic_outcomes.skip_kubespray }}" # noqa: run-once[task]

- name: Finish the batch
  delegate_to: localhost
  vars: *unprivileged
  block:
    - name: Forget admin.conf, and the reports, which must not pass for those of the next call
      ansible.builtin.set_fact:
        ainic_admin_conf: {}
        ainic_batch: {}
        ainic_host: {}
        ainic_settled: {}
        ainic_synced: {}

    - name: Leave ainic_result on each host
      ansible.builtin.include_vars: ../vars/results.yml

    - name: Show the summary
      ansible.builtin.debug:
        msg: "{{ ainic_outcomes.summary.lines }}"

- name: Fail the hosts that went wrong
  nicfleet.ainic.fail_host:
  when: ainic_outcomes.failures | nicfleet.ainic.has_line(inventory_hostname)
  run_once: "{{ ainic_outcomes.skip_failure }}" # noqa: run-once[task]
