"""Turn the hosts' records and the clusters' answers into the audit report."""

from __future__ import annotations

from collections import Counter

from ...module_utils._rules.health import fault
from .._records import ClusterOutcome, Outcome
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
    findings += [{**finding, "host": name} for name, outcome in outcomes.items() for finding in findings_of(outcome)]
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
        "notes": [{**note, "host": host["name"]} for host in hosts for note in notes_on(fabric_cards(host))],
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
    reports = {host: outcome["report"] for host, outcome in outcomes.items()}
    defined = {h: r["classes"] if r["status"] == "read" else r["class_names"] for h, r in reports.items()}
    names = sorted({name for own in defined.values() for name in own or ()})
    classes: dict[str, dict[str, list[str]]] = {name: {state: [] for state in CLASS_STATES.values()} for name in names}
    for host, report in reports.items():
        for name in names if defined[host] is None else defined[host] or ():
            classes[name][
                CLASS_STATES[report["classes"][name]["member"] if report["status"] == "read" else None]
            ].append(host)
    return classes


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
        "other_rdma_nics": facts["other_rdma_nics"] if facts else [],
        "fabric_cards": read["evidence"]["fabric_cards"] if read and read["evidence"] else [],
        "unknown": facts["unknown"] if facts else {},
        "labels": read["labels"] if read else {},
        "classes": read["classes"] if read else {},
    }
