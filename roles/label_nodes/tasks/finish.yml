---
- name: Publish the labels
  ansible.builtin.import_tasks: publish.yml

# A task with its own run_once is for each host. Where no host needs it, it is skipped just once.
- name: Update the hosts
  ansible.builtin.import_tasks: update.yml
  when: ainic_settled.updates | nicfleet.ainic.has_line(inventory_hostname)
  run_once: "{{ ainic_settled.skip_update }}" # noqa: run-once[task]

- name: Report
  ansible.builtin.import_tasks: sum_up.yml

- name: Fail the hosts
  ansible.builtin.import_tasks: fail.yml
