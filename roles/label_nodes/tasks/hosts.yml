---
# Where no host needs one of these, run_once skips it once instead of on every host.
- name: Add the labels to node_labels for Kubespray
  ansible.builtin.set_fact:
    node_labels: "{{ ainic_host.node_labels }}"
  when: ainic_host.node_labels is defined
  run_once: "{{ not ainic_run.hands_to_kubespray | default(true) and ainic_once }}"

- name: Write the NFD files that lose labels
  nicfleet.ainic.nfd_labels:
    state: "{{ ainic_host.nfd.state }}"
    timer: "{{ ainic_host.nfd.timer }}"
    domain: "{{ ainic_host.nfd.domain }}"
    properties: "{{ ainic_host.nfd.properties }}"
    classes: "{{ ainic_host.nfd.classes }}"
    node_labels: "{{ ainic_host.nfd.node_labels }}"
    root: "{{ ainic_host.nfd.root }}"
    nicctl_path: "{{ ainic_host.nfd.nicctl_path | default(omit) }}"
    nicctl_timeout: "{{ ainic_host.nfd.nicctl_timeout }}"
    subsystem_ids: "{{ ainic_host.nfd.subsystem_ids }}"
  become: true
  register: ainic_nfd
  when: ainic_host.nfd is defined
  run_once: "{{ not ainic_run.holds_nfd | default(true) and ainic_once }}"
