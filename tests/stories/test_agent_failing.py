"""An agent that is not working shows on its Node, and a run revives it and never leaves it dead."""

import json
import os
import signal

import pytest

from tests.lab.controller import AUDIT
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Card, Host, cards
from tests.lab.processes import HOST_PYTHON

ON, OFF, ABSENT = (("-e", setting) for setting in ("ainic_agent=true", "ainic_agent=false", "ainic_state=absent"))
SETTINGS, STATE = "etc/nicfleet-ainic.json", "run/nicfleet-ainic/state.json"
STOPPED = ("Unknown", "AgentStopped")


def condition(cluster, name="node1", kind="FabricHealthy"):
    entry = cluster.conditions(name).get(kind)
    return entry and (entry["status"], entry["reason"])


def install(made, controller, cluster):
    controller.run(*ON)
    for agent in made:
        agent.becomes(("True", "Ok"), lambda name=agent.host.name: condition(cluster, name))
    return made


@pytest.fixture
def agent(agents, controller, cluster):
    return install(agents(Host("node1", cards(2), gpus=1)), controller, cluster)[0]


def test_a_stop_shows_on_the_node_and_a_runs_restart_does_not(agent, controller, cluster):
    labels, pid = cluster.labels("node1"), agent.pid
    cluster.new_requests()
    assert "The agent is updated" in controller.run("-e", "ainic_nicctl_timeout=30").output
    agent.settle()
    assert (agent.pid != pid, cluster.new_writes()) == (True, [])

    agent.stop()
    assert condition(cluster) == condition(cluster, kind="GPUHealthy") == STOPPED
    assert cluster.labels("node1") == labels
    controller.run(*ON)
    agent.becomes(("True", "Ok"), lambda: condition(cluster))


def test_a_run_tells_the_node_of_an_agent_that_died_without_a_word(agent, controller, cluster):
    agent.kill()
    agent.host.cards[0].link_up = False
    agent.host.build()
    assert controller.run("--check").recap == {"node1": "changed"}
    assert condition(cluster) == ("True", "Ok")
    assert "not running" in controller.run().output
    assert (condition(cluster), cluster.labels("node1")["fabric.nicfleet/health"]) == (STOPPED, "link-down")
    assert (controller.run().recap, agent.pid) == ({"node1": "clean"}, None)


def test_a_run_restarts_an_agent_that_hangs(agent, controller):
    pid = agent.pid
    os.kill(pid, signal.SIGSTOP)
    assert controller.run().recap == {"node1": "changed"}
    assert agent.pid not in (pid, None)
    agent.settle()


def test_an_agent_that_cannot_read_its_host_says_so(agent, cluster):
    labels = cluster.labels("node1")
    (agent.host.root / "proc/cpuinfo").unlink()
    agent.pass_time(60)
    agent.becomes(("Unknown", "Unreadable"), lambda: condition(cluster))
    assert cluster.labels("node1") == labels
    with agent.changing():
        pass
    agent.becomes(("True", "Ok"), lambda: condition(cluster))


def test_settings_that_cannot_be_written_leave_the_old_agent_running(agent, controller):
    pid = agent.pid
    # No file of the module's can take more than its own arguments, so the larger settings fail as on a full disk.
    python = agent.host.root / "bin/python"
    python.write_text(python.read_text().replace("exec", "exec prlimit --fsize=1000000"))
    padding = {f"{number:04x}": {"sku": "s", "product_name": "p" * 1000} for number in range(1000)}
    controller.write("inventory/group_vars/all.json", json.dumps({"ainic_subsystem_ids": padding}))
    assert "The agent is left as it was" in controller.run(*ON, fails=True).failure_of("node1")
    assert agent.pid == pid
    agent.settle()


DAMAGES = {"empty": "", "list": "[1]", "no-policy": '{"owner": "default"}', "later": '{"version": 9, "policy": 1}'}


@pytest.mark.parametrize("arguments", [(), OFF, ABSENT], ids=["replaced", "false", "absent"])
def test_damaged_settings_are_replaced_or_removed(agents, controller, cluster, arguments):
    made = install(agents(*(Host(name, cards(2)) for name in DAMAGES)), controller, cluster)
    for agent in made:
        agent.host.write(SETTINGS, DAMAGES[agent.host.name])
    if not arguments:
        assert "settings are missing or damaged" in controller.run(playbook=AUDIT, fails=True).output
    assert set(controller.run(*arguments).recap.values()) == {"changed"}
    for agent in made:
        files = list(agent.host.root.glob("etc/**/nicfleet-ainic*"))
        if arguments:
            assert (agent.pid, files, condition(cluster, agent.host.name)) == (None, [], None)
        else:
            assert json.loads((agent.host.root / SETTINGS).read_text())["owner"] == "default"
            agent.settle()


