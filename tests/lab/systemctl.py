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


def command_of(root, setting):
    unit = configparser.ConfigParser(interpolation=None, strict=False)
    unit.read(root / "etc/systemd/system" / SERVICE)
    return shlex.split(unit.get("Service", setting, fallback="").lstrip("-+"))


def spawn(root, command):
    with (root / "journal").open("ab") as log:
        return subprocess.Popen(
            command,
            env={"HOME": str(root)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            umask=0o077,
        )


def run_hook(root, setting):
    if command := command_of(root, setting):
        spawn(root, command).wait()


def start(root):
    run_hook(root, "ExecStartPre")
    process = spawn(root, command_of(root, "ExecStart"))
    (root / "agent.pid").write_text(str(process.pid))
    return process


def kill(root):
    """Unlike systemd, this neither runs a hook nor starts it again."""
    if pid := pid_of(root):
        os.kill(pid, signal.SIGKILL)
    while pid_of(root):
        time.sleep(0.01)
    (root / "agent.pid").unlink(missing_ok=True)


def stop(root):
    if pid_of(root):
        kill(root)
        run_hook(root, "ExecStopPost")


def main(root, verb, *words):
    link = root / "etc/systemd/system/multi-user.target.wants" / SERVICE
    if verb == "is-active":
        print("active" if pid_of(root) else "inactive")
        return
    if verb == "is-enabled":
        print("enabled" if link.exists() else "disabled")
        return
    with (root / "systemctl.log").open("a") as log:
        print(verb, *words, file=log)
    if (verb, words) == ("enable", (SERVICE,)) and not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(f"../{SERVICE}")
    if (verb, words) == ("disable", (SERVICE,)):
        link.unlink(missing_ok=True)
    if verb in ("stop", "restart"):
        stop(root)
    if verb in ("start", "restart") and not pid_of(root):
        start(root)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
