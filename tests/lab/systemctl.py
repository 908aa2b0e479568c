"""A stand-in for systemctl, on a simulated host: systemctl.py ROOT WORDS. It runs the unit's own command."""

import configparser
import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

SERVICE = "nicfleet-ainic.service"


def pid_of(root):
    with contextlib.suppress(OSError):
        pid = int((root / "agent.pid").read_text())
        if ") Z " not in Path(f"/proc/{pid}/stat").read_text():
            return pid
    return None


def start(root):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(root / "etc/systemd/system" / SERVICE)
    with (root / "journal").open("ab") as log:
        process = subprocess.Popen(
            shlex.split(unit["Service"]["ExecStart"]),
            env={"HOME": str(root)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            umask=0o077,
        )
    (root / "agent.pid").write_text(str(process.pid))
    return process


def stop(root, number=signal.SIGTERM):
    if pid := pid_of(root):
        os.kill(pid, number)
    while pid_of(root):
        time.sleep(0.01)
    (root / "agent.pid").unlink(missing_ok=True)


def main(root, verb, *words):
    link = root / "etc/systemd/system/multi-user.target.wants" / SERVICE
    if verb in ("is-active", "is-enabled"):
        return not (pid_of(root) if verb == "is-active" else link.exists())
    with (root / "systemctl.log").open("a") as log:
        print(verb, *words, file=log)
    if (verb, words) == ("enable", (SERVICE,)) and not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(f"../{SERVICE}")
    elif (verb, words) == ("disable", (SERVICE,)):
        link.unlink(missing_ok=True)
    elif verb == "start" and not pid_of(root):
        start(root)
    elif verb == "stop":
        stop(root)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
