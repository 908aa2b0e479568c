---
DOCUMENTATION:
  name: kubespray_groups
  short_description: Name the groups that Kubespray would add hosts to at run time
  version_added: 1.0.0
  author: nicfleet.ainic contributors
  description:
    - Kubespray builds C(k8s_cluster), and maps old group names such as C(kube-node), when it runs.
    - The playbook C(nicfleet.ainic.kubespray_groups) does the same.
  positional: hosts
  options:
    _input:
      description: The variable C(groups).
      type: dict
      required: true
    hosts:
      description: The hosts to consider, besides those of the control plane.
      type: list
      elements: str
      required: true

EXAMPLES: |
  - name: Show the missing groups
    ansible.builtin.debug:
      msg: "{{ groups | nicfleet.ainic.kubespray_groups(ansible_play_hosts_all) }}"

RETURN:
  _value:
    description: For each host that lacks some, the groups to add it to.
    type: dict
