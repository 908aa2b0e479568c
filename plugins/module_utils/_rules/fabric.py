"""Which of a host's cards make its fabric."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._history.hardware import SAME_CARD, SAME_CARD_OR_PLACE, has_other_serial, known_ports, pair
from .._history.records import History, KnownCard, KnownPort
from .._model.facts import Card, Facts
from .._sources.vendors import PENSANDO, TOP_MBPS
from .cards import speed_in_mbps
from .likeness import build_of, groups_of_alike, known_mbps, likely_mbps, live_mbps, too_slow_to_belong

PCI_ID = re.compile("(?:0x)?([0-9a-f]{4}):(?:0x)?([0-9a-f]{4})")


class Fabric(NamedTuple):
    cards: list[Card]
    unresponsive: list[Card]
    # Devices that may or may not belong to it.
    unidentified: int = 0
    # How many cards the inventory names by address.
    named: int = 0
    note: str | None = None
    # What the history has of each card or of the one before it in its place, by the address that it has now.
    known: Mapping[str, KnownCard] = {}
    # The cards of the history for which there is no card.
    gone: Sequence[KnownCard] = ()

    @property
    def on_the_bus(self) -> list[Card]:
        return sorted(self.cards + self.unresponsive, key=lambda card: card["pci_address"])

    def card_at(self, address: str) -> Card | None:
        return next((card for card in self.cards + self.unresponsive if card["pci_address"] == address), None)

    def successor_of(self, earlier_address: str) -> Card | None:
        return next((self.card_at(now) for now, known in self.known.items() if known.address == earlier_address), None)

    def known_ports(self, card: Card) -> list[KnownPort]:
        return known_ports(self.known.get(card["pci_address"]), card)

    def is_replaced(self, card: Card) -> bool:
        known = self.known.get(card["pci_address"])
        return known is not None and (known.pci_id != card["pci_id"] or has_other_serial(known, card))


def fabric_of(facts: Facts, chosen: list[str] | None, history: History) -> Fabric:
    had = history.cards
    if chosen is not None:
        fabric = _as_chosen(facts, chosen)
    elif not had:
        fabric = _at_first_sight(facts)
    else:
        cards, takes_over = _as_remembered(facts, history)
        had = [] if takes_over else had
        gpu_count = max(len(facts["gpus"] or []), len(history.gpus))
        mistaken = _taken_by_mistake(cards, had, gpu_count)
        cards = [card for card in cards if card["pci_address"] not in mistaken]
        had = [known for known in had if known not in mistaken.values()]
        fabric = _of_cards(cards)._replace(unidentified=facts["unidentified_count"] if had_ai_nics(history) else 0)
    known, unpaired = pair(had, fabric.on_the_bus, SAME_CARD_OR_PLACE)
    missing = len(had) - len(fabric.on_the_bus) - fabric.unidentified
    # With two cards gone and one spare at a new address, nothing tells which it replaces. Go on naming the same one.
    gone = sorted(unpaired, key=lambda card: not card.is_gone)[: max(0, missing)]
    return fabric._replace(known=known, gone=sorted(gone, key=lambda card: card.address))


def had_ai_nics(history: History) -> bool:
    return any(known.pci_id.startswith(PENSANDO) for known in history.cards)


def rdma_nics(facts: Facts) -> list[Card]:
    return facts["cards"] + facts["unresponsive_cards"] + facts["other_rdma_nics"]


def is_only_a_guess(fabric: Fabric) -> bool:
    """Until a driver shows a link layer, the fabric's cards cannot be told from storage cards of their model."""
    if fabric.known or fabric.gone or not fabric.cards:
        return False
    return all(not card["link_layer"] and card["rdma_devices"] == [] for card in fabric.cards)


def _of_cards(cards: list[Card]) -> Fabric:
    ordered = sorted(cards, key=lambda card: card["pci_address"])
    return Fabric([card for card in ordered if not card["silence"]], [card for card in ordered if card["silence"]])


def _at_first_sight(facts: Facts) -> Fabric:
    cards, silent, others = facts["cards"], facts["unresponsive_cards"], facts["other_rdma_nics"]
    if cards or silent or facts["unidentified_count"]:
        return Fabric(cards, silent, facts["unidentified_count"])
    gpus = facts["gpus"]
    if not gpus:
        return Fabric([], [], len(others) if gpus is None else 0)

    def strength(group: list[Card]) -> tuple[int, int]:
        return len(group) * likely_mbps(group), likely_mbps(group)

    # Front-end and storage cards are fewer or slower.
    groups = groups_of_alike(others, len(gpus))
    strongest = max(groups, key=strength, default=[])
    if sum(strength(group) == strength(strongest) for group in groups) > 1:
        return Fabric([], [], note="No group of RDMA NICs is the strongest. Name the fabric's cards in ainic_fabric")
    return _of_cards(strongest)


