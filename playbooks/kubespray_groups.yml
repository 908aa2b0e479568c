---
- name: Build Kubespray's run-time groups, so that their group_vars load
  hosts: all
  gather_facts: false
  strategy: linear
  # Always, or --tags of your own would skip it and leave node_labels unloaded.
  tags: [always, ainic]
  tasks:
    # One task for all hosts, where group_by would start a process for each.
    - name: Add the hosts to k8s_cluster
      ansible.builtin.add_host:
        name: "{{ item.key | string }}"
        groups: "{{ item.value }}"
      loop: "{{ groups | nicfleet.ainic.kubespray_groups(ansible_play_hosts_all) | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
      delegate_to: localhost
      vars:
        ansible_become: false
      changed_when: false
