---
- name: Load the variables of Kubespray's groups
  hosts: "{{ groups | nicfleet.ainic.cluster_groups }}"
  gather_facts: false
  strategy: linear
  # Always, or --tags of your own would skip it and leave node_labels unloaded.
  tags: [always, ainic]
  tasks:
    # The lookup does the work, for all hosts at once. It can, because a meta task runs in Ansible's main process.
    - name: Add the hosts to k8s_cluster
      ansible.builtin.meta: end_play
      when: query('nicfleet.ainic.node_groups') | length > 0
