"""Install or remove the systemd timer that refreshes the feature file."""

from __future__ import annotations

import inspect
import io
import json
import os
import sys
import zipfile
from typing import Any

from .._atomic import update_file
from .nfd_refresh import HostSettings

UNIT = "nicfleet-ainic"
PROGRAM = f"/etc/{UNIT}.pyz"
UNIT_FOLDER = "/etc/systemd/system"
ENABLED_LINK = f"{UNIT_FOLDER}/timers.target.wants/{UNIT}.timer"
MODULE_UTILS = __name__.rsplit(".", 2)[0]

SERVICE = """\
[Unit]
Description=Refresh the AMD AI NIC labels for Node Feature Discovery

[Service]
Type=oneshot
ExecStart="{python}" -I "{program}"
TimeoutStartSec={timeout:.0f}
"""

# The wait after boot lets the cards and their drivers come up first.
TIMER = """\
[Unit]
Description=Refresh the AMD AI NIC labels every minute

[Timer]
OnActiveSec=1min
OnUnitActiveSec=1min
AccuracySec=5s

[Install]
WantedBy=timers.target
"""


def update_timer(module: Any, config: HostSettings, wanted: bool, write: bool) -> bool:
    """Return whether anything differed."""

    def systemctl(*words: str) -> None:
        module.run_command([module.get_bin_path("systemctl", required=True), *words], check_rc=True)

    root, seconds = config["discovery"]["root"].rstrip("/"), config["discovery"]["nicctl_timeout"] + 30
    service = SERVICE.format(python=sys.executable, program=root + PROGRAM, timeout=seconds)
    files = {
        root + PROGRAM: _pack(config) if wanted else None,
        f"{root}{UNIT_FOLDER}/{UNIT}.service": service.encode() if wanted else None,
        f"{root}{UNIT_FOLDER}/{UNIT}.timer": TIMER.encode() if wanted else None,
    }
    enabled = os.path.lexists(root + ENABLED_LINK)
    changed = enabled != wanted or any(update_file(path, content, write=False) for path, content in files.items())
    if not (changed and write):
        return changed
    if not wanted and os.path.exists(f"{root}{UNIT_FOLDER}/{UNIT}.timer"):
        systemctl("disable", "--now", f"{UNIT}.timer")
        # A refresh that is under way would bring the feature file back.
        systemctl("stop", f"{UNIT}.service")
    for path, content in files.items():
        update_file(path, content)
    systemctl("daemon-reload")
    if wanted:
        systemctl("enable", "--now", f"{UNIT}.timer")
    return True


def _pack(config: HostSettings) -> bytes:
    """Make a zip application of the very module_utils that this module is running on."""
    settings = json.dumps(config, sort_keys=True)
    sources = {"__main__.py": f"from ainic._publish.nfd_refresh import timer_main\ntimer_main({settings!r})\n"}
    for name, module in list(sys.modules.items()):
        if name == MODULE_UTILS or name.startswith(f"{MODULE_UTILS}."):
            path = "ainic" + name[len(MODULE_UTILS) :].replace(".", "/")
            if hasattr(module, "__path__"):
                sources[f"{path}/__init__.py"] = ""
            else:
                sources[f"{path}.py"] = inspect.getsource(module)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as program:
        for path, source in sorted(sources.items()):
            # A bare ZipInfo has a fixed date, so that the same code gives the same bytes.
            program.writestr(zipfile.ZipInfo(path), source)
    return archive.getvalue()
