"""The agent's settings and state. Those of release 2.0.0 have no version, and are brought to today's form."""

from __future__ import annotations

import time
from typing import Any

from .._history.records import NO_HISTORY, Stamp, StandingFault
from .._history.storing import format_history
from .._model.facts import NICCTL, SYSFS
from .._model.installed import AgentSettings, AgentState, Installed
from .._rules.expectations import stated_in
from .drops import Drops

VERSION = 1
UNNUMBERED = 0


def as_installed(stored: Any) -> Installed:
    """Take what `read_installed` returns."""
    settings = as_settings(stored["agent"]) if stored["agent"] else None
    state = as_state(stored["agent_state"], settings) if settings and stored["agent_state"] else None
    installed: Installed = stored.copy()
    installed["agent"], installed["agent_state"] = settings, state
    return installed


def as_settings(stored: Any) -> AgentSettings:
    settings: AgentSettings = stored.copy()
    if "version" not in stored:
        settings["version"] = UNNUMBERED
        policy = settings["policy"] = stored["policy"].copy()
        policy["ignored_faults"] = []
        # There, a number below 1 meant that nothing was expected.
        for name in ("expected_count", "expected_links"):
            policy[name] = int(policy[name]) if (policy[name] or 0) > 0 else None
    return settings


def as_state(stored: Any, settings: AgentSettings) -> AgentState:
    if "version" in stored:
        state: AgentState = stored
        return state
    flapping_ends = max(Drops(stored["drops"]).flapping(0, ()).values(), default=None)
    faults = [
        StandingFault(
            fault["kind"],
            fault["card"],
            part=None,
            source=SYSFS,
            detail=fault["detail"],
            spoiled={"fabric.links-up": [str(stored["links_up"][-1])]},
            since=int(time.time()),
            until=flapping_ends if fault["kind"] == "link-flapping" else None,
            mended=stored["sound_since"],
        )
        for fault in stored["faults"]
    ]
    expectations = stated_in(settings["policy"], settings["owner"])
    history = NO_HISTORY._replace(stamp=Stamp(stored["boot_id"]), faults=faults, expectations=expectations)
    return {
        "version": UNNUMBERED,
        "boot_id": stored["boot_id"],
        "history": format_history(history),
        "stored_history": None,
        "sources": [SYSFS] if stored["nicctl_error"] else [SYSFS, NICCTL],
        "labels": stored["labels"],
        "error": stored["error"],
        "nicctl_error": stored["nicctl_error"],
        "drops": stored["drops"],
    }
