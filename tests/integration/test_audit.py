import csv
import json

from tests.lab.controller import AUDIT
from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import Card, Host, cards

CLASSES = {"big": [requirement("nic.count", "Gte", 8)]}
HOSTILE = '=cmd|"<script>alert(1)</script>{{ 6 * 7 }}'


def kinds(report):
    return [(finding["host"], finding["kind"]) for finding in report["findings"]]


def test_a_clean_fleet_passes_and_its_report_is_stable(fleet, controller, cluster):
    fleet(Host("n2", cards(2)), Host("n1", cards(8)), Host("vm", cards(1), vm=True), ainic_classes=CLASSES)
    controller.run()
    cluster.new_requests()
    controller.run(playbook=AUDIT)
    first = (controller.folder / "ainic-report/report.json").read_text()
    controller.run("-e", "ainic_report_dir=again", playbook=AUDIT)
    assert (controller.folder / "again/report.json").read_text() == first
    assert cluster.new_writes() == []

    report = controller.read_json("again/report.json")
    assert first == json.dumps(report, indent=1, sort_keys=True) + "\n"
    assert set(report) == {"format_version", "findings", "notes", "firmware", "classes", "coverage", "hosts"}
    assert (report["format_version"], report["findings"]) == (1, [])
    assert report["classes"] == {"big": {"members": ["n1"], "missed": ["n2", "vm"], "unknown": []}}
    assert report["hosts"][1]["classes"]["big"]["unmet"] == [
        {"key": "nic.count", "operator": "Gte", "values": ["8"], "found": ["2"], "met": False}
    ]
    with (controller.folder / "again/cards.csv").open() as file:
        assert [row["host"] for row in csv.DictReader(file)] == ["n1"] * 8 + ["n2"] * 2 + ["vm"]


def test_each_finding_and_the_coverage(fleet, controller, cluster):
    hosts = fleet(
        Host("blind", cards(2), has_nicctl=False),
        Host("disagree", [Card(), Card(profile="default")]),
        Host("down", [Card(), Card(link_up=False)]),
        Host("drift", cards(2)),
        Host("few", cards(1)),
        Host("narrow", [Card(), Card(pcie_width=8)]),
        Host("not-joined", cards(2)),
        Host("other-machine", cards(2)),
        Host("stale-class", cards(2)),
        Host("unread", cards(2)),
        Host("well", cards(2)),
        ainic_expected_count=2,
        ainic_classes=CLASSES,
    )
    controller.run()
    cluster.set_labels("drift", {"amd.com/nic.count": "3"})
    cluster.set_labels("stale-class", {"class.nicfleet/big": "true"})
    cluster.call("DELETE", "/api/v1/nodes/not-joined")
    cluster.call("DELETE", "/api/v1/nodes/other-machine")
    cluster.add_node("other-machine", Host("elsewhere").identity())
    hosts[-2].nicctl = {"card": "exit 1"}
    hosts[-2].build()
    cluster.new_requests()

    run = controller.run(playbook=AUDIT, fails=True)
    report = controller.read_json("ainic-report/report.json")
    assert kinds(report) == [
        ("blind", "unknown-property"),
        ("disagree", "cards-disagree"),
        ("disagree", "cards-disagree"),
        ("down", "link-down"),
        ("drift", "label-drift"),
        ("few", "too-few-cards"),
        ("narrow", "pcie-degraded"),
        ("other-machine", "node-unusable"),
        ("stale-class", "label-drift"),
        ("unread", "host-unreadable"),
    ]
    assert report["findings"][4]["detail"] == "amd.com/nic.count: the Node says 3, the host has 2"
    assert report["coverage"]["hosts_without_node"] == ["not-joined", "other-machine"]
    assert report["coverage"]["nodes_without_host"] == [{"cluster": cluster.url, "node": "other-machine"}]
    assert run.summary[0] == "Audit: 11 hosts, 21 cards, 10 findings"
    assert cluster.new_writes() == []


def test_an_audit_with_no_cluster_to_compare_fails_unless_that_is_meant(fleet, controller, cluster):
    fleet(Host("new", cards(1)), ainic_kubeconfig=None)
    assert "Found no credentials" in controller.run(playbook=AUDIT, fails=True).cluster_line
    controller.run("-e", "ainic_audit_cluster=false", playbook=AUDIT, env=controller.without_python_client())
    report = controller.read_json("ainic-report/report.json")
    assert report["coverage"]["hosts_not_compared"] == ["new"]
    assert report["hosts"][0]["labels"] == pollara_labels(1)

    dead = {"KUBECONFIG": cluster.write_kubeconfig(controller.folder / "dead", server="https://127.0.0.1:1")}
    controller.run("-e", "ainic_api_timeout=1", playbook=AUDIT, env=dead, fails=True)
    assert kinds(controller.read_json("ainic-report/report.json")) == [(None, "cluster-unreadable")]
    controller.run("-e", "ainic_audit_cluster=false", playbook=AUDIT, env=dead)


def test_device_and_user_text_stays_text(fleet, controller):
    classes = {"odd": [requirement("nic.profile", "In", "<img src=x>")]}
    fleet(Host("node1", [Card(product=HOSTILE, firmware=HOSTILE), Card(product=HOSTILE)]), ainic_classes=classes)
    controller.run(playbook=AUDIT, fails=True)
    assert controller.read_json("ainic-report/report.json")["hosts"][0]["cards"][0]["product_name"] == HOSTILE
    with (controller.folder / "ainic-report/cards.csv").open() as file:
        assert next(csv.DictReader(file))["product_name"] == f"'{HOSTILE}"
    page = (controller.folder / "ainic-report/report.html").read_text()
    assert "&lt;script&gt;alert(1)&lt;/script&gt;{{ 6 * 7 }}" in page
    assert "&lt;img src=x&gt;" in page
    assert (page.count("<script"), page.count("<img")) == (1, 0)
