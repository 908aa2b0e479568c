"""Install, update or remove the agent, and write the NFD file. This runs on the host, inside a module."""

from __future__ import annotations

import inspect
import io
import json
import os
import shutil
import sys
import time
import zipfile
from typing import Any

from .._atomic import make_folder, update_file
from .._errors import AinicError, excerpt
from .._model.installed import AgentSettings
from .._model.requests import AgentOrder, HostJob, HostUpdate, NodeResult, Request, Terms
from .._publish.api import ApiError
from .._publish.batch import Case
from .._publish.nfd_file import FileStore
from .._publish.stores import publish
from .._sources.installed import (
    FEATURE_FILE,
    HANDOVER_FILE,
    NAME,
    PROGRAM_FILE,
    SETTINGS_FILE,
    STATE_FILE,
    TIMER_FILE,
    UNIT_FILE,
    read_json,
    read_running_agent,
)
from .._sources.machine import read_identity
from . import loop
from .kubelet import find_kubeconfig
from .outputs import NoNode, OwnNode, withdraw

SERVICE = f"{NAME}.service"
MODULE_UTILS = __name__.rsplit(".", 2)[0]
START_SECONDS = 10

UNIT = """\
[Unit]
Description=Keep this Node's fabric labels true
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Restart=always
RestartSec=2
RuntimeDirectory={name}
RuntimeDirectoryPreserve=yes
# nicctl talks to the cards through /dev, /sys and netlink, and may keep logs and locks, so those stay open.
ProtectSystem=strict
ReadWritePaths=-/var/log -/run/lock{feature_folder}
ProtectHome=read-only
PrivateTmp=yes
NoNewPrivileges=yes
CapabilityBoundingSet=CAP_DAC_OVERRIDE CAP_IPC_LOCK CAP_NET_ADMIN CAP_SYS_ADMIN CAP_SYS_RAWIO
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallFilter=~@clock @cpu-emulation @debug @module @mount @obsolete @reboot @swap
SystemCallErrorNumber=EPERM
SystemCallArchitectures=native
ProtectControlGroups=yes
ProtectKernelModules=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
LockPersonality=yes

[Install]
WantedBy=multi-user.target
"""


def update_host(module: Any, job: HostJob) -> HostUpdate:
    root, write = job["root"], not module.check_mode
    update: HostUpdate = {"nfd_result": None, "agent_changed": False, "error": None}
    try:
        installer = Installer(module, root, job["agent"], job["request"]["state"]) if job["agent"] else None
        # An agent with the old settings could undo the change of the file, so it stops first.
        if installer and installer.changed and write:
            installer.stop()
        try:
            if job["nfd_terms"]:
                update["nfd_result"] = _update_nfd_file(root, job["request"], job["nfd_terms"], write)
            if job["handover"] and write:
                update_file(root.rstrip("/") + HANDOVER_FILE, json.dumps(job["handover"]).encode())
        finally:
            if installer and installer.changed and write:
                installer.start()
        if installer:
            update["agent_changed"] = installer.changed
            installer.check()
    except AinicError as failure:
        update["error"] = str(failure)
    return update


def has_changed(update: HostUpdate) -> bool:
    return update["agent_changed"] or bool(update["nfd_result"] and update["nfd_result"]["changed"])


def _update_nfd_file(root: str, request: Request, terms: Terms, write: bool) -> NodeResult:
    """It is judged and planned again, as an agent or another run may have written it since it was read."""
    store = FileStore(root, request["owner"], read_identity(root.rstrip("/"))["boot_id"], write)
    case = Case.of(request, store.read(), time.time(), terms)
    case.plan = publish(store, case.plan_for, case.draft.plan(case.state, terms))
    return case.result(None)


