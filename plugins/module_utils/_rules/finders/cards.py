"""Faults of whole cards: silent, gone, or without a driver or RDMA."""

from __future__ import annotations

from ..._history.records import KnownCard
from ..._model.facts import NICCTL, SYSFS, Card
from ..cards import is_lent
from ..survey import Survey
from .sightings import Sighting, on_card

SILENCES = {
    "all-ones": "it has fallen off the PCI bus",
    "no-device": "its driver shows no device, as after a crash of its firmware",
    "nicctl": "",
}


def unresponsive_cards(survey: Survey) -> list[Sighting]:
    return [
        on_card(card, SILENCES[card["silence"]], source=NICCTL if card["silence"] == "nicctl" else SYSFS)
        for card in survey.fabric.unresponsive
        if not is_lent(card)
    ]


def is_driven(_survey: Survey, card: Card, _part: str | None) -> bool:
    """Without a driver, a card whose firmware has crashed looks like any other."""
    return bool(card["driver_name"])


def missing_cards(survey: Survey) -> list[Sighting]:
    fabric = survey.fabric
    count = len(fabric.on_the_bus) + fabric.unidentified
    stated = max(survey.expected_count or 0, fabric.named)
    expected = stated if survey.expected_count else max(stated, count + len(fabric.gone))
    if count >= expected:
        return []
    detail = f"{count} of {expected} cards"
    if fabric.gone:
        detail += f". Gone: {'; '.join(map(_describe_gone, fabric.gone))}"
    return [Sighting(fabric.gone[0].address if fabric.gone else None, detail).with_way_out(count >= stated)]


def _describe_gone(card: KnownCard) -> str:
    slot = f"slot {card.slot}" if card.slot else ""
    serial = f"serial {card.serial}" if card.serial else ""
    return ", ".join(filter(None, [slot, card.address, *dict.fromkeys(port.interface for port in card.ports), serial]))


def has_unidentified_cards(survey: Survey) -> bool:
    return survey.fabric.unidentified > 0


def cards_without_driver(survey: Survey) -> list[Sighting]:
    return [on_card(card) for card in survey.own if card["driver_name"] == ""]


def has_unread_driver(survey: Survey) -> bool:
    return any(card["driver_name"] is None for card in survey.own)


def shows_its_driver(_survey: Survey, card: Card, _part: str | None) -> bool:
    return card["driver_name"] is not None


def cards_without_rdma(survey: Survey) -> list[Sighting]:
    found = []
    for card in survey.own:
        if card["driver_name"] and card["rdma_devices"] == []:
            found.append(on_card(card))
        elif card["has_uverbs"] is False:
            found.append(on_card(card, "its RDMA device has no uverbs device. Is ib_uverbs loaded?"))
        elif card["rdma_devices"] and (ports := _cabled_without_rdma(survey, card)):
            found.append(on_card(card, f"{', '.join(ports)} has no RDMA port"))
    return found


def _cabled_without_rdma(survey: Survey, card: Card) -> list[str]:
    return [str(link.port["name"]) for link in survey.links if link.card is card and link.port["lacks_rdma"]]


def has_unread_rdma(survey: Survey) -> bool:
    return any(card["driver_name"] and not shows_rdma(survey, card, None) for card in survey.own)


def shows_rdma(_survey: Survey, card: Card, _part: str | None) -> bool:
    """A card whose RDMA device is in a pod has one."""
    if card["rdma_devices"] is None:
        return bool(card["driver_name"]) and card["rdma_in_pod"]
    return bool(card["driver_name"]) and (not card["rdma_devices"] or card["has_uverbs"] is not None)
