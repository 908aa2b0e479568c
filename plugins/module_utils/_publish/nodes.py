"""Read one Node, and turn a plan into its patch."""

from __future__ import annotations

from .api import Api, ApiError, Manifest
from .matching import Node
from .ownership import as_annotations
from .plan import Plan
from .taints import apply_changes, is_taint

NODES = "/api/v1/nodes"


def read_node(api: Api, name: str) -> Node | None:
    try:
        return Node.of(api.get(f"{NODES}/{name}"))
    except ApiError as error:
        if error.status != 404:
            raise
        return None


def as_patch(node: Node, plan: Plan) -> Manifest:
    labels = {key: change["after"] for key, change in plan.changes.items() if not is_taint(key)}
    # With the version, the server refuses the patch if the Node is no longer the one it was planned for.
    metadata = {"resourceVersion": node.resource_version, "labels": labels, "annotations": as_annotations(plan.records)}
    if any(map(is_taint, plan.changes)):
        return {"metadata": metadata, "spec": {"taints": apply_changes(node.taints, plan.changes) or None}}
    return {"metadata": metadata}
