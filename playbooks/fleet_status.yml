---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

- name: Show the fleet's faults, as its Nodes have them
  # With --limit, a play on localhost would be skipped, and so pass.
  hosts: "{{ 'all:localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  strategy: linear
  run_once: true # noqa: run-once[play]
  tags: [ainic]
  tasks:
    - name: Find the clusters
      nicfleet.ainic.find_clusters:
      delegate_to: localhost
      vars: &unprivileged
        ansible_become: false # The keyword would lose against the inventory.
      no_log: true
      register: ainic_batch

    - name: Ask the clusters
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/ask_clusters.yml

    - name: Write the reports
      nicfleet.ainic.report_status:
      delegate_to: localhost
      vars: *unprivileged
      no_log: true
      register: ainic_status

    - name: Finish
      delegate_to: localhost
      vars: *unprivileged
      block:
        - name: Forget the credentials and the answers
          ansible.builtin.set_fact:
            ainic_admin_conf: {}
            ainic_batch: {}
            ainic_synced: {}

        - name: Show the summary
          ansible.builtin.debug:
            msg: "{{ ainic_status.lines }}"

        # The summary above has each fault.
        - name: Fail while a fault stands
          ansible.builtin.fail:
            msg: "{{ ainic_status.lines | first }}"
          when: not ainic_status.is_sound
