---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

- name: Audit the AMD AI NICs and their labels
  hosts: "{{ groups | nicfleet.ainic.cluster_groups }}"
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
