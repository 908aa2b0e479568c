"""The closing lines of a run, short for any number of hosts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sized

from ..module_utils._errors import names_by_reason
from ..module_utils._rules.removal import first_few
from ._addressing import CONTROLLER

MOST_LINES = 20
MOST_NAMES = 8


def _grouped(heading: str, messages: Iterable[tuple[str, str]]) -> list[str]:
    """One line for each distinct message, with the hosts that it is about."""
    ranked = sorted(names_by_reason(messages).items(), key=lambda item: -len(item[1]))
    lines = [f"{heading} {first_few(hosts, MOST_NAMES)}: {message}" for message, hosts in ranked[:MOST_LINES]]
    if len(ranked) > MOST_LINES:
        lines.append(f"{heading} {len({host for _message, hosts in ranked[MOST_LINES:] for host in hosts})} more hosts")
    return lines


def _count(items: Sized, noun: str) -> str:
    return f"{len(items)} {noun}{'' if len(items) == 1 else 's'}"


def _cluster_line(cluster: dict) -> str:
    source = cluster["kubeconfig"] or cluster["credentials"]
    details = [
        f"Cluster {cluster['server']}" if cluster["server"] else "Cluster",
        f"context {cluster['context']}" if cluster["context"] else "",
        f"credentials from {source}" if source else "",
        f"reached from {cluster['api_host']}" if cluster["api_host"] != CONTROLLER else "",
    ]
    line = ", ".join(filter(None, details))
    return f"FAILED {line}: {cluster['error']}" if "error" in cluster else line


def summarize_labelling(records: list[dict], clusters: list[dict], check_mode: bool) -> dict:
    results = {host: result for cluster in clusters for host, result in cluster["results"].items()}
    failures = {record["host"]: record["error"] for record in records if "error" in record}
    failures.update({host: result["error"] for host, result in results.items() if result["error"]})
    cut_off = {host: cluster["error"] for cluster in clusters if "error" in cluster for host in cluster["hosts"]}

    def status(record: dict) -> str:
        result = results.get(record["host"], record)
        if record["host"] in failures or record["host"] in cut_off:
            return "failed"
        if record["output"] == "kubespray":
            return "handed to Kubespray"
        if record["output"] == "kubernetes" and not result["node"]:
            return "with no Node and no labels"
        return "changed" if result["changed"] else "right"

    counts = Counter(map(status, records))
    changed, right, failed = (counts.pop(name, 0) for name in ("changed", "right", "failed"))
    headline = f"Nodes: {changed} {'would change' if check_mode else 'changed'}, {right} already right, {failed} failed"
    notes = [(record["host"], note) for record in records for note in record.get("notes", [])]
    notes += [(host, note) for host, result in results.items() for note in result["notes"]]
    return {
        "lines": [
            headline + "".join(f", {count} {name}" for name, count in sorted(counts.items())),
            *map(_cluster_line, clusters),
            *_grouped("FAILED", failures.items()),
            *_grouped("Note on", notes),
        ],
        "changed_count": changed,
        "right_count": right,
        "failed_count": failed,
        "failures": {**failures, **cut_off},
        # Kubespray must go on with the other hosts, so the role fails these one by one.
        "verdict": f"{failed} of {len(records)} hosts failed. The summary above says why"
        if any(status(record) == "failed" and record.get("output") != "kubespray" for record in records)
        else "",
    }


def summarize_audit(report: dict, clusters: list[dict], paths: list[str]) -> dict:
    hosts, findings, coverage = report["hosts"], report["findings"], report["coverage"]
    cards = [card for host in hosts for card in host["cards"]]
    lines = [f"Audit: {_count(hosts, 'host')}, {_count(cards, 'card')}, {_count(findings, 'finding')}"]
    lines += [_cluster_line(cluster) for cluster in clusters if not cluster.get("missing")]
    for kind in sorted({finding["kind"] for finding in findings} - {"cluster-unreadable"}):
        of_kind = [finding for finding in findings if finding["kind"] == kind]
        names = list(dict.fromkeys(finding["host"] for finding in of_kind))
        lines.append(f"FINDING {kind} on {first_few(names, MOST_NAMES)}. {names[0]}: {of_kind[0]['detail']}")
    for name, members in report["classes"].items():
        counts = {state: len(names) for state, names in members.items()}
        lines.append("Class {}: {members} in, {missed} out, {unknown} unknown".format(name, **counts))
    lines.append(
        f"Coverage: {_count(coverage['hosts_without_node'], 'host')} without a Node, "
        f"{_count(coverage['nodes_without_host'], 'Node')} without a host, "
        f"{_count(coverage['hosts_not_compared'], 'host')} not compared with a cluster"
    )
    lines += [f"Report: {path}" for path in paths]
    return {
        "lines": lines,
        "finding_count": len(findings),
        "verdict": f"The audit has {_count(findings, 'finding')}" if findings else "",
    }
