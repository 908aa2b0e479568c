"""What the role's tasks hand to each other.

They travel in registered variables as text, JSON or packed, which Ansible neither walks nor takes for a template.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Union

from ..module_utils._errors import BatchError
from ..module_utils._model.facts import Identity
from ..module_utils._model.judging import Assessment
from ..module_utils._model.requests import (
    AgentOrder,
    Batch,
    Change,
    ClusterResult,
    ConditionsFate,
    NodeDigest,
    NodeResult,
    Request,
    Stake,
)
from ..module_utils._packing import unpack
from ..module_utils._publish.sync import empty_result
from ._ansible import Step, Unreachable, Untyped
from ._known_faults import KnownFault


class Cluster(TypedDict):
    """The way to a host's cluster."""

    kubeconfig: str | None
    context: str | None
    api_host: str
    artifacts: str | None
    timeout: float


class Target(TypedDict):
    """A host's cluster, and what tells its Node there. The rest is as in NodeRequest."""

    cluster: Cluster
    identity: Identity
    needs_witness: bool
    conditions: ConditionsFate


class ClusterGroup(TypedDict):
    key: str
    cluster: Cluster
    hosts: list[str]


class HostWork(TypedDict):
    """What is to be kept on the host itself."""

    root: str
    # An Installed, packed.
    installed: str
    writes_file: bool
    agent: AgentOrder | None


class Evidence(TypedDict):
    """What only an audit needs."""

    expected_firmware: list[str]
    # Why an agent that should be working is not.
    agent_problem: str | None
    agent_runs: bool
    # As in NodeResult.
    history: str | None
    # A note on each variable that means nothing.
    typos: list[str]


class Failed(TypedDict):
    status: Literal["failed"]
    # A mistake in the inventory fails its host, or the whole batch.
    kind: Literal["error", "unreachable", "inventory", "batch"]
    error: str
    # An audit looks for this host's Node too, so as not to list it as having none.
    target: Target | None
    # The classes of which the host may be a member. None if not even those are known.
    class_names: list[str] | None
    known_faults: list[KnownFault]


class Read(TypedDict):
    status: Literal["read"]
    output: str
    request: Request
    # None until the host is judged, and with ainic_state: absent.
    assessment: Assessment | None
    notes: list[str]
    # The host is labelled as far as it could be read, and then fails with this.
    error: str | None
    target: Target | None
    host_work: HostWork | None
    evidence: Evidence | None
    known_faults: list[KnownFault]


# A host that is skipped has no report.
HostReport = Union[Failed, Read]


class Outcome(TypedDict):
    report: HostReport
    # None if the host was compared with no Node and no file.
    result: NodeResult | None
    cluster: str | None


class ClusterOutcome(TypedDict):
    name: str
    line: str
    error: str | None
    unclaimed_nodes: list[str]
    # Of those Nodes. They are large, so they are not kept for later batches.
    digests: list[NodeDigest]


class Memo(TypedDict):
    """What later batches of the play must know of this one."""

    # By cluster, or under one name for all that is kept on hosts.
    stakes: dict[str, list[Stake]]
    witnessed: list[str]
    audited: dict[str, Outcome]
    audited_clusters: list[ClusterOutcome]
    # The text of ainic_baseline, in the batch that read it. A later one would find the first one's report there.
    baseline: str | None


class HostResult(TypedDict):
    """The variable ainic_result."""

    node: str | None
    labels: dict[str, str]
    classes: list[str]
    health: str | None
    gpu_health: str | None
    changes: dict[str, Change]
    error: str | None
    unreachable: bool


MEMO_PREFIX = "ainic_memo_"


def failure(error: object) -> Failed:
    report: Failed = {
        "status": "failed",
        "kind": "error",
        "error": str(error),
        "target": None,
        "class_names": None,
        "known_faults": [],
    }
    if isinstance(error, (Unreachable, BatchError)):
        report["kind"] = "unreachable" if isinstance(error, Unreachable) else "batch"
    return report


