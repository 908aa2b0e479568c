"""Where the collection keeps things on a host, and what is there now."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
import time
from typing import Any, cast

from .._atomic import read_file
from .._model.installed import AgentState, Installed
from .files import list_folder, read_text

DEFAULT_OWNER = "default"
# It ends up in an annotation's name, which may have 63 characters, and in a file's.
OWNER = re.compile("[a-z0-9]([a-z0-9._-]{0,38}[a-z0-9])?")
NAME = "nicfleet-ainic"
FEATURE_FILE = f"/etc/kubernetes/node-feature-discovery/features.d/{NAME}"
PROGRAM_FILE = f"/etc/{NAME}.pyz"
SETTINGS_FILE = f"/etc/{NAME}.json"
STATE_FILE = f"/run/{NAME}/state.json"
HANDOVER_FILE = f"/run/{NAME}/handover.json"
# A run locks this folder while it replaces the agent. The new one waits for that.
UPDATE_LOCK = f"/run/{NAME}/update"
UNIT_FILE = f"/etc/systemd/system/{NAME}.service"
ENABLED_LINK = f"/etc/systemd/system/multi-user.target.wants/{NAME}.service"
TIMER_FILE = f"/etc/systemd/system/{NAME}.timer"
# The agent touches its state every second, unless it waits for a device or the API server.
SILENT_SECONDS = 20


def owner_suffix(owner: str) -> str:
    return "" if owner == DEFAULT_OWNER else f".{owner}"


def nfd_path(root: str, owner: str) -> str:
    return root.rstrip("/") + FEATURE_FILE + owner_suffix(owner)


def read_nfd_files(root: str) -> dict[str, str]:
    """The text of each owner's file. The one that was written last comes last."""
    # Without root, /etc/kubernetes may be closed. That must not fail a host that has no such file.
    names = list_folder(os.path.dirname(nfd_path(root, DEFAULT_OWNER))) or []
    owners = [name[len(NAME) + 1 :] or DEFAULT_OWNER for name in names if name.partition(".")[0] == NAME]
    files = []
    for owner in filter(OWNER.fullmatch, owners):
        path = nfd_path(root, owner)
        with contextlib.suppress(FileNotFoundError):
            files.append((os.stat(path).st_mtime_ns, owner, (read_file(path) or b"").decode(errors="replace")))
    return {owner: text for _time, owner, text in sorted(files)}


def read_json(path: str) -> Any:
    """None if it is missing or damaged. A run or the agent then writes it anew."""
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        return json.load(file)


def read_installed(root: str) -> Installed:
    root = root.rstrip("/")
    return {
        "nfd_files": read_nfd_files(root),
        "timer": os.path.exists(root + TIMER_FILE),
        "agent": read_json(root + SETTINGS_FILE),
        "agent_has_files": any(os.path.exists(root + path) for path in (PROGRAM_FILE, UNIT_FILE, SETTINGS_FILE)),
        "agent_is_whole": all(os.path.exists(root + path) for path in (PROGRAM_FILE, UNIT_FILE, ENABLED_LINK)),
        "agent_state": read_running_agent(root),
    }


def read_running_agent(root: str) -> AgentState | None:
    """None if it has ended or hangs."""
    path = root + STATE_FILE
    with contextlib.suppress(OSError):
        is_fresh = time.time() - os.path.getmtime(path) < SILENT_SECONDS
        # The agent holds this lock for as long as it lives.
        state = read_json(path) if is_fresh and is_locked(os.path.dirname(path)) else None
        if isinstance(state, dict) and not _is_frozen(state.get("pid")):
            return cast(AgentState, state)
    return None


def is_locked(path: str) -> bool:
    with contextlib.suppress(FileNotFoundError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
    return False


def _is_frozen(pid: object) -> bool:
    """As by SIGSTOP."""
    return isinstance(pid, int) and "\nState:\tT" in (read_text(f"/proc/{pid}/status") or "")
