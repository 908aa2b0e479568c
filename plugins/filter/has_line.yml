---
DOCUMENTATION:
  name: has_line
  short_description: Tell whether a step of the role has something for a host (internal)
  version_added: 3.0.0
  author: nicfleet.ainic contributors
  description:
    - The role C(nicfleet.ainic.label_nodes) skips its tasks with it. It may change in any release.
  positional: host
  options:
    _input:
      description: A line for each host that is concerned.
      type: str
      required: true
    host:
      description: The host's inventory name.
      type: str
      required: true

EXAMPLES: |
  when: ainic_outcomes.failures | nicfleet.ainic.has_line(inventory_hostname)

RETURN:
  _value:
    description: Whether the host has a line.
    type: bool
