"""The agent: how soon a fault is on the Node, what it costs at rest, and what a fleet of them asks of the server."""

from __future__ import annotations

import contextlib
import os
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tests.lab.agents import AgentHost
from tests.lab.hosts import Host, cards
from tests.lab.processes import wait_for

CLASSES = {"training": [{"key": "fabric.health", "operator": "In", "values": ["ok"]}]}
TRIALS, IDLE_SECONDS, FLEET = 20, 300, 200


@contextlib.contextmanager
def running(lab: Any, count: int) -> Iterator[tuple[Any, list[Any]]]:
    controller = lab.controller()
    hosts = controller.build([Host(f"node{number}", cards(8), gpus=8) for number in range(count)])
    agents = [AgentHost(host, lab.cluster) for host in hosts]
    lab.cluster.delete_nodes()
    lab.cluster.join(hosts)
    controller.set_inventory(
        hosts, ainic_kubeconfig=str(lab.cluster.kubeconfig), ainic_classes=CLASSES, ainic_agent=True
    )
    try:
        controller.run()
        agents[-1].settle()
        yield controller, agents
    finally:
        for agent in agents:
            agent.kill()


def set_link(agent: Any, state: str) -> None:
    agent.replace(agent.host.root / "sys/bus/pci/devices/0000:14:00.0/net/benic0p0/operstate", state)


def any_is(lab: Any, health: str, family: str = "fabric") -> bool:
    query = f"labelSelector={family}.nicfleet/health%3D{health}&limit=1"
    return bool(lab.cluster.call("GET", f"/api/v1/nodes?{query}")["items"])


def set_gpu(agent: Any, state: str) -> None:
    """One that has fallen off the bus reads as all ones."""
    header = b"\xff" * 64 if state == "down" else bytes.fromhex("0210a174").ljust(64, b"\0")
    agent.host.write("sys/bus/pci/devices/0002:01:00.0/config", header)


def fault_to_label(lab: Any) -> None:
    with running(lab, 1) as (_controller, (agent,)):
        for family, fault, switch in (("fabric", "link-down", set_link), ("gpu", "gpu-unresponsive", set_gpu)):
            seconds = [one_trial(lab, agent, family, fault, switch) for _trial in range(TRIALS)]
            spread = f"median {statistics.median(seconds):.2f} s, at most {max(seconds):.2f} s"
            print(f"  {fault} to its label, {TRIALS} times: {spread}")


def one_trial(lab: Any, agent: Any, family: str, fault: str, switch: Callable[[Any, str], None]) -> float:
    time.sleep(random.random())  # So that the fault falls anywhere between two of the agent's looks.
    start = time.perf_counter()
    switch(agent, "down")
    wait_for(lambda: any_is(lab, fault, family), "the fault")
    seconds = time.perf_counter() - start
    switch(agent, "up")
    # Far enough to end the wait after a fault, and for the drops not to count as flapping.
    wait_for(lambda: agent.pass_time(700) or any_is(lab, "ok", family), "the repair")
    return seconds


def at_rest(lab: Any) -> None:
    def usage(pid: int) -> tuple[float, float]:
        """CPU seconds with those of nicctl, and resident MiB."""
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
        seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return seconds, int(fields[21]) * os.sysconf("SC_PAGESIZE") / 2**20

    with running(lab, 1) as (_controller, (agent,)):
        agent.kill()
        (agent.host.root / "proc/uptime").unlink()
        (agent.host.root / "proc/uptime").symlink_to("/proc/uptime")
        agent.start()
        agent.settle()
        lab.cluster.new_requests()
        samples = [usage(agent.pid)]
        for _minute in range(IDLE_SECONDS // 60):
            time.sleep(60)
            samples.append(usage(agent.pid))
    share = (samples[-1][0] - samples[0][0]) / IDLE_SECONDS
    verbs = Counter(request["verb"] for request in lab.cluster.new_requests())
    memory = ", ".join(f"{mebibytes:.1f}" for _cpu, mebibytes in samples)
    print(
        f"  at rest for {IDLE_SECONDS} s: {share:.2%} of a core; MiB by the minute: {memory}; requests: {dict(verbs)}"
    )


def all_at_once(lab: Any) -> None:
    with running(lab, FLEET) as (_controller, agents):
        # The kubelets of half the Nodes have written since their agents last read.
        for agent in agents[::2]:
            lab.cluster.call("PATCH", f"/api/v1/nodes/{agent.host.name}", {"metadata": {"annotations": {"a": "b"}}})
        lab.cluster.new_requests()
        start = time.perf_counter()
        for agent in agents:
            set_link(agent, "down")
        wait_for(lambda: not any_is(lab, "ok"), "every fault")
        seconds = time.perf_counter() - start
        agents[-1].settle()
        requests = lab.cluster.new_requests()
    writes = Counter(request["objectRef"]["name"] for request in requests if request["verb"] == "patch")
    print(
        f"  {FLEET} agents lose a link at once: all right after {seconds:.1f} s, with {len(requests)} requests; "
        f"Nodes by their number of writes: {dict(Counter(writes.values()))}"
    )


def measure_agent(lab: Any) -> None:
    print("\nThe agent, on hosts of 8 cards")
    for part in (fault_to_label, all_at_once, at_rest):
        part(lab)
