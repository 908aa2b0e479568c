"""Tell which of a host's cards are those that it has had, and remember them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from .._model.facts import Card, Gpu, PcieHop, Port
from .._rules.cards import is_lent, speed_in_mbps
from .records import KnownCard, KnownGpu, KnownHop, KnownPort

Likeness = Callable[[KnownCard, Card], bool]


class Pairing(NamedTuple):
    # By the address that the card has now.
    known: dict[str, KnownCard]
    unpaired: list[KnownCard]


def has_its_serial(known: KnownCard, card: Card) -> bool:
    return bool(known.serial) and known.serial == card["serial_number"] and known.pci_id == card["pci_id"]


def is_in_its_place(known: KnownCard, card: Card) -> bool:
    return known.address == card["pci_address"]


def is_in_its_slot(known: KnownCard, card: Card) -> bool:
    return bool(known.slot) and known.slot == card["slot"]


def has_other_serial(known: KnownCard, card: Card) -> bool:
    return bool(known.serial and card["serial_number"]) and known.serial != card["serial_number"]


def seems_the_same(known: KnownCard, card: Card) -> bool:
    return is_in_its_place(known, card) and known.pci_id == card["pci_id"] and not has_other_serial(known, card)


# Tried in this order. A card that comes or goes can renumber the PCI bus, so the address alone comes last.
SAME_CARD = (seems_the_same, has_its_serial)
SAME_CARD_OR_PLACE = (*SAME_CARD, is_in_its_slot, is_in_its_place)


def pair(had: list[KnownCard], cards: list[Card], likenesses: tuple[Likeness, ...]) -> Pairing:
    pairing = Pairing({}, list(had))
    for is_like in likenesses:
        for card in cards:
            if card["pci_address"] in pairing.known:
                continue
            known = next((known for known in pairing.unpaired if is_like(known, card)), None)
            if known:
                pairing.known[card["pci_address"]] = known
                pairing.unpaired.remove(known)
    return pairing


def known_ports(known: KnownCard | None, card: Card) -> list[KnownPort]:
    """They start afresh with another model, profile or number of ports."""
    if known is None or known.pci_id != card["pci_id"]:
        return []
    for before, now in ((known.model, card["model"]), (known.profile, card["profile"])):
        if before is not None and now is not None and before != now:
            return []
    is_recounted = len(known.ports) != len(card["ports"] or []) and shows_its_ports(known, card)
    return [] if is_recounted and not has_lost_ports(known, card) else known.ports


def has_lost_ports(known: KnownCard, card: Card) -> bool:
    """It shows fewer than have been in use. A card whose ports were joined on purpose has faster ones."""
    ports = card["ports"] or []
    if not (seems_the_same(known, card) or has_its_serial(known, card)) or known.profile != card["profile"]:
        return False
    best_mbps = max((port.best_mbps for port in known.ports), default=0)
    are_faster = any((speed_in_mbps(port["speed"]) or 0) > best_mbps > 0 for port in ports)
    are_fewer = 0 < len(ports) < sum(port.was_in_use for port in known.ports)
    return are_fewer and not are_faster and shows_its_ports(known, card)


def shows_its_ports(known: KnownCard, card: Card) -> bool:
    """Without its driver, or without nicctl, a card can seem to have fewer."""
    nicctl_is_missed = known.profile is not None and card["profile"] is None
    return not nicctl_is_missed and all(port["link_up"] is not None for port in card["ports"] or [])


def as_known(card: Card, known: KnownCard | None) -> KnownCard:
    """What could not be read stays as it was."""
    before = known_ports(known, card)
    ports = card["ports"] or []
    if before and len(before) != len(ports):
        learned = before
    else:
        earlier = before or [KnownPort()] * len(ports)
        learned = [_as_known_port(port, old, is_lent(card)) for port, old in zip(ports, earlier)]
    same = known if known and known.pci_id == card["pci_id"] and not has_other_serial(known, card) else None
    earlier_card = same or KnownCard(card["pci_address"], card["pci_id"], None, None, None, None, [])
    return KnownCard(
        card["pci_address"],
        card["pci_id"],
        card["slot"],
        card["serial_number"] or earlier_card.serial,
        card["model"] or earlier_card.model,
        earlier_card.profile if card["profile"] is None else card["profile"],
        learned,
        pcie_path=best_path(card["pcie_path"], known.pcie_path if known else []),
        firmware=card["firmware_version"] or earlier_card.firmware,
        driver_version=card["driver_version"] or earlier_card.driver_version,
        dead_spares=earlier_card.dead_spares,
    )


def best_path(path: list[PcieHop], known: list[KnownHop]) -> list[KnownHop]:
    """A device that sleeps shows none, and one with another number of links has moved."""
    if not path:
        return known
    before = known if len(known) == len(path) else [KnownHop()] * len(path)
    return [
        KnownHop(max(best.speed_gts, hop["speed_gts"] or 0), max(best.width, hop["width"] or 0))
        for hop, best in zip(path, before)
    ]


def missing_gpus(had: list[KnownGpu], gpus: list[Gpu]) -> list[KnownGpu]:
    addresses = {gpu["pci_address"] for gpu in gpus}
    return [known for known in had if known.address not in addresses][: max(0, len(had) - len(gpus))]


def known_gpus(had: list[KnownGpu], gpus: list[Gpu]) -> list[KnownGpu]:
    paths = {known.address: known.pcie_path for known in had}
    listed = []
    for gpu in gpus:
        # An idle GPU lowers its speed, which would be news to no one.
        path = [hop._replace(speed_gts=0.0) for hop in best_path(gpu["pcie_path"], paths.get(gpu["pci_address"], []))]
        listed.append(KnownGpu(gpu["pci_address"], gpu["model"], path))
    return listed + missing_gpus(had, gpus)


def _as_known_port(port: Port, known: KnownPort, lent: bool) -> KnownPort:
    is_up = bool(port["link_up"]) and not (lent or port["held_by_pod"])
    learned = known._replace(
        interface=port["interface"] or known.interface,
        was_up=known.was_up or is_up,
        best_mbps=max(known.best_mbps, speed_in_mbps(port["running_speed"]) or 0),
        configured_speed=port["configured_speed"] or known.configured_speed,
        was_in_pod=known.was_in_pod or (port["held_by_pod"] and not known.was_up),
        had_address=known.had_address or bool(port["has_address"]),
        mtu=port["mtu"] if is_up and port["mtu"] else known.mtu,
    )
    heard = port["neighbour"]
    if not heard:
        return learned
    return learned._replace(switch=heard["switch"], switch_port=heard["port"], chassis=heard["chassis"])


def most_of_each(had: dict[str, int], nics: list[Card]) -> dict[str, int]:
    """A front-end NIC that was away must not pass for a spare when it is back."""
    return dict(sorted((Counter(had) | Counter(card["pci_id"] for card in nics)).items()))
