---
DOCUMENTATION:
  name: result_of
  short_description: Pick one host's result from those of its batch (internal)
  version_added: 2.0.0
  author: nicfleet.ainic contributors
  description:
    - The role C(nicfleet.ainic.label_nodes) defines C(ainic_result) with it. Use that variable instead.
  positional: host
  options:
    _input:
      description: The results of a batch.
      type: str
      required: true
    host:
      description: The host's inventory name.
      type: str
      required: true

EXAMPLES: |
  ainic_result: "{{ ainic_outcomes.by_host | nicfleet.ainic.result_of(inventory_hostname) }}"

RETURN:
  _value:
    description: The host's result, which is empty if the host was skipped.
    type: dict
