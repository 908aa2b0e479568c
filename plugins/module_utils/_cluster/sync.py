"""Read the Nodes, plan, and patch those that differ."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .._errors import AinicError, excerpt
from .._rules.removal import MASS_REMOVAL_NODES, first_few, stop_mass_removal
from .._rules.spelling import is_domain, is_key, is_value
from .api import PARALLEL_REQUESTS, Api, ApiError
from .matching import Node, NodeIndex, candidate_names, check_same_machine, difference, host_identity
from .other_writers import stop_if_erased
from .plan import Plan, plan_node

NODES = "/api/v1/nodes"
CONFLICT_ATTEMPTS = 6


@dataclass
class Outcome:
    host: dict
    node: Node | None = None
    plan: Plan | None = None
    error: str | None = None

    def as_result(self) -> dict:
        plan = None if self.error else self.plan
        return {
            "name": self.host["name"],
            "node": self.node.name if self.node else None,
            "changed": bool(plan and plan.changes_node),
            "changes": {
                key: {"before": plan.node.labels.get(key), "after": value} for key, value in plan.labels.items()
            }
            if plan
            else {},
            "notes": plan.notes if plan else [],
            "error": self.error,
        }


def sync(api: Api, hosts: list[dict], write: bool, survey: bool) -> tuple[list[dict], list[str]]:
    """Return a result for each host and, for a survey, the Nodes that no host claims."""
    nodes = (None if survey else _read_by_name(api, hosts)) or api.list_all(NODES, Node.of)
    outcomes = _match(hosts, NodeIndex(nodes), survey)
    for outcome in outcomes:
        if outcome.node and not outcome.error:
            try:
                _check_labels(outcome.host["labels"])
                outcome.plan = plan_node(outcome.node, outcome.host)
            except AinicError as error:
                outcome.error = str(error)

    if survey:
        unclaimed = {node.name for node in nodes} - {outcome.node.name for outcome in outcomes if outcome.node}
        return [outcome.as_result() for outcome in outcomes], sorted(unclaimed)
    present = [(o.host, o.plan) for o in outcomes if o.plan and o.host["state"] == "present"]
    stop_if_erased(api, [(plan.node, host["labels"]) for host, plan in present])
    removals = {plan.node.name: plan.removed for host, plan in present if not host["allow_mass_removal"]}
    stop_mass_removal(removals, len(nodes))
    if write:
        _write_all(api, [outcome for outcome in outcomes if outcome.plan and outcome.plan.changes_node])
    return [outcome.as_result() for outcome in outcomes], []


def _read_by_name(api: Api, hosts: list[dict]) -> list[Node] | None:
    """Spare a small run the whole list. It cannot be a mass removal, so the cluster's size does not matter."""
    if len(hosts) > MASS_REMOVAL_NODES:
        return None
    nodes = {}
    for host in hosts:
        node = next(filter(None, (_read_node(api, name) for name in candidate_names(host) if is_domain(name))), None)
        if not node or difference(host_identity(host), node.identity):
            return None
        nodes[node.name] = node
    return list(nodes.values())


def _read_node(api: Api, name: str) -> Node | None:
    try:
        return Node.of(api.get(f"{NODES}/{name}"))
    except ApiError as error:
        if error.status != 404:
            raise
        return None


def _match(hosts: list[dict], index: NodeIndex, survey: bool) -> list[Outcome]:
    outcomes = [Outcome(host) for host in hosts]
    claims: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        try:
            outcome.node = index.find(outcome.host)
        except AinicError as error:
            outcome.error = str(error)
            continue
        if outcome.node:
            claims.setdefault(outcome.node.name, []).append(outcome)
        elif outcome.host["labels"] and outcome.host["state"] == "present" and not survey:
            outcome.error = "No Node has this host's name or ID. Has it joined the cluster? If so, set ainic_node_name"
    for name, claimants in claims.items():
        if len(claimants) > 1:
            names = first_few([outcome.host["name"] for outcome in claimants])
            for outcome in claimants:
                outcome.error = f"Several hosts claim Node {name}: {names}. Set ainic_node_name, or disable all but one"
    return outcomes


def _check_labels(labels: dict) -> None:
    for key, value in labels.items():
        if not (is_key(key) and isinstance(value, str) and is_value(value)):
            raise AinicError(f"{excerpt(key)}: {excerpt(value)} is not a legal label. Values must be quoted text")


def _write_all(api: Api, outcomes: list[Outcome]) -> None:
    def write(outcome: Outcome) -> None:
        try:
            if outcome.plan:
                outcome.plan = _write(api, outcome.host, outcome.plan)
        except AinicError as error:
            outcome.error = str(error)

    pool = ThreadPoolExecutor(PARALLEL_REQUESTS)
    try:
        list(pool.map(write, outcomes))
    finally:
        # An interrupted run must not go on writing.
        pool.shutdown(cancel_futures=True)


def _write(api: Api, host: dict, plan: Plan) -> Plan:
    """Return the plan that took effect."""
    for _attempt in range(CONFLICT_ATTEMPTS):
        try:
            api.patch(f"{NODES}/{plan.node.name}", plan.as_patch())
            return plan
        except ApiError as error:
            if error.status not in (404, 409):
                raise
            maybe_written = error.follows_lost_answer
        node = _read_node(api, plan.node.name)
        if not node:
            raise AinicError("The Node was deleted during the run")
        check_same_machine(host, node)
        fresh = plan_node(node, host)
        if not fresh.changes_node:
            return plan if maybe_written else fresh
        plan = fresh
    raise AinicError(f"Another writer changed the Node during each of {CONFLICT_ATTEMPTS} attempts (HTTP 409)")