def reads_of(outcomes: dict[str, Outcome]) -> dict[str, Read]:
    return {host: report for host, outcome in outcomes.items() if (report := outcome["report"])["status"] == "read"}


def assessment_of(outcome: Outcome) -> Assessment | None:
    report = outcome["report"]
    return report["assessment"] if report["status"] == "read" else None


def evidence_of(outcome: Outcome) -> Evidence | None:
    report = outcome["report"]
    return report["evidence"] if report["status"] == "read" else None


def answers_of(step: Step) -> list[tuple[ClusterGroup, ClusterResult]]:
    """One for each cluster. ansible-core 2.18 drops all of a loop's results if one host's variables are broken."""
    loop = step.earlier("ainic_synced")
    groups = [json.loads(cluster["group"]) for cluster in step.earlier("ainic_batch")["clusters"]]
    replies = loop.get("results") or [loop] * len(groups)
    return [(group, _result_in(reply)) for group, reply in zip(groups, replies)]


def _result_in(reply: Untyped) -> ClusterResult:
    return unpack(reply["result"], to_keep=True) if "result" in reply else empty_result(reply["msg"])


def add_error(report: Read, error: str | None) -> None:
    report["error"] = ". And: ".join(filter(None, [report["error"], error])) or None


def errors_of(outcomes: dict[str, Outcome], clusters: list[ClusterOutcome]) -> dict[str, str]:
    """Why each host failed, by itself or with one of these clusters."""
    shared: dict[str | None, str | None] = {cluster["name"]: cluster["error"] for cluster in clusters}
    errors = {}
    for host, outcome in outcomes.items():
        report, result = outcome["report"], outcome["result"]
        own = ". And: ".join(filter(None, [report["error"], result["error"] if result else None]))
        errors[host] = own or shared.get(outcome["cluster"])
    return {host: error for host, error in errors.items() if error}


def host_result(outcome: Outcome | None, error: str | None = None) -> HostResult:
    report = outcome["report"] if outcome else None
    result = outcome["result"] if outcome else None
    read = assessment_of(outcome) if outcome else None
    return {
        "node": result["node"] if result else None,
        "labels": read["labels"] if read else {},
        "classes": [name for name, verdict in read["classes"].items() if verdict["member"]] if read else [],
        "health": read["health"] if read else None,
        "gpu_health": read["gpu_health"] if read else None,
        "changes": result["changes"] if result else {},
        "error": error,
        "unreachable": bool(report and report["status"] == "failed" and report["kind"] == "unreachable"),
    }


def memos_of(step: Step) -> list[Memo]:
    """They are kept on localhost, the one host that every batch can find."""
    kept = step.registered("localhost")
    return [json.loads(kept[name]) for name in kept if name.startswith(MEMO_PREFIX + step.play_id)]


def batch_of(step: Step, cluster_key: str) -> Batch:
    memos = memos_of(step)
    # A host that the play has labelled twice counts once.
    every_stake = [stake for memo in memos for stake in memo["stakes"].get(cluster_key, [])]
    stakes = {(stake["owner"], stake["host"]): stake for stake in every_stake}
    return {
        "countable": bool(step.task.run_once),
        "earlier": list(stakes.values()),
        "witnessed": any(cluster_key in memo["witnessed"] for memo in memos),
        "inventory_size": len(step.variables["groups"]["all"]),
    }


def as_text(record: object) -> str:
    """JSON that can pass through a template. Without the space, ansible-core 2.18 would make it data again."""
    return " " + json.dumps(record)


def as_lines(records: Mapping[str, object]) -> str:
    """A line for each host, so that a host can find its own without parsing those of thousands."""
    return "".join(f"\n{json.dumps(host)}\t{json.dumps(record)}" for host, record in records.items()) + "\n"


def has_line(lines: str, host: str) -> bool:
    return _start_of(host) in lines


def _start_of(host: str) -> str:
    return f"\n{json.dumps(host)}\t"


def line_of(lines: str, host: str) -> Any:
    start = lines.find(_start_of(host))
    return None if start < 0 else json.loads(lines[lines.index("\t", start) : lines.index("\n", start + 1)])
