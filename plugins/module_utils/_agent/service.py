"""What systemd runs: the agent, and its last word when it has stopped."""

from __future__ import annotations

import fcntl
import logging
import os

from .._atomic import locked, make_folder
from .._errors import AinicError
from .._publish.conditions import STOPPED
from .._publish.nfd_file import FileStore
from .._sources.installed import FEATURE_FILE, SETTINGS_FILE, STATE_FILE, UPDATE_LOCK, is_locked, read_json
from .._sources.machine import read_identity
from .files import as_settings
from .loop import Agent
from .notify import IS_ALIVE, notify
from .outputs import OwnNode
from .watch import Watch

AFTER_STOP = "stopped"

log = logging.getLogger(__name__)


def main(settings_path: str, *words: str) -> None:
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    root = settings_path.removesuffix(SETTINGS_FILE)
    if AFTER_STOP in words:
        _tell_of_stop(root)
    else:
        _serve(root)


def _serve(root: str) -> None:
    with locked(root + UPDATE_LOCK):
        settings = as_settings(read_json(root + SETTINGS_FILE))
    if not settings:
        raise SystemExit(f"{root}{SETTINGS_FILE} is missing or damaged. A run with ainic_agent: true writes it anew")
    state_folder = os.path.dirname(root + STATE_FILE)
    make_folder(state_folder)
    # Shared, because an earlier agent that waits for a hung device may outlive SIGKILL.
    fcntl.flock(os.open(state_folder, os.O_RDONLY), fcntl.LOCK_SH)

    store: OwnNode | FileStore = OwnNode(root, settings)
    if settings["output"] == "nfd":
        store = FileStore(root, settings["owner"], read_identity(root)["boot_id"])
    nfd_folder = os.path.dirname(root + FEATURE_FILE)
    had_nfd_folder = settings["output"] == "nfd" and os.access(nfd_folder, os.W_OK)
    agent = Agent(settings, Watch(settings["discovery"]), store)
    while True:
        agent.tick_and_wait()
        notify(IS_ALIVE)
        if not agent.can_publish and had_nfd_folder and not os.access(nfd_folder, os.W_OK):
            raise SystemExit(
                f"{nfd_folder} was removed or made anew. Only a new sandbox can write to it, so the agent restarts"
            )


def _tell_of_stop(root: str) -> None:
    """A run that replaces or removes the agent sees to the conditions itself."""
    if is_locked(root + UPDATE_LOCK):
        return
    try:
        OwnNode(root, as_settings(read_json(root + SETTINGS_FILE))).replace_conditions(STOPPED)
    except AinicError as error:
        log.warning("Cannot tell the Node that the agent has stopped. %s", error)
