"""Run ansible-lint or ansible-test sanity on a copy of the checkout, laid out as they need it."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PREFIX = Path(sys.prefix)
COMMANDS = {
    "lint": [["ansible-lint", "--strict"]],
    # Naming each Python makes a missing one an error.
    "sanity": [
        ["ansible-test", "sanity", "--python", f"{sys.version_info.major}.{sys.version_info.minor}"],
        ["ansible-test", "sanity", "--python", "3.9", "--test", "compile", "--test", "import"],
    ],
}


def main(check: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(PREFIX / "collections", folder, dirs_exist_ok=True)
        copy = Path(folder) / "ansible_collections/nicfleet/ainic"
        ignored = shutil.ignore_patterns(
            ".git", ".lab", ".*_cache", ".hypothesis", "__pycache__", "dist", "ainic-report"
        )
        shutil.copytree(CHECKOUT, copy, ignore=ignored)
        path = f"{PREFIX}/bin:{CHECKOUT}/.lab/servers/bin:{os.environ['PATH']}"
        env = {**os.environ, "PATH": path, "ANSIBLE_COLLECTIONS_PATH": folder, "LC_ALL": "C.UTF-8"}
        for command in COMMANDS[check]:
            if subprocess.call(command, cwd=copy, env=env, stdin=subprocess.DEVNULL):
                sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1])
