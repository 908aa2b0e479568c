"""`make bench`: measure on the lab, side by side. ARGS may name parts: ssh, write, scale, agent."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tests.lab.controller import AUDIT
from tests.lab.hosts import NFD_FILE, Host, cards
from tests.lab.lab import start_lab

from .agent import measure_agent
from .timing import Timing, median, profile, timed

HERE = Path(__file__).resolve().parent
PLAYBOOKS = HERE / "playbooks"
ROUNDS = 3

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


def over_ssh(lab: Any) -> None:
    print(f"\n100 hosts of 8 cards over SSH, median of {ROUNDS} rounds")
    controller = lab.controller()
    hosts = controller.build([Host(f"node{number}", cards(8), gpus=8) for number in range(100)])
    controller.set_inventory(hosts, ainic_kubeconfig=str(lab.cluster.kubeconfig))
    ten_of_each = controller.write("ten.yml", TEN_OF_EACH)

    def first_run(*arguments: str, **options: Any) -> Timing:
        fresh_nodes(lab, hosts)
        for host in hosts:
            (host.root / NFD_FILE).unlink(missing_ok=True)
        return timed(controller, *arguments, **options)

    work: dict[str, Callable[[], Timing]] = {
        "floor": lambda: timed(controller, playbook=PLAYBOOKS / "floor.yml"),
        "first run with 10 classes and 10 node_labels": lambda: first_run("-e", f"@{ten_of_each}"),
        "first run": first_run,
        "second run": lambda: timed(controller),
        "audit": lambda: timed(controller, playbook=AUDIT),
        "kubespray output": lambda: timed(controller, "-e", "ainic_output=kubespray"),
        "nfd output, first run": lambda: first_run("-e", "ainic_output=nfd"),
        "nfd output, second run": lambda: timed(controller, "-e", "ainic_output=nfd"),
    }
    work["floor"]()  # Opens the SSH connections, which all runs then share.
    timings: dict[str, list[Timing]] = {name: [] for name in work}
    for _round in range(ROUNDS):
        for name, run in work.items():
            timings[name].append(run())
    for name, runs in timings.items():
        spread = ", ".join(f"{run.seconds:.1f}" for run in runs)
        print(f"  {name}: {median(runs):.1f} s ({spread}), {median(runs) / median(timings['floor']):.2f} x floor")
    by_hand = first_run(playbook=PLAYBOOKS / "handwritten.yml").seconds
    print(f"  hand-written, once: {by_hand:.1f} s, {by_hand / median(timings['first run']):.1f} x first run")
    print(f"    Where a first run spends its time:\n{profile(timings['first run'][-1])}")
    print(f"    Where the floor does:\n{profile(timings['floor'][-1])}")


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
    print("\nThe real playbooks with 10 classes and 10 node_labels, and a replayed ainic_facts in place of SSH")
    (small_runs, small_memory), (large_runs, large_memory) = (one_size(lab, size) for size in (500, 5000))
    for name in small_runs:
        print(f"  5,000 against 500, {name}: {large_runs[name] / small_runs[name]:.1f} x the time")
    print(f"  5,000 against 500, largest process: {large_memory / small_memory:.1f} x the memory")


def one_size(lab: Any, size: int) -> tuple[dict[str, float], float]:
    controller = lab.controller()
    (model,) = controller.build([Host("model", cards(8), gpus=8)])
    facts = {**model.facts(), "installed": {"nfd_file": "", "timer": False}}
    facts["identity"] = {"names": ["HOSTNAME"], "system_uuid": None, "machine_id": None, "boot_id": None}
    controller.env.update(
        REPLAY_FILE=str(controller.write("reply.json", json.dumps({"ansible_facts": {"ainic": json.dumps(facts)}}))),
        ANSIBLE_CONNECTION_PLUGINS=str(HERE / "plugins"),
    )
    hosts = [Host(f"node{number}", variables={"ansible_connection": "replay"}) for number in range(size)]
    controller.set_inventory(hosts, ainic_kubeconfig=str(lab.cluster.kubeconfig), **TEN_OF_EACH)
    fresh_nodes(lab, hosts)

    seconds, memory = {}, 0.0
    ping = {"REPLAY_FILE": controller.write("pong.json", '{"ping": "pong"}')}
    seconds["floor"] = timed(controller, playbook=PLAYBOOKS / "floor.yml", env=ping).seconds
    print(f"  {size} hosts, floor: {seconds['floor']:.1f} s")
    for name, arguments, options in (
        ("first run", [], {}),
        ("second run", [], {}),
        ("audit", [], {"playbook": AUDIT}),
        ("--limit to one host", ["--limit", "node7"], {}),
    ):
        timing = timed(controller, *arguments, **options)
        after = timing.from_task("Group the hosts by cluster")
        requests = lab.cluster.new_requests()
        writes = sum(request["verb"] == "patch" for request in requests)
        pages = sum(request["requestURI"].startswith("/api/v1/nodes?") for request in requests)
        print(
            f"  {size} hosts, {name}: {timing.seconds:.1f} s, {after:.1f} s of them after the last host was read; "
            f"{timing.mebibytes:.0f} MiB; {len(requests)} requests, {pages} Node pages, {writes} writes"
        )
        if name in ("first run", "audit"):
            print(profile(timing))
        if not arguments:
            seconds.update({f"whole {name}": timing.seconds, f"{name} after reading": after})
            memory = max(memory, timing.mebibytes)
    return seconds, memory


def main() -> None:
    parts = {"ssh": over_ssh, "write": writing, "scale": at_scale, "agent": measure_agent}
    print(f"ansible-core {version('ansible-core')}, kubernetes client {version('kubernetes')}", flush=True)
    for name in sys.argv[1:] or parts:
        with start_lab() as lab:
            parts[name](lab)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
