from tests.lab.cluster import Cluster
from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards

TRAINING = "class.nicfleet/training"
CLASSES = {
    "training": [
        requirement("nic.firmware-version", "Gte", "1.117.5-a-45"),
        requirement("nic.profile", "In", "pf1_vf1"),
        requirement("gpu.count", "Gte", 8),
        requirement("memory.gib", "Gte", 1024),
    ],
    "big-memory": [requirement("memory.gib", "Gte", 1024)],
}


def test_the_scheduler_follows_a_class_and_a_number(fleet, controller, cluster):
    old, _slow, right, blinded = hosts = fleet(
        Host("old", [*cards(7), Card(firmware="1.117.5-a-9")], gpus=8),
        Host("slow", cards(8, speeds=("100G",)), gpus=8),
        Host("right", cards(8, firmware="1.117.5-a-147"), gpus=8),
        Host("blinded", cards(1), gpus=8),
        ainic_classes=CLASSES,
    )
    controller.run()

    def members(key):
        return [host.name for host in hosts if cluster.labels(host.name).get(key) == "true"]

    assert members(TRAINING) == ["slow", "right", "blinded"]
    assert len(members("class.nicfleet/big-memory")) == 4

    fast = {"matchExpressions": [requirement("amd.com/nic.bandwidth-mbps", "Gt", "3000000")]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [fast]}}}
    with cluster.scheduler() as place:
        # Several, or one could land on the right Node by chance.
        assert {place(nodeSelector={TRAINING: "true"}, affinity=affinity) for _pod in range(6)} == {"right"}

    old.cards, right.gpus, blinded.has_nicctl = cards(8), 7, False
    controller.build(hosts)
    controller.run()
    assert members(TRAINING) == ["old", "slow", "blinded"]


def test_a_typo_in_one_groups_classes_stops_every_write(fleet, controller, cluster):
    typo = {"ainic_classes": {"training": [requirement("gpu.cuont", "Gte", 8)]}}
    hosts = fleet(Host("api", cards(1)), Host("nfd", cards(1), {"ainic_output": "nfd"}), Host("typo", cards(1), typo))
    assert "Did you mean gpu.count?" in controller.run(fails=True).failure_of("api")
    assert cluster.new_requests() == []
    assert not (hosts[1].root / NFD_FILE).exists()


def test_two_clusters_in_one_run_and_one_that_is_down(controller, cluster):
    with Cluster(controller.folder / "second") as second:
        both = controller.merged_kubeconfig(first=cluster, second=second)
        down = cluster.write_kubeconfig(controller.folder / "down.conf", server="https://127.0.0.1:1")
        hosts = controller.build(
            [
                Host("a-down", cards(1), {"ainic_kubeconfig": str(down), "ainic_api_timeout": 1}),
                Host("east", cards(1), {"ainic_context": "first", "ainic_node_name": "node1"}),
                Host("west", cards(2), {"ainic_context": "second", "ainic_node_name": "node1"}),
            ]
        )
        cluster.add_node("node1", hosts[1].identity())
        second.add_node("node1", hosts[2].identity())
        controller.set_inventory(hosts, ainic_kubeconfig=str(both))
        run = controller.run(fails=True)
        assert (cluster.labels("node1"), second.labels("node1")) == (pollara_labels(1), pollara_labels(2))
    assert run.summary[0] == "Nodes: 2 changed, 0 already right, 1 failed"
    assert "Connection refused" in run.cluster_line
    assert run.summary[-1].startswith(f"Cluster {second.url}, context second")
