"""Where the collection keeps things on a host, and what is there now."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from typing import Any

from .._atomic import read_file
from .._model import AgentState, Installed

DEFAULT_OWNER = "default"
NAME = "nicfleet-ainic"
FEATURE_FILE = f"/etc/kubernetes/node-feature-discovery/features.d/{NAME}"
PROGRAM_FILE = f"/etc/{NAME}.pyz"
SETTINGS_FILE = f"/etc/{NAME}.json"
STATE_FILE = f"/run/{NAME}/state.json"
UNIT_FILE = f"/etc/systemd/system/{NAME}.service"
ENABLED_LINK = f"/etc/systemd/system/multi-user.target.wants/{NAME}.service"
TIMER_FILE = f"/etc/systemd/system/{NAME}.timer"
# The agent touches its state every second, unless it waits for a device or the API server.
SILENT_SECONDS = 45


def owner_suffix(owner: str) -> str:
    return "" if owner == DEFAULT_OWNER else f".{owner}"


def nfd_path(root: str, owner: str) -> str:
    return root.rstrip("/") + FEATURE_FILE + owner_suffix(owner)


def read_nfd_file(root: str, owner: str) -> str:
    path = nfd_path(root, owner)
    # Without root, /etc/kubernetes may be closed. That must not fail a host that has no such file.
    return ((os.path.exists(path) and read_file(path)) or b"").decode(errors="replace")


def read_json(path: str) -> Any:
    """None if it is missing or damaged. A run or the agent then writes it anew."""
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        return json.load(file)


def read_installed(root: str, owner: str) -> Installed:
    root = root.rstrip("/")
    return {
        "nfd_file": read_nfd_file(root, owner),
        "timer": os.path.exists(root + TIMER_FILE),
        "agent": read_json(root + SETTINGS_FILE),
        "agent_is_whole": all(os.path.exists(root + path) for path in (PROGRAM_FILE, UNIT_FILE, ENABLED_LINK)),
        "agent_state": read_running_agent(root),
    }


def read_running_agent(root: str) -> AgentState | None:
    """The agent holds a lock on the folder of its state for as long as it lives."""
    path = root + STATE_FILE
    with contextlib.suppress(OSError):
        is_fresh = time.time() - os.path.getmtime(path) < SILENT_SECONDS
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return read_json(path) if is_fresh else None
        finally:
            os.close(folder)
    return None
