import csv
import json

from tests.lab.controller import AUDIT, ROLE, play
from tests.lab.expected import fabric_labels, gpu_labels, pollara_labels, requirement
from tests.lab.fleets import railed, swap_cables
from tests.lab.hosts import Card, Host, cards
from tests.lab.processes import CHECKOUT
from tests.lab.rdma_nics import Nic, broadcom, front_end, nics

REPORT, GROUP = "ainic-report/report.json", "fabric.nicfleet/leaf-group"
HOSTILE = "=1+1 {{ 6 * 7 }} <img src=x> $(id)"


def entries(controller, field):
    return [(entry["host"], entry["kind"]) for entry in controller.read_json(REPORT)[field]]


def test_a_fleet_of_several_vendors(fleet, controller, cluster):
    def host(name, some, **fields):
        return Host(name, nics=[*some, front_end()], gpus=8, gpu_id="10de:2330", product_name=name, **fields)

    def connectx(**changes):
        return {**fabric_labels(4, "nvidia", "connectx-7", "28.41.1000", **changes), **gpu_labels(8, "nvidia", "h100")}

    fit = {"class.nicfleet/fit": "true"}
    pollara = Host("pollara", cards(4), nics=[front_end()], gpus=8, gpu_id="1002:75a3")
    expected = [
        (pollara, {**pollara_labels(4), **gpu_labels(8, model="mi355x")}),
        (host("infiniband", nics(4, infiniband=True)), connectx(link_layer="infiniband", mtu=None)),
        (host("ethernet", nics(4)), connectx()),
        (host("bonded", nics(4, speeds=("200G", "200G"), bonded=True)), connectx(port_speed_mbps="200000")),
        (host("with-vfs", nics(4, vfs=3)), connectx()),
        (host("broadcom", nics(4, broadcom)), {**connectx(), **fabric_labels(4, "broadcom", "bcm57608", "230.2.52.0")}),
        (host("guest", nics(4, pci_id="15b3:101e"), vm=True), {**connectx(), "fabric.nicfleet/model": "connectx-vf"}),
    ]
    classes = {
        "fit": [requirement("fabric.health", "In", "ok"), requirement("fabric.count", "Gte", 4)],
        "newest": [requirement("gpu.model", "In", "MI355X"), requirement("fabric.link-layer", "In", "ethernet")],
    }
    hosts = fleet(*(host for host, _labels in expected), Host("cpu", nics=[front_end()]), ainic_classes=classes)
    controller.run()
    expected[0][1]["class.nicfleet/newest"] = "true"
    assert [cluster.labels(host.name) for host in hosts] == [*({**labels, **fit} for _host, labels in expected), {}]
    assert controller.run(playbook=AUDIT).summary[0] == "Audit: 8 hosts, 28 cards, 0 findings"
    with (controller.folder / "ainic-report/cards.csv").open() as file:
        assert [row["in_fabric"] for row in csv.DictReader(file)].count("False") == len(hosts)

    for broken in hosts[1:6:2]:
        broken.nics[1].link_up = False
        broken.build()
    controller.run()
    controller.run(playbook=AUDIT, fails=True)
    assert set(entries(controller, "findings")) == {
        (name, "link-down") for name in ("infiniband", "bonded", "broadcom")
    }
    assert cluster.labels("infiniband") == connectx(link_layer="infiniband", mtu=None, health="link-down")


def test_the_agent_follows_another_vendors_cards(agents, controller, cluster):
    (agent,) = agents(Host("node1", nics=[*nics(2, infiniband=True), front_end()], gpus=1), ainic_agent=True)
    controller.run()
    for odd, fault in (
        (Nic(infiniband=True, drops=9), "link-flapping"),
        (Nic(infiniband=True, link_up=False), "link-down"),
    ):
        with agent.changing() as host:
            host.nics[1] = odd
        agent.becomes(fault, lambda: cluster.labels("node1")["fabric.nicfleet/health"])
    assert "slot 2, 0000:21:00.0, rdma1p0" in cluster.conditions("node1")["FabricHealthy"]["message"]


