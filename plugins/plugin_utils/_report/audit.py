"""Turn the hosts' records and the clusters' answers into the audit report."""

from __future__ import annotations

from collections import Counter
from typing import TypedDict

from ...module_utils._model import Card, Fault, Hardware, Verdict
from .._records import ClusterOutcome, Outcome
from .findings import findings_of, notes_on

FORMAT_VERSION = 1
CLASS_STATES = {True: "members", False: "missed", None: "unknown"}


class Finding(Fault):
    host: str | None


class Coverage(TypedDict):
    hosts_not_compared: list[str]
    hosts_without_node: list[str]
    nodes_without_host: list[dict[str, str]]


class AuditedHost(TypedDict):
    name: str
    node: str | None
    cluster: str | None
    error: str | None
    virtual_machine: bool | None
    hardware: Hardware | None
    health: str | None
    cards: list[Card]
    unresponsive_cards: list[Card]
    unknown: dict[str, str]
    labels: dict[str, str]
    classes: dict[str, Verdict]


class Report(TypedDict):
    format_version: int
    findings: list[Finding]
    notes: list[Finding]
    # How many cards run each version.
    firmware: dict[str, int]
    classes: dict[str, dict[str, list[str]]]
    coverage: Coverage
    hosts: list[AuditedHost]


def build_report(outcomes: dict[str, Outcome], clusters: list[ClusterOutcome]) -> Report:
    """The same fleet always gives the same report, in however many batches it was read."""
    outcomes = dict(sorted(outcomes.items()))
    hosts = [_host(name, outcome) for name, outcome in outcomes.items()]
    problems = sorted({f"{cluster['name']}: {cluster['error']}" for cluster in clusters if cluster["error"]})
    findings: list[Finding] = [
        {"kind": "cluster-unreadable", "host": None, "card": None, "detail": text} for text in problems
    ]
    for name, outcome in outcomes.items():
        findings += [{**finding, "host": name} for finding in findings_of(outcome)]
    classes: dict[str, dict[str, list[str]]] = {}
    for host in hosts:
        for name, verdict in host["classes"].items():
            members = classes.setdefault(name, {state: [] for state in CLASS_STATES.values()})
            members[CLASS_STATES[verdict["member"]]].append(host["name"])
    cards = [card for host in hosts for card in (*host["cards"], *host["unresponsive_cards"])]
    firmware = Counter(card["firmware_version"] or "unknown" for card in cards)
    unclaimed = {(cluster["name"], node) for cluster in clusters for node in cluster["unclaimed_nodes"]}
    unclaimed -= {(host["cluster"], host["node"]) for host in hosts}
    return {
        "format_version": FORMAT_VERSION,
        "findings": findings,
        "notes": [{**note, "host": host["name"]} for host in hosts for note in notes_on(host["cards"])],
        "firmware": dict(sorted(firmware.items())),
        "classes": dict(sorted(classes.items())),
        "coverage": {
            "hosts_not_compared": [host["name"] for host in hosts if not host["cluster"]],
            "hosts_without_node": [host["name"] for host in hosts if host["cluster"] and not host["node"]],
            "nodes_without_host": [{"cluster": cluster, "node": node} for cluster, node in sorted(unclaimed)],
        },
        "hosts": hosts,
    }


def _host(name: str, outcome: Outcome) -> AuditedHost:
    report, result = outcome["report"], outcome["result"]
    read = report if report["status"] == "read" else None
    facts = read["evidence"]["facts"] if read and read["evidence"] else None
    return {
        "name": name,
        "node": result["node"] if result else None,
        "cluster": outcome["cluster"] if result else None,
        "error": report["error"],
        "virtual_machine": facts["virtual_machine"] if facts else None,
        "hardware": facts["hardware"] if facts else None,
        "health": read["health"] if read else None,
        "cards": facts["cards"] if facts else [],
        "unresponsive_cards": facts["unresponsive_cards"] if facts else [],
        "unknown": facts["unknown"] if facts else {},
        "labels": read["labels"] if read else {},
        "classes": read["classes"] if read else {},
    }
