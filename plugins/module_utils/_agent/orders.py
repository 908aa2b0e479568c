"""A run's side of the agent: the settings that it gives it, and what it hands over."""

from __future__ import annotations

import re
from collections.abc import Collection

from .._errors import AinicError
from .._history.records import History
from .._history.storing import format_history, parse_history, readable_history
from .._model.installed import AgentSettings, Handover, Installed
from .._model.judging import Policy
from .._model.requests import AgentOrder, Brief, ConditionsFate
from .._publish.briefs import shares_place_with_agent
from .._rules.catalog import CATALOG
from .._rules.class_keys import LABEL_PREFIX
from .._rules.classes import class_key
from .._rules.discovered import select_properties
from .._rules.entries import key_pattern
from .._rules.expectations import stating
from .._rules.faults import key_of
from .._sources.installed import DEFAULT_OWNER
from .files import VERSION, digest_of


def refuse_older_agent(installed: Installed, owner: str) -> None:
    agent = installed["agent"]
    if agent and installed["agent_state"] and agent["owner"] != owner and agent["version"] < VERSION:
        raise AinicError(
            f"The agent of the owner {agent['owner']} is of an earlier release, and would take turns with this run. "
            f"Run with the inventory of {agent['owner']} first, which updates it"
        )


def agent_order(settings: AgentSettings, installed: Installed, wanted: bool | None) -> AgentOrder | None:
    """None if the run has no business with an agent. `wanted` is ainic_agent."""
    old = installed["agent"]
    is_default_owner = settings["owner"] == DEFAULT_OWNER
    has_timer = installed["timer"] and is_default_owner
    # Damaged settings name no owner.
    claims_files = installed["agent_has_files"] and (wanted is not None or is_default_owner)
    is_ours = old["owner"] == settings["owner"] if old else bool(wanted or has_timer or claims_files)
    if not is_ours:
        return None
    if wanted is None and (old or has_timer):
        # It stays what it is, but gets the run's rules, or each would undo the other.
        settings = {**settings, "output": old["output"] if old else "nfd"}
        settings["kubeconfig"] = settings["kubeconfig"] or (old["kubeconfig"] if old else None)
    return {"settings": None if wanted is False else settings, "start": bool(wanted) or has_timer, "gone": []}


def agent_stays(order: AgentOrder | None, installed: Installed) -> bool:
    return bool(order["settings"] if order else installed["agent"])


def fate_of_conditions(order: AgentOrder | None, installed: Installed) -> ConditionsFate:
    """A run sees to the conditions of an agent that cannot."""
    state = installed["agent_state"]
    if not installed["agent_has_files"] or (state and state["can_publish"]):
        return "left"
    settings = order["settings"] if order else installed["agent"]
    # Damaged settings that stay may be those of an agent that patches its Node.
    keeps_node = settings["output"] == "node" if settings else not order
    return "unknown" if keeps_node else "removed"


def is_carried_out(order: AgentOrder, installed: Installed) -> bool:
    state = installed["agent_state"]
    # Only the host can tell an agent that hangs from one that was stopped.
    if not (state and installed["agent"]) or state["settings_digest"] != digest_of(installed["agent"]):
        return False
    is_well = installed["agent_is_whole"] and not state["error"]
    return order["settings"] == installed["agent"] and not installed["timer"] and (is_well or not order["start"])


def keeping_held(new: Policy, old: Policy | None, held: Collection[str]) -> Policy:
    """The rules behind labels whose removal is held back stay as they were, so that the agent keeps those true."""
    not_held = {name: rules for name, rules in new["classes"].items() if class_key(name) not in held}
    policy: Policy = {**new, "classes": not_held}
    if not old:
        return policy
    kept = {name: rules for name, rules in old["classes"].items() if class_key(name) in held}
    asked = {rule["key"].removeprefix(LABEL_PREFIX) for rules in kept.values() for rule in rules}
    policy["classes"].update(kept)
    lost = {key: value for key, value in old["node_labels"].items() if key in held or key in asked}
    policy["node_labels"] = {**lost, **new["node_labels"]}

    before = select_properties(old["properties"])
    after = select_properties(new["properties"])
    orphans = [key for key in held if not re.fullmatch(key_pattern(after, new["domain"]), key)]
    if any(re.fullmatch(key_pattern(before, old["domain"]), key) for key in orphans):
        policy["domain"] = old["domain"]
        policy["properties"] = [key for key, entry in CATALOG.items() if entry in before or entry in after]
    return policy


def with_expectations_in_force(policy: Policy, owner: str, history_text: str | None) -> Policy:
    """Where new ones are held back, the agent's settings keep the old ones too."""
    history = parse_history(history_text or "")
    if history is None or (history.expectations and history.expectations.owner != owner):
        return policy
    return stating(policy, history.expectations)


def handover_for(brief: Brief, owner: str, history_text: str | None) -> Handover | None:
    """None if the agent knows all that the run does."""
    history, state = parse_history(history_text or ""), brief["installed"]["agent_state"]
    copy = readable_history(state["history"]) if state else None
    if history is None or (history.is_empty and copy is None):
        return None
    agents_faults = set(map(key_of, copy.faults)) if copy else set()
    own_faults = set(map(key_of, history.faults))
    agrees = copy is not None and _orders(history, owner) == _orders(copy, owner)
    if agrees and agents_faults == own_faults and not brief["accepts_hardware"]:
        return None
    handover: Handover = {"owner": owner, "accepts_hardware": brief["accepts_hardware"], "history": None, "ended": []}
    if shares_place_with_agent(brief):
        return handover if state else None
    # One that the agent has may be over by the time it gets this.
    new_faults = [fault for fault in history.faults if key_of(fault) not in agents_faults]
    handover["history"] = format_history(history._replace(faults=new_faults))
    handover["ended"] = [list(key) for key in agents_faults - own_faults]
    return handover


def _orders(history: History, owner: str) -> object:
    return history.expectations, history.pinned, history.leaf_group, history.gates.get(owner)
