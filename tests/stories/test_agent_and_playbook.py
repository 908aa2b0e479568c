import subprocess

import pytest

from tests.lab.controller import AUDIT, ROLE, play
from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards
from tests.lab.processes import CHECKOUT

TRAINING = "class.nicfleet/training"
CLASSES = {"training": [requirement("fabric.health", "In", "ok")]}
SOUND = {**pollara_labels(2), TRAINING: "true"}
ON = ("-e", "ainic_agent=true")


def files(host):
    return sorted(path for top in ("etc", "run", "var") for path in (host.root / top).rglob("*") if not path.is_dir())


def test_from_installing_to_absent(agents, controller, cluster):
    made = agents(
        Host("kubeadm", cards(2)),
        (Host("k3s", cards(2)), {"kubeconfig": "var/lib/rancher/k3s/agent/kubelet.kubeconfig"}),
        (Host("rke2", cards(2)), {"kubeconfig": "var/lib/rancher/rke2/agent/kubelet.kubeconfig"}),
        Host("nfd", cards(2), {"ainic_output": "nfd"}),
        ainic_classes=CLASSES,
    )
    before = [files(agent.host) for agent in made]
    assert "The agent would be installed" in controller.run(*ON, "--check").summary[-1]
    assert [files(agent.host) for agent in made] == before
    controller.run(*ON)
    pids = [agent.pid for agent in made]
    for agent in made[:3]:
        agent.becomes(
            "True", lambda name=agent.host.name: cluster.conditions(name).get("FabricHealthy", {}).get("status")
        )
    cluster.new_requests()
    for arguments in (ON, ()):
        assert set(controller.run(*arguments).recap.values()) == {"clean"}
    assert ([agent.pid for agent in made], cluster.new_writes()) == (pids, [])
    assert all(pids)

    made[0].kill()
    controller.run("--limit", "kubeadm,k3s", playbook=AUDIT, fails=True)
    findings = controller.read_json("ainic-report/report.json")["findings"]
    assert [(finding["host"], finding["kind"]) for finding in findings] == [("kubeadm", "agent-stopped")]
    assert controller.run(*ON).recap == {"kubeadm": "changed", "k3s": "clean", "rke2": "clean", "nfd": "clean"}

    assert "belongs to the owner default" in controller.run("-e", "ainic_agent=false ainic_owner=b", "-l", "k3s").output
    controller.run("-e", "ainic_state=absent ainic_owner=b", "--limit", "k3s")
    assert made[1].pid == pids[1]
    controller.run("-e", "ainic_agent=false", "--limit", "k3s")
    assert (made[1].pid, cluster.labels("k3s")) == (None, SOUND)
    controller.run("-e", "ainic_state=absent ainic_output=kubernetes")
    assert ([agent.pid for agent in made], [files(agent.host) for agent in made]) == ([None] * 4, before)
    for name in ("kubeadm", "k3s", "rke2"):
        assert (cluster.labels(name), list(cluster.conditions(name))) == ({}, ["Ready"])
        assert "annotations" not in cluster.metadata(name)


@pytest.mark.root
def test_systemd_accepts_the_unit(agents, controller):
    made = agents(Host("node", cards(1)), Host("nfd", cards(1), {"ainic_output": "nfd"}))
    controller.run(*ON)
    debian = CHECKOUT / ".lab/debian"
    for agent in made:
        units = agent.host.root / "etc/systemd/system"
        env = {
            "LD_LIBRARY_PATH": str(next(debian.glob("**/libsystemd-shared-*.so")).parent),
            "SYSTEMD_UNIT_PATH": f"{units}:{next(debian.glob('**/sysinit.target')).parent}",
        }
        command = [debian / "usr/bin/systemd-analyze", "verify", "--man=no", units / "nicfleet-ainic.service"]
        verified = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        # An unknown setting is only a warning.
        assert (verified.returncode, "nicfleet" in verified.stderr) == (0, False), verified.stderr


def test_a_host_whose_agent_cannot_reach_its_node_fails_with_the_cause(agents, controller, cluster):
    own = cluster.write_kubeconfig(controller.folder / "own.conf", cluster.second_token)
    *_others, late = agents(
        (Host("no-conf", cards(2)), {"kubeconfig": "elsewhere"}),
        (Host("no-server", cards(2)), {"server": "https://127.0.0.1:1"}),
        (Host("token", cards(2), {"ainic_agent_kubeconfig": str(own)}), {"kubeconfig": "elsewhere"}),
        Host("late", cards(2)),
        ainic_agent=True,
    )
    cluster.call("DELETE", "/api/v1/nodes/late")
    for _run in range(2):
        run = controller.run(fails=True)
        assert "There is no /etc/kubernetes/kubelet.conf" in run.failure_of("no-conf")
        assert "Connection refused" in run.failure_of("no-server")
        assert "failed" not in run.recap["token"]
    assert cluster.conditions("token")["FabricHealthy"]["status"] == "True"
    cluster.join([late.host])
    late.becomes(pollara_labels(2))


