---
DOCUMENTATION:
  name: nic_labels
  short_description: Compute the NIC labels of a host
  version_added: 1.0.0
  author: nicfleet.ainic contributors
  description:
    - Returns the labels of the catalog for one host. An unknown property has none.
    - To apply labels, use P(nicfleet.ainic.desired_labels#filter), which also tells what must not be removed.
  options:
    _input:
      description: C(ansible_facts.ainic), from M(nicfleet.ainic.ainic_facts).
      type: dict
      required: true
    domain:
      description: The domain of the labels.
      type: str
      default: amd.com
    properties:
      description: The catalog properties to publish. By default, all of AMD's.
      type: list
      elements: str

EXAMPLES: |
  - name: Show the host's labels
    ansible.builtin.debug:
      msg: "{{ ansible_facts.ainic | nicfleet.ainic.nic_labels(properties=['count', 'port-speed']) }}"

RETURN:
  _value:
    description: The labels, with text for every value.
    type: dict
