"""Turn the findings that ainic_known_faults names into notes. It has no say in any label."""

from __future__ import annotations

import datetime
import re
from typing import NamedTuple

from .._known_faults import KnownFault
from .model import AuditedHost, Finding, all_cards, host_finding

# One such finding is about every device that is gone, and its detail lists them.
COUNTS = ("too-few-cards", "too-few-gpus")
PCI_ADDRESS = re.compile(r"\b[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\b")
SHORTFALL = re.compile(r"(\d+) of (\d+) ")


class Excused(NamedTuple):
    findings: list[Finding]
    notes: list[Finding]


def excuse(
    findings: list[Finding], known: dict[str, list[KnownFault]], hosts: list[AuditedHost], today: datetime.date
) -> Excused:
    """`known` has each host's entries."""
    by_name = {host["name"]: host for host in hosts}
    result = Excused([], [])
    # A group's entry is every member's, so it is named once, and only if it is of use to none.
    matched: dict[str, str] = {}
    for finding in findings:
        host = finding["host"] or ""
        entries = [entry for entry in known.get(host, []) if entry["kind"] in (None, finding["kind"])]
        devices = _devices(finding, by_name[host]) if entries else []
        matching = [entry for entry in entries if any(_names(entry, device) for device in devices)]
        matched.update({_describe(entry): host for entry in matching})
        current = [entry for entry in matching if entry["until"] >= today.isoformat()]
        if current and all(any(_names(entry, device) for entry in current) for device in devices):
            remark = f"Known until {current[0]['until']}: {current[0]['reason']}"
            result.notes.append({**finding, "detail": f"{finding['detail']}. {remark}"})
        else:
            result.findings.append(finding)

    first_hosts = {_describe(entry): (host, entry) for host in reversed(known) for entry in known[host]}
    for text, (host, entry) in sorted(first_hosts.items()):
        if entry["until"] < today.isoformat():
            result.notes.append(host_finding(matched.get(text, host), "known-fault-expired", f"{text} has expired"))
        elif text not in matched:
            result.notes.append(host_finding(host, "known-fault-unused", f"{text} matches nothing in this audit"))
    return result


def _describe(entry: KnownFault) -> str:
    subject = " of ".join(filter(None, [entry["kind"], entry["card"]]))
    return f"The entry for {subject} until {entry['until']} ({entry['reason']})"


def _names(entry: KnownFault, device: set[str]) -> bool:
    return entry["card"] is None or entry["card"].lower() in device


def _devices(finding: Finding, host: AuditedHost) -> list[set[str]]:
    """All the names of each device that the finding is about. One with none can be excused only by its kind."""
    if finding["kind"] in COUNTS:
        gone = [_names_of_gone(address, host) for address in PCI_ADDRESS.findall(finding["detail"])]
        counts = SHORTFALL.match(finding["detail"])
        are_all_named = counts is not None and int(counts[2]) - int(counts[1]) <= len(gone)
        return gone if are_all_named else [*gone, set()]
    names = [finding["card"], finding["serial"], *(finding["interface"] or "").split(", ")]
    for card in all_cards(host):
        if card["pci_address"] == finding["card"]:
            names += card["pci_functions"]
    return [{name.lower() for name in names if name}]


def _names_of_gone(address: str, host: AuditedHost) -> set[str]:
    names = [address]
    for card in host["gone_cards"]:
        if card["pci_address"] == address:
            names += [card["serial_number"] or "", *card["interfaces"]]
    return {name.lower() for name in names if name}
