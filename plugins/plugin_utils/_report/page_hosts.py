"""What the page's script is told of each host and card."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._model.facts import Card, Port
from ...module_utils._rules.cards import describe, describe_neighbour, is_lent
from ...module_utils._rules.faults import NO_LINK
from .findings import FINDING_KINDS
from .model import AuditedHost, CardChange, Finding, GoneCard, Report, all_cards, by_host, fabric_cards, last_heard

COLUMNS = ("Host", "Node", "Cards", "Model", "Firmware", "Profile", "Speed", "Classes", "Findings")
# A person has to walk to the card or the switch for these.
NEED_A_VISIT = (*NO_LINK, "link-flapping", "card-unresponsive")


class Remarks(NamedTuple):
    """All that the report says of one host, or of one card."""

    findings: list[Finding]
    notes: list[Finding]
    changes: list[CardChange]

    def on_card(self, address: str) -> Remarks:
        return Remarks(
            [finding for finding in self.findings if finding["card"] == address],
            [note for note in self.notes if note["card"] == address],
            [change for change in self.changes if change["card"] == address],
        )

    @property
    def excused(self) -> list[Finding]:
        """The faults that are known or ignored."""
        return [note for note in self.notes if note["kind"] in FINDING_KINDS and note["kind"] != "unlike-peers"]


# The script reads these three by position, which keeps the page of a large fleet small.


class CardEntry(NamedTuple):
    address: str
    # A key of SIGNS in report.js.
    state: str
    fields: list[str]
    # Each as KIND: WHAT.
    remarks: list[str]


class RemarkEntry(NamedTuple):
    # One of finding, note and change.
    rank: str
    kind: str
    card: str | None
    detail: str


class HostEntry(NamedTuple):
    cells: list[str]
    leaf_group: str
    cards: list[CardEntry]
    remarks: list[RemarkEntry]
    misses: list[str]
    past_faults: list[str]
    gpu_models: list[str]
    # Places in the fleet's list of labels.
    inventory_labels: list[int]
    other_labels: list[int]


class Fleet:
    """The entries are made one at a time, as those of a large fleet take 70 MiB."""

    def __init__(self, report: Report, hosts: list[AuditedHost]) -> None:
        self._report, self._hosts = report, hosts
        self.labels = sorted({label for host in hosts for label in _labels_of(host)})

    def entries(self) -> Iterator[HostEntry]:
        findings = by_host(self._report["findings"])
        notes = by_host(self._report["notes"])
        changes = by_host(self._report.get("changes", []))
        places = {label: place for place, label in enumerate(self.labels)}
        for host, group in zip(self._hosts, _leaf_groups(self._hosts)):
            name = host["name"]
            remarks = Remarks(findings.get(name, []), notes.get(name, []), changes.get(name, []))
            yield _host_entry(host, group, remarks, places)


def shown(value: str | None) -> str:
    return "unknown" if value is None else value or "none"


def port_speeds(cards: list[Card]) -> list[str | None]:
    ports = [port for card in cards for port in card["ports"] or []]
    return [port["speed"] for port in ports if port["speed"] or port["link_up"] is None]


def _leaf_groups(hosts: list[AuditedHost]) -> list[str]:
    """A host whose label is unknown, as for a dead link, is shown beside those on its switches."""
    labels = [host["labels"].get("fabric.nicfleet/leaf-group") for host in hosts]
    ports = [[port for card in fabric_cards(host) for port in card["ports"] or []] for host in hosts]
    switches = [[port["neighbour"]["switch"] for port in own if port["neighbour"]] for own in ports]
    groups = {switch: label for label, own in zip(labels, switches) if label for switch in own}
    votes = [Counter(groups.get(switch) or min(own) for switch in own) for own in switches]
    return [label or max(vote, key=vote.__getitem__, default="") for label, vote in zip(labels, votes)]


def _labels_of(host: AuditedHost) -> set[str]:
    return {f"{key}={value}" for key, value in (*host["labels"].items(), *host["other_labels"].items())}


def _host_entry(host: AuditedHost, group: str, remarks: Remarks, places: dict[str, int]) -> HostEntry:
    from_inventory = {f"{key}={host['labels'][key]}" for key in host["inventory_keys"]}
    cards = [_card_entry(card, host, remarks.on_card(card["pci_address"])) for card in all_cards(host)]
    ranked = [("finding", one) for one in remarks.findings] + [("note", one) for one in remarks.notes]
    ranked += [("change", one) for one in remarks.changes]
    return HostEntry(
        _cells(host, remarks.findings),
        group,
        sorted([*cards, *_gone_entries(host, remarks)]),
        [RemarkEntry(rank, one["kind"], one["card"], one["detail"]) for rank, one in ranked],
        [f"{name}: {reason}" for name, reason in host["misses"].items()],
        [
            f"{fault['kind']} from {fault['since']} to {fault['until'] or 'now'}: {fault['detail']}"
            for fault in reversed(host["past_faults"])
        ],
        sorted({gpu["model"] for gpu in host["gpus"] or []}),
        sorted(places[label] for label in from_inventory),
        sorted(places[label] for label in _labels_of(host) - from_inventory),
    )


def _cells(host: AuditedHost, findings: list[Finding]) -> list[str]:
    def distinct(values: Iterable[str | None]) -> str:
        return ", ".join(sorted(set(map(shown, values))))

    cards = fabric_cards(host)
    count = f"{len(cards)} (VM)" if host["virtual_machine"] else str(len(cards))
    return [
        host["name"],
        host["node"] or "",
        count if cards or host["hardware"] else "?",
        distinct(card["model"] for card in cards),
        distinct(card["firmware_version"] for card in cards),
        distinct(card["profile"] for card in cards if card["profile"] is not None),
        distinct(port_speeds(cards)),
        ", ".join(sorted(name for name, verdict in host["classes"].items() if verdict["member"])),
        ", ".join(dict.fromkeys(finding["kind"] for finding in findings)),
    ]


def _card_entry(card: Card, host: AuditedHost, remarks: Remarks) -> CardEntry:
    faults = remarks.findings + remarks.excused
    fields = describe(card).split(", ")
    visits = [fault for fault in faults if fault["kind"] in NEED_A_VISIT]
    if visits and not card["serial_number"]:
        fields.append(f"serial {visits[0]['serial'] or 'unknown'}")
    fields += [shown(card["model"]), shown(card["firmware_version"]), card["profile"] or ""]
    for port in card["ports"] or []:
        fields += [_link_state(port, faults), port["speed"] or "", describe_neighbour(port)]
    fields += [f"last seen on {place}" for place in last_heard(host, card) if place]
    if any(not fault["switch"] for fault in visits):
        fields.append("last switch port unknown")
    fields += [f"replaces {change['before']}" for change in remarks.changes if change["kind"] == "card-replaced"]
    # The card's place, with which each detail starts, is among the fields.
    told = [": ".join([one["kind"], *one["detail"].split(": ", 1)[1:]]) for one in faults]
    return CardEntry(card["pci_address"], _state(card, host, remarks), list(filter(None, fields)), told)


def _link_state(port: Port, faults: list[Finding]) -> str:
    """A port with no cable is no dead link."""
    if port["link_up"] is None:
        return "link unknown"
    if port["link_up"]:
        return "link up"
    dead = [fault["interface"] for fault in faults if fault["kind"] in NO_LINK]
    return "link down" if port["interface"] in dead or None in dead else "no link"


def _state(card: Card, host: AuditedHost, remarks: Remarks) -> str:
    ports = card["ports"] or []
    if remarks.findings:
        return "faulty"
    if card["pci_address"] not in host["fabric_cards"]:
        return "outside"
    if remarks.excused:
        return "excused"
    if any(change["kind"] == "card-replaced" for change in remarks.changes):
        return "replaced"
    if is_lent(card) or (ports and all(port["held_by_pod"] for port in ports)):
        return "away"
    return "unknown" if host["health"] is None else "sound"


def _gone_entries(host: AuditedHost, remarks: Remarks) -> list[CardEntry]:
    """The history and the baseline may both miss a card."""
    gone: dict[str | None, GoneCard] = {card["pci_address"]: card for card in host["gone_cards"]}
    for change in remarks.changes:
        if change["kind"] == "card-gone" and change["card"] not in gone:
            gone[change["card"]] = {
                "pci_address": change["card"] or "",
                "slot": change["slot"],
                "serial_number": change["serial"],
                "interfaces": (change["interface"] or "").split(", "),
            }
    entries = []
    for card in gone.values():
        slot = f"slot {card['slot']}" if card["slot"] else ""
        fields = [slot, card["pci_address"], *card["interfaces"], f"serial {card['serial_number'] or 'unknown'}"]
        entries.append(CardEntry(card["pci_address"], "gone", list(filter(None, fields)), ["gone"]))
    return entries
