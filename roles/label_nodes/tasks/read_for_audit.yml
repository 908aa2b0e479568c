---
# The argument is what makes a call an audit. A variable could be overruled with -e.
- name: Read the host
  nicfleet.ainic.read_host:
    audit: true
  become: true
  register: ainic_host
