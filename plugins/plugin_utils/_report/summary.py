"""The closing lines of a run, short for any number of hosts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from typing import TypedDict

from ...module_utils._errors import first_few, names_by_reason
from ...module_utils._model.requests import ClusterResult
from ...module_utils._rules.classes import class_key
from .._credentials import CONTROLLER
from .._records import Cluster, ClusterOutcome, Outcome, assessment_of, errors_of
from .changes import MOST_LINES, as_summary, why_missed
from .model import Finding, Report, fabric_cards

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


def _grouped(form: str, messages: Iterable[tuple[str, str]], verbose: bool) -> list[str]:
    """One line for each distinct message, with the hosts that it is about."""
    ranked = sorted(names_by_reason(messages).items(), key=lambda item: -len(item[1]))
    most = len(ranked) if verbose else MOST_LINES
    lines = [form.format(_names(hosts, verbose), message) for message, hosts in ranked[:most]]
    if len(ranked) > most:
        others = {host for _message, hosts in ranked[most:] for host in hosts}
        lines.append(form.format(f"{len(others)} more hosts", "what -v shows"))
    return lines


def _names(names: list[str], verbose: bool) -> str:
    return first_few(names, len(names) if verbose else MOST_NAMES)


def _count(items: Sized, noun: str) -> str:
    return f"{len(items)} {noun}{'' if len(items) == 1 else 's'}"


def _by_kind(heading: str, findings: Sequence[Finding], verbose: bool) -> list[str]:
    """One line for each kind, with its first case as an example."""
    lines = []
    for kind in sorted({finding["kind"] for finding in findings if finding["host"]}):
        of_kind = [finding for finding in findings if finding["kind"] == kind]
        names = list(dict.fromkeys(str(finding["host"]) for finding in of_kind))
        first, more = of_kind[0]["detail"], f" (and {len(of_kind) - 1} more)" if len(of_kind) > 1 else ""
        lines.append(
            f"{heading} {kind} on {_names(names, verbose)}{f'. {names[0]}' if names[1:] else ''}: {first}{more}"
        )
        lines += [f"  {finding['host']}: {finding['detail']}" for finding in of_kind[1:] if verbose]
    return lines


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
    notes, barred = [], []
    faults: list[Finding] = []
    ignored: list[Finding] = []
    for host, outcome in outcomes.items():
        report, result = outcome["report"], outcome["result"]
        if assessment := assessment_of(outcome):
            notes += [(host, note) for note in assessment["notes"]]
            faults += [{**fault, "host": host} for fault in assessment["faults"] + assessment["gpu_faults"]]
            ignored += [{**fault, "host": host} for fault in assessment["ignored_faults"]]
            barred += [
                (host, f"{name}: {why_missed(assessment['classes'][name])}")
                for name in assessment["barred_from"]
                if not (result and class_key(name) in result["changes"])
            ]
        if report["status"] == "read":
            notes += [(host, note) for note in report["notes"] + (result["notes"] if result else [])]
        if host in failures:
            counts["failed"] += 1
        elif not result or (report["status"] == "read" and report["output"] == "kubespray"):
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
            *_grouped("{} kept out of {}", barred, verbose),
            *_by_kind("FAULT", faults, verbose),
            *_by_kind("Note: ignored", ignored, verbose),
            *(cluster["line"] for cluster in clusters),
            *_grouped("FAILED {}: {}", errors_of(outcomes, []).items(), verbose),
            *_grouped("Note on {}: {}", notes, verbose),
        ],
        "changed_count": changed,
        "right_count": right,
        "failed_count": failed,
        "failures": failures,
    }


def summarize_error(hosts: list[str], error: str) -> LabellingSummary:
    """For a batch in which a step of the controller went wrong."""
    return {
        "lines": [f"FAILED {_names(hosts, verbose=False)}: {error}"],
        "changed_count": 0,
        "right_count": 0,
        "failed_count": len(hosts),
        "failures": dict.fromkeys(hosts, error),
    }


def summarize_audit(report: Report, clusters: list[ClusterOutcome], paths: list[str], verbose: bool) -> AuditSummary:
    hosts, findings, coverage = report["hosts"], report["findings"], report["coverage"]
    cards = [card for host in hosts for card in fabric_cards(host)]
    lines = [f"Audit: {_count(hosts, 'host')}, {_count(cards, 'card')}, {_count(findings, 'finding')}"]
    lines += [cluster["line"] for cluster in clusters]
    lines += _by_kind("FINDING", findings, verbose) + _by_kind("Note", report["notes"], verbose)
    lines += _by_kind("Change", report.get("changes", []), verbose)
    versions = [f"{version} on {count}" for version, count in report["firmware"].items()]
    lines += [f"Cards by firmware: {_names(versions, verbose)}"] if versions else []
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
