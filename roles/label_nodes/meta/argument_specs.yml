---
# The role takes its defaults from here, so there is no defaults/main.yml to keep in step.
argument_specs:
  main:
    short_description: Label Kubernetes Nodes from their AMD AI NICs
    description:
      - Reads each host, computes its labels, adds C(node_labels) and the layers C(node_labels__*), and applies them.
      - Each call acts on its own batch of hosts. A host that fails does so at the end, after the others are labelled.
      - Leaves C(ainic_result) on each host, with its C(node), C(labels), C(classes), C(health) and C(changes).
      - Leaves C(ainic_summary), with the counts C(changed_count), C(right_count) and C(failed_count), and the
        reason for each failed host in C(failures).
    options: &options
      ainic_enabled:
        description: False skips the host and leaves its Node alone.
        type: bool
        default: true
      ainic_state:
        description: V(absent) removes all that the collection put there.
        type: str
        choices: [present, absent]
        default: present
      ainic_output:
        description: Apply the labels through the API, hand them to Kubespray's role, or write them for NFD.
        type: str
        choices: [kubernetes, kubespray, nfd]
        default: kubernetes
      ainic_owner:
        description: Whose labels these are, where several inventories or plays label one Node.
        type: str
        default: default
      ainic_label_domain:
        description: The domain of the NIC labels.
        type: str
        default: amd.com
      ainic_properties:
        description: The catalog properties to publish, such as V(count) or V(fabric.health). By default, all.
        type: list
        elements: str
      ainic_classes:
        description: For each class name, a list of requirements with C(key), C(operator) and C(values).
        type: dict
        default: {}
      ainic_manage_taints:
        description: Apply and remove Kubespray's C(node_taints) and the layers C(node_taints__*).
        type: bool
        default: false
      ainic_allow_mass_removal:
        description: V(true), or a list of the keys that may go although their removal would be held back.
        type: raw
        default: false
      ainic_kubeconfig:
        description: The path of the cluster's kubeconfig. May differ by group.
        type: str
      ainic_context:
        description: The context in the kubeconfig. May differ by group.
        type: str
      ainic_api_host:
        description: The inventory host that makes the API calls. By default, the controller.
        type: str
      ainic_api_timeout:
        description: Seconds to wait for the API server, and to keep retrying one request.
        type: float
        default: 30
      ainic_node_name:
        description: The Node's name, where it cannot be found.
        type: str
      ainic_nicctl_path:
        description: The C(nicctl) executable. By default it is looked for on the PATH and in C(/usr/sbin).
        type: str
      ainic_nicctl_timeout:
        description: Seconds that the C(nicctl) queries may take together.
        type: float
        default: 20
      ainic_subsystem_ids:
        description: More PCI subsystem IDs, each with C(sku) and C(product_name), or V(dpu).
        type: dict
        default: {}
      ainic_root:
        description: The folder on the host that holds C(sys), C(proc), C(etc) and C(usr).
        type: str
        default: /
      ainic_agent:
        description: V(true) installs the agent, which keeps the labels true between runs. V(false) removes it.
          If this is not set, no agent is installed, removed or started, and one that is there gets the run's rules.
        type: bool
      ainic_agent_kubeconfig:
        description: The path on the host of the agent's kubeconfig. By default, the kubelet's.
        type: str
      ainic_fabric:
        description: The cards that make the fabric, as a list of PCI IDs such as V(15b3:1021) or of PCI addresses.
        type: raw
      ainic_expected_count:
        description: The least number of cards that the host should have. By default, as many as it has had.
        type: int
      ainic_expected_links:
        description: The least number of links that should be up. By default, all that are cabled or have been up.
        type: int
      ainic_ignore_faults:
        description: The kinds of fault that are only notes, for hardware on which a rule is wrong.
        type: raw
      ainic_accept_hardware:
        description: V(true) forgets the cards that the host has had and its standing faults. Give it with C(-e).
        type: bool
        default: false
      ainic_expected_firmware:
        description: For the audit, the version that each card should run, or a list of versions.
        type: raw
      ainic_known_faults:
        description: For the audit, the findings that fail nothing for now. Each has a C(card) or a C(kind), C(until)
          and a C(reason).
        type: raw
      ainic_audit_cluster:
        description: For the audit, whether to compare the host with its Node.
        type: bool
        default: true
      ainic_baseline:
        description: For the audit, an earlier C(report.json) on the controller to compare the cards with.
        type: str
      ainic_report_dir:
        description: For the audit and the fleet's status, the folder on the controller that gets the reports.
        type: str
        default: ainic-report
  audit:
    short_description: Report on the AMD AI NICs and check their labels
    description:
      - Changes nothing on hosts or clusters. Writes its reports, and fails if there is a finding.
    options: *options
