---
- name: Read the host and compute its labels
  nicfleet.ainic.read_host:
  become: true
  register: ainic_host
