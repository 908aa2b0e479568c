"""Bring a run's reading of a host together with its history, for the judge."""

from __future__ import annotations

from .._history.recall import AgentCopy, Past
from .._model.requests import Brief
from .nfd_file import parse_nfd_files
from .ownership import Record
from .plan import State

NOTHING_PUBLISHED = State({}, {})


def state_on_host(brief: Brief, owner: str) -> State:
    """What the host itself shows of its labels: its NFD file, or else what its agent has published."""
    if brief["output"] == "nfd":
        return parse_nfd_files(brief["installed"]["nfd_files"], owner)
    agent, state = brief["installed"]["agent"], brief["installed"]["agent_state"]
    if not (agent and state):
        return NOTHING_PUBLISHED
    return State(state["labels"], {agent["owner"]: Record(frozenset(state["labels"]))})


def shares_place_with_agent(brief: Brief) -> bool:
    agent = brief["installed"]["agent"]
    return agent is not None and agent["output"] == brief["output"]


def past_of(brief: Brief, state: State, owner: str) -> Past:
    # An audit compares the Node with what belongs in the file.
    if brief["output"] == "nfd" and state.of_node:
        state = state_on_host(brief, owner)
    inherited = parse_nfd_files(brief["installed"]["nfd_files"], owner).history if brief["output"] == "node" else ""
    return Past(state.history, state.labels, state.boot_id, _agents_copy(brief), state.suspect, inherited)


def _agents_copy(brief: Brief) -> AgentCopy | None:
    settings, state = brief["installed"]["agent"], brief["installed"]["agent_state"]
    if not (settings and state):
        return None
    stored = state["stored_history"] if shares_place_with_agent(brief) else None
    return AgentCopy(settings["owner"], state["history"], stored, state["sources"] if brief["agent_stays"] else ())
