---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

# The role's own entry point would add a task on every host, for plays that are less plain than this one.
- name: Label Kubernetes Nodes from their AMD AI NICs
  hosts: "{{ query('nicfleet.ainic.node_groups') }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  vars:
    ainic_job: label
  tasks:
    - name: Read the hosts
      ansible.builtin.import_role:
        name: nicfleet.ainic.label_nodes
        tasks_from: read

    - name: Publish the labels
      ansible.builtin.import_role:
        name: nicfleet.ainic.label_nodes
        tasks_from: publish_once
