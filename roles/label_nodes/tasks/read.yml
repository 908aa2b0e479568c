---
- name: Read the cards and GPUs
  nicfleet.ainic.read_host:
  become: true
  register: ainic_host
