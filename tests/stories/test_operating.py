"""The tasks of docs/operating.md, with their commands and their output."""

import datetime
import json
from xml.etree import ElementTree

import pytest

from tests.lab.controller import AUDIT, LABEL, ROLE, STATUS, WITH_CALLBACK, play
from tests.lab.expected import requirement
from tests.lab.fleets import railed, swap_cables
from tests.lab.hosts import Card, Host, cards
from tests.lab.manual import Task, blocks_in
from tests.lab.processes import wait_for
from tests.lab.proxy import HANG, FaultProxy, refusal

TRAINING, HEALTH, SUSPECT = "class.nicfleet/training", "fabric.nicfleet/health", "nicfleet/suspect"
CLASSES = {"training": [requirement("fabric.health", "In", "ok"), requirement("gpu.health", "In", "ok")]}
HOSTILE = '</failure>\x1b[31m\x07\nNot in x: {{ 6 * 7 }} \u202e"'
ESCAPED = '</failure>\\x1b[31m\\x07 Not in x: {{ 6 * 7 }} \\u202e"'


@pytest.fixture
def task(controller, cluster):
    controller.env.update(WITH_CALLBACK)
    return lambda heading: Task(heading, controller, cluster)


def health_of(cluster, name="gpu-a1"):
    return lambda: cluster.labels(name)[HEALTH]


def set_link(agent, is_up):
    with agent.changing() as host:
        host.cards[2].link_up = is_up


def test_why_a_node_is_out_and_how_often_it_was(agents, controller, cluster, task):
    (agent,) = agents(railed("gpu-a1", "a"), ainic_agent=True, ainic_classes=CLASSES)
    controller.run()
    story = task("Why is this Node out?")
    agent.settle()
    assert cluster.status_lines("gpu-a1") == []
    for outage in (1, 2):
        set_link(agent, False)
        agent.becomes("link-down", health_of(cluster))
        if outage == 2:
            story.next()
        set_link(agent, True)
        agent.settle()
        agent.pass_time(60)
        agent.becomes("ok", health_of(cluster))
    agent.becomes(["LinkDown", "LinkDownOver"] * 2, lambda: [event["reason"] for event in cluster.events("gpu-a1")])
    story.next()
    assert story.is_done
    assert "nicfleet/status" not in cluster.metadata("gpu-a1")["annotations"]
    assert "link-down: slot 3, 0000:31:00.0, benic2p0, serial SIM00000002" in agent.journal

    agent.stop()
    agent.start()
    agent.settle()
    assert len(cluster.events("gpu-a1")) == 4
    assert "0 with a fault" in controller.run(playbook=STATUS).output
    assert controller.read_json("ainic-report/status.json")["status"]["without_agent"] == []
    agent.stop()
    assert "1 Node with no working agent" in controller.run(playbook=STATUS).output


@pytest.mark.parametrize("answer", [refusal(403), HANG], ids=["refused", "unanswered"])
def test_an_event_holds_up_no_label(agents, controller, cluster, answer):
    with FaultProxy(cluster, lambda method, _path: answer if method == "POST" else None) as proxy:
        (agent,) = agents((railed("gpu-a1", "a"), {"server": proxy.url}), ainic_agent=True)
        controller.run()
        set_link(agent, False)
        wait_for(lambda: "POST" in dict(proxy.requests), "an Event", 30)
        with agent.changing() as host:
            host.cards[0].driver = ""
        agent.becomes("no-driver", health_of(cluster))
        assert [method for method, _path in proxy.requests].count("POST") == 1
        assert "failing" not in controller.run().output


def test_the_fleets_status_needs_no_host_and_only_the_audits_rights(fleet, controller, cluster, task):
    hosts = fleet(*(railed(f"gpu-a{number}", "a") for number in (1, 2, 3)), Host("cpu-1"), ainic_classes=CLASSES)
    for is_up, gpus in ((False, 8), (True, 8), (False, 8), (True, 7)):
        hosts[0].cards[2].link_up, hosts[1].gpus = is_up, gpus
        controller.build(hosts[:2])
        controller.run()
    cluster.kubectl("apply", "-f", controller.collection / "deploy/rbac.yml")
    token = cluster.service_account_token("status-reader", "nicfleet-ainic-audit")
    kubeconfig = cluster.write_kubeconfig(controller.folder / "reader.conf", token=token)
    controller.set_inventory(hosts, ainic_kubeconfig=str(kubeconfig), ansible_host="127.0.0.1", ansible_port=1)

    story = task("What is wrong in the fleet, and what happened overnight?")
    story.next(fails=True)
    assert story.is_done
    assert {request["verb"] for request in cluster.new_requests()} == {"list"}
    report = controller.read_json("ainic-report/status.json")
    assert [fault["serial"] for fault in report["hosts"][0]["past_faults"]] == ["SIM00000002"] * 2
    assert report["hosts"][1]["misses"] == {"training": "gpu.health is too-few-gpus, and it needs ok"}
    assert "gpu-a2" in (controller.folder / "ainic-report/status.html").read_text()
    assert not (controller.folder / "ainic-report/report.json").exists()

    assert "1 with a fault" in controller.run("--limit", "gpu-a3", playbook=STATUS, fails=True).output
    no_inventory = {"inventory": controller.write("empty.ini", ""), "env": {"KUBECONFIG": kubeconfig}}
    assert "1 with a fault" in controller.run(playbook=STATUS, fails=True, **no_inventory).output


