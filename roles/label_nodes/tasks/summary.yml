---
- name: Finish once
  when: ainic_run.has_turn
  run_once: "{{ ainic_once }}"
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
