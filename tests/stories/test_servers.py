"""The example's class, the real scheduler, and machines that can or cannot train."""

import dataclasses

import yaml

from tests.lab.controller import AUDIT
from tests.lab.fleets import railed
from tests.lab.health_cases import broken_servers, server, sound_servers
from tests.lab.hosts import Card, Gpu, Host, cards
from tests.lab.processes import CHECKOUT
from tests.lab.rdma_nics import nics

EXAMPLE = yaml.safe_load((CHECKOUT / "inventory.example/group_vars/all/ainic.yml").read_text())
TRAINING, HEALTH, GPU_HEALTH = "class.nicfleet/training", "fabric.nicfleet/health", "gpu.nicfleet/health"


def test_a_pod_of_the_example_class_lands_on_each_sound_server_and_on_no_broken_one(fleet, controller, cluster):
    # The example asks for eight cards, and the class of a smaller server for as many as it has.
    smaller = {"training": [rule for rule in EXAMPLE["ainic_classes"]["training"] if rule["key"] != "fabric.count"]}
    sound = [
        dataclasses.replace(host, variables={"ainic_classes": smaller} if count < 8 else {})
        for host, count in sound_servers()
    ]
    losing = [server("lost-gpu", cards(8)), server("lost-speed", nics(8))]
    broken = [host for host, _fabric, _gpus in broken_servers()]
    fleet(*sound, *losing, *broken, **EXAMPLE)
    controller.run("--limit", "lost-*")
    losing[0].gpus, losing[1].nics = 7, nics(8, running="200G")
    controller.build(losing)
    controller.run()

    def placed(hosts):
        return [place(nodeSelector={TRAINING: "true", "kubernetes.io/hostname": host.name}) for host in hosts]

    with cluster.scheduler() as place:
        assert placed(sound) == [host.name for host in sound]
        assert placed(losing + broken) == [None] * len(losing + broken)
    for host, *states in broken_servers():
        assert [cluster.labels(host.name)[key] for key in (HEALTH, GPU_HEALTH)] == states, host.name

    recap = controller.run(playbook=AUDIT, fails=True).recap
    findings = controller.read_json("ainic-report/report.json")["findings"]
    assert [finding for finding in findings if finding["host"] in {host.name for host in sound}] == []
    assert {recap[host.name] for host in losing + broken} == {"failed"}


def test_the_agent_follows_gpus_with_a_condition_of_their_own(agents, controller, cluster):
    (agent,) = agents(Host("node1", gpus=2), ainic_agent=True)
    controller.run()
    agent.settle()
    faults = {"gpu-unresponsive": [Gpu(), Gpu(all_ones=True)], "too-few-gpus": 1, "no-driver": [Gpu(), Gpu(driver="")]}
    for fault, gpus in {**faults, "pcie-degraded": [Gpu(), Gpu(pcie_width=4)]}.items():
        with agent.changing() as host:
            host.gpus = gpus
        agent.becomes(fault, lambda: cluster.labels("node1")[GPU_HEALTH])
        condition = cluster.conditions("node1")["GPUHealthy"]
        assert (condition["status"], "0002:02:00.0" in condition["message"]) == ("False", True)
        with agent.changing():
            host.gpus = [Gpu(), Gpu(pcie_speed=2)]
        agent.settle()
        agent.pass_time(60)
        agent.becomes("ok", lambda: cluster.labels("node1")[GPU_HEALTH])
    with agent.changing():
        host.gpus = [Gpu(), Gpu(asleep=True)]
    agent.settle()
    assert (cluster.labels("node1")[GPU_HEALTH], "does not finish" in agent.journal) == ("ok", False)
    assert set(cluster.conditions("node1")) == {"Ready", "GPUHealthy"}
    controller.run("-e", "ainic_agent=false")
    assert set(cluster.conditions("node1")) == {"Ready"}


def test_the_agent_sees_each_new_fault_without_waiting_for_its_round(agents, controller, cluster):
    (agent,) = agents(Host("node1", cards(2, uplink=(32, 16)), has_nicctl=False), ainic_agent=True)
    controller.run()
    agent.settle()
    # From the lowest rank up, so that each shows in the label.
    fields = {"uplink": (32, 16)}
    for fault, change in (
        ("cards-disagree", {"mtu": 1500}),
        ("pcie-degraded", {"uplink": (32, 8)}),
        ("no-address", {"address": ""}),
        ("link-slow", {"running": "200G", "drops": 2}),
        ("port-disabled", {"switched_off": True}),
        ("no-rdma", {"uverbs": False}),
        ("card-unresponsive", {"all_ones": True}),
    ):
        fields.update(change)
        with agent.changing() as host:
            host.cards[1] = Card(**fields)
        agent.becomes(fault, lambda: cluster.labels("node1")[HEALTH])


def test_a_ports_trip_through_a_pod_and_changes_of_mtu_are_no_fault(agents, controller, cluster):
    (agent,) = agents(Host("node1", cards(2)), ainic_agent=True)
    controller.run()
    agent.settle()

    def change(seconds, *some):
        with agent.changing() as host:
            host.cards, host.uptime = list(some), host.uptime + seconds
        agent.settle()
        return cluster.labels("node1")[HEALTH]

    trip = [
        change(1, Card(), Card(held_by_pod=True, link_up=False)),
        change(29, Card(), Card(held_by_pod=True)),
        change(100, Card(), Card(switched_off=True, drops=3)),
        change(1, Card(), Card(link_up=False, drops=3)),
        change(5, Card(), Card(drops=3)),
        change(100, Card(drops=4), Card(drops=6)),
    ]
    assert (trip, f"{HEALTH}:" in agent.journal) == (["ok"] * 6, False)
    assert change(700, Card(drops=7), Card(drops=6)) == "link-flapping"
    change(10, Card(drops=7), Card(drops=9))
    assert change(60, Card(drops=7), Card(drops=9)) == "ok"

    assert change(1, Card(drops=7), Card(held_by_pod=True, link_up=False)) == "ok"
    assert change(30, Card(drops=7), Card(held_by_pod=True, link_up=False)) == "link-down"


def test_nodes_are_listed_for_a_leaf_group_only_when_switches_are_new_and_the_agent_keeps_it(
    agents, controller, cluster
):
    def verbs():
        return {r["verb"] for r in cluster.new_requests() if r["objectRef"]["resource"] == "nodes"}

    odd, *_peers = agents(*(railed(f"b{number}", "b", 3) for number in range(3)))
    odd.host.cards[0].switch = "a-leaf1"
    odd.host.build()
    controller.run("--limit", "b1,b2")
    verbs()
    controller.run("--limit", "b0")
    assert verbs() == {"get", "list", "patch"}
    controller.run("--limit", "b0")
    assert verbs() == {"get"}

    controller.run("--limit", "b0", "-e", "ainic_agent=true")
    with odd.changing() as host:
        host.cards[1].switch, host.uptime = "a-leaf0", host.uptime + 60
    odd.becomes(True, lambda: "a-leaf0" in cluster.metadata("b0")["annotations"]["nicfleet/history"])
    assert cluster.labels("b0")["fabric.nicfleet/leaf-group"] == "b-leaf0"
