"""Install, update or remove the agent, in such an order that no failure leaves it dead."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator
from typing import Any

from .._atomic import locked, update_file
from .._errors import AinicError, excerpt
from .._model.requests import AgentOrder, Request
from .._publish.api import ApiError
from .._sources.installed import (
    NAME,
    PROGRAM_FILE,
    SETTINGS_FILE,
    STATE_FILE,
    TIMER_FILE,
    UNIT_FILE,
    UPDATE_LOCK,
    read_json,
    read_running_agent,
)
from .files import as_settings, digest_of
from .outputs import NoNode, OwnNode
from .unit import program_bytes, unit_text

SERVICE = f"{NAME}.service"
# Between the restarts of a crash loop, it is "activating".
MEANT_TO_RUN = ("active", "activating", "deactivating", "reloading")
# Longer than the watchdog's time, so that it is systemd that gives up on a host that is merely slow.
START_SECONDS = 60
POLL_SECONDS = 0.2
CAN_RUN_THE_AGENT = "import ssl, sys; sys.exit(sys.version_info < (3, 9))"


class Installer:
    def __init__(self, module: Any, root: str, order: AgentOrder, request: Request) -> None:
        self._module, self._root, self._order, self._request = module, root, order, request
        self._old = as_settings(read_json(root + SETTINGS_FILE))
        # Damaged settings may have been those of an agent that patches its Node.
        self._old_had_node = self._old["output"] == "node" if self._old else os.path.exists(root + UNIT_FILE)
        settings = order["settings"]
        self._files: dict[str, bytes | None] = dict.fromkeys([PROGRAM_FILE, UNIT_FILE, SETTINGS_FILE])
        if settings:
            # In this order, each file works with the old ones after it, should the disk fill up in between.
            self._files[PROGRAM_FILE] = program_bytes()
            self._files[UNIT_FILE] = unit_text(root, self._lasting_python(), settings["output"]).encode()
            self._files[SETTINGS_FILE] = json.dumps(settings, indent=1, sort_keys=True).encode()
        self._has_timer = os.path.exists(root + TIMER_FILE)
        self._differs = any(update_file(root + path, text, write=False) for path, text in self._files.items())

        running = read_running_agent(root)
        is_current = bool(running and self._old and running.get("settings_digest") == digest_of(self._old))
        # A folder that was read-only when the agent started stays so in its sandbox.
        needs_new_sandbox = bool(settings and settings["output"] == "nfd" and running and running.get("error"))
        self._was_meant_to_run = self._ask("is-active") in MEANT_TO_RUN
        self._was_enabled = self._ask("is-enabled") == "enabled"
        self._is_to_run = bool(settings) and (order["start"] or self._was_meant_to_run)
        self._must_enable = bool(settings) and order["start"] and (self._differs or not self._was_enabled)
        self._must_restart = self._is_to_run and (self._differs or needs_new_sandbox or not is_current)
        self.changed = self._differs or self._has_timer or self._must_enable or self._must_restart

    @contextlib.contextmanager
    def updating(self) -> Iterator[None]:
        """Carry out the order. While the block runs, no agent with other settings does."""
        with self._replacing() if self._order["settings"] else self._removing():
            yield

    def check_node(self) -> None:
        settings = self._order["settings"]
        if settings and settings["output"] == "node" and self._order["start"]:
            try:
                OwnNode(self._root, settings).read()
            except AinicError as error:
                raise AinicError(f"The agent cannot reach its Node, and will keep trying. {error}") from None

    @contextlib.contextmanager
    def _replacing(self) -> Iterator[None]:
        """systemd has started the new agent before the block, so it goes on even if this process is killed."""
        old_state = read_json(self._root + STATE_FILE)
        try:
            self._try_the_change()
            self._write_files()
        except AinicError as error:
            raise AinicError(f"{error}. The agent is left as it was") from None
        with locked(self._root + UPDATE_LOCK):
            self._systemctl("daemon-reload")
            if self._must_enable:
                self._systemctl("enable", SERVICE)
            if self._must_restart:
                self._systemctl("restart", SERVICE)
            yield
            if self._differs:
                self._withdraw()
        if self._must_restart:
            self._await_start(old_state.get("pid") if isinstance(old_state, dict) else None)

    @contextlib.contextmanager
    def _removing(self) -> Iterator[None]:
        """Until its files are gone, a failure puts the agent back to work."""
        has_unit = os.path.exists(self._root + UNIT_FILE)
        self._remove_timer()
        with locked(self._root + UPDATE_LOCK):
            if has_unit:
                self._systemctl("disable", SERVICE)
            try:
                if self._was_meant_to_run:
                    self._systemctl("stop", SERVICE)
                yield
                self._withdraw()
                self._write_files()
            except AinicError:
                if self._was_enabled:
                    self._ask("enable")
                if self._was_meant_to_run:
                    self._ask("start")
                raise
        shutil.rmtree(os.path.dirname(self._root + STATE_FILE), ignore_errors=True)
        self._systemctl("daemon-reload")
        # A stop that had to leave a hung nicctl behind counts as a failure.
        self._ask("reset-failed")

    def _write_files(self) -> None:
        self._remove_timer()
        for path, content in self._files.items():
            update_file(self._root + path, content)

    def _remove_timer(self) -> None:
        """That of release 1.0.0."""
        if os.path.exists(self._root + TIMER_FILE):
            self._systemctl("disable", "--now", f"{NAME}.timer")
            update_file(self._root + TIMER_FILE, None)

    def _withdraw(self) -> None:
        """Take off the Node what the old agent put back, and its conditions if no agent is to keep them."""
        new, gone = self._order["settings"], self._order["gone"]
        stays = bool(new and new["output"] == "node")
        node = OwnNode(self._root, self._old)
        if not self._old_had_node or (stays and not gone) or not node.has_credentials:
            return
        with _unless_it_has_left():
            node.withdraw(self._request["owner"], gone, everything=self._request["state"] == "absent")
            if not stays:
                node.replace_conditions(None)

    def _await_start(self, old_pid: object) -> None:
        deadline = time.monotonic() + START_SECONDS
        pause = POLL_SECONDS
        while time.monotonic() < deadline and self._ask("is-active") == "active":
            state = read_running_agent(self._root)
            if state and state.get("pid") not in (None, old_pid):
                return
            time.sleep(pause)
            # Each look starts a systemctl, which on a busy host takes the agent's time.
            pause = min(1.5 * pause, 2)
        raise AinicError(f"The agent does not start. See `journalctl -u {NAME}` on the host")

    def _try_the_change(self) -> None:
        """Once the new settings are written, nothing remembers the old way to the Node."""
        old, new = self._old, self._order["settings"]
        if not (old and new and old["output"] == "node"):
            return
        old_way = OwnNode(self._root, old)
        if new["output"] == "node" and new["kubeconfig"] != old["kubeconfig"]:
            OwnNode(self._root, new).read()
        elif new["output"] != "node" and old_way.has_credentials:
            with _unless_it_has_left():
                old_way.read()

    def _lasting_python(self) -> str:
        """Ansible picks a name such as python3.11, which an upgrade of the host would take away."""
        general = os.path.join(os.path.dirname(sys.executable), "python3")
        is_usable = os.path.exists(general) and not self._run(general, "-I", "-S", "-c", CAN_RUN_THE_AGENT)[0]
        return general if is_usable else sys.executable

    def _ask(self, verb: str) -> str:
        """For a verb whose failure is no error."""
        return self._run(self._find_systemctl(), verb, SERVICE)[1].strip()

    def _systemctl(self, *words: str) -> None:
        status, _output, errors = self._run(self._find_systemctl(), *words)
        if status:
            raise AinicError(f"`systemctl {' '.join(words)}` failed: {excerpt(errors.strip())}")

    def _find_systemctl(self) -> str:
        program = self._module.get_bin_path("systemctl")
        if not program:
            raise AinicError("The agent needs systemd, and there is no systemctl")
        return str(program)

    def _run(self, *command: str) -> tuple[int, str, str]:
        status, output, errors = self._module.run_command(list(command))
        return status, output, errors


@contextlib.contextmanager
def _unless_it_has_left() -> Iterator[None]:
    """A host that has left its cluster has nothing there to see to."""
    try:
        yield
    except AinicError as error:
        if not (isinstance(error, NoNode) or (isinstance(error, ApiError) and error.status == 401)):
            raise AinicError(f"Cannot clean up on the Node after the agent. {error}") from None