def test_a_state_that_lacks_a_field_keeps_the_rest(agent, controller, cluster):
    with agent.changing() as host:
        host.cards = [Card(), Card(drops=4)]
    agent.becomes(("False", "LinkFlapping"), lambda: condition(cluster))
    agent.kill()
    state = json.loads((host.root / STATE).read_text())
    host.write(STATE, json.dumps({"version": 2, "boot_id": state["boot_id"], "drops": state["drops"], "labels": 1}))
    host.write("run/nicfleet-ainic/handover.json", "[1]")
    controller.run(*ON)
    agent.settle()
    assert json.loads((host.root / STATE).read_text())["drops"] == state["drops"] != {}


def test_a_run_knows_that_the_agent_does_not_start(agent, controller, cluster):
    agent.kill()
    (agent.host.root / STATE).unlink()
    systemctl = agent.host.root / "bin/systemctl"
    program = agent.host.root / "etc/nicfleet-ainic.pyz"
    damage = f'[ "$1" = restart ] && echo "raise SystemExit" > {program}\nexec'
    systemctl.write_text(systemctl.read_text().replace("exec", damage))
    assert "The agent does not start" in controller.run(*ON, fails=True).failure_of("node1")
    assert condition(cluster) == STOPPED


def test_a_removal_that_cannot_clean_up_leaves_the_agent_at_work(agent, controller, cluster):
    kubeconfig = agent.host.root / "etc/kubernetes/kubelet.conf"
    kubeconfig.write_text(kubeconfig.read_text().replace(cluster.url, "https://127.0.0.1:1"))
    assert "Cannot clean up on the Node" in controller.run(*OFF, fails=True).failure_of("node1")
    agent.settle()
    assert (agent.host.root / "etc/systemd/system/multi-user.target.wants/nicfleet-ainic.service").exists()


def test_absent_fails_an_unreachable_host_that_has_an_agent(agents, controller, cluster):
    hosts = [Host("agent", cards(2), {"ainic_agent": True}), Host("plain", cards(2)), Host("witness", cards(2))]
    agent, *_others = agents(*hosts)
    controller.run()
    agent.becomes(("True", "Ok"), lambda: condition(cluster, "agent"))
    for name in ("agent", "plain"):
        controller.write(f"inventory/host_vars/{name}.yml", {"ansible_port": 1})
    run = controller.run(*ABSENT, fails=True)
    assert "its agent stays" in run.failure_of("agent")
    assert (run.recap["plain"], cluster.labels("plain")) == ("changed", {})


def test_it_finds_openshifts_kubeconfig_and_outlasts_an_upgrade_of_python(agents, controller, cluster):
    (agent,) = agents((Host("node1", cards(2)), {"kubeconfig": "var/lib/kubelet/kubeconfig"}))
    agent.host.write("etc/kubernetes/kubelet.conf", "kind: KubeletConfiguration\nserverTLSBootstrap: true")
    install([agent], controller, cluster)
    assert cluster.labels("node1") == pollara_labels(2)
    unit = (agent.host.root / "etc/systemd/system/nicfleet-ainic.service").read_text()
    assert f'ExecStart="{HOST_PYTHON.with_name("python3")}" ' in unit


def test_the_next_run_finishes_an_update_that_was_cut_short(agent, controller):
    pid, setting = agent.pid, ("-e", "ainic_nicctl_timeout=30")
    systemctl = agent.host.root / "bin/systemctl"
    script = systemctl.read_text()
    systemctl.write_text(script.replace("exec", '[ "$1" = daemon-reload ] && exit 1\nexec'))
    controller.run(*setting, fails=True)
    assert agent.pid == pid
    systemctl.write_text(script)
    assert controller.run(*setting).recap == {"node1": "changed"}
    assert agent.pid not in (pid, None)
    assert controller.run(*setting).recap == {"node1": "clean"}


def test_a_change_that_would_cut_the_agent_off_its_conditions_is_refused(agent, controller, cluster):
    pid = agent.pid
    assert "There is no /typo" in controller.run("-e", "ainic_agent_kubeconfig=/typo", fails=True).failure_of("node1")
    kubeconfig = agent.host.root / "etc/kubernetes/kubelet.conf"
    content, to_nfd = kubeconfig.read_text(), (*ON, "-e", "ainic_output=nfd")
    kubeconfig.write_text(content.replace(cluster.url, "https://127.0.0.1:1"))
    assert "Cannot clean up on the Node" in controller.run(*to_nfd, fails=True).failure_of("node1")
    assert agent.pid == pid
    kubeconfig.write_text(content)
    controller.run(*to_nfd)
    assert condition(cluster) is None


def test_a_run_speaks_for_an_agent_whose_certificate_is_refused(agent, controller, cluster):
    agent.rotate_certificate(trusted=False)
    agent.pass_time(60)
    agent.logs("HTTP 401")
    agent.settle()
    controller.run("-e", "ainic_owner=b")
    assert condition(cluster) == STOPPED
    controller.run(*OFF)
    assert (agent.pid, condition(cluster)) == (None, None)
