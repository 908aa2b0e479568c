"""How each fault is found in one reading, and what must be read to tell that it is not there. See faults.py."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .._history.records import KnownCard
from .._model import NICCTL, SYSFS, Card, PcieLink, Source
from .cards import describe, group_by_model, speed_in_mbps
from .spelling import as_reported, lower_case
from .survey import Link, Survey

WAY_OUT = "To take the host as it is, run with -e ainic_accept_hardware=true"
# The `part` of a fault that is about all of a card.
WHOLE = ""


class Sighting(NamedTuple):
    device: str | None
    detail: str
    part: str = WHOLE
    source: Source = SYSFS
    # When it ends by itself, in seconds since boot.
    until: float | None = None


def _on_card(card: Card, what: str = "", part: str = WHOLE, source: Source = SYSFS) -> Sighting:
    return Sighting(card["pci_address"], ": ".join(filter(None, [describe(card), what])), part, source)


def _on_link(link: Link, source: Source = SYSFS) -> Sighting:
    detail = describe(link.card, link.port)
    if link.known.switch:
        detail += f": last seen on {' port '.join(filter(None, (link.known.switch, link.known.switch_port)))}"
    return Sighting(link.card["pci_address"], detail, str(link.number), source)


def unresponsive_cards(survey: Survey) -> list[Sighting]:
    return [_on_card(card, source=NICCTL) for card in survey.fabric.unresponsive]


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
    if count >= stated:
        detail += f". {WAY_OUT}"
    return [Sighting(fabric.gone[0].address if fabric.gone else None, detail)]


def _describe_gone(card: KnownCard) -> str:
    slot = f"slot {card.slot}" if card.slot else ""
    serial = f"serial {card.serial}" if card.serial else ""
    return ", ".join(filter(None, [slot, card.address, *dict.fromkeys(port.interface for port in card.ports), serial]))


def has_unidentified_cards(survey: Survey) -> bool:
    return survey.fabric.unidentified > 0


def cards_without_driver(survey: Survey) -> list[Sighting]:
    return [_on_card(card) for card in survey.own if card["driver_name"] == ""]


def has_unread_driver(survey: Survey) -> bool:
    return any(card["driver_name"] is None for card in survey.own)


def shows_its_driver(_survey: Survey, card: Card, _part: str | None) -> bool:
    return card["driver_name"] is not None


def cards_without_rdma(survey: Survey) -> list[Sighting]:
    return [_on_card(card) for card in survey.own if card["driver_name"] and card["rdma_devices"] == []]


def shows_rdma(_survey: Survey, card: Card, _part: str | None) -> bool:
    is_in_pod = any(port["held_by_pod"] for port in card["ports"] or [])
    return bool(card["rdma_devices"]) or (is_in_pod and card["rdma_devices"] is None)


def dead_links(survey: Survey) -> list[Sighting]:
    expected = survey.expected_links
    if expected is not None and survey.links_up.most >= expected:
        return []
    found = []
    for link in survey.links:
        if link.is_up is False:
            sighting = _on_link(link, link.port["link_source"])
            needs_history = link.is_cabled_by_history and expected is None
            found.append(sighting._replace(detail=f"{sighting.detail}. {WAY_OUT}") if needs_history else sighting)
    if found or expected is None:
        return found
    return [Sighting(None, f"{survey.links_up.least} of {expected} links are up")]


def has_unread_link(survey: Survey) -> bool:
    up, expected = survey.links_up, survey.expected_links
    return up.most > up.least and (expected is None or up.least < expected)


def shows_its_link(survey: Survey, card: Card, part: str | None) -> bool:
    if survey.expected_links is not None:
        return not has_unread_link(survey)
    ports = [port for number, port in enumerate(card["ports"] or []) if part in (None, str(number))]
    return all(port["link_up"] is not None or port["held_by_pod"] for port in ports or card["ports"] or [])


def flapping_links(survey: Survey) -> list[Sighting]:
    return [
        _on_link(link)._replace(until=survey.flapping[link.port["interface"] or ""])
        for link in survey.links
        if link.port["interface"] in survey.flapping and not link.is_away
    ]


def degraded_pcie_links(survey: Survey) -> list[Sighting]:
    return [_on_card(card, describe_pcie(card)) for card in _on_pcie(survey) if _is_degraded(card["pcie_link"])]


def has_unread_pcie_link(survey: Survey) -> bool:
    return any(_is_degraded(card["pcie_link"]) is None for card in _on_pcie(survey))


def shows_its_pcie_link(survey: Survey, card: Card, _part: str | None) -> bool:
    return survey.facts["virtual_machine"] or _is_degraded(card["pcie_link"]) is not None


def _on_pcie(survey: Survey) -> list[Card]:
    return [] if survey.facts["virtual_machine"] else survey.own


def describe_pcie(card: Card) -> str:
    form = "runs at {speed_gts:g} GT/s x{width}, where the card can do {max_speed_gts:g} GT/s x{max_width}"
    return form.format(**card["pcie_link"]) if card["pcie_link"] else ""


def is_capped_by_slot(card: Card) -> bool:
    link = card["pcie_link"]
    return link is not None and _is_below_card(link) and _is_degraded(link) is False


def _is_below_card(link: PcieLink) -> bool:
    return link["speed_gts"] < link["max_speed_gts"] or link["width"] < link["max_width"]


def _is_degraded(link: PcieLink | None) -> bool | None:
    if not link:
        return None
    if not _is_below_card(link):
        return False
    if link["slot_speed_gts"] is None or link["slot_width"] is None:
        return None
    is_slow = link["speed_gts"] < min(link["max_speed_gts"], link["slot_speed_gts"])
    return is_slow or link["width"] < min(link["max_width"], link["slot_width"])


def disagreements(survey: Survey) -> Iterator[Sighting]:
    for group in group_by_model(survey.own).values():
        # Cards whose SKU is unknown may be of several models.
        if not group[0]["model"]:
            continue
        readings = [_comparable(card) for card in group]
        for name in sorted({name for reading in readings for name in reading}):
            tally = Counter(reading[name] for reading in readings if name in reading)
            odd = _odd_values(tally)
            for card, reading in zip(group, readings):
                if reading.get(name) in odd:
                    rest = ", ".join(f"{value} on {n}" for value, n in sorted(tally.items()) if value != reading[name])
                    source = NICCTL if card["pci_address"] in survey.facts["answered_cards"] else SYSFS
                    yield _on_card(card, f"{name} is {reading[name]}, but {rest}", name, source)


def _odd_values(tally: Counter[str]) -> set[str]:
    """Those that differ from the most common value, or all if there is a tie."""
    if len(tally) == 1:
        return set()
    (usual, most), (_second, nearly) = tally.most_common(2)
    return set(tally) if most == nearly else set(tally) - {usual}


def can_be_compared(survey: Survey, card: Card, part: str | None) -> bool:
    if part is None:
        return True
    peers = [other for other in survey.own if other is not card and other["model"] == card["model"]]
    return part in _comparable(card) and (not peers or any(part in _comparable(peer) for peer in peers))


def _comparable(card: Card) -> dict[str, str]:
    """What is known of a card, spelled as in its labels."""
    firmware, profile, ports = card["firmware_version"], card["profile"], card["ports"] or []
    values = {
        "firmware": firmware and lower_case(firmware),
        "profile": None if profile is None else as_reported(profile) or "none",
    }
    for index, port in enumerate(ports):
        mbps = speed_in_mbps(port["speed"])
        values["speed" if index == 0 else f"speed of port {index + 1}"] = f"{mbps / 1000:g}G" if mbps else None
    return {name: value for name, value in values.items() if value}