def test_the_fleets_status_of_nodes_with_no_history_and_of_a_cluster_that_is_away(controller, cluster):
    cluster.add_node("old", labels={HEALTH: "link-down"})
    cluster.add_node("damaged", labels={HEALTH: "ok"})
    cluster.annotate("damaged", {"nicfleet/history": "{", "nicfleet/managed-labels": "{", SUSPECT: HOSTILE})
    away = cluster.write_kubeconfig(controller.folder / "away.conf", server="https://127.0.0.1:1")
    hosts = [Host("old"), Host("far", variables={"ainic_kubeconfig": str(away), "ainic_api_timeout": 1})]
    controller.set_inventory(hosts, ainic_kubeconfig=str(cluster.kubeconfig))

    lines = controller.run(playbook=STATUS, fails=True).summary
    assert lines[0] == "Fleet: 2 Nodes with a fabric or GPUs, 2 with a fault, 1 cluster not read"
    assert "FAULT link-down on old: fabric.nicfleet/health says so, and no history tells more" in lines
    assert any(line.startswith(f"FAULT suspect on damaged: {ESCAPED}. Unless an agent") for line in lines)
    assert "Note: 2 Nodes with no readable history, where only the health labels count: damaged, old" in lines
    assert controller.run("--limit", "far", playbook=STATUS, fails=True).summary[0].endswith("1 cluster not read")

    etcd = controller.write("etcd.ini", "[etcd]\nstore")
    assert "leaves no host" in controller.run("-i", etcd, "--limit", "store", playbook=STATUS, fails=True).summary[0]
    cluster.delete_nodes()
    assert "No Node has a history" in controller.run("--limit", "old", playbook=STATUS, fails=True).output


def test_no_playbook_passes_if_the_api_host_has_a_broken_variable(fleet, controller):
    fleet(Host("n1", cards(1)), ainic_api_host="broken")
    others = controller.write("others.ini", "[etcd]\nbroken ansible_host='{{ nope }}'")
    for playbook in (LABEL, AUDIT, STATUS):
        assert "nope" in controller.run("-i", others, playbook=playbook, fails=True).cluster_line


def test_an_audit_in_batches_fails_for_what_only_a_later_batch_shows(fleet, controller):
    fleet(*(Host(name, cards(1), gpus=1 if name == "a" else 2) for name in "abcd"), ainic_audit_cluster=False)
    audit = [{"ansible.builtin.import_role": {"name": ROLE, "tasks_from": "audit"}}]
    assert "on a, whose batch had passed" in controller.run(playbook=play(tasks=audit, serial=2), fails=True).output


def test_a_new_rack_is_audited_against_the_fleet(fleet, controller, cluster, task):
    old = [railed(f"gpu-a{number}", "a") for number in range(1, 5)]
    rack = [
        railed("new-1", "a", count=7),
        railed("new-2", "a", gpus=7),
        Host("new-3", [Card(switch=f"a-leaf{rail}", speeds=("200G",)) for rail in range(8)], gpus=8),
        swap_cables(railed("new-4", "a"), 2, 3),
        railed("new-5", "a"),
        railed("new-6", "a"),
    ]
    fleet(*old)
    controller.run()
    controller.set_inventory(old + controller.build(rack), ainic_kubeconfig=str(cluster.kubeconfig))
    story = task("Is this rack fit to use?")
    story.next(fails=True)
    assert story.is_done
    suite = ElementTree.parse(controller.folder / "ainic-report/junit.xml").find("testsuite")
    failures = {case.get("name"): [failure.get("message") for failure in case.findall("failure")] for case in suite}
    unlike = {f"new-{number}": ["unlike-peers"] for number in (1, 2, 3)}
    assert failures == {**unlike, "new-4": ["miscabled"], "new-5": [], "new-6": []}
    assert (suite.get("tests"), suite.get("failures")) == ("6", "4")

    # With no other host of the audit to go by.
    for host, reason in (("new-2", "7 GPUs, where 4 of 5 peers have 8"), ("new-4", "should be to a-leaf2")):
        assert reason in controller.run("--limit", host, playbook=AUDIT, fails=True).output


