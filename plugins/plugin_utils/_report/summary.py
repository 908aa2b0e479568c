"""The closing lines of a run, short for any number of hosts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sized
from typing import TypedDict

from ...module_utils._errors import first_few, names_by_reason
from ...module_utils._model import ClusterResult
from .._credentials import CONTROLLER
from .._records import Cluster, ClusterOutcome, Outcome, errors_of
from .audit import Report
from .changes import MOST_LINES, as_summary

MOST_NAMES = 8


class LabellingSummary(TypedDict):
    lines: list[str]
    changed_count: int
    right_count: int
    failed_count: int
    failures: dict[str, str]


class AuditSummary(TypedDict):
    lines: list[str]
    finding_count: int


def _grouped(heading: str, messages: Iterable[tuple[str, str]], verbose: bool) -> list[str]:
    """One line for each distinct message, with the hosts that it is about."""
    ranked = sorted(names_by_reason(messages).items(), key=lambda item: -len(item[1]))
    most = len(ranked) if verbose else MOST_LINES
    lines = [f"{heading} {_names(hosts, verbose)}: {message}" for message, hosts in ranked[:most]]
    if len(ranked) > most:
        lines.append(f"{heading} {len({host for _message, hosts in ranked[most:] for host in hosts})} more hosts")
    return lines


def _names(names: list[str], verbose: bool) -> str:
    return first_few(names, len(names) if verbose else MOST_NAMES)


def _count(items: Sized, noun: str) -> str:
    return f"{len(items)} {noun}{'' if len(items) == 1 else 's'}"


def describe_cluster(cluster: Cluster, result: ClusterResult) -> ClusterOutcome:
    source = cluster["kubeconfig"] or result["credentials"]
    details = [
        f"Cluster {result['server']}" if result["server"] else "Cluster",
        f"context {cluster['context']}" if cluster["context"] else "",
        f"credentials from {source}" if source else "",
        f"reached from {cluster['api_host']}" if cluster["api_host"] != CONTROLLER else "",
    ]
    description = ", ".join(filter(None, details))
    return {
        # One server that fails with some credentials may work with others.
        "name": result["server"] if result["server"] and not result["error"] else description,
        "line": f"FAILED {description}: {result['error']}" if result["error"] else description,
        "error": result["error"],
        "unclaimed_nodes": result["unclaimed_nodes"],
    }


def summarize_labelling(
    outcomes: dict[str, Outcome], clusters: list[ClusterOutcome], check_mode: bool, verbose: bool
) -> LabellingSummary:
    failures = errors_of(outcomes, clusters)
    counts: Counter[str] = Counter()
    notes = []
    for host, outcome in outcomes.items():
        report, result = outcome["report"], outcome["result"]
        if report["status"] == "read":
            notes += [(host, note) for note in report["notes"] + (result["notes"] if result else [])]
        if host in failures:
            counts["failed"] += 1
        elif not result:
            counts["handed to Kubespray"] += 1
        elif result["changed"]:
            counts["changed"] += 1
        else:
            counts["with no Node and no labels" if outcome["cluster"] and not result["node"] else "right"] += 1
    changed, right, failed = (counts.pop(name, 0) for name in ("changed", "right", "failed"))
    headline = f"Nodes: {changed} {'would change' if check_mode else 'changed'}, {right} already right, {failed} failed"
    return {
        "lines": [
            headline + "".join(f", {count} {name}" for name, count in sorted(counts.items())),
            *as_summary(outcomes, verbose),
            *(cluster["line"] for cluster in clusters),
            *_grouped("FAILED", errors_of(outcomes, []).items(), verbose),
            *_grouped("Note on", notes, verbose),
        ],
        "changed_count": changed,
        "right_count": right,
        "failed_count": failed,
        "failures": failures,
    }


def summarize_audit(report: Report, clusters: list[ClusterOutcome], paths: list[str], verbose: bool) -> AuditSummary:
    hosts, findings, coverage = report["hosts"], report["findings"], report["coverage"]
    cards = [card for host in hosts for card in host["cards"]]
    lines = [f"Audit: {_count(hosts, 'host')}, {_count(cards, 'card')}, {_count(findings, 'finding')}"]
    lines += [cluster["line"] for cluster in clusters]
    for kind in sorted({finding["kind"] for finding in findings if finding["host"]}):
        of_kind = [finding for finding in findings if finding["kind"] == kind]
        names = list(dict.fromkeys(str(finding["host"]) for finding in of_kind))
        lines.append(f"FINDING {kind} on {_names(names, verbose)}. {names[0]}: {of_kind[0]['detail']}")
    for name, members in report["classes"].items():
        counts = {state: len(names) for state, names in members.items()}
        lines.append("Class {}: {members} in, {missed} out, {unknown} unknown".format(name, **counts))
    lines.append(
        f"Coverage: {_count(coverage['hosts_without_node'], 'host')} without a Node, "
        f"{_count(coverage['nodes_without_host'], 'Node')} without a host, "
        f"{_count(coverage['hosts_not_compared'], 'host')} not compared with a cluster"
    )
    lines += [f"Report: {path}" for path in paths]
    return {"lines": lines, "finding_count": len(findings)}
