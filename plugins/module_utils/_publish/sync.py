"""Read the Nodes of one cluster, judge and plan each, and patch those that differ."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from .._errors import AinicError, first_few
from .._model.requests import ClusterJob, ClusterResult, NodeDigest, NodeRequest, NodeResult
from .api import PARALLEL_REQUESTS, Api
from .batch import Case, choose_leaf_groups, has_new_switches, plan_batch
from .conditions import STOPPED, replacing_all, shows_working_agent
from .drafts import draft_alone
from .matching import Ids, Node, NodeIndex, difference, is_witness
from .nodes import NODES, NodeStore, first_named
from .other_writers import stop_if_erased
from .ownership import read_records
from .status import read_statuses
from .stores import publish
from .taints import unmanaged_notes

T = TypeVar("T")
R = TypeVar("R")

# Nodes are asked for one by one if they are this few, or at most one in this many of the inventory's hosts.
FEW = 5
NO_NODE = "No Node has this host's name or ID. Has it joined the cluster? If so, set ainic_node_name"
NO_WITNESS = (
    "The host does not answer, and no other host of the run shows that this is its cluster. "
    "To go by the name alone, set ainic_node_name"
)
AGENT_STAYS = (
    "The host does not answer, so its agent stays, and will put the discovered labels back. "
    "Run again when it answers, or delete its Node if it is gone for good"
)
SPOKEN_FOR = {"unknown": STOPPED, "removed": None}


@dataclass
class Match:
    """A host and its Node. It has a case once it has been judged against that."""

    request: NodeRequest
    node: Node | None = None
    case: Case | None = None
    error: str | None = None
    conditions_change: bool = False
    notes: list[str] = field(default_factory=list)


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


def unplanned_result(node: str | None, error: str | None) -> NodeResult:
    return {
        "node": node,
        "changed": False,
        "changes": {},
        "held": [],
        "notes": [],
        "error": error,
        "assessment": None,
        "history": None,
        "is_first": False,
        "other_labels": {},
        "suspect": "",
    }


def sync(api: Api, job: ClusterJob, result: ClusterResult) -> None:
    """Fill in the result, or raise the error that concerns the whole cluster."""
    only_compare, now = job["mode"] == "compare", time.time()
    by_name = None if only_compare else _read_by_name(api, job)
    nodes = by_name or api.list_all(NODES, Node.of)
    matches = _match(job["requests"], NodeIndex(nodes))
    result["witnessed"] = job["batch"]["witnessed"] or any(
        match.node and is_witness(match.request["identity"], match.node) for match in matches
    )
    for match in matches:
        try:
            _open_case(match, result["witnessed"], only_compare, now)
        except AinicError as error:
            match.error = str(error)
    opened = [(match, match.node, match.case) for match in matches if match.node and match.case]
    cases = [case for _match_of, _node, case in opened]
    if has_new_switches(cases):
        in_batch = {node.name for _match_of, node, _case in opened}
        everyone = api.list_all(NODES, Node.of) if by_name else nodes
        choose_leaf_groups(cases, (node.history for node in everyone if node.name not in in_batch))

    if only_compare:
        claimed = {match.node.name for match in matches if match.node}
        result["unclaimed_nodes"] = [_digest(node) for node in nodes if node.name not in claimed]
        for case in cases:
            case.allow_all()
    else:
        stop_if_erased(api, [(node, case.draft.request["desired"]["labels"]) for _match_of, node, case in opened])
        result["stakes"] = plan_batch(cases, job["batch"])
    if job["mode"] == "write":
        changing = [match for match, _node, case in opened if case.plan.writes]
        _in_parallel(lambda match: _write(api, match), changing)
    of_silent_agents = [match for match, _node, _case in opened if match.request["conditions"] in SPOKEN_FOR]
    _in_parallel(lambda match: _speak_for_agent(api, match, job["mode"] == "write"), of_silent_agents)
    result["results"] = {match.request["host"]: _result(match, only_compare) for match in matches}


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
        node = first_named(api, request["identity"])
        return None if not node or difference(Ids.of_host(request["identity"]), node.ids) else node

    if len(job["requests"]) > max(FEW, job["batch"]["inventory_size"] // FEW):
        return None
    found = _in_parallel(read, job["requests"])
    return list({node.name: node for node in found if node}.values()) if all(found) else None


def _match(requests: list[NodeRequest], index: NodeIndex) -> list[Match]:
    matches = [Match(request) for request in requests]
    claims: dict[str, list[Match]] = {}
    for match in matches:
        try:
            match.node = index.find(match.request["identity"])
        except AinicError as error:
            match.error = str(error)
        if match.node:
            claims.setdefault(match.node.name, []).append(match)
    for name, claimants in claims.items():
        if len(claimants) > 1:
            hosts = first_few([match.request["host"] for match in claimants])
            for match in claimants:
                match.error = f"Several hosts claim Node {name}: {hosts}. Set ainic_node_name, or disable all but one"
    return matches


def _open_case(match: Match, witnessed: bool, only_compare: bool, now: float) -> None:
    request = match.request
    if match.node and request["needs_witness"] and not witnessed:
        raise AinicError(NO_WITNESS)
    if match.error:
        return
    if match.node:
        match.case = Case.of(request, match.node.state(), now)
    elif not only_compare and _wants_labels(request, now):
        raise AinicError(NO_NODE)


def _wants_labels(request: NodeRequest, now: float) -> bool:
    if request["brief"] is None:
        return bool(request["desired"]["labels"])
    assessment = draft_alone(request, now).assessment
    return bool(assessment and assessment["labels"])


def _write(api: Api, match: Match) -> None:
    if match.node and match.case:
        try:
            store = NodeStore(api, match.node, match.request["identity"])
            match.case.plan = publish(store, match.case.plan_for, match.case.plan)
        except AinicError as error:
            match.case.fail(error)


def _speak_for_agent(api: Api, match: Match, write: bool) -> None:
    """One that has died or cannot reach its Node would leave its conditions True."""
    if not match.node:
        return
    changes = replacing_all(match.node.conditions, SPOKEN_FOR[match.request["conditions"]])
    try:
        if changes and write:
            api.patch_status(f"{NODES}/{match.node.name}", {"status": {"conditions": changes}})
        match.conditions_change = bool(changes)
    except AinicError as error:
        match.notes.append(f"The conditions of the agent, which is not working, stay as they are. {error}")


def _digest(node: Node) -> NodeDigest:
    try:
        records = read_records(node.annotations)
    except AinicError:
        records = {}  # A run on its host will say so.
    return {
        "name": node.name,
        "labels": node.labels,
        "managed": sorted({key for record in records.values() for key in record.keys}),
        "history": node.history,
        "suspect": node.suspect,
        "statuses": read_statuses(node.annotations),
        "has_working_agent": shows_working_agent(node),
    }


def _result(match: Match, only_compare: bool) -> NodeResult:
    name = match.node.name if match.node else None
    result = match.case.result(name) if match.case else unplanned_result(name, match.error)
    if match.node:
        result["notes"] += unmanaged_notes(match.request, match.node.taints)
        result["notes"] += match.notes
        if only_compare:
            wanted = result["assessment"]["labels"] if result["assessment"] else {}
            labels = match.node.labels
            result["suspect"] = match.node.suspect
            result["other_labels"] = {key: value for key, value in labels.items() if wanted.get(key) != value}
        result["changed"] |= match.conditions_change
        if match.request["conditions"] == "refused" and match.node.conditions:
            result["error"] = result["error"] or AGENT_STAYS
    return result
