---
# It knows one NIC model, removes no label and checks nothing, so it does less than the collection.
- name: Label the Nodes without the collection
  hosts: kube_node
  gather_facts: false
  tasks:
    - name: Run the nicctl queries
      ansible.builtin.command:
        cmd: "{{ ainic_root }}/usr/sbin/nicctl show {{ item }} --json"
      become: true
      loop: [card, port, card profile, version host-software]
      register: queries
      changed_when: false

    - name: Patch the host's Node
      delegate_to: localhost
      vars:
        answers: "{{ queries.results | map(attribute='stdout') | map('from_json') | list }}"
        first_card: "{{ answers[0].nic[0] }}"
        all_ports: "{{ answers[1].nic | map(attribute='port') | flatten }}"
      kubernetes.core.k8s:
        kubeconfig: "{{ ainic_kubeconfig }}"
        kind: Node
        name: "{{ inventory_hostname }}"
        state: patched
        definition:
          metadata:
            labels:
              amd.com/nic.count: "{{ answers[0].nic | length | string }}"
              amd.com/nic.driver-name: ionic
              amd.com/nic.driver-version: "{{ answers[3].version.ionic_driver }}"
              amd.com/nic.firmware-version: "{{ first_card.firmware_version }}"
              amd.com/nic.port-count: "{{ all_ports | length | string }}"
              amd.com/nic.port-speed: "{{ all_ports[0].spec.port_speed }}"
              amd.com/nic.product-name: "{{ first_card.product_name | replace(' ', '_') }}"
              amd.com/nic.profile: "{{ answers[2].nic[0].profile[0].name }}"
