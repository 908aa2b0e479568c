---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

- name: Label Kubernetes Nodes from their AMD AI NICs
  hosts: "{{ groups | nicfleet.ainic.cluster_groups }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Label the Nodes
      ansible.builtin.import_role:
        name: nicfleet.ainic.label_nodes
        # The role checks its variables while it reads a host, which saves a task on each.
        rolespec_validate: false
