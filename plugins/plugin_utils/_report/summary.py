"""The closing lines of a run, short for any number of hosts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from typing import TypedDict

from ...module_utils._errors import first_few, names_by_reason
from ...module_utils._model.judging import Assessment
from ...module_utils._model.requests import ClusterResult, NodeResult
from ...module_utils._rules.classes import class_key
from ...module_utils._rules.faults import NO_DEVICES
from ...module_utils._rules.misses import why_missed
from ...module_utils._text import counted, printable
from .._credentials import CONTROLLER
from .._records import Cluster, ClusterOutcome, Outcome, assessment_of, errors_of
from .changes import MOST_LINES, as_summary
from .model import Finding, Report, as_finding, fabric_cards, most_troubled

MOST_NAMES = 8
# Of one kind. Two cables that are swapped make two findings.
MOST_OF_A_HOST = 3
MOST_TROUBLED = 5


class LabellingSummary(TypedDict):
    lines: list[str]
    changed_count: int
    right_count: int
    failed_count: int
    failures: dict[str, str]


class AuditSummary(TypedDict):
    lines: list[str]
    finding_count: int


def _grouped(form: str, messages: Iterable[tuple[str, str]], verbose: bool, rest: str = "what -v shows") -> list[str]:
    """One line for each distinct message, with the hosts that it is about."""
    ranked = sorted(names_by_reason(messages).items(), key=lambda item: -len(item[1]))
    most = len(ranked) if verbose else MOST_LINES
    lines = [form.format(_names(hosts, verbose), message) for message, hosts in ranked[:most]]
    if len(ranked) > most:
        others = {host for _message, hosts in ranked[most:] for host in hosts}
        lines.append(form.format(f"{len(others)} more hosts", rest))
    return lines


def _names(names: list[str], verbose: bool) -> str:
    return first_few(names, len(names) if verbose else MOST_NAMES)


def _count(items: Sized, noun: str) -> str:
    return counted(len(items), noun)


def _by_kind(heading: str, findings: Sequence[Finding], verbose: bool, is_dated: bool = False) -> list[str]:
    """For each kind, a line that leads to each host's card. Hosts of which the same is said share one."""
    details: dict[str, dict[str, list[str]]] = {}
    for finding in findings:
        if finding["host"]:
            since = f" since {finding['since']}" if is_dated and finding["since"] else ""
            of_kind = details.setdefault(finding["kind"], {})
            of_kind.setdefault(finding["host"], []).append(f"{since}: {finding['detail']}")
    lines = []
    for kind, by_host in sorted(details.items()):
        messages = []
        for host, own in by_host.items():
            shown = own if verbose or len(own) <= MOST_OF_A_HOST else [f"{own[0]} (and {len(own) - 1} more)"]
            messages += [(host, detail) for detail in shown]
        lines += _grouped(f"{heading} {kind} on {{}}{{}}", messages, verbose, rest=": what -v shows")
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
        "unclaimed_nodes": [node["name"] for node in result["unclaimed_nodes"]],
        "digests": result["unclaimed_nodes"],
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
            faults += [as_finding(host, fault) for fault in assessment["faults"] + assessment["gpu_faults"]]
            ignored += [as_finding(host, fault) for fault in assessment["ignored_faults"]]
            barred += [
                (host, f"{name}: {why_missed(assessment['classes'][name])}")
                for name in _worth_explaining(assessment, result)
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
            *as_summary(outcomes, check_mode, verbose),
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


def _worth_explaining(assessment: Assessment, result: NodeResult | None) -> list[str]:
    """The classes that a fault bars, and all that new hardware misses. One that is left is told as a change."""
    names = assessment["barred_from"]
    has_hardware = assessment["health"] != NO_DEVICES or assessment["gpu_health"] != NO_DEVICES
    if result and result["is_first"] and has_hardware:
        names = [name for name, verdict in assessment["classes"].items() if not verdict["member"]]
    return [name for name in names if not (result and class_key(name) in result["changes"])]


def summarize_error(hosts: list[str], error: str) -> LabellingSummary:
    """For a batch in which a step of the controller went wrong."""
    return {
        "lines": [printable(f"FAILED {_names(hosts, verbose=False)}: {error}")],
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
    lines += _totals(report, verbose)
    lines.append(
        f"Coverage: {_count(coverage['hosts_without_node'], 'host')} without a Node, "
        f"{_count(coverage['nodes_without_host'], 'Node')} without a host, "
        f"{_count(coverage['hosts_not_compared'], 'host')} not compared with a cluster"
    )
    lines += [f"Report: {path}" for path in paths]
    return {"lines": lines, "finding_count": len(findings)}


def _totals(report: Report, verbose: bool) -> list[str]:
    versions = [f"{version} on {count}" for version, count in report["firmware"].items()]
    lines = [f"Cards by firmware: {_names(versions, verbose)}"] if versions else []
    for name, hosts in report["classes"].items():
        counts = f"{len(hosts['members'])} in, {len(hosts['missed'])} out, {len(hosts['unknown'])} unknown"
        lines.append(f"Class {name}: {counts}")
    return lines


def summarize_status(report: Report, clusters: list[ClusterOutcome], verbose: bool) -> list[str]:
    faulty = {finding["host"] for finding in report["findings"] if finding["host"]}
    headline = f"Fleet: {_count(report['hosts'], 'Node')} with a fabric or GPUs, {len(faulty)} with a fault"
    unreadable = [cluster for cluster in clusters if cluster["error"]]
    lines = [f"{headline}, {_count(unreadable, 'cluster')} not read" if unreadable else headline]
    lines += [cluster["line"] for cluster in clusters]
    lines += _by_kind("FAULT", report["findings"], verbose, is_dated=True)
    for host in most_troubled(report)[: None if verbose else MOST_TROUBLED]:
        kinds = Counter(fault["kind"] for fault in host["past_faults"])
        tally = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common())
        lines.append(f"In 30 days, {host['name']} had {_count(host['past_faults'], 'fault')}: {tally}")
    lines += _totals(report, verbose)
    for names, gap in (
        (report["status"]["without_agent"], "with no working agent, where this is only as new as the last run"),
        (report["status"]["without_history"], "with no readable history, where only the health labels count"),
    ):
        if names:
            lines.append(f"Note: {_count(names, 'Node')} {gap}: {_names(names, verbose)}")
    return lines
