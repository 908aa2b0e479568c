---
DOCUMENTATION:
  name: desired_labels
  short_description: Compute all labels that a host should have
  version_added: 1.0.0
  author: nicfleet.ainic contributors
  description:
    - Joins the NIC labels, the class labels and C(node_labels), as the role does.
  options:
    _input:
      description: C(ansible_facts.ainic), from M(nicfleet.ainic.ainic_facts).
      type: dict
      required: true
    node_labels:
      description: The inventory's labels, in any form that the role takes. They win over discovered ones.
      type: raw
    classes:
      description: Classes, written as for the role's C(ainic_classes).
      type: dict
    domain:
      description: The domain of the NIC labels.
      type: str
      default: amd.com
    properties:
      description: The catalog properties to publish. By default, all.
      type: list
      elements: str

EXAMPLES: |
  - name: Show why the host misses a class
    ansible.builtin.debug:
      msg: "{{ (ansible_facts.ainic | nicfleet.ainic.desired_labels(classes=ainic_classes)).classes }}"

RETURN:
  _value:
    description:
      - C(labels), C(keep) and C(remove), as a host of M(nicfleet.ainic.k8s_node_labels) takes them.
      - C(classes), with C(member) (V(null) if unknown) and the C(unmet) requirements of each.
      - C(notes) on what was unknown or overridden.
    type: dict
