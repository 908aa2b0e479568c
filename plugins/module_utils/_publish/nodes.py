"""Find one Node by its name, and write a plan to it."""

from __future__ import annotations

from .._errors import AinicError
from .._model.facts import Identity
from .._rules.spelling import is_domain
from .api import Api, ApiError, Manifest
from .matching import HISTORY_ANNOTATION, Node, NodeIndex, candidate_names
from .ownership import as_annotations
from .plan import Plan, State
from .status import status_annotations
from .stores import Conflict
from .taints import apply_changes, is_taint

NODES = "/api/v1/nodes"


def first_named(api: Api, host: Identity) -> Node | None:
    """The Node of the first of the host's names that has one. It may be another machine."""
    names = filter(is_domain, candidate_names(host))
    return next(filter(None, (_read_node(api, name) for name in names)), None)


def _read_node(api: Api, name: str) -> Node | None:
    try:
        return Node.of(api.get(f"{NODES}/{name}"))
    except ApiError as error:
        if error.status != 404:
            raise
        return None


def as_patch(node: Node, plan: Plan) -> Manifest:
    labels = {key: change["after"] for key, change in plan.changes.items() if not is_taint(key)}
    annotations = {**as_annotations(plan.records), **status_annotations(plan.statuses)}
    if plan.history is not None:
        annotations[HISTORY_ANNOTATION] = plan.history or None
    # With the version, the server refuses the patch if the Node is no longer the one it was planned for.
    metadata = {"resourceVersion": node.resource_version, "labels": labels, "annotations": annotations}
    if any(map(is_taint, plan.changes)):
        return {"metadata": metadata, "spec": {"taints": apply_changes(node.taints, plan.changes) or None}}
    return {"metadata": metadata}


def as_conflict(error: ApiError) -> AinicError:
    """The error itself, unless it says that the Node has changed or gone."""
    return Conflict("the Node (HTTP 409)", error.follows_lost_answer) if error.status in (404, 409) else error


class NodeStore:
    """The Node that a run has matched with a host."""

    def __init__(self, api: Api, node: Node, host: Identity) -> None:
        self._api, self._node, self._host = api, node, host

    def read(self) -> State:
        current = _read_node(self._api, self._node.name)
        if not current:
            raise AinicError("The Node was deleted during the run")
        if not NodeIndex([current]).find(self._host):
            raise AinicError(f"Node {current.name} became another machine during the run")
        self._node = current
        return current.state()

    def write(self, plan: Plan) -> None:
        try:
            if plan.writes:
                self._api.patch(f"{NODES}/{self._node.name}", as_patch(self._node, plan))
        except ApiError as error:
            raise as_conflict(error) from None
