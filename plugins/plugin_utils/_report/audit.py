"""Turn the hosts' records and the clusters' answers into the audit report."""

from __future__ import annotations

from collections import Counter

from ...module_utils._model.facts import Card, Facts
from ...module_utils._model.judging import Assessment
from ...module_utils._publish.briefs import unpack
from ...module_utils._rules.faults import fault
from .._records import ClusterOutcome, Outcome, assessment_of
from .baseline import Baseline, changes_since
from .cabling import miscabled
from .findings import findings_of, notes_on
from .model import FORMAT_VERSION, AuditedHost, Finding, Report, fabric_cards

CLASS_STATES = {True: "members", False: "missed", None: "unknown"}


def build_report(
    outcomes: dict[str, Outcome], clusters: list[ClusterOutcome], baseline: Baseline | None = None
) -> Report:
    """The same fleet always gives the same report, in however many batches it was read."""
    outcomes = dict(sorted(outcomes.items()))
    hosts = [_host(name, outcome) for name, outcome in outcomes.items()]
    changes = [change for host in hosts for change in changes_since(baseline, host)] if baseline else []
    problems = sorted({f"{cluster['name']}: {cluster['error']}" for cluster in clusters if cluster["error"]})
    findings: list[Finding] = [{**fault("cluster-unreadable", None, text), "host": None} for text in problems]
    notes: list[Finding] = []
    for host, outcome in zip(hosts, outcomes.values()):
        findings += [{**finding, "host": host["name"]} for finding in findings_of(outcome, host)]
        notes += [{**note, "host": host["name"]} for note in notes_on(outcome)]
    findings += miscabled(hosts)
    findings += [
        {"kind": change["kind"], "host": change["host"], "card": change["card"], "detail": change["detail"]}
        for change in changes
        if change["kind"] == "card-gone"
    ]
    firmware = Counter(card["firmware_version"] or "unknown" for host in hosts for card in fabric_cards(host))
    unclaimed = {(cluster["name"], node) for cluster in clusters for node in cluster["unclaimed_nodes"]}
    unclaimed -= {(host["cluster"], host["node"]) for host in hosts}
    report: Report = {
        "format_version": FORMAT_VERSION,
        "findings": sorted(findings, key=lambda finding: finding["host"] or ""),
        "notes": notes,
        "firmware": dict(sorted(firmware.items())),
        "classes": _classes(outcomes),
        "coverage": {
            "hosts_not_compared": [host["name"] for host in hosts if not host["cluster"]],
            "hosts_without_node": [host["name"] for host in hosts if host["cluster"] and not host["node"]],
            "nodes_without_host": [{"cluster": cluster, "node": node} for cluster, node in sorted(unclaimed)],
        },
        "hosts": hosts,
    }
    return report if baseline is None else {**report, "changes": changes}


def _classes(outcomes: dict[str, Outcome]) -> dict[str, dict[str, list[str]]]:
    memberships = {host: _membership(outcome) for host, outcome in outcomes.items()}
    names = sorted({name for own in memberships.values() for name in own or ()})
    classes: dict[str, dict[str, list[str]]] = {name: {state: [] for state in CLASS_STATES.values()} for name in names}
    for host, own in memberships.items():
        membership = dict.fromkeys(names) if own is None else own
        for name, member in membership.items():
            classes[name][CLASS_STATES[member]].append(host)
    return classes


def _membership(outcome: Outcome) -> dict[str, bool | None] | None:
    """None if not even the names of the host's classes are known."""
    report, assessment = outcome["report"], assessment_of(outcome)
    if assessment:
        return {name: verdict["member"] for name, verdict in assessment["classes"].items()}
    names = report["class_names"] if report["status"] == "failed" else None
    return None if names is None else dict.fromkeys(names)


def _host(name: str, outcome: Outcome) -> AuditedHost:
    report, result, assessment = outcome["report"], outcome["result"], assessment_of(outcome)
    packed = report["request"]["brief"] if report["status"] == "read" else None
    facts: Facts | None = unpack(packed)["facts"] if packed else None
    return {
        "name": name,
        "node": result["node"] if result else None,
        "cluster": outcome["cluster"] if result else None,
        "error": report["error"],
        "virtual_machine": facts["virtual_machine"] if facts else None,
        "hardware": facts["hardware"] if facts else None,
        "health": assessment["health"] if assessment else None,
        "gpu_health": assessment["gpu_health"] if assessment else None,
        "gpus": facts["gpus"] if facts else None,
        "cards": facts["cards"] if facts else [],
        "unresponsive_cards": facts["unresponsive_cards"] if facts else [],
        "other_rdma_nics": facts["other_rdma_nics"] + _in_fabric(facts["plain_nics"], assessment) if facts else [],
        "fabric_cards": assessment["fabric_cards"] if assessment else [],
        "last_neighbours": assessment["last_neighbours"] if assessment else {},
        "unknown": facts["unknown"] if facts else {},
        "labels": assessment["labels"] if assessment else {},
        "classes": assessment["classes"] if assessment else {},
    }


def _in_fabric(cards: list[Card], assessment: Assessment | None) -> list[Card]:
    """Of the NICs that show no sign of RDMA, only the history can tell which belong."""
    return [card for card in cards if assessment and card["pci_address"] in assessment["fabric_cards"]]
