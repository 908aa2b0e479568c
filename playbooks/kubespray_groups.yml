---
- name: Build Kubespray's run-time groups, so that their group_vars load
  hosts: all
  gather_facts: false
  become: false
  strategy: linear
  tags: [ainic]
  tasks:
    # One task for all hosts, where group_by would start a process for each.
    - name: Add the hosts to k8s_cluster
      ansible.builtin.add_host:
        name: "{{ item.key }}"
        groups: "{{ item.value }}"
      loop: "{{ groups | nicfleet.ainic.kubespray_groups(ansible_play_hosts_all) | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
      changed_when: false
