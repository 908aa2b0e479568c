---
- name: Sum up
  nicfleet.ainic.summarize:
  delegate_to: localhost
  vars: &unprivileged
    ansible_become: false # The keyword would lose against the inventory.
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
  run_once: "{{ ainic_outcomes.skip_kubespray | default(false) }}" # noqa: run-once[task]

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
