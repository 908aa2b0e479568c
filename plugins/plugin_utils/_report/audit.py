"""Turn the hosts' records and the clusters' answers into the audit report."""

from __future__ import annotations

import datetime

from ...module_utils._history.records import NO_HISTORY, History
from ...module_utils._history.storing import readable_history
from ...module_utils._model.requests import Brief
from ...module_utils._packing import unpack
from ...module_utils._rules.misses import why_missed
from .._records import ClusterOutcome, Outcome, assessment_of, evidence_of
from .assembly import Membership, assemble, gone_cards, past_faults
from .baseline import Baseline, changes_since, gone_finding
from .cabling import cabling_in, miscabled
from .excuses import excuse
from .findings import findings_of, notes_on
from .model import AuditedHost, Finding, Report, unread_host
from .peers import Peer, as_peer, audited_peer, unlike_peers, with_its_loss_told


def build_report(
    outcomes: dict[str, Outcome], clusters: list[ClusterOutcome], baseline: Baseline | None = None
) -> Report:
    """The same fleet always gives the same report, in however many batches it was read."""
    outcomes = dict(sorted(outcomes.items()))
    hosts: list[AuditedHost] = []
    peers: dict[str, Peer] = {}
    findings: list[Finding] = []
    notes: list[Finding] = []
    for name, outcome in outcomes.items():
        evidence = evidence_of(outcome)
        assessment = assessment_of(outcome)
        history = (evidence and readable_history(evidence["history"])) or NO_HISTORY
        hosts.append(_host(name, outcome, history))
        findings += findings_of(outcome, hosts[-1], history)
        notes += notes_on(outcome, name)
        if evidence and assessment:
            peers[name] = audited_peer(history, assessment, evidence)

    outside = _histories_outside(hosts, clusters)
    findings += miscabled(hosts, map(cabling_in, outside))
    changes = [change for host in hosts for change in changes_since(baseline, host)] if baseline else []
    gone = [gone_finding(change) for change in changes if change["kind"] == "card-gone"]
    for name in peers.keys() & {finding["host"] for finding in gone}:
        peers[name] = with_its_loss_told(peers[name])
    differences = unlike_peers(peers, map(as_peer, outside))
    findings += differences.findings + gone

    known_faults = {name: outcome["report"]["known_faults"] for name, outcome in outcomes.items()}
    findings, excused = excuse(findings, known_faults, hosts, datetime.date.today())
    memberships = {name: _membership(outcome) for name, outcome in outcomes.items()}
    report = assemble(hosts, findings, notes + differences.notes + excused, memberships, clusters)
    return report if baseline is None else {**report, "changes": changes}


def _histories_outside(hosts: list[AuditedHost], clusters: list[ClusterOutcome]) -> list[History]:
    """Those of the Nodes whose hosts are not in the audit, as for --limit."""
    texts = {(cluster["name"], node["name"]): node["history"] for cluster in clusters for node in cluster["digests"]}
    audited = {(host["cluster"], host["node"]) for host in hosts}
    histories = (readable_history(text) for node, text in texts.items() if node not in audited)
    return [history for history in histories if history]


def _membership(outcome: Outcome) -> Membership:
    report, assessment = outcome["report"], assessment_of(outcome)
    if assessment:
        return {name: verdict["member"] for name, verdict in assessment["classes"].items()}
    names = report["class_names"] if report["status"] == "failed" else None
    return None if names is None else dict.fromkeys(names)


def _host(name: str, outcome: Outcome, history: History) -> AuditedHost:
    report, result, assessment = outcome["report"], outcome["result"], assessment_of(outcome)
    host = unread_host(name)
    host["error"] = report["error"]
    if result:
        host.update({"node": result["node"], "cluster": outcome["cluster"], "other_labels": result["other_labels"]})
    if report["status"] == "failed" or not report["request"]["brief"]:
        return host
    brief: Brief = unpack(report["request"]["brief"], to_keep=True)
    facts = brief["facts"]
    in_fabric = assessment["fabric_cards"] if assessment else []
    # Of the NICs that show no sign of RDMA, only the history can tell which belong.
    without_rdma = [card for card in facts["plain_nics"] if card["pci_address"] in in_fabric]
    host.update(
        {
            "virtual_machine": facts["virtual_machine"],
            "hardware": facts["hardware"],
            "gpus": facts["gpus"],
            "cards": facts["cards"],
            "unresponsive_cards": facts["unresponsive_cards"],
            "other_rdma_nics": facts["other_rdma_nics"] + without_rdma,
            "unknown": facts["unknown"],
            "fabric_cards": in_fabric,
            "gone_cards": gone_cards(history),
            "past_faults": past_faults(history),
        }
    )
    if assessment:
        verdicts = assessment["classes"]
        host.update(
            {
                "health": assessment["health"],
                "gpu_health": assessment["gpu_health"],
                "last_neighbours": assessment["last_neighbours"],
                "labels": assessment["labels"],
                "inventory_keys": sorted(brief["policy"]["node_labels"].keys() & assessment["labels"].keys()),
                "classes": verdicts,
                "misses": {name: why_missed(verdict) for name, verdict in verdicts.items() if not verdict["member"]},
            }
        )
    return host
