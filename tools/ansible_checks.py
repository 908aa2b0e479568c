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
    # ansible-lint loads Ansible's own deprecated plugins. The integration tests watch for warnings about ours.
    "lint": [["env", "ANSIBLE_DEPRECATION_WARNINGS=false", "ansible-lint", "--strict"]],
    # Naming each Python makes a missing one an error.
    "sanity": [
        ["ansible-test", "sanity", "--python", f"{sys.version_info.major}.{sys.version_info.minor}", *sys.argv[2:]],
        ["ansible-test", "sanity", "--python", "3.9", "--test", "compile", "--test", "import"],
    ],
}


def make_home(home: Path) -> Path:
    """A HOME in which ansible-test needs only PyPI: it would fetch get-pip.py from a server of its own."""
    cache = home / ".ansible/test/cache"
    cache.mkdir(parents=True)
    for pip_version in ("24_2", "25_2"):
        (cache / f"get_pip_{pip_version}.py").write_text("import ensurepip\nensurepip.bootstrap()\n")
    for pip_settings in (".pip", ".config", ".cache"):
        if (Path.home() / pip_settings).exists():
            (home / pip_settings).symlink_to(Path.home() / pip_settings)
    return home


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
        env["HOME"] = str(make_home(Path(folder) / "home"))
        for command in COMMANDS[check]:
            if subprocess.call(command, cwd=copy, env=env, stdin=subprocess.DEVNULL):
                sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1])
