"""The files that make the agent a service: its systemd unit and its program."""

from __future__ import annotations

import inspect
import io
import json
import os
import sys
import zipfile

from .._model.installed import Output
from .._sources.installed import FEATURE_FILE, NAME, PROGRAM_FILE, SETTINGS_FILE
from . import service

MODULE_UTILS = __name__.rsplit(".", 2)[0]
PACKAGE = "ainic"

UNIT = """\
[Unit]
Description=Keep this Node's fabric labels true
# At shutdown it then stops before the network does, and can tell its Node.
After=network.target
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{of_output}
User=root
Restart=always
RestartSec=2
WatchdogSec=40
# Not SIGABRT, whose core dump would hold the kubelet's key.
WatchdogSignal=SIGKILL
NotifyAccess=exec
# A nicctl that waits for a dead card cannot be killed, and must not hold up a restart.
KillMode=mixed
TimeoutStopSec=3
RuntimeDirectory={name}
RuntimeDirectoryPreserve=yes
# nicctl talks to the cards through /dev, /sys and netlink, and may keep logs and locks, so those stay open.
ProtectSystem=strict
ReadOnlyPaths=/run
ReadWritePaths=-/var/log -/run/lock
ProtectHome=read-only
PrivateTmp=yes
NoNewPrivileges=yes
CapabilityBoundingSet=CAP_DAC_OVERRIDE CAP_IPC_LOCK CAP_NET_ADMIN CAP_SYS_ADMIN CAP_SYS_RAWIO
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
# This keeps it from loading modules. ProtectKernelModules would also hide /lib/modules from nicctl.
SystemCallFilter=~@clock @cpu-emulation @debug @module @mount @obsolete @reboot @swap
SystemCallErrorNumber=EPERM
SystemCallArchitectures=native
ProtectControlGroups=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
LockPersonality=yes

[Install]
WantedBy=multi-user.target
"""

MAIN = f"""\
import sys
from {PACKAGE}._agent.notify import NEEDS_TIME, notify
if {service.AFTER_STOP!r} in sys.argv:
    notify(NEEDS_TIME)
from {PACKAGE}._agent.service import main
main(*sys.argv[1:])
"""


def unit_text(root: str, python: str, output: Output) -> str:
    command = f"{_quoted(python)} -I -S {_argument(root + PROGRAM_FILE)} {_argument(root + SETTINGS_FILE)}"
    of_output = f"ExecStopPost=-{command} {service.AFTER_STOP}"
    if output == "nfd":
        # The sandbox can open only a folder that exists. The plus sign runs a command outside the sandbox.
        folder = os.path.dirname(root + FEATURE_FILE)
        of_output = f"ExecStartPre=-+/bin/mkdir -p {_argument(folder)}\nReadWritePaths={_quoted('-' + folder)}"
    return UNIT.format(command=command, of_output=of_output, name=NAME)


def _quoted(word: str) -> str:
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


def _argument(word: str) -> str:
    return _quoted(word).replace("$", "$$")


def program_bytes() -> bytes:
    """Make a zip application of the very module_utils that this module is running on."""
    sources = {"__main__.py": MAIN}
    for name, module in list(sys.modules.items()):
        if name == MODULE_UTILS or name.startswith(f"{MODULE_UTILS}."):
            path = PACKAGE + name[len(MODULE_UTILS) :].replace(".", "/")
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
