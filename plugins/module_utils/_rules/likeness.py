"""Sort a host's RDMA NICs into groups that serve one purpose, such as the fabric, storage or the front end."""

from __future__ import annotations

from collections import Counter

from .._model.facts import Card
from .._sources.vendors import TOP_MBPS
from .cards import speed_in_mbps

# A card of an unknown model that has no live link is taken to be as fast as its PCIe link, but no faster than this.
UNKNOWN_MODEL_MBPS = 100_000


def groups_of_alike(cards: list[Card], gpu_count: int) -> list[list[Card]]:
    models: dict[object, list[Card]] = {}
    for card in cards:
        kind = (card["pci_id"], functions_due(card, cards, gpu_count), _likely_layer(card, cards))
        models.setdefault(kind, []).append(card)
    parts = [part for group in models.values() for part in _by_part_number(group, gpu_count)]
    return [group for part in parts for group in _by_speed(part, gpu_count)]


def build_of(card: Card) -> tuple[str, int]:
    return card["pci_id"], len(card["pci_functions"])


def functions_due(card: Card, cards: list[Card], gpu_count: int = 0) -> int:
    """A card with fewer than most of its part number has lost one, unless it is set up for something else."""
    own = len(card["pci_functions"])
    same_part = [other for other in cards if (other["pci_id"], other["sku"]) == (card["pci_id"], card["sku"])]
    larger = [other for other in same_part if len(other["pci_functions"]) > own]
    if not card["sku"] or 2 * len(larger) <= len(same_part):
        return own
    has_joined_ports = live_mbps([card]) > live_mbps(larger) > 0
    is_for_storage = bool(gpu_count) and len(larger) % gpu_count == 0
    return own if has_joined_ports or is_for_storage else min(len(other["pci_functions"]) for other in larger)


def known_mbps(cards: list[Card]) -> int:
    """That of the fastest card over all its ports, or what the model can do if no link is up. 0 if neither is known."""
    live = max((sum(speed_in_mbps(port["speed"]) or 0 for port in card["ports"] or []) for card in cards), default=0)
    return live or max((TOP_MBPS.get(card["model"] or "", 0) for card in cards), default=0)


def likely_mbps(cards: list[Card]) -> int:
    links = [link for card in cards if (link := card["pcie_link"])]
    pcie_mbps = max((int(link["max_speed_gts"] * link["max_width"] * 1000) for link in links), default=0)
    return known_mbps(cards) or min(pcie_mbps or UNKNOWN_MODEL_MBPS, UNKNOWN_MODEL_MBPS)


def live_mbps(cards: list[Card]) -> int:
    """That of the fastest port."""
    return max((speed_in_mbps(port["speed"]) or 0 for card in cards for port in card["ports"] or []), default=0)


def _likely_layer(card: Card, cards: list[Card]) -> str | None:
    """A card with no driver, or one that is away, hides its link layer. It goes with most of those built like it."""
    if card["link_layer"] is not None:
        return card["link_layer"]
    alike = [other for other in cards if other["link_layer"] is not None and build_of(other) == build_of(card)]
    same_part = [other for other in alike if card["sku"] in (None, other["sku"])]
    layers = Counter(sorted(other["link_layer"] or "" for other in same_part))
    return layers.most_common(1)[0][0] if layers else None


def _by_part_number(cards: list[Card], gpu_count: int) -> list[list[Card]]:
    """Spares may have another part number too, so cards that go evenly into the GPUs stay together."""
    parts = Counter(card["sku"] for card in cards if card["sku"]).most_common()
    goes_evenly = gpu_count % len(cards) == 0
    if len(parts) < 2 or parts[0][1] == parts[1][1] or goes_evenly:
        return [cards]
    # One whose part number cannot be read may be the fabric's dead card.
    numbers = [parts[0][0], None]
    count = sum(card["sku"] in numbers for card in cards)
    if not _suits(count, gpu_count):
        numbers += [number for number, spares in parts[1:] if _suits(count + spares, gpu_count)][:1]
    usual = [card for card in cards if card["sku"] in numbers]
    rest = [card for card in cards if card not in usual]
    return [usual, rest] if rest else [usual]


def _suits(count: int, gpu_count: int) -> bool:
    return gpu_count % count == 0 or count % gpu_count == 0


def too_slow_to_belong(cards: list[Card], gpu_count: int) -> list[Card]:
    groups = _by_speed(cards, gpu_count)
    return groups[1] if gpu_count and len(groups) > 1 else []


def _by_speed(cards: list[Card], gpu_count: int) -> list[list[Card]]:
    """With too few fast ones for the GPUs, a slow card is one of the fabric's that has a fault."""
    fastest = live_mbps(cards)
    slower = [card for card in cards if 0 < live_mbps([card]) < fastest]
    if not slower or len(cards) - len(slower) < gpu_count:
        return [cards]
    return [[card for card in cards if card not in slower], slower]