def test_a_known_fault_passes_the_audit_until_its_date(fleet, controller, cluster, task):
    hosts = fleet(railed("gpu-a1", "a"), railed("gpu-a2", "a"), ainic_classes=CLASSES)
    story = task("A part is on order")
    (example,) = blocks_in(story.text, "yaml")

    def known_for(days):
        until = datetime.date.today() + datetime.timedelta(days)
        controller.write("inventory/host_vars/gpu-a1.yml", example.replace("2027-01-22", str(until)))

    known_for(1)
    controller.run()
    hosts[0].cards[2].link_up = False
    hosts[0].build()
    controller.run()
    assert story.next().count("FINDING") == 0
    assert story.is_done
    assert TRAINING not in cluster.labels("gpu-a1")

    known_for(-1)
    output = controller.run(playbook=AUDIT, fails=True).output
    assert "Note known-fault-expired on gpu-a1: The entry for SIM00000002 until" in output
    (finding,) = controller.read_json("ainic-report/report.json")["findings"]
    place = [finding[field] for field in ("serial", "interface", "switch", "switch_port")]
    assert place == ["SIM00000002", "benic2p0", "a-leaf2", "swp-gpu-a1"]
    assert finding["since"] in cluster.status_lines("gpu-a1")[0]
    assert '"a-leaf2 port swp-gpu-a1"' in (controller.folder / "ainic-report/cards.csv").read_text().splitlines()[3]


def test_a_host_that_is_known_to_be_off_passes_and_a_bad_entry_does_not(fleet, controller, cluster):
    known = [{"kind": "host-unreadable", "until": "2999-01-01", "reason": "At the vendor"}]
    off = Host("off", variables={"ansible_host": "127.0.0.1", "ansible_port": 1, "ainic_known_faults": known})
    fleet(off, Host("typo", variables={"ainic_known_faults": [{"card": "x", "reason": "y"}]}), Host("well"))
    run = controller.run(playbook=AUDIT, fails=True)
    assert run.recap == {"off": "clean", "typo": "failed", "well": "clean"}
    advice = "Entry 1 of ainic_known_faults has no last day. Add one, as in until: 2030-01-31"
    assert f"FINDING inventory-mistake on typo: {advice}" in run.summary
    cluster.annotate("off", {SUSPECT: "Hangs"})
    assert "FINDING suspect on off: Hangs" in controller.run("--limit", "off", playbook=AUDIT, fails=True).output


@pytest.mark.parametrize("has_agent", [True, False], ids=["with the agent", "without"])
def test_a_node_is_marked_suspect_and_released(agents, controller, cluster, task, has_agent):
    (agent,) = agents(railed("gpu-a1", "a"), ainic_agent=has_agent, ainic_classes=CLASSES)
    controller.run()
    sound = cluster.labels("gpu-a1")
    story = task("Take a Node out by hand")

    def follow(health):
        if has_agent:
            agent.pass_time(60)
        else:
            controller.run()
        agent.becomes(health, health_of(cluster))

    story.next()
    follow("suspect")
    story.next()
    assert TRAINING not in cluster.labels("gpu-a1")
    controller.run("-e", "ainic_accept_hardware=true")
    assert "Nodes: 0 changed" in controller.run().output
    assert cluster.labels("gpu-a1")[HEALTH] == "suspect"
    story.next()
    follow("ok")
    assert story.is_done
    assert (cluster.labels("gpu-a1"), cluster.status_lines("gpu-a1")) == (sound, [])


def test_a_persons_text_stays_text_and_outlasts_every_owner(agents, controller, cluster):
    (agent,) = agents(Host("gpu-a1", cards(1), gpus=1), ainic_agent=True, ainic_classes=CLASSES)
    cluster.annotate("gpu-a1", {SUSPECT: HOSTILE})
    outputs = [controller.run(env=WITH_CALLBACK), controller.run(playbook=AUDIT, env=WITH_CALLBACK, fails=True)]
    assert all(f"suspect on gpu-a1: {ESCAPED}\n" in run.output and "\x1b" not in run.output for run in outputs)
    assert [line.split(": ", 1)[1] for line in cluster.status_lines("gpu-a1")] == [
        ESCAPED,
        "fabric.health is suspect, and it needs ok",
    ]
    assert ElementTree.parse(controller.folder / "ainic-report/junit.xml").findtext(".//failure").endswith(ESCAPED)
    agent.becomes([ESCAPED], lambda: [event["message"].split(": ", 1)[1] for event in cluster.events("gpu-a1")])

    controller.run("-e", json.dumps({"ainic_owner": "second", "ainic_classes": {}}))
    assert ESCAPED in cluster.metadata("gpu-a1")["annotations"]["nicfleet/status.second"]
    for owner in ("second", "default"):
        controller.run("-e", f"ainic_owner={owner} ainic_state=absent")
    assert cluster.metadata("gpu-a1")["annotations"] == {SUSPECT: HOSTILE}
