"""The audit's report, as it is stored in report.json."""

from __future__ import annotations

from typing import TypedDict

from ...module_utils._model.facts import Card, Gpu, Hardware, Neighbour
from ...module_utils._model.judging import Fault, Verdict

FORMAT_VERSION = 1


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
    gpu_health: str | None
    gpus: list[Gpu] | None
    cards: list[Card]
    unresponsive_cards: list[Card]
    other_rdma_nics: list[Card]
    # Their PCI addresses.
    fabric_cards: list[str]
    # As in Assessment.
    last_neighbours: dict[str, list[Neighbour | None]]
    unknown: dict[str, str]
    labels: dict[str, str]
    classes: dict[str, Verdict]


class CardChange(Finding):
    slot: str | None
    before: str | None
    after: str | None


class WithBaseline(TypedDict, total=False):
    changes: list[CardChange]


class Report(WithBaseline):
    format_version: int
    findings: list[Finding]
    notes: list[Finding]
    # How many cards run each version.
    firmware: dict[str, int]
    classes: dict[str, dict[str, list[str]]]
    coverage: Coverage
    hosts: list[AuditedHost]


def all_cards(host: AuditedHost) -> list[Card]:
    cards = host["cards"] + host["unresponsive_cards"] + host["other_rdma_nics"]
    return sorted(cards, key=lambda card: card["pci_address"])


def fabric_cards(host: AuditedHost) -> list[Card]:
    return [card for card in all_cards(host) if card["pci_address"] in host["fabric_cards"]]
