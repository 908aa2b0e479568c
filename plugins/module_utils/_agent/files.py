"""The agent's settings and state. Those of release 2.0.0 have no version, and are brought to today's form."""

from __future__ import annotations

import contextlib
import hashlib
import json
import time
from typing import Any, get_type_hints

from .._decoding import decoder_for
from .._errors import AinicError
from .._history.records import NO_HISTORY, Stamp, StandingFault
from .._history.storing import format_history
from .._model.facts import NICCTL, SYSFS
from .._model.installed import AgentSettings, AgentState, Handover, Installed
from .._rules.class_syntax import parse_classes
from .._rules.discovered import select_properties
from .._rules.expectations import stated_in
from .drops import Drops

VERSION = 1
UNNUMBERED = 0
OTHER_SHAPE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, AinicError)
EMPTY_STATE: AgentState = {
    "version": VERSION,
    "pid": None,
    "settings_digest": "",
    "boot_id": None,
    "history": "",
    "stored_history": None,
    "sources": [],
    "labels": {},
    "error": None,
    "can_publish": True,
    "nicctl_error": None,
    "drops": {},
}


def as_installed(stored: Any) -> Installed:
    """Take what `read_installed` returns."""
    settings = as_settings(stored["agent"])
    state = as_state(stored["agent_state"], settings) if settings and stored["agent_state"] else None
    installed: Installed = stored.copy()
    installed["agent"], installed["agent_state"] = settings, state
    return installed


def as_settings(stored: Any) -> AgentSettings | None:
    """None if there are none that an agent could go by."""
    if not stored:
        return None
    with contextlib.suppress(*OTHER_SHAPE):
        settings: AgentSettings = decoder_for(AgentSettings)(stored if "version" in stored else _numbered(stored))
        parse_classes(settings["policy"]["classes"])
        select_properties(settings["policy"]["properties"])
        return settings
    return None


def _numbered(stored: Any) -> Any:
    policy = {**stored["policy"], "ignored_faults": []}
    # There, a number below 1 meant that nothing was expected.
    for name in ("expected_count", "expected_links"):
        policy[name] = int(policy[name]) if (policy[name] or 0) > 0 else None
    return {**stored, "version": UNNUMBERED, "policy": policy}


def digest_of(settings: AgentSettings) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def as_handover(stored: Any) -> Handover | None:
    with contextlib.suppress(*OTHER_SHAPE):
        handover: Handover = decoder_for(Handover)(stored)
        return handover
    return None


def as_state(stored: Any, settings: AgentSettings) -> AgentState:
    """A field that is missing or of another shape, as a later release may leave it, does not cost the others."""
    with contextlib.suppress(*OTHER_SHAPE):
        stored = stored if "version" in stored else _numbered_state(stored, settings)
    state: Any = EMPTY_STATE.copy()
    for name, kind in get_type_hints(AgentState).items():
        with contextlib.suppress(*OTHER_SHAPE):
            state[name] = decoder_for(kind)(stored[name])
    return state


def _numbered_state(stored: Any, settings: AgentSettings) -> AgentState:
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
        **EMPTY_STATE,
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