def _as_chosen(facts: Facts, chosen: list[str]) -> Fabric:
    def names(card: Card) -> set[str]:
        return {card["pci_id"], card["pci_address"], *card["pci_functions"]}.intersection(chosen)

    cards = list(filter(names, rdma_nics(facts) + facts["plain_nics"]))
    missing = set(chosen).difference(*map(names, cards))
    gone = {entry.rpartition(".")[0] for entry in missing if not PCI_ID.fullmatch(entry)}
    # One of several PCI IDs may well match nothing.
    is_amiss = gone or (missing and not cards)
    return _of_cards(cards)._replace(
        unidentified=facts["unidentified_count"] if missing else 0,
        named=len(cards) + len(gone) if gone else 0,
        note=f"ainic_fabric names {', '.join(sorted(missing))}, which no RDMA NIC here has" if is_amiss else None,
    )


def _as_remembered(facts: Facts, history: History) -> tuple[list[Card], bool]:
    """Return the fabric's cards, and whether they are a new group that takes over."""
    had = history.cards
    had_ids = {known.pci_id for known in had}
    nics = rdma_nics(facts) + [card for card in facts["plain_nics"] if card["pci_id"] in had_ids]
    same = pair(had, nics, SAME_CARD).known
    kept = [card for card in nics if card["pci_address"] in same]
    new = _new_nics([card for card in nics if card["pci_address"] not in same], kept, history)
    usual_pick = _at_first_sight(facts).on_the_bus
    joins_them = not kept or any(card in usual_pick for card in kept)
    cards = kept + [card for card in new if card["pci_id"] in had_ids and card in usual_pick and joins_them]
    cards += [card for card in usual_pick if card not in cards and _has_caught_up(card, kept, had)]
    strangers = [card for card in new if card not in cards]
    vacancies = max(0, len(had) - len(cards))

    for group in sorted(groups_of_alike(strangers, len(facts["gpus"] or [])), key=len, reverse=True):
        only_fills_gaps = bool(cards) and len(group) <= vacancies
        if not only_fills_gaps and _outdoes(group, had):
            return group, True
    # Beside the old cards, a much slower NIC is a new front end, not a spare.
    least_mbps = _had_mbps(had) / 2 if cards else 0
    spares = [card for card in strangers if (known_mbps([card]) or least_mbps) >= least_mbps]
    return cards + spares[:vacancies], False


def _has_caught_up(card: Card, kept: list[Card], had: list[KnownCard]) -> bool:
    """A card that passed for storage while it ran slower is the fabric's once it runs as fast as that ever has."""
    best_mbps = max((port.best_mbps for known in had for port in known.ports), default=0)
    has_twin = any((other["sku"], other["link_layer"]) == (card["sku"], card["link_layer"]) for other in kept)
    return has_twin and _fits_in(card, kept) and live_mbps([card]) >= best_mbps > 0


def _taken_by_mistake(cards: list[Card], had: list[KnownCard], gpu_count: int) -> dict[str, KnownCard]:
    """Storage cards pass for the fabric's until their links show them slower. One that was ever as fast stays."""
    slower = [card for card in too_slow_to_belong(cards, gpu_count) if not _is_ai_nic(card)]
    fastest = live_mbps(cards)
    known = pair(had, slower, SAME_CARD).known
    return {address: one for address, one in known.items() if all(port.best_mbps < fastest for port in one.ports)}


def _new_nics(unpaired: list[Card], kept: list[Card], history: History) -> list[Card]:
    """Those beyond the number that the host has had outside its fabric. The likeliest spares are taken for new."""
    places = {known.address for known in history.cards}
    surplus = Counter(card["pci_id"] for card in unpaired) - Counter(history.other_nics)
    new = []
    for card in sorted(unpaired, key=lambda card: (not _fits_in(card, kept), card["pci_address"] not in places)):
        if surplus[card["pci_id"]] > 0:
            surplus[card["pci_id"]] -= 1
            new.append(card)
    return new


def _fits_in(card: Card, kept: list[Card]) -> bool:
    if _is_ai_nic(card) or not kept:
        return True
    layers = {other["link_layer"] for other in kept}
    is_same_layer = card["link_layer"] in (None, *layers) or layers == {None}
    return is_same_layer and build_of(card) in map(build_of, kept)


def _outdoes(group: list[Card], had: list[KnownCard]) -> bool:
    """It is larger or faster, and no weaker in all. One fast storage card does not outdo eight."""
    mbps = likely_mbps(group)
    had_mbps = _had_mbps(had)
    if len(group) * mbps < len(had) * had_mbps:
        return False
    is_faster = bool(had_mbps) and mbps > had_mbps
    wins_a_tie = len(group) == len(had) and _is_ai_nic(group[0]) and not had[0].pci_id.startswith(PENSANDO)
    return len(group) > len(had) or is_faster or wins_a_tie


def _is_ai_nic(card: Card) -> bool:
    return card["pci_id"].startswith(PENSANDO)


def _had_mbps(cards: list[KnownCard]) -> int:
    """That of the fastest card, over all its ports that were in use."""

    def of_card(card: KnownCard) -> int:
        used = [port for port in card.ports if port.was_up] or card.ports
        total = sum(speed_in_mbps(port.configured_speed) or port.best_mbps for port in used)
        return total or TOP_MBPS.get(card.model or "", 0)

    return max(map(of_card, cards))
