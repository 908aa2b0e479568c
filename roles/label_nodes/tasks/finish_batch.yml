---
# Included, so that run_once cannot fall on a host that a `when` keeps out of the role.
# The free strategy has no run_once. There, each host is a batch of its own.
- name: Go on with the hosts that were read
  ansible.builtin.include_tasks: "{{ 'finish_once.yml' if ainic_host.in_step | default(false) else 'finish.yml' }}"
