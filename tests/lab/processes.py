"""The lab's programs, and how they are started and ended."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
SERVERS = CHECKOUT / ".lab/servers"
HOST_PYTHON = SERVERS / "bin/python3.9"
QUICK_PYTHON = CHECKOUT / "tests/lab/quick_python.py"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(0.05)
    return result


def accepts_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_with_children(process):
    """Ansible's workers leave its process group, so find them by descent."""
    pids = [process.pid]
    for pid in pids:
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            pids.extend(map(int, children.read_text().split()))
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.communicate()


class Server:
    def __init__(self, folder, program, *arguments, env=None):
        self.log = folder / f"{Path(program).name}.log"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [SERVERS / "bin" / program, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={"HOME": str(folder), **(env or {})},
            )

    def wait_until(self, ready):
        def alive_and_ready():
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.log.stem} ended:\n{self.log.read_text()[-2000:]}")
            return ready()

        wait_for(alive_and_ready, self.log.stem)

    def stop(self):
        self.process.kill()
        self.process.wait()