def test_cabling_and_replaced_cards_are_reported_on_the_right_host_alone(fleet, controller, cluster):
    hosts = fleet(
        *(railed(f"{g}{n}", g, 4, Card if g == "a" else Nic) for g in "ab" for n in range(4)), ainic_baseline=REPORT
    )
    controller.run()
    controller.run(playbook=AUDIT)
    assert [cluster.labels(host.name)[GROUP] for host in hosts] == ["a-leaf0"] * 4 + ["b-leaf0"] * 4

    swap_cables(hosts[0], 1, 2)
    hosts[1].cards[0].switch = ""
    hosts[2].cards[3].serial = "NEW"
    hosts[4].nics[3].switch = "a-leaf3"
    hosts[5].lldpcli = "exit 1"
    controller.build(hosts[:3] + hosts[4:])
    for function in hosts[3].root.glob("sys/bus/pci/devices/0000:1[1-4]:*"):
        function.unlink()
    hosts[3].write("usr/sbin/nicctl", "").unlink()
    controller.run("--limit", "a1,b1")
    assert [cluster.labels(name)[GROUP] for name in ("a1", "b1")] == ["a-leaf0", "b-leaf0"]

    audit = {"ansible.builtin.import_role": {"name": ROLE, "tasks_from": "audit"}}
    options = ("-e", "ainic_audit_cluster=false ainic_properties=count")
    controller.run(*options, playbook=play(serial=3, tasks=[audit], ignore_errors=True))
    report = controller.read_json(REPORT)
    assert entries(controller, "findings") == [("a0", "miscabled")] * 2 + [("a3", "card-gone"), ("b0", "miscabled")]
    assert report["findings"][3]["detail"].endswith("is cabled to a-leaf3 port swp-b0, and should be to b-leaf3")
    assert entries(controller, "changes") == [
        *[("a0", "neighbour-changed")] * 2,
        *[("a2", "card-replaced"), ("a3", "card-gone"), ("b0", "neighbour-changed")],
    ]
    assert report["changes"][2].items() >= {"slot": "4", "before": "SIM00000003", "after": "NEW"}.items()


def test_a_report_of_release_1_is_a_baseline_and_a_bad_one_replaces_nothing(fleet, controller):
    fleet(
        Host("node1", [Card(), Card(firmware="2.0", serial="NEW"), Card()], nics=[front_end()]),
        Host("node2", cards(2), {"ansible_port": 1}),
        ainic_audit_cluster=False,
        ainic_classes={"any": [requirement("nic.count", "Exists")]},
    )
    controller.run("-e", f"ainic_baseline={CHECKOUT}/tests/fixtures/1.0.0/report.json", playbook=AUDIT, fails=True)
    assert entries(controller, "changes") == [
        ("node1", kind) for kind in ("card-replaced", "firmware-changed", "card-added")
    ]
    assert controller.read_json(REPORT)["classes"]["any"] == {"members": ["node1"], "missed": [], "unknown": ["node2"]}

    for content, cause in (("{", "is not the report.json"), (json.dumps({"format_version": 2}), "a later release")):
        file = controller.write(REPORT, content)
        assert cause in controller.run("-e", f"ainic_baseline={REPORT}", playbook=AUDIT, fails=True).output
        assert file.read_text() == content
    assert "does not exist" in controller.run("-e", "ainic_baseline=typo.json", playbook=AUDIT, fails=True).summary[-1]


def test_a_switchs_name_stays_text(fleet, controller, cluster):
    hosts = [Host(f"n{n}", [Card(switch="a"), Card(switch="b"), Card(switch="c" if n else HOSTILE)]) for n in range(3)]
    fleet(*hosts, Host("alone", [Card(switch=HOSTILE)]))
    controller.run()
    assert cluster.labels("alone")[GROUP] == "1_1____6___7_____img_src_x____id"
    assert HOSTILE in "".join(controller.run(playbook=AUDIT, fails=True).summary)
    assert "<img" not in (controller.folder / "ainic-report/report.html").read_text()
