"""What the agent's conditions on its Node say."""

from __future__ import annotations

import time
from typing import NamedTuple

from .._model.judging import Assessment, Fault
from .._rules.faults import FABRIC, FAMILIES, FAULTS, NO_DEVICES, OK, Family
from .._text import printable, utc_time
from .api import Manifest
from .matching import Node

LONGEST_DETAIL = 500
LABELS_STAY = "The labels are as it or a run left them"


class Condition(NamedTuple):
    status: str
    reason: str
    message: str


STOPPED = Condition("Unknown", "AgentStopped", f"The agent is not running, or cannot reach its Node. {LABELS_STAY}")
BLIND = Condition("Unknown", "Unreadable", f"The agent cannot read the host. {LABELS_STAY}")
PARTLY_READ = Condition("Unknown", "Unreadable", "No fault is seen, but not every device can be read")


def change_for(family: Family, assessment: Assessment, current: Manifest | None) -> Manifest | None:
    """Like the label, a condition that is True stays while health is unknown."""
    if family is FABRIC:
        health, faults, sound = assessment["health"], assessment["faults"], "The fabric has no fault"
    else:
        health, faults, sound = assessment["gpu_health"], assessment["gpu_faults"], "The GPUs have no fault"
    if faults:
        return change_to(family, _of_faults(faults), current)
    if health == OK:
        return change_to(family, Condition("True", "Ok", sound), current)
    if health == NO_DEVICES:
        return change_to(family, None, current)
    return change_to(family, PARTLY_READ, current) if current and current.get("status") != "True" else None


def replacing_all(conditions: dict[str, Manifest], wanted: Condition | None) -> list[Manifest]:
    """The changes by which those that a Node has all say this, or go for None."""
    families = [family for family in FAMILIES if family.condition in conditions]
    return [change for family in families if (change := change_to(family, wanted, conditions[family.condition]))]


def change_to(family: Family, wanted: Condition | None, current: Manifest | None) -> Manifest | None:
    """Return the entry for a patch, or None if it is so already. To want None removes the condition."""
    if wanted is None:
        return {"type": family.condition, "$patch": "delete"} if current else None
    if current and wanted._asdict().items() <= current.items():
        return None
    now = utc_time(time.time())
    change = {"type": family.condition, **wanted._asdict(), "lastHeartbeatTime": now}
    if not current or current.get("status") != wanted.status:
        change["lastTransitionTime"] = now
    return change


def _of_faults(faults: list[Fault]) -> Condition:
    kind, detail = faults[0]["kind"], faults[0]["detail"]
    more = f" (and {len(faults) - 1} more)" if faults[1:] else ""
    message = printable(f"{FAULTS[kind].text}: {detail}")[:LONGEST_DETAIL] + more
    return Condition("False", as_reason(kind), message)


def as_reason(kind: str) -> str:
    """Kubernetes spells link-down as LinkDown."""
    return kind.title().replace("-", "")


def shows_working_agent(node: Node) -> bool:
    """The conditions of a host that has died stay as they were, but its Node is not ready."""
    messages = {condition.get("message") for condition in node.conditions.values()}
    return node.is_ready and bool(messages) and messages.isdisjoint((STOPPED.message, BLIND.message))
