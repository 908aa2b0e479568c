"""What the audit and the fleet's status have in common: the parts that come from a history, and the totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ...module_utils._history.places import describe_episode, fault_at, place_of_episode
from ...module_utils._history.records import History
from ...module_utils._rules.faults import shown_as
from ...module_utils._text import utc_time
from .._records import ClusterOutcome
from .model import (
    FORMAT_VERSION,
    AuditedHost,
    ClassState,
    Finding,
    GoneCard,
    PastFault,
    Report,
    fabric_cards,
    host_finding,
)

CLASS_STATES: dict[bool | None, ClassState] = {True: "members", False: "missed", None: "unknown"}
# Whether a host is in each of its classes. None if not even their names are known.
Membership = Mapping[str, bool | None] | None


def gone_cards(history: History) -> list[GoneCard]:
    return [
        {
            "pci_address": card.address,
            "slot": card.slot,
            "serial_number": card.serial,
            "interfaces": [port.interface for port in card.ports if port.interface],
        }
        for card in history.cards
        if card.is_gone
    ]


def past_faults(history: History) -> list[PastFault]:
    faults: list[PastFault] = []
    for episode in history.log:
        place = place_of_episode(episode, history)
        fault = fault_at(shown_as(episode.kind), episode.device, describe_episode(episode, history), place)
        until = None if episode.until is None else utc_time(episode.until)
        faults.append({**fault, "since": utc_time(episode.since), "until": until})
    return faults


def assemble(
    hosts: list[AuditedHost],
    findings: list[Finding],
    notes: list[Finding],
    memberships: Mapping[str, Membership],
    clusters: list[ClusterOutcome],
) -> Report:
    problems = sorted({f"{cluster['name']}: {cluster['error']}" for cluster in clusters if cluster["error"]})
    findings = [*(host_finding(None, "cluster-unreadable", problem) for problem in problems), *findings]
    firmware = Counter(card["firmware_version"] or "unknown" for host in hosts for card in fabric_cards(host))
    unclaimed = {(cluster["name"], node) for cluster in clusters for node in cluster["unclaimed_nodes"]}
    unclaimed -= {(host["cluster"], host["node"]) for host in hosts}
    return {
        "format_version": FORMAT_VERSION,
        "findings": sorted(findings, key=lambda finding: finding["host"] or ""),
        "notes": notes,
        "firmware": dict(sorted(firmware.items())),
        "classes": _classes(memberships),
        "coverage": {
            "hosts_not_compared": [host["name"] for host in hosts if not host["cluster"]],
            "hosts_without_node": [host["name"] for host in hosts if host["cluster"] and not host["node"]],
            "nodes_without_host": [{"cluster": cluster, "node": node} for cluster, node in sorted(unclaimed)],
        },
        "hosts": hosts,
    }


def _classes(memberships: Mapping[str, Membership]) -> dict[str, dict[ClassState, list[str]]]:
    names = sorted({name for own in memberships.values() for name in own or ()})
    classes: dict[str, dict[ClassState, list[str]]] = {}
    for name in names:
        classes[name] = {state: [] for state in CLASS_STATES.values()}
    for host, own in memberships.items():
        membership = dict.fromkeys(names) if own is None else own
        for name, member in membership.items():
            classes[name][CLASS_STATES[member]].append(host)
    return classes
