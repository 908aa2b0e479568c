---
# The summary above has the reason for each.
- name: Fail the hosts that need attention
  nicfleet.ainic.fail_host:
  when: ainic_outcomes.failures | nicfleet.ainic.has_line(inventory_hostname)
  run_once: "{{ ainic_outcomes.skip_failure | default(false) }}" # noqa: run-once[task]
