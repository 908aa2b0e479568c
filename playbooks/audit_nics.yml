---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

# It takes the role's tasks directly, because a role costs Ansible several more steps for each host.
- name: Audit the NICs, the GPUs and their labels
  hosts: "{{ query('nicfleet.ainic.node_groups') }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Read the hosts
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/read_for_audit.yml

    - name: Compare them with their Nodes
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/publish.yml
      run_once: true # noqa: run-once[task]

- name: Report
  ansible.builtin.import_playbook: sum_up.yml
