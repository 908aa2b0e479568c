"""What release 1.0.0 stored is still understood. tests/fixtures/1.0.0 holds what it wrote for these hosts."""

import json

import pytest

from tests.lab.controller import AUDIT
from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards
from tests.lab.processes import CHECKOUT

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


def test_its_nfd_file_and_timer(hosts, controller):
    host = hosts[0]
    file = host.write(NFD_FILE, (STORED / "nfd-file").read_bytes())
    units = [host.write(f"etc/systemd/system/{path.name}", path.read_bytes()) for path in STORED.glob("nicfleet-*")]
    controller.run("--limit", "node1", "-e", f"ainic_output=nfd ansible_python_interpreter={host.fake_systemctl()}")
    assert file.read_text().startswith((STORED / "nfd-file").read_text())
    assert [unit.exists() for unit in units] == [False, False]


def test_its_report_is_part_of_todays(hosts, controller, cluster):
    def assert_contains(found, stored, place):
        if isinstance(stored, dict):
            for key, value in stored.items():
                assert_contains(found[key], value, f"{place}.{key}")
        elif isinstance(stored, list):
            assert len(found) == len(stored), place
            for pair in zip(found, stored):
                assert_contains(*pair, place)
        elif not place.endswith(("detail", "cpu_architecture")):
            assert found == stored, place

    controller.run()
    controller.run(playbook=AUDIT, fails=True)
    stored = json.loads((STORED / "report.json").read_text().replace("https://localhost:6443", cluster.url))
    assert_contains(controller.read_json("ainic-report/report.json"), stored, "report")
