---
- name: Prepare a Kubespray inventory
  ansible.builtin.import_playbook: kubespray_groups.yml

- name: Audit the AMD AI NICs and their labels
  hosts: "{{ groups | nicfleet.ainic.cluster_groups }}"
  gather_facts: false
  strategy: linear
  tags: [ainic]
  tasks:
    - name: Audit the hosts
      ansible.builtin.import_role:
        name: nicfleet.ainic.label_nodes
        tasks_from: audit
        rolespec_validate: false