def test_in_turn_and_at_once_they_settle_and_then_write_nothing(agents, controller, cluster):
    mine = {"rack": "r1", "amd.com/nic.profile": "mine"}
    (agent,) = agents(Host("node1", cards(2)), ainic_classes=CLASSES, node_labels=mine, ainic_agent=True)
    controller.run()
    agent.settle()

    def assert_settled(labels):
        agent.becomes({**labels, **mine})
        # The server logs a write only after it has answered it.
        agent.settle()
        cluster.new_requests()
        agent.pass_time(60)
        controller.run()
        agent.settle()
        assert (cluster.new_writes(), cluster.labels("node1")) == ([], {**labels, **mine})

    # Only the run has seen the new firmware, and only the agent the drops.
    with agent.changing() as host:
        host.cards = cards(2, firmware="2.0")
    controller.run()
    with agent.changing():
        host.cards[0].drops = 9
    assert_settled(pollara_labels(2, firmware_version="2.0", health="link-flapping"))
    assert "firmware-version" not in agent.journal
    truth = ["ainic_result.health == 'link-flapping'", "ainic_result.classes == []"]
    controller.run(playbook=play(roles=[ROLE], tasks=[{"ansible.builtin.assert": {"that": truth}}]))

    process = controller.start()
    for firmware in ("3.0", "4.0"):
        agent.pass_time(700)
        agent.settle()
        cluster.set_labels("node1", {"amd.com/nic.firmware-version": firmware})
    controller.finish(process)
    agent.pass_time(60)
    assert_settled({**pollara_labels(2, firmware_version="2.0"), TRAINING: "true"})


def test_a_fault_that_only_the_run_can_see_is_written_and_stays(agents, controller, cluster):
    (agent,) = agents(Host("node1", cards(2)), ainic_classes=CLASSES, ainic_agent=True)
    controller.run()
    with agent.changing() as host:
        # As if the sandbox broke nicctl. The lab gives the agent a HOME of its own.
        host.cards[1].listed, host.nicctl = False, {"card": f'[ "$HOME" != {host.root} ] && cat "$reply"'}
    controller.run()
    agent.pass_time(60)
    agent.logs("exited with status 1")
    agent.settle()
    assert cluster.labels("node1") == pollara_labels(1, health="card-unresponsive")
    assert "nicctl fails for the agent alone" in controller.run(playbook=AUDIT, fails=True).output

    pid = agent.pid
    controller.run(playbook=play(tasks=[{"nicfleet.ainic.nfd_labels": {"root": "{{ ainic_root }}"}}]))
    assert agent.pid == pid


def test_the_agents_rules_are_held_back_like_the_labels(agents, controller, cluster):
    first, second = agents(Host("n1", cards(2)), Host("n2", cards(2)), ainic_classes=CLASSES)
    controller.run(*ON)
    no_classes = ("-e", '{"ainic_classes": {}}')
    assert "Held back" in controller.run(*no_classes, fails=True).failure_of("n1")
    with first.changing() as host:
        host.cards[0].link_up = False
    first.becomes(pollara_labels(2, health="link-down"))

    controller.run(*no_classes, "-e", "ainic_allow_mass_removal=true")
    second.pass_time(60)
    second.settle()
    assert cluster.labels("n2") == pollara_labels(2)


def test_the_old_variable_stops_the_run(agents, controller, cluster):
    made = agents(Host("old", cards(1), {"ainic_nfd_timer": True, "ainic_output": "nfd"}), Host("other", cards(1)))
    assert "ainic_nfd_timer is now ainic_agent" in controller.run(fails=True).failure_of("other")
    assert (cluster.new_requests(), (made[0].host.root / NFD_FILE).exists()) == ([], False)


def test_the_module_on_its_own(agents, controller):
    (agent,) = agents(Host("node1", cards(2)))

    def run(**options):
        task = {"nicfleet.ainic.nfd_labels": {"root": "{{ ainic_root }}", "classes": CLASSES, **options}}
        return controller.run(playbook=play(tasks=[task])).recap["node1"]

    assert [run(agent=True), run(agent=True)] == ["changed", "clean"]
    with agent.changing() as host:
        host.cards = [Card(), Card(link_up=False)]
    agent.becomes(pollara_labels(2, health="link-down"), lambda: host.nfd_labels)
    run(state="absent")
    assert (agent.pid, (host.root / NFD_FILE).exists()) == (None, False)
