"""`make bench`: measure on the lab, side by side. ARGS may name parts: ssh, ssh-agent, serial, write, scale, agent."""

from __future__ import annotations

import json
import sys
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

from plugins.module_utils._sources.installed import read_installed
from tests.lab.controller import AUDIT, STATUS
from tests.lab.fleets import railed
from tests.lab.hosts import Host, cards
from tests.lab.lab import start_lab

from .agent import measure_agent, running
from .timing import ROUNDS, Timing, interleaved, median, profile, show, timed

HERE = Path(__file__).resolve().parent
PLAYBOOKS = HERE / "playbooks"
SIZES = (500, 1000, 5000)

TEN_OF_EACH = {
    "node_labels": {f"example.com/label-{number}": f"value-{number}" for number in range(10)},
    "ainic_classes": {
        f"class-{number}": [
            {"key": "nic.count", "operator": "Gte", "values": [number]},
            {"key": "nic.firmware-version", "operator": "Gte", "values": ["1.117.5-a-45"]},
            {"key": "gpu.count", "operator": "Gte", "values": [8]},
            {"key": "memory.gib", "operator": "Gte", "values": [1024]},
        ]
        for number in range(10)
    },
}


def fresh_nodes(lab: Any, hosts: list[Host]) -> None:
    lab.cluster.delete_nodes()
    lab.cluster.join(hosts)


def hundred_hosts(lab: Any) -> tuple[Any, list[Host]]:
    controller = lab.controller()
    hosts = controller.build([Host(f"node{number}", cards(8), gpus=8) for number in range(100)])
    controller.set_inventory(hosts, ainic_kubeconfig=str(lab.cluster.kubeconfig))
    timed(controller, playbook=PLAYBOOKS / "floor.yml")  # Opens the SSH connections, which all runs then share.
    return controller, hosts


def over_ssh(lab: Any) -> None:
    print(f"\n100 hosts of 8 cards over SSH, median of {ROUNDS} rounds")
    controller, hosts = hundred_hosts(lab)

    def first_run(**options: Any) -> Timing:
        fresh_nodes(lab, hosts)
        return timed(controller, **options)

    timings = interleaved(
        {
            "floor": lambda: timed(controller, playbook=PLAYBOOKS / "floor.yml"),
            "hand-written": lambda: first_run(playbook=PLAYBOOKS / "handwritten.yml"),
            "first run": first_run,
            "nothing to change": lambda: timed(controller),
            "audit": lambda: timed(controller, playbook=AUDIT),
        }
    )
    show(timings)
    print(f"  hand-written against a first run: {median(timings['hand-written']) / median(timings['first run']):.1f} x")
    for name in ("floor", "first run", "nothing to change"):
        print(f"    {name}:\n{profile(timings[name][-1])}")


def beside_agents(lab: Any) -> None:
    print(f"\nThe same with an agent on each host, median of {ROUNDS} rounds")
    with running(lab, 100) as (controller, _agents):
        floor = {"floor": lambda: timed(controller, playbook=PLAYBOOKS / "floor.yml")}
        show(interleaved({**floor, "nothing to change": lambda: timed(controller)}))


def in_batches(lab: Any) -> None:
    print(f"\nThe role in a play with serial: 10, on 100 hosts over SSH, median of {ROUNDS} rounds")
    controller, hosts = hundred_hosts(lab)

    def first_run() -> Timing:
        fresh_nodes(lab, hosts)
        return timed(controller, playbook=PLAYBOOKS / "serial_role.yml")

    timings = interleaved(
        {
            "floor": lambda: timed(controller, playbook=PLAYBOOKS / "serial_floor.yml"),
            "first run": first_run,
            "nothing to change": lambda: timed(controller, playbook=PLAYBOOKS / "serial_role.yml"),
        }
    )
    show(timings)
    print(f"    first run:\n{profile(timings['first run'][-1])}")


