"""What release 2.0.0 stored is still understood. tests/fixtures/2.0.0 holds what it wrote for a flapping link."""

import json
import subprocess
import sys

import pytest

from tests.lab.controller import AUDIT
from tests.lab.expected import assert_contains, pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Host, cards
from tests.lab.processes import CHECKOUT, wait_for

STORED = CHECKOUT / "tests/fixtures/2.0.0"
SETTINGS = {
    "ainic_classes": {
        "training": [requirement("fabric.health", "In", "ok")],
        "pair": [requirement("nic.count", "In", 2)],
    },
    "ainic_expected_count": 2,
    "node_labels": {"rack": "r1"},
}
FLAPPING = {**pollara_labels(2, health="link-flapping"), "class.nicfleet/pair": "true"}
# A run knows a running agent by its lock.
HOLD_THE_LOCK = """
import fcntl, os, sys, time
fcntl.flock(os.open(sys.argv[1], os.O_RDONLY), fcntl.LOCK_EX)
os.close(1)
time.sleep(300)
"""


def as_release_2_left_it(agent, cluster, output):
    """With a stand-in for its program, which holds the lock until systemctl stops it."""
    host, settings = agent.host, json.loads((STORED / "agent-settings.json").read_text())
    settings["discovery"]["root"], settings["output"] = str(host.root), "nfd" if output == "nfd" else "node"
    host.write("etc/nicfleet-ainic.json", json.dumps(settings))
    state = host.write("run/nicfleet-ainic/state.json", (STORED / "agent-state.json").read_bytes())
    host.write("etc/systemd/system/nicfleet-ainic.service", "[Service]")
    if output == "nfd":
        host.write(NFD_FILE, (STORED / "nfd-file").read_bytes())
    else:
        cluster.call("PATCH", "/api/v1/nodes/node1", {"metadata": json.loads((STORED / "node.json").read_text())})
    process = subprocess.Popen([sys.executable, "-c", HOLD_THE_LOCK, state.parent], stdout=subprocess.PIPE)
    with process.stdout:
        process.stdout.read()
    host.write("agent.pid", process.pid)
    return process


@pytest.mark.parametrize("output", ["kubernetes", "nfd"])
def test_an_upgrade_under_a_running_agent_loses_no_label_and_no_fault(agents, controller, cluster, output):
    (agent,) = agents(Host("node1", cards(2)), ainic_output=output, **SETTINGS)
    old = as_release_2_left_it(agent, cluster, output)
    own = {} if output == "nfd" else {"rack": "r1"}

    def published():
        return agent.host.nfd_labels if output == "nfd" else cluster.labels("node1")

    stored = published()
    process = controller.start()
    wait_for(lambda: published() not in (stored, {**FLAPPING, **own}) or process.poll() is not None, "the run's end")
    assert published() == {**FLAPPING, **own} == {**stored, "fabric.nicfleet/mtu": "9000"}
    assert "FAULT link-flapping on node1" in controller.finish(process).output
    assert old.wait(1) != 0
    agent.pass_time(590)
    agent.settle()
    assert published() == {**FLAPPING, **own}
    agent.pass_time(20)
    agent.settle()
    agent.pass_time(60)
    agent.becomes({**FLAPPING, **own, "fabric.nicfleet/health": "ok", "class.nicfleet/training": "true"}, published)
    assert controller.run().recap == {"node1": "clean"}


def test_another_owner_does_not_run_beside_its_agent(agents, controller, cluster):
    (agent,) = agents(Host("node1", cards(2)), **SETTINGS)
    old = as_release_2_left_it(agent, cluster, "kubernetes")
    cluster.new_requests()
    run = controller.run("-e", "ainic_owner=b", fails=True)
    assert "The agent of the owner default is of an earlier release" in run.failure_of("node1")
    assert cluster.new_writes() == []
    controller.run("-e", "ainic_state=absent")
    assert (old.wait(1) != 0, cluster.labels("node1"), cluster.metadata("node1").get("annotations")) == (True, {}, None)


def test_its_report_is_part_of_todays_and_serves_as_a_baseline(fleet, controller, cluster):
    fleet(Host("node1", cards(2)), **SETTINGS)
    controller.run()
    controller.run("-e", f"ainic_baseline={STORED}/report.json", playbook=AUDIT)
    stored = json.loads((STORED / "report.json").read_text().replace("https://localhost:6443", cluster.url))
    stored["coverage"]["nodes_without_host"] = []
    assert_contains(controller.read_json("ainic-report/report.json"), {**stored, "changes": []}, "report")
