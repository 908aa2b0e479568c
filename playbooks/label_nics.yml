---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

# It takes the role's tasks directly, because a role costs Ansible several more steps for each host.
# What only some hosts need is a play of its own, as skipping a host costs almost as much as reading it.
- name: Label Kubernetes Nodes from their NICs and GPUs
  hosts: "{{ query('nicfleet.ainic.node_groups') }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Read the hosts
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/read.yml

    - name: Publish the labels
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/publish.yml
      run_once: true # noqa: run-once[task]

    - name: Choose the hosts that change
      ansible.builtin.import_tasks: tasks/choose_hosts.yml
      vars:
        ainic_choice: "{{ ainic_settled.hosts_to_update }}"

- name: Finish the hosts that change
  hosts: "{{ query('nicfleet.ainic.node_groups', only_chosen=true) }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Update the hosts
      ansible.builtin.import_tasks: ../roles/label_nodes/tasks/update.yml

- name: Report
  ansible.builtin.import_playbook: sum_up.yml
