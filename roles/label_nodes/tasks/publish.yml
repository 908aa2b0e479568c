---
# The controller's tasks are delegated, so that they do not hang on the first host's connection variables.
- name: Group the hosts by cluster
  nicfleet.ainic.gather_hosts:
  delegate_to: localhost
  vars: &unprivileged
    ansible_become: false # The keyword would lose against the inventory.
  register: ainic_run

- name: Read admin.conf from the first control plane host that has it
  ansible.builtin.slurp:
    src: "{{ ainic_source.path }}"
  delegate_to: "{{ ainic_source.host }}"
  become: true
  no_log: true
  register: ainic_admin_conf
  failed_when: false
  ignore_unreachable: true
  # With run_once, ignore_unreachable alone would still end the play.
  ignore_errors: true
  loop: "{{ ainic_run.control_plane }}"
  loop_control:
    loop_var: ainic_source
    break_when: ainic_admin_conf.content is defined

- name: Compare the Nodes with their hosts, and patch what differs
  nicfleet.ainic.sync_cluster:
    cluster: "{{ ainic_cluster.number }}"
  delegate_to: "{{ ainic_cluster.api_host }}"
  vars: *unprivileged
  loop: "{{ ainic_run.clusters }}"
  loop_control:
    loop_var: ainic_cluster
    label: "{{ ainic_cluster.title }}"

- name: Forget admin.conf
  ansible.builtin.set_fact:
    ainic_admin_conf: {}
  delegate_to: localhost
  vars: *unprivileged
  when: ainic_run.control_plane | length > 0

# The tasks with their own run_once are for each host. Where no host needs one, it is skipped just once.
- name: Add the labels to node_labels for Kubespray
  ansible.builtin.set_fact:
    node_labels: "{{ ainic_host.node_labels }}"
  when: ainic_host.node_labels is defined
  run_once: "{{ ainic_run.no_host_needs.kubespray }}" # noqa: run-once[task]

- name: Write the NFD files that lose labels
  nicfleet.ainic.read_host:
    job: remove
  become: true
  when: ainic_host.holds_removals is defined
  run_once: "{{ ainic_run.no_host_needs.removal }}" # noqa: run-once[task]

- name: Finish
  when: ainic_run.has_turn
  delegate_to: localhost
  vars: *unprivileged
  block:
    - name: Count the results
      nicfleet.ainic.summarize:
      register: ainic_summary

    - name: Show the summary
      ansible.builtin.debug:
        msg: "{{ ainic_summary.lines }}"

    - name: Fail if anything is wrong
      ansible.builtin.fail:
        msg: "{{ ainic_summary.verdict }}"
      when: ainic_summary.verdict | length > 0

- name: Keep a host that failed from Kubespray's role, which still runs on the others
  ansible.builtin.fail:
    msg: "{{ ainic_host.msg }}"
  delegate_to: localhost
  vars: *unprivileged
  when: ainic_host is failed and ainic_output | default('') == 'kubespray'
  run_once: "{{ ainic_run.no_host_needs.failure }}" # noqa: run-once[task]
