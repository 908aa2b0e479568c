---
- name: Read the host
  nicfleet.ainic.read_host:
  become: true
  register: ainic_host
