"""The agent's own Node, which it reaches with the kubelet's credentials."""

from __future__ import annotations

from .._errors import AinicError, first_few
from .._model.installed import AgentSettings
from .._publish.api import Api, ApiError, Manifest
from .._publish.conditions import Condition, change_for, replacing_all
from .._publish.matching import Node, NodeIndex, candidate_names
from .._publish.nodes import NODES, as_conflict, as_patch, first_named
from .._publish.plan import Plan, State, find_losses, make_plan
from .._publish.stores import publish
from .._publish.taints import ALL_TAINTS
from .._rules.desired import given_labels, plain_request
from .._rules.faults import FAMILIES
from .._sources.machine import read_identity
from .events import Event
from .kubelet import Kubelet, find_kubeconfig

EVENTS = "/api/v1/namespaces/default/events"


class NoNode(AinicError):
    pass


class OwnNode:
    def __init__(self, root: str, settings: AgentSettings | None) -> None:
        """Without settings, it goes by the kubelet's credentials alone."""
        self._root = root
        self._kubeconfig = settings["kubeconfig"] if settings else None
        self._names = settings["node_names"] if settings else []
        # As it was last read or written.
        self.state: State | None = None

    @property
    def has_credentials(self) -> bool:
        return find_kubeconfig(self._root, self._kubeconfig) is not None

    def read(self) -> State:
        kubelet = self._kubelet()
        identity = read_identity(self._root)
        own_name = kubelet.node_name()
        identity["names"] = [own_name] if own_name else [*self._names, *identity["names"]]
        found = first_named(Api(kubelet.send, 0), identity)
        node = found and NodeIndex([found]).find(identity)
        if not node:
            raise NoNode(f"There is no Node {first_few(candidate_names(identity))}. Has the host joined the cluster?")
        self._node, self.state = node, node.state()
        return self.state

    def write(self, plan: Plan) -> None:
        """The labels and the conditions go in one patch, if any differs."""
        conditions = []
        for family in FAMILIES:
            current = self._node.conditions.get(family.condition)
            if plan.assessment and (change := change_for(family, plan.assessment, current)):
                conditions.append(change)
        if plan.writes or conditions:
            self._patch(as_patch(self._node, plan), conditions)

    def replace_conditions(self, wanted: Condition | None) -> None:
        self.read()
        if changes := replacing_all(self._node.conditions, wanted):
            self._patch({}, changes)

    def create_event(self, event: Event) -> None:
        try:
            Api(self._kubelet().send, 0).create(EVENTS, event.manifest(self._node.name))
        except ApiError as error:
            # An earlier agent has sent it.
            if error.status != 409:
                raise

    def withdraw(self, owner: str, keys: list[str], everything: bool) -> None:
        """Take these of the owner's labels off the Node, or all of them with its part of the history."""
        request = plain_request(owner, {**given_labels({}), "unknown_globs": [ALL_TAINTS]}, is_absent=everything)

        def plan_for(state: State) -> Plan:
            return make_plan(state, request, find_losses(state, request).keys if everything else frozenset(keys))

        publish(self, plan_for)

    def _patch(self, patch: Manifest, conditions: list[Manifest]) -> None:
        patch = {**patch, "status": {"conditions": conditions} if conditions else {}}
        try:
            self._node = Node.of(Api(self._kubelet().send, 0).patch_status(f"{NODES}/{self._node.name}", patch))
        except ApiError as error:
            raise as_conflict(error) from None
        self.state = self._node.state()

    def _kubelet(self) -> Kubelet:
        return Kubelet(self._root, self._kubeconfig)
