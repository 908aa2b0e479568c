"""Fleets of hundreds and thousands, with a replayed ainic_facts in place of SSH."""

from __future__ import annotations

import functools
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from plugins.module_utils._sources.installed import read_installed
from tests.lab.controller import AUDIT, STATUS
from tests.lab.fleets import railed
from tests.lab.hosts import Card, Host
from tests.lab.rdma_nics import Nic, front_end

from .timing import PLAYBOOKS, ROUNDS, Timing, fresh_nodes, interleaved, profile, show, timed

KINDS = 20
TEN_OF_EACH = {
    "node_labels": {f"example.com/label-{number}": f"value-{number}" for number in range(10)},
    "ainic_classes": {
        f"class-{number}": [
            {"key": "fabric.health", "operator": "In", "values": ["ok"]},
            {"key": "fabric.count", "operator": "Gte", "values": [number]},
            {"key": "fabric.firmware-version", "operator": "Gte", "values": ["1.117.5-a-45"]},
            {"key": "gpu.count", "operator": "Gte", "values": [8]},
            {"key": "memory.gib", "operator": "Gte", "values": [1024]},
        ]
        for number in range(10)
    },
}


def kind_of_host(number: int) -> Host:
    """A quarter have NVIDIA's hardware, a fifth newer firmware, and a tenth a fault. Each has its own serials."""
    is_nvidias = number % 4 == 3
    host = railed("HOSTNAME", "RACKNAME", make=Nic if is_nvidias else Card)
    cards = host.cards + host.nics
    for slot, card in enumerate(cards):
        card.serial = f"HOSTNAME-{slot}"
        card.firmware += "1" if number % 5 == 0 else ""
    cards[2].link_up = number != 1
    cards[5].pcie_width = 8 if number == 11 else 16
    host.gpu_id = "10de:2330" if is_nvidias else "1002:74a1"
    host.nics.append(front_end())
    return host


def replayed(lab: Any, hosts: list[Host]) -> Any:
    controller = lab.controller()
    for number in range(KINDS):
        model = kind_of_host(number).build(controller.folder / f"models/{number}")
        facts = {**model.facts(), "installed": read_installed(str(model.root))}
        facts["identity"] = {"names": ["HOSTNAME"], "system_uuid": None, "machine_id": None, "boot_id": None}
        controller.write(f"replies/{number}", json.dumps({"ansible_facts": {"ainic": json.dumps(facts)}}))
    controller.write("pongs/0", '{"ping": "pong"}')
    controller.env["REPLAY_FOLDER"] = str(controller.folder / "replies")
    controller.env["ANSIBLE_CONNECTION_PLUGINS"] = str(Path(__file__).with_name("plugins"))
    controller.set_inventory(hosts, ainic_kubeconfig=str(lab.cluster.kubeconfig))
    controller.write("inventory/group_vars/k8s_cluster/labels.yml", TEN_OF_EACH)
    return controller


def at_scale(lab: Any, sizes: Iterable[int], rounds: int = ROUNDS) -> None:
    for size in sizes:
        print(f"\n{size} replayed hosts with 10 classes and 10 node_labels, median of {rounds}", flush=True)
        one_size(lab, size, rounds)


def replayed_hosts(size: int) -> list[Host]:
    return [Host(f"node{number}", variables={"ansible_connection": "replay"}) for number in range(size)]


def ping(controller: Any, *arguments: str) -> Timing:
    pongs = {"REPLAY_FOLDER": controller.folder / "pongs"}
    return timed(controller, *arguments, playbook=PLAYBOOKS / "floor.yml", env=pongs)


def second_task(lab: Any) -> None:
    """What Ansible itself takes for the task by which a host shows as changed, and a run that needs it only once."""
    print(f"\n500 replayed hosts, median of {ROUNDS}", flush=True)
    hosts = replayed_hosts(500)
    controller = replayed(lab, hosts)
    fresh_nodes(lab, hosts)
    timed(controller)

    def one_changes() -> Timing:
        lab.cluster.kubectl("label", "node", "node7", "example.com/label-0-")
        return timed(controller)

    work = {
        "floor": lambda: ping(controller),
        "a task with no module": lambda: timed(controller, playbook=PLAYBOOKS / "bare_task.yml"),
        "one Node changes": one_changes,
    }
    show(interleaved(work))


def one_size(lab: Any, size: int, rounds: int) -> None:
    hosts = replayed_hosts(size)
    controller = replayed(lab, hosts)
    verbs: Counter[str] = Counter()
    floor = functools.partial(ping, controller)

    def first_run() -> Timing:
        fresh_nodes(lab, hosts)
        return timed(controller)

    def nothing_to_change() -> Timing:
        lab.cluster.new_requests()
        timing = timed(controller)
        verbs.update(request["verb"] for request in lab.cluster.new_requests())
        return timing

    work = {
        "every Node changes": first_run,
        "nothing to change": nothing_to_change,
        "audit": lambda: timed(controller, playbook=AUDIT, fails=True),
        "fleet_status": lambda: timed(controller, playbook=STATUS, fails=True),
    }
    timings = interleaved({"floor": floor, **work}, rounds)
    show(timings)
    print(f"  requests in {rounds} runs with nothing to change: {dict(verbs)}")
    for name in timings:
        print(f"    {name}:\n{profile(timings[name][-1])}")
    one = ("--limit", "node7")
    show(interleaved({"ping with --limit": lambda: floor(*one), "--limit": lambda: timed(controller, *one)}))
