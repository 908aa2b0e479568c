---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

# The role's own entry point would add a task on every host, for plays that are less plain than this one.
- name: Audit the AMD AI NICs and their labels
  hosts: "{{ query('nicfleet.ainic.node_groups') }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  vars:
    ainic_job: audit
  tasks:
    - name: Read the hosts
      ansible.builtin.import_role:
        name: nicfleet.ainic.label_nodes
        tasks_from: read

    - name: Compare and report
      ansible.builtin.import_role:
        name: nicfleet.ainic.label_nodes
        tasks_from: publish_once
