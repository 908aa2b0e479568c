"""The unit's own command, on Python 3.9, with a kubelet's rights. Minutes pass by moving the host's uptime."""

import os
import resource

import pytest

from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards
from tests.lab.processes import wait_for

TRAINING, HEALTH = "class.nicfleet/training", "fabric.nicfleet/health"
SETTINGS = {
    "ainic_agent": True,
    "ainic_classes": {"training": [requirement("fabric.health", "In", "ok")]},
    "ainic_expected_count": 2,
}
SOUND = {**pollara_labels(2), TRAINING: "true"}
LINK_DOWN = pollara_labels(2, health="link-down")


@pytest.fixture
def agent(agents, controller):
    (installed,) = agents(Host("node1", cards(2), {"ainic_nicctl_timeout": 3600}), **SETTINGS)
    controller.run()
    installed.settle()
    return installed


def change(agent, second_card):
    with agent.changing() as host:
        host.cards = [Card(), second_card]


def mend(agent, seconds=60, **options):
    change(agent, Card())
    agent.settle()
    agent.pass_time(seconds)
    agent.becomes(SOUND, **options)


@pytest.mark.parametrize(
    "faults",
    [
        {
            "card-unresponsive": [Card(), Card(listed=False)],
            "too-few-cards": [Card()],
            "no-driver": [Card(), Card(driver="")],
            "no-rdma": cards(2, rdma=False),
        },
        {
            "link-down": [Card(), Card(link_up=False)],
            "pcie-degraded": [Card(), Card(pcie_width=4)],
            "cards-disagree": [Card(), Card(profile="default")],
        },
    ],
)
def test_each_fault_and_its_repair(agent, cluster, faults):
    ready = cluster.conditions("node1")["Ready"]
    for fault, some in faults.items():
        with agent.changing() as host:
            host.cards = some
            host.uptime += 60 if fault in ("card-unresponsive", "cards-disagree") else 0  # Only nicctl shows these.
        agent.becomes(fault, lambda: cluster.labels("node1")[HEALTH])
        condition = cluster.conditions("node1")["FabricHealthy"]
        assert (condition["status"], TRAINING in cluster.labels("node1")) == ("False", False)
        assert fault == "too-few-cards" or "serial SIM0000000" in condition["message"]
        with agent.changing() as host:
            host.cards, host.uptime = cards(2), host.uptime + 60
        agent.settle()
        assert cluster.labels("node1")[HEALTH] == fault
        agent.pass_time(61)
        agent.becomes(SOUND)
        assert cluster.conditions("node1")["FabricHealthy"]["status"] == "True"
    assert cluster.conditions("node1")["Ready"] == ready


def test_flapping_outlasts_a_crash_and_ends_by_itself(agent, cluster):
    change(agent, Card(drops=4))
    agent.becomes(pollara_labels(2, health="link-flapping"))
    assert "benic1p0" in cluster.conditions("node1")["FabricHealthy"]["message"]
    agent.kill()
    cluster.new_requests()
    agent.start()
    agent.pass_time(599)
    agent.settle()
    agent.pass_time(2)
    agent.settle()
    assert cluster.new_writes() == []
    agent.pass_time(60)
    agent.becomes(SOUND)


def test_at_rest_it_reads_once_a_minute_and_writes_nothing(agent, cluster):
    cluster.new_requests()
    for _minute in range(3):
        agent.pass_time(60)
        agent.settle()
    assert [(r["verb"], r["user"]["username"]) for r in cluster.new_requests()] == [("get", "system:node:node1")] * 3
    assert agent.journal == ""


def test_the_api_server_goes_away_and_comes_back(agent, cluster):
    cluster.apiserver.stop()
    try:
        change(agent, Card(link_up=False))
        agent.logs("Cannot reach the API server")
        agent.settle()
        assert agent.journal.count("Cannot reach") == 1
    finally:
        cluster.start_apiserver()
    agent.becomes(LINK_DOWN)


def test_a_rotated_certificate_and_a_re_created_node(agent, cluster):
    agent.rotate_certificate(trusted=False)
    change(agent, Card(link_up=False))
    agent.logs("HTTP 401")
    agent.rotate_certificate()
    agent.becomes(LINK_DOWN)
    mend(agent)

    cluster.delete_nodes()
    agent.pass_time(60)
    agent.logs("There is no Node node1")
    cluster.join([agent.host])
    agent.becomes(SOUND)
    assert set(cluster.conditions("node1")) == {"Ready", "FabricHealthy"}


def test_a_reboot_with_late_drivers_loses_only_the_class_and_only_for_that_time(agent, cluster):
    host = agent.host
    agent.kill()
    host.cards, host.uptime = cards(2, driver=""), 20
    host.build()
    agent.start()
    agent.becomes(pollara_labels(2, health="no-driver"))
    with agent.changing():
        host.cards, host.uptime = cards(2, drops=9), 110
    agent.becomes(SOUND)
    assert "driver-" not in agent.journal

    with agent.changing():
        host.cards = cards(2, driver="")
    agent.becomes(pollara_labels(2, health="no-driver"))
    agent.settle()
    agent.pass_time(120)
    agent.becomes(pollara_labels(2, health="no-driver", driver_name=None, driver_version=None))


def test_a_fault_does_not_wait_for_a_hanging_nicctl(agent):
    gate = agent.host.root / "gate"
    with agent.changing() as host:
        host.nicctl = {"card": f'touch {gate}.reached; until [ -e {gate} ]; do sleep 0.1; done; cat "$reply"'}
    try:
        agent.kill()
        agent.start()
        agent.settle()
        assert gate.with_suffix(".reached").exists()
        change(agent, Card(link_up=False))
        agent.becomes(LINK_DOWN)
    finally:
        gate.touch()
    mend(agent)
    assert "none" not in agent.journal.replace(f"{TRAINING}: true -> none", "").replace(f"{TRAINING}: none", "")


def test_a_blocked_read_loses_no_label(agent, cluster):
    cluster.new_requests()
    fifo = agent.host.root / "fifo"
    os.mkfifo(fifo)
    fifo.replace(next(agent.host.root.glob("sys/devices/**/operstate")))
    agent.logs("does not finish")
    assert cluster.new_writes() == []
    change(agent, Card(link_up=False))
    agent.becomes(LINK_DOWN)


@pytest.mark.parametrize("output", ["kubernetes", "nfd"])
def test_a_full_disk(agents, controller, output):
    (agent,) = agents(Host("node1", cards(2)), ainic_output=output, **SETTINGS)
    controller.run()
    agent.settle()
    read = (lambda: agent.host.nfd_labels) if output == "nfd" else None
    # No file of this process can now take a single byte.
    resource.prlimit(agent.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    with agent.changing() as host:
        host.cards[1].link_up = False
    if output == "nfd":
        with pytest.raises(TimeoutError):
            wait_for(lambda: read() != SOUND, "a damaged file", 2.5)
    else:
        agent.becomes(LINK_DOWN)
    resource.prlimit(agent.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    agent.becomes(LINK_DOWN, read)
    mend(agent, read=read)
    assert output != "nfd" or [path.name for path in (host.root / NFD_FILE).parent.iterdir()] == ["nicfleet-ainic"]
