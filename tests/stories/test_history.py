"""The history through the role, on a Node and in NFD's file. tests/unit/history has each rule on its own."""

import json

import pytest

from tests.lab.controller import AUDIT, LABEL, ROLE, play
from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards
from tests.lab.processes import wait_for

HEALTH, TRAINING, HISTORY = "fabric.nicfleet/health", "class.nicfleet/training", "nicfleet/history"
CLASSES = {"training": [requirement("fabric.health", "In", "ok")]}
ACCEPT = ("-e", "ainic_accept_hardware=true")


def findings(controller):
    return [(entry["host"], entry["kind"]) for entry in controller.read_json("ainic-report/report.json")["findings"]]


def asserting(*truths):
    return play(roles=[ROLE], tasks=[{"ansible.builtin.assert": {"that": list(truths)}}])


def test_a_lost_card_is_a_fault_until_it_is_accepted(fleet, controller, cluster):
    node, nfd = hosts = fleet(
        Host("node", cards(3)), Host("nfd", cards(3), {"ainic_output": "nfd"}), ainic_classes=CLASSES
    )
    controller.run()
    assert json.loads(cluster.metadata("node")["annotations"][HISTORY])["version"] == 1
    assert not (node.root / "run").exists()
    for host in hosts:
        host.cards = cards(2)
    controller.build(hosts)
    controller.run(playbook=AUDIT, fails=True)
    assert [host for host, kind in findings(controller) if kind == "too-few-cards"] == ["nfd", "node"]

    summary = controller.run().summary
    assert cluster.labels("node") == nfd.nfd_labels == pollara_labels(2, health="too-few-cards")
    assert any("2 of 3 cards. Gone: slot 3, 0000:31:00.0, benic2p0, serial SIM00000002" in line for line in summary)
    controller.run(*ACCEPT, "--check")
    assert cluster.labels("node")[HEALTH] == nfd.nfd_labels[HEALTH] == "too-few-cards"
    controller.run(*ACCEPT)
    assert set(controller.run().recap.values()) == {"clean"}
    assert cluster.labels("node") == nfd.nfd_labels == {**pollara_labels(2), TRAINING: "true"}


def test_a_typo_in_the_expected_count_is_held_back_for_nodes_files_and_agents(agents, controller, cluster):
    hosts = [Host(f"n{number}", cards(1)) for number in range(6)]
    hosts += [Host(f"f{number}", cards(1), {"ainic_output": "nfd"}) for number in range(6)]
    for host in hosts[::6]:
        host.variables["ainic_agent"] = True
    made = agents(*hosts, ainic_classes=CLASSES, ainic_expected_count=1)
    controller.run()

    def published():
        return [cluster.labels(host.name) for host in hosts[:6]] + [host.nfd_labels for host in hosts[6:]]

    run = controller.run("-e", "ainic_expected_count=10", fails=True)
    assert set(run.recap.values()) == {"failed"}
    assert f"-e ainic_allow_mass_removal={HEALTH}" in run.failure_of("n0")
    for agent in made[::6]:
        agent.pass_time(60)
        agent.settle()
        assert json.loads((agent.host.root / "etc/nicfleet-ainic.json").read_text())["policy"]["expected_count"] == 1
    assert published() == [{**pollara_labels(1), TRAINING: "true"}] * 12
    controller.run("-e", f"ainic_expected_count=10 ainic_allow_mass_removal={HEALTH}")
    assert published() == [pollara_labels(1, health="too-few-cards")] * 12


def test_bad_expectations_are_refused_and_ignored_faults_are_notes(fleet, controller, cluster):
    bad = {
        "zero": {"ainic_expected_count": 0},
        "negative": {"ainic_expected_links": "-1"},
        "yes": {"ainic_expected_count": True},
        "no": {"ainic_expected_links": False},
        "text": {"ainic_expected_count": "true"},
        "kind": {"ainic_ignore_faults": ["pci-degraded"]},
    }
    narrow = Host("narrow", [Card(pcie_width=4)], {"ainic_ignore_faults": "PCIe-degraded, no-rdma"})
    fleet(*(Host(name, cards(1), variables) for name, variables in bad.items()), narrow)
    run = controller.run(fails=True)
    for name, variables in bad.items():
        assert next(iter(variables)) in run.failure_of(name)
    assert "Did you mean pcie-degraded?" in run.failure_of("kind")
    assert (cluster.new_writes(), cluster.labels("narrow")[HEALTH]) == (["narrow"], "ok")
    assert "Note: ignored pcie-degraded on narrow" in run.output
    assert "Note pcie-degraded on narrow" in controller.run("--limit", "narrow", playbook=AUDIT).output


def test_a_second_owner_judges_by_the_expectations_in_force(fleet, controller, cluster):
    _node, nfd = fleet(Host("node", cards(1)), Host("nfd", cards(1), {"ainic_output": "nfd"}))
    controller.run("-e", "ainic_expected_count=2")
    controller.run("-e", "ainic_owner=b", playbook=asserting("ainic_result.health == 'too-few-cards'"))
    assert set(controller.run("-e", "ainic_expected_count=2").recap.values()) == {"clean"}
    run = controller.run("-e", "ainic_owner=b ainic_expected_count=1", fails=True)
    for name in ("node", "nfd"):
        assert "owner b expects ainic_expected_count=1, but the owner default expects" in run.failure_of(name)

    controller.run("-e", "ainic_state=absent")
    controller.run("-e", "ainic_owner=b", playbook=asserting("ainic_result.health == 'ok'"))
    controller.run("-e", "ainic_owner=b ainic_state=absent")
    assert (cluster.metadata("node").get("annotations"), list((nfd.root / NFD_FILE).parent.iterdir())) == (None, [])


