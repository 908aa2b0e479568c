"""Where the agent publishes: its own Node, or NFD's feature file."""

from __future__ import annotations

import time

from .._errors import AinicError, first_few
from .._model import AgentSettings, Request
from .._publish.api import Api, ApiError, Manifest
from .._publish.matching import CONDITION, Node, NodeIndex, candidate_names
from .._publish.nfd_file import read_nfd_state, write_nfd_state
from .._publish.nodes import NODES, as_patch, read_node
from .._publish.plan import Plan, State, make_plan
from .._rules.desired import given_labels
from .._rules.health import FAULTS, OK, Health
from .._rules.spelling import is_domain
from .._sources.machine import read_identity
from .kubelet import Kubelet

CONFLICT_ATTEMPTS = 4


class Conflict(AinicError):
    """Someone else has written since the last read."""


class NoNode(AinicError):
    pass


class FileOutput:
    def __init__(self, settings: AgentSettings) -> None:
        self._place = settings["discovery"]["root"], settings["owner"]

    def read(self) -> State:
        self._state = read_nfd_state(*self._place)
        return self._state

    def write(self, plan: Plan, _health: Health, is_sure: bool = True) -> State:
        if plan.changes:
            if read_nfd_state(*self._place) != self._state:
                raise Conflict("Another writer keeps changing the feature file")
            write_nfd_state(*self._place, plan.applied_to(self._state))
            self.read()
        return self._state


class NodeOutput:
    def __init__(self, settings: AgentSettings) -> None:
        self._settings, self._root = settings, settings["discovery"]["root"].rstrip("/")

    def read(self) -> State:
        kubelet, identity = Kubelet(self._root, self._settings["kubeconfig"]), read_identity(self._root)
        own_name = kubelet.node_name()
        identity["names"] = [own_name] if own_name else [*self._settings["node_names"], *identity["names"]]
        names = list(filter(is_domain, candidate_names(identity)))
        found = next(filter(None, (read_node(Api(kubelet.send, 0), name) for name in names)), None)
        node = found and NodeIndex([found]).find(identity)
        if not node:
            raise NoNode(f"There is no Node {first_few(names)}. Has the host joined the cluster?")
        self._node = node
        return node.state()

    def write(self, plan: Plan, health: Health, is_sure: bool = True) -> State:
        """The labels and the condition go in one patch, if either differs."""
        condition = _condition_change(self._node.condition, health, is_sure)
        if plan.writes or condition:
            patch = {**as_patch(self._node, plan), "status": {"conditions": [condition]} if condition else {}}
            api = Api(Kubelet(self._root, self._settings["kubeconfig"]).send, 0)
            try:
                self._node = Node.of(api.patch_status(f"{NODES}/{self._node.name}", patch))
            except ApiError as error:
                raise Conflict(str(error)) if error.status in (404, 409) else error from None
        return self._node.state()

    def withdraw(self, keys: list[str], health: Health) -> None:
        """Take these of the owner's labels off the Node."""
        owner = self._settings["owner"]
        request: Request = {"host": "", "owner": owner, "state": "present", "desired": given_labels({}), "allowed": []}
        for attempts_left in reversed(range(CONFLICT_ATTEMPTS)):
            try:
                self.write(make_plan(self.read(), request, frozenset(keys)), health)
                return
            except Conflict:
                if not attempts_left:
                    raise


def _condition_change(current: dict[str, str] | None, health: Health, is_sure: bool) -> Manifest | None:
    """Like the label, the condition stays while health is unknown, and goes with the fabric."""
    if not health.state:
        return {"type": CONDITION, "$patch": "delete"} if current and health.state == "" else None
    details = [f"{FAULTS[fault['kind']]}: {fault['detail']}" for fault in health.faults]
    more = f" (and {len(details) - 1} more)" if details[1:] else ""
    wanted = {
        "type": CONDITION,
        "status": str(health.state == OK),
        "reason": health.state.title().replace("-", ""),
        "message": details[0][:500] + more if details else "The fabric has no fault",
    }
    # Until the cards have answered, a message may lack their serials.
    if current and (wanted.items() <= current.items() if is_sure else wanted["reason"] == current.get("reason")):
        return None
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    is_transition = not current or current.get("status") != wanted["status"]
    return {**wanted, "lastHeartbeatTime": now, **({"lastTransitionTime": now} if is_transition else {})}
