---
# run_once only saves time here: without it, gather_hosts still gives the turn to one host.
# It must be off under the free strategy, and if a `when` keeps the first host out of the role.
ainic_once: "{{ hostvars[ansible_play_batch[0]].ainic_host.lockstep | default(false) }}"
