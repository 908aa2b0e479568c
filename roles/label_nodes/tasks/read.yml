---
- name: Read the host and compute its labels
  nicfleet.ainic.read_host:
    job: "{{ ainic_job | default('label') }}"
  become: true
  register: ainic_host
  # A failure counts at the end, so that the others are labelled even if a whole batch fails.
  ignore_errors: true
  ignore_unreachable: true
