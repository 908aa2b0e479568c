"""The report of an audit or of the fleet's status, as it is stored in JSON."""

from __future__ import annotations

from typing import Literal, TypedDict, TypeVar

from ...module_utils._history.places import Place, fault_at, place_of_ports
from ...module_utils._history.records import KnownPort
from ...module_utils._model.facts import Card, Gpu, Hardware, Neighbour, Port
from ...module_utils._model.judging import Fault, Verdict
from ...module_utils._rules.cards import describe, switch_and_port

FORMAT_VERSION = 1


class Finding(Fault):
    """For a card with several ports, `interface`, `switch` and `switch_port` each list them in one text."""

    host: str | None
    # The start of a fault that the history has.
    since: str | None


AnyFinding = TypeVar("AnyFinding", bound=Finding)


class PastFault(Fault):
    """An entry of the history's log."""

    since: str
    until: str | None


class GoneCard(TypedDict):
    pci_address: str
    slot: str | None
    serial_number: str | None
    interfaces: list[str]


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
    gpu_health: str | None
    gpus: list[Gpu] | None
    # In the fleet's status, every fabric card, with None for what a history does not keep.
    cards: list[Card]
    unresponsive_cards: list[Card]
    other_rdma_nics: list[Card]
    gone_cards: list[GoneCard]
    # Their PCI addresses.
    fabric_cards: list[str]
    # As in Assessment.
    last_neighbours: dict[str, list[Neighbour | None]]
    unknown: dict[str, str]
    labels: dict[str, str]
    # Those keys of `labels` that come from the inventory.
    inventory_keys: list[str]
    # What the Node has besides `labels`.
    other_labels: dict[str, str]
    classes: dict[str, Verdict]
    # For each class that it is not in, the reason in words.
    misses: dict[str, str]
    past_faults: list[PastFault]


class CardChange(Finding):
    slot: str | None
    before: str | None
    after: str | None


class StatusCoverage(TypedDict):
    without_agent: list[str]
    without_history: list[str]


class OptionalParts(TypedDict, total=False):
    # With a baseline.
    changes: list[CardChange]
    # In the fleet's status, which has read no host.
    status: StatusCoverage


ClassState = Literal["members", "missed", "unknown"]


class Report(OptionalParts):
    format_version: int
    findings: list[Finding]
    # slot-caps-card, board-caps-link, unlike-peers, unknown-variable, known-fault-expired, known-fault-unused, and
    # the findings that are known or ignored.
    notes: list[Finding]
    # How many cards run each version.
    firmware: dict[str, int]
    classes: dict[str, dict[ClassState, list[str]]]
    coverage: Coverage
    hosts: list[AuditedHost]


def unread_host(name: str) -> AuditedHost:
    return {
        "name": name,
        "node": None,
        "cluster": None,
        "error": None,
        "virtual_machine": None,
        "hardware": None,
        "health": None,
        "gpu_health": None,
        "gpus": None,
        "cards": [],
        "unresponsive_cards": [],
        "other_rdma_nics": [],
        "gone_cards": [],
        "fabric_cards": [],
        "last_neighbours": {},
        "unknown": {},
        "labels": {},
        "inventory_keys": [],
        "other_labels": {},
        "classes": {},
        "misses": {},
        "past_faults": [],
    }


def all_cards(host: AuditedHost) -> list[Card]:
    cards = host["cards"] + host["unresponsive_cards"] + host["other_rdma_nics"]
    return sorted(cards, key=lambda card: card["pci_address"])


def fabric_cards(host: AuditedHost) -> list[Card]:
    return [card for card in all_cards(host) if card["pci_address"] in host["fabric_cards"]]


def last_heard(host: AuditedHost, card: Card) -> list[str]:
    """For each port that is silent now, its last switch port. Empty if the card has no such port."""
    return list(map(switch_and_port, host["last_neighbours"].get(card["pci_address"], [])))


def most_troubled(report: Report) -> list[AuditedHost]:
    """The hosts that have had a fault, by how many."""
    hosts = [host for host in report["hosts"] if host["past_faults"]]
    return sorted(hosts, key=lambda host: -len(host["past_faults"]))


def by_host(findings: list[AnyFinding]) -> dict[str | None, list[AnyFinding]]:
    grouped: dict[str | None, list[AnyFinding]] = {}
    for finding in findings:
        grouped.setdefault(finding["host"], []).append(finding)
    return grouped


def as_finding(host: str | None, fault: Fault, since: str | None = None) -> Finding:
    return {**fault, "host": host, "since": since}


def host_finding(host: str | None, kind: str, detail: str) -> Finding:
    return as_finding(host, fault_at(kind, None, detail, Place()))


def card_finding(host: str, kind: str, card: Card, what: str, port: Port | None = None) -> Finding:
    detail = f"{describe(card, port)}: {what}"
    return as_finding(host, fault_at(kind, card["pci_address"], detail, place_of_card(card, port)))


def place_of_card(card: Card, port: Port | None = None) -> Place:
    ports = [port] if port else card["ports"] or []
    return place_of_ports(card["serial_number"], list(map(_as_known, ports)))


def _as_known(port: Port) -> KnownPort:
    heard = port["neighbour"]
    known = KnownPort(port["interface"])
    return known._replace(switch=heard["switch"], switch_port=heard["port"]) if heard else known
