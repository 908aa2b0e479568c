---
- name: Read the host and compute its labels
  nicfleet.ainic.read_host:
    audit: "{{ ainic_job == 'audit' }}"
  become: true
  register: ainic_host
