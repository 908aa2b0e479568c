---
# The end of label_nics and of audit_nics.
- name: Sum up
  hosts: "{{ query('nicfleet.ainic.node_groups') }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Report
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/sum_up.yml
      run_once: true # noqa: run-once[task]

    - name: Choose the hosts that fail
      ansible.builtin.import_tasks: tasks/choose_hosts.yml
      vars:
        ainic_choice: "{{ ainic_outcomes.hosts_to_fail }}"

- name: Fail the hosts that need attention
  hosts: "{{ query('nicfleet.ainic.node_groups', only_chosen=true) }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Fail the hosts
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/fail.yml
