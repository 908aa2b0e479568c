---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

# It takes the role's tasks directly, because a role costs Ansible several more steps for each host.
- name: Label Kubernetes Nodes from their AMD AI NICs
  hosts: "{{ query('nicfleet.ainic.node_groups') }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Read the hosts
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/read.yml

    - name: Publish the labels
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/publish_once.yml
