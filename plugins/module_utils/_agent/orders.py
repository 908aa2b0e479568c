"""A run's side of the agent: what it leaves to the agent, and what it tells it."""

from __future__ import annotations

import re
from collections.abc import Collection

from .._model import AgentOrder, AgentSettings, AgentState, Facts, Installed, Policy
from .._rules.catalog import CATALOG, HEALTH_LABEL
from .._rules.class_keys import LABEL_PREFIX
from .._rules.classes import class_key
from .._rules.desired import HEALTH_KEYS, Judgement, judge, leaving_alone
from .._rules.discovered import select_properties
from .._rules.entries import key_pattern
from .._rules.health import Health, assess
from .._sources.installed import DEFAULT_OWNER
from .memory import health_in


def judge_beside_agent(
    facts: Facts, settings: AgentSettings, installed: Installed, wanted: bool | None
) -> tuple[Judgement, dict[str, str]]:
    """While an agent runs, health and the classes that need it are its to write. Also return its labels for those."""
    agent, state, policy = installed["agent"], installed["agent_state"], settings["policy"]
    if not (agent and state) or (wanted is False and agent["owner"] == settings["owner"]):
        return judge(facts, policy), {}
    theirs, own = agent["policy"], assess(facts, policy)
    # An agent that is about to get other expectations has yet to judge by them.
    is_current = agent["owner"] != settings["owner"] or _expectations(theirs) == _expectations(policy)
    # Only the agent knows the last minutes. But it asks nicctl just once in each, so the run may know a fault first.
    remembers_fault = is_current and state["health"] is not None and bool(state["faults"])
    judgement = judge(facts, policy, _as_reported(state, own) if remembers_fault else own)
    if state["error"] or state["nicctl_error"] or (is_current and own.faults and not remembers_fault):
        return judgement, {}

    classes = [name for name in policy["classes"] if _needs_health(policy, name) and _is_same(name, policy, theirs)]
    keys = set(map(class_key, classes))
    if all(CATALOG["fabric.health"] in select_properties(side["properties"]) for side in (policy, theirs)):
        keys.add(HEALTH_LABEL)
    keys -= {*policy["node_labels"], *theirs["node_labels"]}
    labels = state["labels"] if is_current else judgement.desired["labels"]
    if is_current:
        judgement.classes.update({name: state["classes"][name] for name in classes if name in state["classes"]})
    left = leaving_alone(judgement.desired, sorted(keys))
    return judgement._replace(desired=left), {key: value for key, value in labels.items() if key in keys}


def _as_reported(state: AgentState, own: Health) -> Health:
    health = health_in(state)
    if own.faults or state["sound_since"] is None:
        return health._replace(faults=health.faults + [f for f in own.faults if f not in health.faults])
    waiting = " (over now; the agent waits a minute before it says ok)"
    return health._replace(faults=[{**fault, "detail": fault["detail"] + waiting} for fault in health.faults])


def _expectations(policy: Policy) -> object:
    return policy["fabric"], policy["expected_count"], policy["expected_links"]


def _needs_health(policy: Policy, name: str) -> bool:
    return any(requirement["key"] in HEALTH_KEYS for requirement in policy["classes"][name])


def _is_same(name: str, ours: Policy, theirs: Policy) -> bool:
    """A class that has changed is the run's to judge, as only a run can hold back a mistake."""
    labels = [requirement["key"].removeprefix(LABEL_PREFIX) for requirement in ours["classes"][name]]
    same_labels = all(ours["node_labels"].get(key) == theirs["node_labels"].get(key) for key in labels)
    return same_labels and ours["classes"][name] == theirs["classes"].get(name)


def agent_order(settings: AgentSettings, installed: Installed, wanted: bool | None) -> AgentOrder | None:
    """None if the run has no business with an agent. `wanted` is ainic_agent."""
    old = installed["agent"]
    has_timer = installed["timer"] and settings["owner"] == DEFAULT_OWNER
    if (old and old["owner"] != settings["owner"]) or not (wanted or old or has_timer):
        return None
    if wanted is None:
        # It stays what it is, but gets the run's rules, or each would undo the other.
        settings = {**settings, "output": old["output"] if old else "nfd"}
        settings["kubeconfig"] = settings["kubeconfig"] or (old["kubeconfig"] if old else None)
    return {"settings": None if wanted is False else settings, "start": bool(wanted) or has_timer, "gone": []}


def is_carried_out(order: AgentOrder, installed: Installed) -> bool:
    state = installed["agent_state"]
    is_well = installed["agent_is_whole"] and state is not None and not state["error"]
    return order["settings"] == installed["agent"] and not installed["timer"] and (is_well or not order["start"])


def keeping_held(new: Policy, old: Policy | None, held: Collection[str]) -> Policy:
    """The rules behind labels whose removal is held back stay as they were, so that the agent keeps those true."""
    policy: Policy = {**new, "classes": {n: rules for n, rules in new["classes"].items() if class_key(n) not in held}}
    if not old:
        return policy
    kept = {name: rules for name, rules in old["classes"].items() if class_key(name) in held}
    asked = {rule["key"].removeprefix(LABEL_PREFIX) for rules in kept.values() for rule in rules}
    policy["classes"].update(kept)
    lost = {key: value for key, value in old["node_labels"].items() if key in held or key in asked}
    policy["node_labels"] = {**lost, **new["node_labels"]}

    before, after = select_properties(old["properties"]), select_properties(new["properties"])
    orphans = [key for key in held if not re.fullmatch(key_pattern(after, new["domain"]), key)]
    if any(re.fullmatch(key_pattern(before, old["domain"]), key) for key in orphans):
        policy["domain"] = old["domain"]
        policy["properties"] = [key for key, entry in CATALOG.items() if entry in before or entry in after]
    return policy
