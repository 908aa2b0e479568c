---
# The controller's tasks are delegated, so that they do not hang on the first host's connection variables.
# Their results hold a whole batch, and one a credential, so no_log keeps them out of -v.
- name: Find each host's cluster
  nicfleet.ainic.group_hosts:
  delegate_to: localhost
  vars: &unprivileged
    ansible_become: false # The keyword would lose against the inventory.
  no_log: true
  register: ainic_batch

- name: Ask the clusters
  ansible.builtin.import_tasks: ask_clusters.yml

- name: Work out each host's outcome
  nicfleet.ainic.settle_hosts:
  delegate_to: localhost
  vars: *unprivileged
  no_log: true
  register: ainic_settled

- name: Remember these hosts, if more are to come
  ansible.builtin.set_fact:
    "{{ ainic_settled.memo_name }}": "{{ ainic_settled.memo }}" # noqa: var-naming[no-jinja]
  delegate_to: localhost
  delegate_facts: true
  vars: *unprivileged
  no_log: true
  when: ainic_settled.memo | length > 0

# The tasks with their own run_once are for each host. Where no host needs one, it is skipped just once.
- name: Finish the hosts that change, if any
  nicfleet.ainic.update_host:
  become: true
  ignore_errors: true # After a time-out, the host must stay for the summary. It fails with the others.
  register: ainic_update
  when: ainic_settled.updates | nicfleet.ainic.has_line(inventory_hostname)
  run_once: "{{ ainic_settled.skip_update }}" # noqa: run-once[task]

- name: Sum up
  nicfleet.ainic.summarize:
  delegate_to: localhost
  vars: *unprivileged
  no_log: true
  throttle: 1 # Under the free strategy, the last report to be written must be the last to be made.
  register: ainic_outcomes

- name: Hand the labels to Kubespray, if it is to apply them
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
    # The readings must not pass for those of the next call.
    - name: Forget the credentials and the readings
      ansible.builtin.set_fact:
        ainic_admin_conf: {}
        ainic_batch: {}
        ainic_host: {}
        ainic_settled: {}
        ainic_synced: {}

    - name: Keep each host's result for later tasks
      ansible.builtin.include_vars: ../vars/results.yml

    - name: Show the summary
      ansible.builtin.debug:
        msg: "{{ ainic_outcomes.summary.lines }}"

# The summary above has the reason for each.
- name: Fail the hosts that need attention
  nicfleet.ainic.fail_host:
  when: ainic_outcomes.failures | nicfleet.ainic.has_line(inventory_hostname)
  run_once: "{{ ainic_outcomes.skip_failure }}" # noqa: run-once[task]
