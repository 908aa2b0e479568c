---
- name: Finish the hosts that change, if any
  nicfleet.ainic.update_host:
  become: true
  ignore_errors: true # After a time-out, the host must stay for the summary. It fails with the others.
  register: ainic_update
