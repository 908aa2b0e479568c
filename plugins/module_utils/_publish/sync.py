"""Read the Nodes of one cluster, plan, and patch those that differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from .._errors import AinicError, excerpt, first_few
from .._model import ClusterJob, ClusterResult, NodeRequest
from .._rules.spelling import is_domain, is_key, is_value
from .api import PARALLEL_REQUESTS, Api, ApiError
from .holding import Decision, decide
from .matching import Ids, Node, NodeIndex, candidate_names, difference, is_witness
from .nodes import NODES, as_patch, read_node
from .other_writers import stop_if_erased
from .plan import NO_PLAN, Plan, find_losses, make_plan
from .taints import unmanaged_notes, with_taints

T = TypeVar("T")
R = TypeVar("R")

CONFLICT_ATTEMPTS = 6
# Nodes are asked for one by one if they are this few, or at most one in this many of the inventory's hosts.
FEW = 5
NO_NODE = "No Node has this host's name or ID. Has it joined the cluster? If so, set ainic_node_name"
NO_WITNESS = (
    "The host does not answer, and no other host of the run shows that this is its cluster. "
    "To go by the name alone, set ainic_node_name"
)


@dataclass
class Case:
    """One host on its way through the batch."""

    # With the taints among its labels.
    request: NodeRequest
    labels: dict[str, str]
    node: Node | None = None
    plan: Plan = NO_PLAN
    decision: Decision | None = None
    error: str | None = None

    def fail(self, error: object) -> None:
        self.plan, self.decision, self.error = NO_PLAN, None, str(error)


def empty_result(error: str | None = None) -> ClusterResult:
    return {
        "credentials": None,
        "server": None,
        "error": error,
        "results": {},
        "stakes": [],
        "witnessed": False,
        "unclaimed_nodes": [],
    }


def sync(api: Api, job: ClusterJob, result: ClusterResult) -> None:
    """Fill in the result, or raise the error that concerns the whole cluster."""
    only_compare = job["mode"] == "compare"
    nodes = (None if only_compare else _read_by_name(api, job)) or api.list_all(NODES, Node.of)
    cases = _match(job["requests"], NodeIndex(nodes))
    result["witnessed"] = job["batch"]["witnessed"] or any(
        case.node and is_witness(case.request["identity"], case.node) for case in cases
    )
    for case in cases:
        if case.node and case.request["needs_witness"] and not result["witnessed"]:
            case.fail(NO_WITNESS)
        elif not (case.node or case.error or only_compare) and case.request["desired"]["labels"]:
            case.fail(NO_NODE)
    planned = _plan_all_changes(cases)

    if only_compare:
        claimed = {case.node.name for case in cases if case.node}
        result["unclaimed_nodes"] = sorted({node.name for node in nodes} - claimed)
    else:
        stop_if_erased(api, [(node, case.labels) for case, node in planned])
        decisions = decide([(node.state(), case.request) for case, node in planned], job["batch"])
        for (case, node), decision in zip(planned, decisions):
            case.decision = decision
            if decision.held.keys:
                case.plan = make_plan(node.state(), case.request, decision.may_go, decision.pin)
        result["stakes"] = [decision.stake for decision in decisions]
    if job["mode"] == "write":
        _in_parallel(lambda case: _write(api, case), [case for case in cases if case.plan.writes])
    for case in cases:
        error = case.error or (case.decision.error if case.decision else None)
        if case.node:
            case.plan = case.plan._replace(notes=case.plan.notes + unmanaged_notes(case.request, case.node.taints))
        held = case.decision.held.keys if case.decision else ()
        result["results"][case.request["host"]] = case.plan.as_result(case.node and case.node.name, error, held)


def _in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    pool = ThreadPoolExecutor(PARALLEL_REQUESTS)
    try:
        return list(pool.map(work, items))
    finally:
        # An interrupted run must not go on writing.
        pool.shutdown(cancel_futures=True)


def _read_by_name(api: Api, job: ClusterJob) -> list[Node] | None:
    """Spare a small batch the whole list. None if a host needs it after all."""

    def read(request: NodeRequest) -> Node | None:
        names = filter(is_domain, candidate_names(request["identity"]))
        node = next(filter(None, (read_node(api, name) for name in names)), None)
        return None if not node or difference(Ids.of_host(request["identity"]), node.ids) else node

    if len(job["requests"]) > max(FEW, job["batch"]["inventory_size"] // FEW):
        return None
    found = _in_parallel(read, job["requests"])
    return list({node.name: node for node in found if node}.values()) if all(found) else None


def _match(requests: list[NodeRequest], index: NodeIndex) -> list[Case]:
    cases = [Case(with_taints(request), request["desired"]["labels"]) for request in requests]
    claims: dict[str, list[Case]] = {}
    for case in cases:
        try:
            case.node = index.find(case.request["identity"])
        except AinicError as error:
            case.fail(error)
        if case.node:
            claims.setdefault(case.node.name, []).append(case)
    for name, claimants in claims.items():
        if len(claimants) > 1:
            hosts = first_few([case.request["host"] for case in claimants])
            for case in claimants:
                case.fail(f"Several hosts claim Node {name}: {hosts}. Set ainic_node_name, or disable all but one")
    return cases


def _plan_all_changes(cases: list[Case]) -> list[tuple[Case, Node]]:
    """Plan as if nothing were held back. Return the cases that have a plan."""
    planned = []
    for case in cases:
        if case.node and not case.error:
            try:
                _check_labels(case.labels)
                state = case.node.state()
                case.plan = make_plan(state, case.request, find_losses(state, case.request).keys)
                planned.append((case, case.node))
            except AinicError as error:
                case.fail(error)
    return planned


def _check_labels(labels: dict[str, str]) -> None:
    for key, value in labels.items():
        if not (is_key(key) and isinstance(value, str) and is_value(value)):
            raise AinicError(f"{excerpt(key)}: {excerpt(value)} is not a legal label. Values must be quoted text")


def _write(api: Api, case: Case) -> None:
    try:
        if case.node and case.decision:
            case.plan = _patch(api, case.node, case.request, case.plan, case.decision)
    except AinicError as error:
        case.fail(error)


def _patch(api: Api, node: Node, request: NodeRequest, plan: Plan, decision: Decision) -> Plan:
    """Return the plan that took effect."""
    for _attempt in range(CONFLICT_ATTEMPTS):
        try:
            api.patch(f"{NODES}/{node.name}", as_patch(node, plan))
            return plan
        except ApiError as error:
            if error.status not in (404, 409):
                raise
            maybe_written = error.follows_lost_answer
        current = read_node(api, node.name)
        if not current:
            raise AinicError("The Node was deleted during the run")
        if not NodeIndex([current]).find(request["identity"]):
            raise AinicError(f"Node {node.name} became another machine during the run")
        # A removal that has only just come up was not counted, so it waits for the next run.
        node, fresh = current, make_plan(current.state(), request, decision.may_go, decision.pin)
        if not fresh.writes:
            return plan if maybe_written else fresh
        plan = fresh
    raise AinicError(f"Another writer changed the Node during each of {CONFLICT_ATTEMPTS} attempts (HTTP 409)")
