---
# Each host works these out when it uses them, so setting them costs no task for each host.
ainic_result: "{{ ainic_outcomes.by_host | nicfleet.ainic.result_of(inventory_hostname) }}"
ainic_summary: "{{ ainic_outcomes.summary }}"
