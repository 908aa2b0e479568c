"""Time one ansible-playbook run, and each of its tasks."""

from __future__ import annotations

import os
import statistics
import time
from typing import Any, NamedTuple


class Timing(NamedTuple):
    seconds: float
    # The peak memory of the largest process in the run.
    mebibytes: float
    tasks: dict[str, float]

    def from_task(self, name: str) -> float:
        """The seconds from the start of a task to the end of the run."""
        start = next(index for index, task in enumerate(self.tasks) if name in task)
        return sum(list(self.tasks.values())[start:])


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
    tasks = {name: end - start for (name, start), (_next, end) in zip(marks, marks[1:])}
    return Timing(marks[-1][1] - marks[0][1], usage.ru_maxrss / 1024, tasks)


def median(timings: list[Timing]) -> float:
    return statistics.median(timing.seconds for timing in timings)


def profile(timing: Timing) -> str:
    return "\n".join(f"      {seconds:6.2f} s  {task}" for task, seconds in timing.tasks.items() if seconds >= 0.05)
