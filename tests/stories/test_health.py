from tests.lab.controller import AUDIT, ROLE, play
from tests.lab.expected import gpu_labels, pollara_labels, requirement
from tests.lab.health_cases import faulty_hosts, harmless_hosts
from tests.lab.hosts import Card, Host, cards

HEALTH, TRAINING = "fabric.nicfleet/health", "class.nicfleet/training"
CLASSES = {"training": [requirement("fabric.health", "In", "ok")]}


def test_the_scheduler_shuns_each_fault_until_it_is_mended(fleet, controller, cluster):
    faults = {host.name: fault for host, fault in faulty_hosts()}
    hosts = fleet(
        *(Host(name, cards(4), product_name=name) for name in faults), ainic_classes=CLASSES, ainic_expected_count=4
    )

    def placed():
        with cluster.scheduler() as place:
            return [place(nodeSelector={TRAINING: "true", "kubernetes.io/hostname": name}) for name in faults]

    controller.run()
    controller.build(host for host, _fault in faulty_hosts())
    run = controller.run()
    assert {name: cluster.labels(name)[HEALTH] for name in faults} == faults
    assert placed() == [None] * len(faults)
    assert "narrow, slow left training: fabric.health is pcie-degraded, and it needs ok" in run.summary

    summary = controller.run(playbook=AUDIT, fails=True).summary
    found = {(f["host"], f["kind"]) for f in controller.read_json("ainic-report/report.json")["findings"]}
    assert found - {("dead-unasked", "unknown-property")} == set(faults.items())
    assert "FINDING card-unresponsive on silent: slot 4, 0000:41:00.0, benic3p0, serial SIM00000003" in summary

    controller.build(hosts)
    controller.run()
    assert placed() == list(faults)


def test_what_is_harmless_raises_no_alarm(fleet, controller, cluster):
    hosts = fleet(*harmless_hosts(), ainic_classes=CLASSES, ainic_expected_count=4)
    run = controller.run(fails=True)
    assert [host for host, state in run.recap.items() if "failed" in state] == ["broken-nicctl"]
    assert "version mismatch" in run.failure_of("broken-nicctl")
    for host in hosts:
        assert cluster.labels(host.name).items() >= {HEALTH: "ok", TRAINING: "true"}.items(), host.name

    controller.run("-e", "ainic_properties=fabric.health ainic_audit_cluster=false", playbook=AUDIT, fails=True)
    report = controller.read_json("ainic-report/report.json")
    assert [(f["host"], f["kind"]) for f in report["findings"]] == [("broken-nicctl", "host-unreadable")]
    assert [(note["host"], note["kind"]) for note in report["notes"]] == [("older-slot", "slot-caps-card")]


def test_a_switch_takes_a_link_from_every_host_and_nothing_is_held_back(fleet, controller, cluster):
    classes = {**CLASSES, "wide": [requirement("fabric.links-up", "Gte", 2)]}
    hosts = fleet(*(Host(f"n{number:02}", cards(2)) for number in range(12)), ainic_classes=classes)
    controller.run()
    for host in hosts:
        host.cards[1].link_up = False
    controller.build(hosts)
    check = {"ansible.builtin.assert": {"that": ["ainic_result.health == 'link-down'", "ainic_result.classes == []"]}}
    run = controller.run(playbook=play(roles=[ROLE], tasks=[check]))
    assert run.summary[0] == "Nodes: 12 changed, 0 already right, 0 failed"
    assert [cluster.labels(host.name) for host in hosts] == [pollara_labels(2, health="link-down")] * 12
    assert controller.run("--limit", "n00").summary[1:3] == [
        "n00 kept out of training: fabric.health is link-down, and it needs ok",
        "n00 kept out of wide: fabric.links-up is 1, and it needs at least 2",
    ]


def test_what_is_certain_is_written_although_nicctl_fails(fleet, controller, cluster):
    classes = {"training": [requirement("nic.count", "Gte", 8), requirement("gpu.count", "Gte", 8)]}
    fleet(Host("stripped", cards(8), gpus=8), Host("omits", cards(8), gpus=8), ainic_classes=classes)
    controller.run()
    controller.build(
        [Host("stripped", cards(3), nicctl={"card": "exit 1"}), Host("omits", [*cards(7), Card(listed=False)], gpus=8)]
    )
    run = controller.run("-e", "node_labels=rack=r1", fails=True)
    assert run.recap == {"stripped": "changed failed", "omits": "changed"}
    assert "nicctl show card --json` exited with status 1" in run.failure_of("stripped")
    stripped = {**pollara_labels(3, health="too-few-cards"), "gpu.nicfleet/health": "too-few-gpus"}
    assert cluster.labels("stripped") == {**stripped, "rack": "r1"}
    assert cluster.labels("omits") == {**pollara_labels(7, health="card-unresponsive"), **gpu_labels(8), "rack": "r1"}


def test_one_audit_tells_whether_a_roll_out_is_complete(fleet, controller):
    old, new = "1.117.5-a-56", "1.117.5-a-77"
    _done, behind = fleet(Host("done", cards(2, firmware=new)), Host("behind", cards(2)), ainic_audit_cluster=False)
    summary = controller.run("-e", f"ainic_expected_firmware={new}", playbook=AUDIT, fails=True).summary
    assert f"Cards by firmware: {old} on 2, {new} on 2" in summary
    assert summary[1].startswith("FINDING firmware-unexpected on behind: slot 1, 0000:11:00.0, benic0p0")
    controller.run("-e", f'{{"ainic_expected_firmware": ["{old}", "{new}"]}}', playbook=AUDIT)
    assert "in quotes" in controller.run("-e", '{"ainic_expected_firmware": 28.40}', playbook=AUDIT, fails=True).output

    behind.cards = cards(2, firmware=new)
    next(behind.build().root.glob("sys/devices/**/fw_ver")).write_text(old)
    controller.run("-e", f"ainic_expected_firmware={new}", playbook=AUDIT, fails=True)
    report = controller.read_json("ainic-report/report.json")
    assert ([finding["kind"] for finding in report["findings"]], report["firmware"]) == (
        ["firmware-mismatch"],
        {new: 4},
    )