class Installer:
    def __init__(self, module: Any, root: str, order: AgentOrder, state: str) -> None:
        self._is_absent = state == "absent"
        self._module, self._root, self._order = module, root.rstrip("/"), order
        self._old: AgentSettings | None = read_json(self._root + SETTINGS_FILE)
        settings = order["settings"]
        self._files = {
            TIMER_FILE: None,
            UNIT_FILE: _unit(self._root, settings).encode() if settings else None,
            PROGRAM_FILE: _program() if settings else None,
            # Last, because it is how a run knows that there is an agent.
            SETTINGS_FILE: json.dumps(settings, indent=1, sort_keys=True).encode() if settings else None,
        }
        self._differs = any(update_file(self._root + path, text, write=False) for path, text in self._files.items())
        running = read_running_agent(self._root)
        # If NFD's folder was made anew, only a new sandbox can write to it.
        self._differs |= bool(settings and settings["output"] == "nfd" and running and running["error"])
        self._was_active = self._systemctl("is-active", SERVICE, check=False)
        must_run = bool(settings) and order["start"]
        self._must_enable = must_run and (self._differs or not self._systemctl("is-enabled", SERVICE, check=False))
        self._must_start = bool(settings) and (self._differs if self._was_active else must_run)
        self.changed = self._differs or self._must_enable or self._must_start

    def stop(self) -> None:
        if os.path.exists(self._root + TIMER_FILE):
            self._systemctl("disable", "--now", f"{NAME}.timer")
        if self._differs and os.path.exists(self._root + UNIT_FILE):
            self._systemctl("stop", SERVICE)

    def start(self) -> None:
        settings = self._order["settings"]
        if not settings:
            # First, so that a run that cannot reach the Node leaves the next run something to find.
            if os.path.exists(self._root + UNIT_FILE):
                self._systemctl("disable", SERVICE)
            self._withdraw()
            shutil.rmtree(os.path.dirname(self._root + STATE_FILE), ignore_errors=True)
        elif settings["output"] == "nfd":
            make_folder(os.path.dirname(self._root + FEATURE_FILE))  # The sandbox can open only one that exists.
        for path, content in self._files.items():
            update_file(self._root + path, content)
        if self._differs:
            self._systemctl("daemon-reload")
        if self._must_enable:
            self._systemctl("enable", SERVICE)
        try:
            if settings and self._differs:
                self._withdraw()
        finally:
            if self._must_start:
                self._systemctl("start", SERVICE)
                self._await_start()

    def check(self) -> None:
        settings = self._order["settings"]
        if settings and settings["output"] == "node" and self._order["start"]:
            try:
                OwnNode(settings).read()
            except AinicError as error:
                raise AinicError(f"The agent cannot reach its Node, and will keep trying. {error}") from None

    def _withdraw(self) -> None:
        """Take off the Node what the old agent put back, and its condition if no agent is to keep that."""
        old, new = self._old, self._order["settings"]
        stays = bool(new and new["output"] == "node")
        if not old or old["output"] != "node" or (stays and not self._order["gone"]):
            return
        try:
            if find_kubeconfig(self._root, old["kubeconfig"]):
                withdraw(OwnNode(old, keeps_condition=stays), old["owner"], self._order["gone"], self._is_absent)
        except AinicError as error:
            # A host that has left its cluster has nothing there to clean.
            if not (isinstance(error, NoNode) or (isinstance(error, ApiError) and error.status == 401)):
                raise AinicError(f"Cannot clean up on the Node after the agent. {error}") from None

    def _await_start(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not read_running_agent(self._root) and time.monotonic() < deadline:
            time.sleep(0.05)
        if not self._systemctl("is-active", SERVICE, check=False):
            raise AinicError(f"The agent does not start. See `journalctl -u {NAME}` on the host")

    def _systemctl(self, *words: str, check: bool = True) -> bool:
        program = self._module.get_bin_path("systemctl")
        if not program:
            raise AinicError("The agent needs systemd, and there is no systemctl")
        status, _output, errors = self._module.run_command([program, *words])
        if status and check:
            raise AinicError(f"`systemctl {' '.join(words)}` failed: {excerpt(errors.strip())}")
        return not status


def _quoted(word: str) -> str:
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


def _unit(root: str, settings: AgentSettings) -> str:
    arguments = (_quoted(root + path).replace("$", "$$") for path in (PROGRAM_FILE, SETTINGS_FILE))
    folder = f" {_quoted('-' + os.path.dirname(root + FEATURE_FILE))}" if settings["output"] == "nfd" else ""
    return UNIT.format(
        command=f"{_quoted(sys.executable)} -I -S {' '.join(arguments)}", name=NAME, feature_folder=folder
    )


def _program() -> bytes:
    """Make a zip application of the very module_utils that this module is running on."""
    entry = "ainic" + loop.__name__[len(MODULE_UTILS) :]
    sources = {"__main__.py": f"import sys\nfrom {entry} import main\nmain(sys.argv[1])\n"}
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
