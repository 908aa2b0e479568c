"""Where the collection keeps things on a host, and what is there now."""

from __future__ import annotations

import os

from .._atomic import read_file
from .._model import Installed

DEFAULT_OWNER = "default"
FEATURE_FILE = "/etc/kubernetes/node-feature-discovery/features.d/nicfleet-ainic"
TIMER_FILE = "/etc/systemd/system/nicfleet-ainic.timer"


def owner_suffix(owner: str) -> str:
    return "" if owner == DEFAULT_OWNER else f".{owner}"


def nfd_path(root: str, owner: str) -> str:
    return root.rstrip("/") + FEATURE_FILE + owner_suffix(owner)


def read_installed(root: str, owner: str) -> Installed:
    path = nfd_path(root, owner)
    return {
        # Without root, /etc/kubernetes may be closed. That must not fail a host that has no such file.
        "nfd_file": ((os.path.exists(path) and read_file(path)) or b"").decode(errors="replace"),
        "timer": os.path.exists(root.rstrip("/") + TIMER_FILE),
    }
