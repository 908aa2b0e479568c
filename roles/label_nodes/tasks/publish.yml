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