@pytest.mark.parametrize("output", ["kubernetes", "nfd"])
def test_a_slow_run_does_not_undo_a_newer_reading(agents, controller, cluster, output):
    (agent,) = agents(Host("a", cards(2)), ainic_classes=CLASSES, ainic_agent=True, ainic_output=output)
    gate = controller.folder / "gate"
    waiting = f'touch {gate}.reached; until [ -e {gate} ]; do sleep 0.1; done; cat "$reply"'
    slow = Host("b", cards(1), {"ainic_agent": None, "ainic_nicctl_timeout": 120}, nicctl={"card": waiting})
    read = (lambda: agent.host.nfd_labels) if output == "nfd" else None
    controller.run()
    agent.settle()
    cluster.join(controller.build([slow]))
    settings = {"ainic_classes": CLASSES, "ainic_agent": True, "ainic_output": output}
    controller.set_inventory([agent.host, slow], ainic_kubeconfig=str(cluster.kubeconfig), **settings)

    # The run brings a new class, and so has something to write.
    classes = json.dumps({"ainic_classes": {**CLASSES, "new": CLASSES["training"]}})
    truth = "inventory_hostname == 'b' or (ainic_result.health == 'link-down' and ainic_result.classes == [])"
    process = controller.start("-e", classes, "--forks", "1", playbook=asserting(truth))
    try:
        wait_for(gate.with_suffix(".reached").exists, "the run to be past the first host")
        with agent.changing() as host:
            host.cards[1].link_up, host.uptime = False, host.uptime + 1
        agent.becomes(pollara_labels(2, health="link-down"), read)
    finally:
        gate.touch()
    assert "A newer reading has been published" in controller.finish(process).output
    assert (read or (lambda: cluster.labels("a")))() == pollara_labels(2, health="link-down")


@pytest.mark.parametrize(("agents_output", "runs_output"), [("nfd", "kubernetes"), ("kubernetes", "kubespray")])
def test_a_run_agrees_with_an_agent_that_publishes_elsewhere(agents, controller, cluster, agents_output, runs_output):
    (agent,) = agents(Host("node1", cards(3)), ainic_classes=CLASSES, ainic_output=runs_output)
    read = (lambda: agent.host.nfd_labels) if agents_output == "nfd" else None
    controller.run("-e", f"ainic_agent=true ainic_output={agents_output}")
    agent.settle()
    with agent.changing() as host:
        host.cards = [Card(), Card(drops=9)]
    agent.becomes(pollara_labels(2, health="too-few-cards"), read)
    run = controller.run(playbook=asserting("ainic_result.health == 'too-few-cards'", "ainic_result.classes == []"))
    assert "FAULT link-flapping" in run.output
    controller.run(playbook=AUDIT, fails=True)
    assert findings(controller) == [("node1", "too-few-cards"), ("node1", "link-flapping")]

    controller.run(*ACCEPT)
    agent.becomes({**pollara_labels(2), TRAINING: "true"}, read)
    agent.settle()
    controller.run(playbook=AUDIT)
    assert "accept" not in (host.root / "etc/nicfleet-ainic.json").read_text()


def test_a_damaged_history_fails_its_host_after_the_fault_is_written(fleet, controller, cluster):
    (host,) = fleet(Host("node1", cards(2)), ainic_classes=CLASSES)
    controller.run()
    cluster.kubectl("annotate", "--overwrite", "node", "node1", f"{HISTORY}={{{{ 6 * 7 }}}}")
    host.cards[0].link_up = False
    host.build()
    for playbook in (LABEL, AUDIT):
        assert "history is damaged" in controller.run(playbook=playbook, fails=True).output
    assert cluster.labels("node1") == pollara_labels(2, health="link-down")
    controller.run(*ACCEPT)


def test_with_nfd_an_owner_that_goes_takes_its_expectations_and_leaves_the_hardware(agents, controller):
    (agent,) = agents(Host("node1", cards(2)), ainic_output="nfd")
    host = agent.host
    controller.run("-e", "ainic_agent=true")
    controller.run("-e", "ainic_owner=b ainic_expected_count=3")
    agent.becomes("too-few-cards", lambda: host.nfd_labels[HEALTH])
    controller.run("-e", "ainic_owner=b ainic_state=absent")
    agent.becomes("ok", lambda: agent.pass_time(60) or host.nfd_labels[HEALTH])

    controller.run("-e", "ainic_agent=false")
    for count in (3, 2):
        host.cards = cards(count)
        host.build()
        controller.run("-e", "ainic_owner=b")
    controller.run("-e", "ainic_owner=b ainic_state=absent")
    controller.run()
    assert host.nfd_labels[HEALTH] == "too-few-cards"


def test_an_audit_does_not_pass_a_host_whose_node_shows_another_boot(fleet, controller):
    (host,) = fleet(Host("node1", cards(1)))
    controller.run()
    host.write("proc/sys/kernel/random/boot_id", "00000000-0000-0000-0000-000000000001")
    assert "Is its kubelet running?" in controller.run(playbook=AUDIT, fails=True).output