def writing(lab: Any) -> None:
    print(f"\nWriting 12 labels to 1,000 Nodes, median of {ROUNDS} rounds")
    controller = lab.controller()
    hosts = [Host(f"node{number}") for number in range(1000)]
    labels = {f"example.com/label-{number}": "value" for number in range(12)}
    entries = [{"name": host.name, "labels": labels} for host in hosts]
    manifests = [{"apiVersion": "v1", "kind": "Node", "metadata": entry} for entry in entries]
    variables = {
        "ainic_kubeconfig": str(lab.cluster.kubeconfig),
        "hosts_file": str(controller.write("hosts.json", json.dumps(entries))),
        "manifests_file": str(controller.write("manifests.json", json.dumps(manifests))),
    }
    controller.set_inventory([], **variables)
    timings: dict[str, list[Timing]] = {"write_with_module.yml": [], "write_with_k8s.yml": []}
    for _round in range(ROUNDS):
        for playbook, runs in timings.items():
            fresh_nodes(lab, hosts)
            runs.append(timed(controller, playbook=PLAYBOOKS / playbook))
            if len(lab.cluster.new_writes()) != len(hosts):
                raise RuntimeError(f"{playbook} did not write once to each Node")
    ours, theirs = map(median, timings.values())
    size = len(lab.cluster.send("GET", "/api/v1/nodes/node0").data)
    print(
        f"  k8s_node_labels: {ours:.1f} s; k8s_info and k8s: {theirs:.1f} s, {theirs / ours:.1f} x; a Node has {size} B"
    )


def at_scale(lab: Any) -> None:
    print("\n10 classes and 10 node_labels in group_vars/k8s_cluster/, and a replayed ainic_facts in place of SSH")
    for size in SIZES:
        one_size(lab, size, ROUNDS if size < 5000 else 1)


def replayed(lab: Any, size: int) -> Any:
    controller = lab.controller()
    (model,) = controller.build([railed("model", "su1")])
    facts = {**model.facts(), "installed": read_installed(str(model.root))}
    facts["identity"] = {"names": ["HOSTNAME"], "system_uuid": None, "machine_id": None, "boot_id": None}
    controller.env.update(
        REPLAY_FILE=str(controller.write("reply.json", json.dumps({"ansible_facts": {"ainic": json.dumps(facts)}}))),
        ANSIBLE_CONNECTION_PLUGINS=str(HERE / "plugins"),
    )
    hosts = [Host(f"node{number}", variables={"ansible_connection": "replay"}) for number in range(size)]
    controller.set_inventory(hosts, ainic_kubeconfig=str(lab.cluster.kubeconfig))
    controller.write("inventory/group_vars/k8s_cluster/labels.yml", TEN_OF_EACH)
    fresh_nodes(lab, hosts)
    return controller


def one_size(lab: Any, size: int, rounds: int) -> None:
    controller = replayed(lab, size)
    ping: dict[str, Any] = {
        "playbook": PLAYBOOKS / "floor.yml",
        "env": {"REPLAY_FILE": controller.write("pong", '{"ping": "pong"}')},
    }
    first = timed(controller)
    lab.cluster.new_requests()
    timings = interleaved(
        {"floor": lambda: timed(controller, **ping), "nothing to change": lambda: timed(controller)}, rounds
    )
    verbs = Counter(request["verb"] for request in lab.cluster.new_requests())
    print(f"  {size} hosts; requests in {rounds} runs with nothing to change: {dict(verbs)}")
    timings["first run"] = [first]
    timings["audit"] = [timed(controller, playbook=AUDIT)]
    timings["fleet_status"] = [timed(controller, playbook=STATUS)]
    show(timings)
    for name in ("nothing to change", "fleet_status"):
        print(f"    {name}:\n{profile(timings[name][-1])}")
    if size == max(SIZES):
        one = ("--limit", "node7")
        timings = interleaved(
            {"ping with --limit": lambda: timed(controller, *one, **ping), "--limit": lambda: timed(controller, *one)}
        )
        show(timings)
        print(profile(timings["--limit"][-1]))


def main() -> None:
    parts = {
        "ssh": over_ssh,
        "ssh-agent": beside_agents,
        "serial": in_batches,
        "write": writing,
        "scale": at_scale,
        "agent": measure_agent,
    }
    print(f"ansible-core {version('ansible-core')}, kubernetes client {version('kubernetes')}", flush=True)
    for name in sys.argv[1:] or parts:
        with start_lab() as lab:
            parts[name](lab)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
