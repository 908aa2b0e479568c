"""The agent's own Node, which it reaches with the kubelet's credentials, and its conditions there."""

from __future__ import annotations

import time

from .._errors import AinicError, first_few
from .._model.installed import AgentSettings
from .._model.judging import Assessment, Fault
from .._publish.api import Api, ApiError, Manifest
from .._publish.matching import Node, NodeIndex, candidate_names
from .._publish.nodes import NODES, as_conflict, as_patch, first_named
from .._publish.plan import Plan, State, find_losses, make_plan
from .._publish.stores import publish
from .._rules.desired import given_labels, plain_request
from .._rules.faults import FABRIC, FAMILIES, FAULTS, OK, Family
from .._sources.machine import read_identity
from .kubelet import Kubelet

LONGEST_DETAIL = 500


class NoNode(AinicError):
    pass


class OwnNode:
    def __init__(self, settings: AgentSettings, keeps_condition: bool = True) -> None:
        self._settings, self._root = settings, settings["discovery"]["root"].rstrip("/")
        self._keeps_condition = keeps_condition
        # As it was last read or written.
        self.state: State | None = None

    def read(self) -> State:
        kubelet, identity = self._kubelet(), read_identity(self._root)
        own_name = kubelet.node_name()
        identity["names"] = [own_name] if own_name else [*self._settings["node_names"], *identity["names"]]
        found = first_named(Api(kubelet.send, 0), identity)
        node = found and NodeIndex([found]).find(identity)
        if not node:
            raise NoNode(f"There is no Node {first_few(candidate_names(identity))}. Has the host joined the cluster?")
        self._node, self.state = node, node.state()
        return self.state

    def write(self, plan: Plan) -> None:
        """The labels and the conditions go in one patch, if any differs."""
        conditions = [change for family in FAMILIES if (change := self._condition_change(family, plan.assessment))]
        if not (plan.writes or conditions):
            return
        patch = {**as_patch(self._node, plan), "status": {"conditions": conditions} if conditions else {}}
        try:
            self._node = Node.of(Api(self._kubelet().send, 0).patch_status(f"{NODES}/{self._node.name}", patch))
        except ApiError as error:
            raise as_conflict(error) from None
        self.state = self._node.state()

    def _kubelet(self) -> Kubelet:
        return Kubelet(self._root, self._settings["kubeconfig"])

    def _condition_change(self, family: Family, assessment: Assessment | None) -> Manifest | None:
        current = self._node.conditions.get(family.condition)
        health, faults = _of_family(family, assessment) if assessment else (None, [])
        if health == "" or not self._keeps_condition:
            return {"type": family.condition, "$patch": "delete"} if current else None
        wanted = _condition_for(family, health, faults, current) if assessment else None
        if not wanted or (current and wanted.items() <= current.items()):
            return None
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        is_transition = not current or current.get("status") != wanted["status"]
        return {**wanted, "lastHeartbeatTime": now, **({"lastTransitionTime": now} if is_transition else {})}


def _of_family(family: Family, assessment: Assessment) -> tuple[str | None, list[Fault]]:
    if family is FABRIC:
        return assessment["health"], assessment["faults"]
    return assessment["gpu_health"], assessment["gpu_faults"]


def _condition_for(
    family: Family, health: str | None, faults: list[Fault], current: dict[str, str] | None
) -> dict[str, str] | None:
    """None leaves it alone. Like the label it stays while health is unknown, unless its fault is over."""
    if faults:
        kind, detail = faults[0]["kind"], faults[0]["detail"]
        more = f" (and {len(faults) - 1} more)" if faults[1:] else ""
        status, reason = "False", kind.title().replace("-", "")
        message = f"{FAULTS[kind].text}: {detail}"[:LONGEST_DETAIL] + more
    elif health == OK:
        status, reason, message = (
            "True",
            "Ok",
            "The fabric has no fault" if family is FABRIC else "The GPUs have no fault",
        )
    elif health is None and current and current.get("status") == "False":
        status, reason, message = "Unknown", "Unreadable", "The fault is over, but not every device can be read"
    else:
        return None
    return {"type": family.condition, "status": status, "reason": reason, "message": message}


def withdraw(node: OwnNode, owner: str, keys: list[str], everything: bool) -> None:
    """Take these of the owner's labels off the Node, or all of them with its part of the history."""
    request = plain_request(owner, {**given_labels({}), "keep": ["*:*"]}, is_absent=everything)

    def plan_for(state: State) -> Plan:
        return make_plan(state, request, find_losses(state, request).keys if everything else frozenset(keys))

    publish(node, plan_for)
