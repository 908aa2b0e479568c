"""Time one ansible-playbook run, and each of its tasks."""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tests.lab.hosts import Host

ROUNDS = 3
PLAYBOOKS = Path(__file__).resolve().parent / "playbooks"


class Timing(NamedTuple):
    seconds: float
    # The peak memory of the largest process in the run.
    mebibytes: float
    tasks: dict[str, float]


def fresh_nodes(lab: Any, hosts: list[Host]) -> None:
    lab.cluster.delete_nodes()
    lab.cluster.join(hosts)


def timed(controller: Any, *arguments: str, fails: bool = False, **options: Any) -> Timing:
    marks = [("start-up", time.perf_counter())]
    process = controller.start(*arguments, **options)
    output = []
    for line in process.stdout:
        output.append(line)
        if line.startswith(("TASK [", "PLAY RECAP")):
            marks.append(
                (line.rstrip("* \n").rpartition(" : ")[2].removeprefix("TASK [").rstrip("]"), time.perf_counter())
            )
    _pid, status, usage = os.wait4(process.pid, 0)
    marks.append(("end", time.perf_counter()))
    process.returncode = status
    if bool(status) != fails:
        raise RuntimeError("".join(output).rpartition("PLAY RECAP")[0][-3000:])
    tasks: dict[str, float] = {}
    for (name, start), (_next, end) in zip(marks, marks[1:]):
        tasks[name] = tasks.get(name, 0) + end - start
    return Timing(marks[-1][1] - marks[0][1], usage.ru_maxrss / 1024, tasks)


def interleaved(work: dict[str, Callable[[], Timing]], rounds: int = ROUNDS) -> dict[str, list[Timing]]:
    """Take turns, so that a slow spell of the machine falls on all alike."""
    timings: dict[str, list[Timing]] = {name: [] for name in work}
    for _round in range(rounds):
        for name, run in work.items():
            timings[name].append(run())
    return timings


def show(timings: dict[str, list[Timing]]) -> None:
    """Each against the first."""
    base = next(iter(timings))
    for name, runs in timings.items():
        spread = ", ".join(f"{run.seconds:.1f}" for run in runs)
        memory = max(run.mebibytes for run in runs)
        ratio = median(runs) / median(timings[base])
        print(f"  {name}: {median(runs):.1f} s ({spread}), {ratio:.2f} x {base}, {memory:.0f} MiB")


def median(timings: list[Timing]) -> float:
    return statistics.median(timing.seconds for timing in timings)


def profile(timing: Timing) -> str:
    return "\n".join(f"      {seconds:6.2f} s  {task}" for task, seconds in timing.tasks.items() if seconds >= 0.05)
