"""Make a report from what the Nodes tell of their hosts. It reads the judge's verdicts, and judges nothing."""

from __future__ import annotations

import re
from collections import Counter

from ...module_utils._history.places import describe_fault, fault_at, place_of
from ...module_utils._history.records import NO_HISTORY, History
from ...module_utils._history.storing import readable_history, recent
from ...module_utils._model.requests import NodeDigest
from ...module_utils._publish.status import misses_in
from ...module_utils._rules.catalog import CATALOG, DEFAULT_DOMAIN
from ...module_utils._rules.classes import CLASS_DOMAIN, class_key
from ...module_utils._rules.entries import key_pattern
from ...module_utils._rules.faults import FABRIC, FAMILIES, GPUS, OK, SUSPECT, Family, first_of_each, shown_as
from ...module_utils._text import utc_time
from .._records import ClusterOutcome
from .assembly import Membership, assemble, gone_cards, past_faults
from .findings import unheeded_mark
from .model import AuditedHost, Finding, Report, StatusCoverage, as_finding, host_finding, unread_host
from .remembered import remembered_cards

MEASURED_KEY = re.compile(f"{key_pattern(CATALOG.values(), DEFAULT_DOMAIN)}|{re.escape(CLASS_DOMAIN)}/.*")
NOT_RELEASED_YET = "The mark is gone, but no agent or run has seen that yet"


def build_status(clusters: list[ClusterOutcome], now: float) -> Report:
    nodes = {(node["name"], cluster["name"]): node for cluster in clusters for node in cluster["digests"]}
    nodes = {key: node for key, node in sorted(nodes.items()) if _has_anything_to_tell(node)}
    namesakes = Counter(name for name, _cluster in nodes)
    hosts: list[AuditedHost] = []
    findings: list[Finding] = []
    memberships: dict[str, Membership] = {}
    coverage: StatusCoverage = {"without_agent": [], "without_history": []}
    for (node_name, cluster), node in nodes.items():
        name = node_name if namesakes[node_name] == 1 else f"{node_name} of {cluster}"
        stored = readable_history(node["history"])
        history = stored._replace(log=recent(stored.log, now)) if stored else NO_HISTORY
        host = _host(name, cluster, node, history)
        hosts.append(host)
        findings += _findings(name, node, history)
        memberships[name] = {name: verdict["member"] for name, verdict in host["classes"].items()}
        if not node["has_working_agent"]:
            coverage["without_agent"].append(name)
        if not stored:
            coverage["without_history"].append(name)
    return {**assemble(hosts, findings, [], memberships, clusters), "status": coverage}


def _has_anything_to_tell(node: NodeDigest) -> bool:
    return bool(node["history"] or node["suspect"]) or any(family.label in node["labels"] for family in FAMILIES)


def _host(name: str, cluster: str, node: NodeDigest, history: History) -> AuditedHost:
    labels = node["labels"]
    managed = {key: labels[key] for key in node["managed"] if key in labels}
    members = [key.removeprefix(f"{CLASS_DOMAIN}/") for key in labels if key.startswith(f"{CLASS_DOMAIN}/")]
    said = {name: reason for status in node["statuses"].values() for name, reason in misses_in(status).items()}
    misses = {name: reason for name, reason in said.items() if class_key(name) not in labels}
    cards = remembered_cards(history)
    return {
        **unread_host(name),
        "node": node["name"],
        "cluster": cluster,
        "health": _health(FABRIC, node, history),
        "gpu_health": _health(GPUS, node, history),
        "cards": cards,
        "gone_cards": gone_cards(history),
        "fabric_cards": [card["pci_address"] for card in cards],
        "labels": managed,
        "inventory_keys": [key for key in managed if not MEASURED_KEY.fullmatch(key)],
        "other_labels": {key: value for key, value in labels.items() if key not in managed},
        "classes": {name: {"member": name in members, "unmet": []} for name in sorted([*members, *misses])},
        "misses": misses,
        "past_faults": past_faults(history),
    }


def _health(family: Family, node: NodeDigest, history: History) -> str | None:
    """ainic_properties may leave the label out."""
    return first_of_each(history.faults).get(family) or node["labels"].get(family.label)


def _findings(name: str, node: NodeDigest, history: History) -> list[Finding]:
    findings = []
    for fault in history.faults:
        place = place_of(history.cards, fault.device, fault.part)
        detail = describe_fault(fault, history)
        if fault.kind == SUSPECT and not node["suspect"]:
            detail = f"{detail}. {NOT_RELEASED_YET}"
        shown = fault_at(shown_as(fault.kind), fault.device, detail, place)
        findings.append(as_finding(name, shown, utc_time(fault.since)))
    for family in FAMILIES:
        value = node["labels"].get(family.label) or OK
        if value != OK and not any(finding["kind"] == value for finding in findings):
            findings.append(host_finding(name, value, f"{family.label} says so, and no history tells more"))
    if node["suspect"] and not any(finding["kind"] == SUSPECT for finding in findings):
        findings.append(unheeded_mark(name, node["suspect"]))
    return findings
