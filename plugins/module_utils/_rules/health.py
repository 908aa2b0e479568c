"""The one health rule, behind the label, the class keys and the audit. A false alarm is as bad as a miss."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._model import Card, Facts, Fault, PcieLink, Policy, Port
from .cards import Span, describe, group_by_model, is_lent, speed_in_mbps
from .fabric import fabric_of
from .spelling import as_reported, lower_case

OK = "ok"
# The label shows the first that is found.
FAULTS = {
    "card-unresponsive": "A card is on the PCI bus, but does not answer nicctl",
    "too-few-cards": "Fewer cards than expected",
    "no-driver": "A card has no driver",
    "no-rdma": "The RDMA driver is not loaded",
    "link-down": "A link is down",
    "link-flapping": "A link keeps dropping",
    "pcie-degraded": "A PCIe link is below what card and slot can do",
    "cards-disagree": "Cards of one model disagree",
}


class Health(NamedTuple):
    # OK or a fault. It is "" on a host with no fabric, and None if unknown.
    state: str | None
    faults: list[Fault]
    links_up: Span
    # What could not be read.
    gaps: list[str]

    @property
    def unknown(self) -> dict[str, str]:
        return {"fabric.health": f"the {' and '.join(self.gaps)} could not all be read"} if self.gaps else {}


class Link(NamedTuple):
    card: Card
    port: Port

    @property
    def is_away(self) -> bool:
        """A guest or a pod has it. It is not judged, but counts."""
        return self.port["held_by_pod"] or is_lent(self.card)

    @property
    def is_up(self) -> bool | None:
        return True if self.is_away else self.port["link_up"]


def assess(facts: Facts, policy: Policy, flapping: Collection[str] = ()) -> Health:
    """`flapping` names the interfaces that keep dropping, which one reading cannot show."""
    cards, silent, unidentified, named, _note = fabric_of(facts, policy["fabric"])
    expected_count, expected_links = max(policy["expected_count"] or 0, named), policy["expected_links"]
    if not (cards or silent or unidentified or expected_count > 0):
        return Health("", [], Span(0, 0), [])
    own = [card for card in cards if not is_lent(card)]
    links = cabled_links(cards)
    up, unread = (sum(link.is_up is state for link in links) for state in (True, None))
    # Of these, not even the number of ports is known.
    blind = unidentified + sum(not card["ports"] for card in cards)
    links_up = Span(up, up + unread + 8 * blind)

    faults = [fault("card-unresponsive", card) for card in silent]
    count = len(cards) + len(silent) + unidentified
    if count < expected_count:
        faults.append(fault("too-few-cards", None, f"{count} of {expected_count} cards"))
    faults += [fault("no-driver", card) for card in own if card["driver_name"] == ""]
    faults += [fault("no-rdma", card) for card in own if card["driver_name"] and card["rdma_devices"] == []]
    down = [fault("link-down", link.card, port=link.port) for link in links if link.is_up is False]
    if expected_links is None:
        faults += down
    elif links_up.most < expected_links:
        faults += down or [fault("link-down", None, f"{up} of {expected_links} links are up")]
    unsteady = [link for link in links if link.port["interface"] in flapping and not link.is_away]
    faults += [fault("link-flapping", link.card, port=link.port) for link in unsteady]
    on_pcie = [] if facts["virtual_machine"] else own
    degraded = [(card, _is_degraded(card["pcie_link"])) for card in on_pcie]
    faults += [fault("pcie-degraded", card, describe_pcie(card)) for card, verdict in degraded if verdict]
    faults += _disagreements(own)

    unknown = {
        "cards": unidentified,
        "links": (unread or blind) and (expected_links is None or up < expected_links),
        "drivers": any(card["driver_name"] is None for card in own),
        "PCIe links": any(verdict is None for _card, verdict in degraded),
    }
    gaps = [name for name, is_unknown in unknown.items() if is_unknown]
    return Health(faults[0]["kind"] if faults else None if gaps else OK, faults, links_up, gaps)


def cabled_links(cards: list[Card]) -> list[Link]:
    """Leave out a port that is down on every card of its model, while another is up."""
    links = []
    for group in group_by_model(cards).values():
        by_index: dict[int, list[Link]] = {}
        for card in group:
            for index, port in enumerate(card["ports"] or []):
                by_index.setdefault(index, []).append(Link(card, port))
        uncabled = [
            index
            for index, same_port in by_index.items()
            if {link.is_up for link in same_port if not link.is_away} - {None} == {False}
            and any(link.is_up for other in by_index if other != index for link in by_index[other])
        ]
        # With every port left out, all links would be down and none of them judged.
        kept = [index for index in by_index if index not in uncabled or len(uncabled) == len(by_index)]
        links += [link for index in kept for link in by_index[index]]
    return links


def describe_pcie(card: Card) -> str:
    form = "runs at {speed_gts:g} GT/s x{width}, where the card can do {max_speed_gts:g} GT/s x{max_width}"
    return form.format(**card["pcie_link"]) if card["pcie_link"] else ""


def is_capped_by_slot(card: Card) -> bool:
    link = card["pcie_link"]
    return link is not None and _is_below_card(link) and _is_degraded(link) is False


def _is_below_card(link: PcieLink) -> bool:
    return link["speed_gts"] < link["max_speed_gts"] or link["width"] < link["max_width"]


def _is_degraded(link: PcieLink | None) -> bool | None:
    if not link or not _is_below_card(link):
        return None if not link else False
    if link["slot_speed_gts"] is None or link["slot_width"] is None:
        return None
    is_slow = link["speed_gts"] < min(link["max_speed_gts"], link["slot_speed_gts"])
    return is_slow or link["width"] < min(link["max_width"], link["slot_width"])


def _disagreements(cards: list[Card]) -> Iterator[Fault]:
    """Name the cards that differ from the most common value, or all if there is a tie."""
    for group in group_by_model(cards).values():
        # Cards whose SKU is unknown may be of several models.
        if not group[0]["model"]:
            continue
        readings = [_comparable(card) for card in group]
        for name in sorted({name for reading in readings for name in reading}):
            tally = Counter(reading[name] for reading in readings if name in reading)
            (usual, most), *others = sorted(tally.items(), key=lambda item: (-item[1], item[0]))
            for card, reading in zip(group, readings) if others else ():
                if name in reading and (reading[name] != usual or others[0][1] == most):
                    rest = ", ".join(f"{value} on {n}" for value, n in sorted(tally.items()) if value != reading[name])
                    yield fault("cards-disagree", card, f"{name} is {reading[name]}, but {rest}")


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


def fault(kind: str, card: Card | None, what: str = "", port: Port | None = None) -> Fault:
    detail = ": ".join(filter(None, [describe(card, port) if card else "", what]))
    return {"kind": kind, "card": card["pci_address"] if card else None, "detail": detail}
