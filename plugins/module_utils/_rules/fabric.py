"""Which of a host's cards make its fabric."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from .._errors import AinicError, excerpt
from .._model import Card, Facts

PCI_ID = re.compile("(?:0x)?([0-9a-f]{4}):(?:0x)?([0-9a-f]{4})")
PCI_ADDRESS = re.compile(r"([0-9a-f]{4,8}:)?([0-9a-f]{2}:[0-9a-f]{2})(\.[0-7])?")


class Fabric(NamedTuple):
    cards: list[Card]
    unresponsive: list[Card]
    # Devices that may or may not belong to it.
    unidentified: int = 0
    # How many cards the inventory names by address.
    named: int = 0
    note: str | None = None

    @property
    def on_the_bus(self) -> list[Card]:
        return sorted(self.cards + self.unresponsive, key=lambda card: card["pci_address"])


def parse_fabric(written: object) -> list[str] | None:
    """Take ainic_fabric, and spell each entry as sysfs does."""
    if written is None:
        return None
    entries = written.strip("[] ").replace(",", " ").split() if isinstance(written, str) else written
    parsed = []
    for entry in entries if isinstance(entries, list) else [entries]:
        text = entry.strip("\"' ").lower() if isinstance(entry, str) else ""
        pci_id, address = PCI_ID.fullmatch(text), PCI_ADDRESS.fullmatch(text)
        if pci_id:
            parsed.append(f"{pci_id[1]}:{pci_id[2]}")
        elif address:
            parsed.append(f"{address[1] or '0000:'}{address[2]}{address[3] or '.0'}")
        else:
            raise AinicError(
                f'ainic_fabric holds {excerpt(entry)}. Write a PCI ID such as "15b3:1021", or an address such as '
                '"0000:41:00.0". Use quotes, or YAML may take it for a number'
            )
    return parsed


def fabric_of(facts: Facts, chosen: list[str] | None) -> Fabric:
    cards, silent, others = facts["cards"], facts["unresponsive_cards"], facts["other_rdma_nics"]
    if chosen is not None:
        return _as_chosen(facts, chosen)
    if cards or silent or facts["unidentified_count"]:
        return Fabric(cards, silent, facts["unidentified_count"])
    gpus = facts["hardware"]["gpu_vendors"]
    if not gpus:
        return Fabric([], [], len(others) if gpus is None else 0)
    # Front-end and storage cards are fewer.
    groups: dict[object, list[Card]] = {}
    for card in others:
        groups.setdefault((*_build(card), card["link_layer"] or _likely_layer(card, others)), []).append(card)
    largest = max(groups.values(), key=len, default=[])
    if sum(len(group) == len(largest) for group in groups.values()) > 1:
        return Fabric([], [], note="No group of RDMA NICs is the largest. Name the fabric's cards in ainic_fabric")
    return Fabric(largest, [])


def _as_chosen(facts: Facts, chosen: list[str]) -> Fabric:
    def names(card: Card) -> set[str]:
        return {card["pci_id"], card["pci_address"], *card["pci_functions"]}.intersection(chosen)

    cards = list(filter(names, facts["cards"] + facts["other_rdma_nics"]))
    silent = list(filter(names, facts["unresponsive_cards"]))
    missing = set(chosen).difference(*map(names, cards + silent))
    gone = {entry[:-2] for entry in missing if not PCI_ID.fullmatch(entry)}
    # One of several PCI IDs may well match nothing.
    is_amiss = gone or (missing and not cards + silent)
    return Fabric(
        cards,
        silent,
        unidentified=facts["unidentified_count"] if missing else 0,
        named=len(cards + silent) + len(gone) if gone else 0,
        note=f"ainic_fabric names {', '.join(sorted(missing))}, which no RDMA NIC here has" if is_amiss else None,
    )


def _build(card: Card) -> tuple[str, int]:
    return card["pci_id"], len(card["pci_functions"])


def _likely_layer(card: Card, cards: list[Card]) -> str | None:
    """A card with no driver, or one that is away, hides its link layer. It goes with most of those built like it."""
    alike = [other for other in cards if other["link_layer"] and _build(other) == _build(card)]
    same_part = [other for other in alike if card["sku"] in (None, other["sku"])]
    layers = Counter(sorted(other["link_layer"] or "" for other in same_part))
    return layers.most_common(1)[0][0] if layers else None
