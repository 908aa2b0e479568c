from tests.lab.controller import play
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards


def test_each_host_finds_its_own_node_or_none(controller, cluster):
    node_names = {
        "named": "chosen",
        "overridden": "override",
        "override-empty": "override-empty",
        "override-from-facts": "from-facts",
        "UPPER": "upper",
        "own-name": "gpu-7",
    }
    hosts = controller.build(
        [
            Host("named", cards(1), {"ainic_node_name": "chosen", "kube_override_hostname": "decoy"}),
            Host("overridden", cards(1), {"kube_override_hostname": "Override"}),
            Host("override-empty", cards(1), {"kube_override_hostname": ""}),
            Host(
                "override-from-facts", cards(1), {"kube_override_hostname": "{{ ansible_fqdn }}"}, hostname="from-facts"
            ),
            Host("UPPER", cards(1)),
            Host("own-name", cards(1), hostname="GPU-7.example.com"),
            by_id := Host("by-id", cards(1)),
            node1 := Host("node1", cards(1)),
            Host("not-joined", cards(1)),
            Host("nothing-to-apply"),
            Host("twin-a", cards(1), {"ainic_node_name": "shared"}),
            Host("twin-b", cards(1), {"ainic_node_name": "shared"}),
        ]
    )
    for name in [*node_names.values(), "decoy", "shared"]:
        cluster.add_node(name)
    cluster.add_node("quite-different", {"systemUUID": by_id.identity()["systemUUID"].upper()})
    cloned_disk = {**Host("elsewhere").identity(), "machineID": node1.identity()["machineID"]}
    cluster.add_node("node1", cloned_disk, pollara_labels(8))
    controller.set_inventory(hosts, ainic_kubeconfig=str(cluster.kubeconfig))

    run = controller.run(fails=True)
    assert cluster.new_writes() == sorted([*node_names.values(), "quite-different"])
    assert run.summary[0] == "Nodes: 7 changed, 0 already right, 4 failed, 1 with no Node and no labels"
    assert "Node node1 is another machine: its system UUID" in run.failure_of("node1")
    assert "No Node has this host's name or ID" in run.failure_of("not-joined")
    assert run.failure_of("twin-a") == run.failure_of("twin-b")

    without_root = "ansible_become_user=admin ansible_become_exe=false"
    run = controller.run("-e", f"ainic_state=absent {without_root}", "--limit", "node1,by-id", fails=True)
    assert "another machine" in run.failure_of("node1")
    assert cluster.new_writes() == ["quite-different"]


def test_a_limit_reads_one_node_and_a_large_run_reads_pages(fleet, controller, cluster):
    fleet(*(Host(f"z{number}", cards(1)) for number in range(6)))
    cluster.join([Host(f"other{number}") for number in range(600)])

    def node_requests():
        return [(r["verb"], r["objectRef"].get("name")) for r in cluster.new_requests() if "/nodes" in r["requestURI"]]

    controller.run("--limit", "z3")
    assert node_requests() == [("get", "z3"), ("patch", "z3")]
    controller.run()
    requests = node_requests()
    assert requests[:2] == [("list", None)] * 2
    assert sorted(requests[2:]) == [("patch", f"z{number}") for number in (0, 1, 2, 4, 5)]


def test_an_id_alone_never_leads_to_another_machine(controller, cluster):
    clone, rebooted = hosts = controller.build([Host("clone", cards(1)), Host("rebooted", cards(1))])
    cluster.add_node("same-board", {**Host("other").identity(), "systemUUID": clone.identity()["systemUUID"]})
    cluster.add_node("before-reboot", {**rebooted.identity(), "bootID": "earlier"})
    controller.set_inventory(hosts, ainic_kubeconfig=str(cluster.kubeconfig))
    run = controller.run("--limit", "clone,rebooted", fails=True)
    assert cluster.new_writes() == []
    assert "No Node has" in run.failure_of("clone")
    assert "wait for its kubelet, or set ainic_node_name" in run.failure_of("rebooted")
    controller.run("--limit", "rebooted", "-e", "ainic_node_name=before-reboot")
    assert cluster.new_writes() == ["before-reboot"]


def test_absent_goes_by_name_only_in_a_cluster_that_another_host_confirms(fleet, controller, cluster):
    fleet(Host("alive"), Host("off", variables={"ansible_port": 1}), node_labels_before=pollara_labels(1))
    run = controller.run("-e", "ainic_state=absent", "--limit", "off", fails=True)
    assert "no other host of the run shows that this is its cluster" in run.failure_of("off")
    assert cluster.new_writes() == []
    controller.run("-e", "ainic_state=absent", playbook=play(serial=1))
    assert cluster.labels("off") == {}
