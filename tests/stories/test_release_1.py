"""What release 1.0.0 stored is still understood. tests/fixtures/1.0.0 holds what it wrote for these hosts."""

import json

import pytest

from tests.lab.controller import AUDIT
from tests.lab.expected import assert_contains, pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards
from tests.lab.processes import CHECKOUT, wait_for

STORED = CHECKOUT / "tests/fixtures/1.0.0"


@pytest.fixture
def hosts(fleet):
    return fleet(
        Host("node1", cards(2), {"node_labels": {"rack": "r1", "zone": "a"}}),
        Host("node2", [Card(), Card(link_up=False)]),
        node_labels_before={"zone": "a"},
        ainic_classes={"pair": [requirement("nic.count", "In", 2)]},
    )


def test_its_annotation(hosts, controller, cluster):
    cluster.call("PATCH", "/api/v1/nodes/node1", {"metadata": json.loads((STORED / "node.json").read_text())})
    controller.run("--limit", "node1")
    assert cluster.labels("node1") == {**pollara_labels(2), "class.nicfleet/pair": "true", "rack": "r1", "zone": "a"}
    controller.run("--limit", "node1", "-e", "ainic_state=absent")
    assert (cluster.labels("node1"), cluster.metadata("node1").get("annotations")) == ({"zone": "a"}, None)


@pytest.mark.parametrize(
    "setting", ["ainic_output=nfd", "ainic_output=kubernetes", "ainic_output=nfd ainic_agent=false"]
)
def test_its_nfd_file_stays_while_its_timer_gives_way_to_the_agent(agents, controller, setting):
    (agent,) = agents(Host("node1", cards(2)), ainic_classes={"pair": [requirement("nic.count", "In", 2)]})
    host, wanted = agent.host, "false" not in setting
    host.write(NFD_FILE, (STORED / "nfd-file").read_bytes())
    host.write("etc/nicfleet-ainic.pyz", "the old program")
    stored = host.nfd_labels
    for path in STORED.glob("nicfleet-*"):
        host.write(f"etc/systemd/system/{path.name}", path.read_bytes())
    process = controller.start("-e", setting)
    wait_for(lambda: not host.nfd_labels.items() >= stored.items() or process.poll() is not None, "the run's end")
    assert host.nfd_labels.items() >= stored.items()
    controller.finish(process)
    agent.becomes({**stored, **pollara_labels(2)}, lambda: host.nfd_labels)
    assert (host.root / "systemctl.log").read_text().startswith("disable --now nicfleet-ainic.timer")
    left = sorted(path.suffix for path in (host.root / "etc").glob("**/nicfleet-ainic.*"))
    assert (bool(agent.pid), left) == (wanted, [".json", ".pyz", ".service", ".service"] if wanted else [])


def test_its_report_is_part_of_todays(hosts, controller, cluster):
    controller.run()
    controller.run(playbook=AUDIT, fails=True)
    stored = json.loads((STORED / "report.json").read_text().replace("https://localhost:6443", cluster.url))
    assert_contains(controller.read_json("ainic-report/report.json"), stored, "report")
