"""`make bench`: measure on the lab, side by side. ARGS may name the parts of main()."""

from __future__ import annotations

import json
import sys
from importlib.metadata import version
from typing import Any

from tests.lab.controller import AUDIT
from tests.lab.hosts import Host, cards
from tests.lab.lab import start_lab

from .agent import measure_agent, running
from .scale import at_scale, second_task
from .timing import PLAYBOOKS, ROUNDS, Timing, fresh_nodes, interleaved, median, profile, show, timed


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
            "ainic_facts alone": lambda: timed(controller, playbook=PLAYBOOKS / "facts.yml"),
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


def main() -> None:
    parts = {
        "ssh": over_ssh,
        "ssh-agent": beside_agents,
        "serial": in_batches,
        "write": writing,
        "scale": lambda lab: at_scale(lab, (500, 1000)),
        "task": second_task,
        "largest": lambda lab: at_scale(lab, (5000,), rounds=1),
        "agent": measure_agent,
    }
    print(f"ansible-core {version('ansible-core')}, kubernetes client {version('kubernetes')}", flush=True)
    for name in sys.argv[1:] or parts:
        with start_lab() as lab:
            parts[name](lab)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
