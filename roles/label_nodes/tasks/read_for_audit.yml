---
# The argument is what makes a call an audit. A variable could be overruled with -e.
- name: Read the cards and GPUs
  nicfleet.ainic.read_host:
    audit: true
  become: true
  register: ainic_host
