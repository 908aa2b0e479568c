"""PCIe links that run below what they can do, for cards and for GPUs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..._history.records import KnownHop
from ..._model.facts import Card, Gpu, PcieHop, PcieLink
from ..survey import Survey
from .sightings import Sighting, on_card

Measure = Literal["speed_gts", "width"]
SPEED: Measure = "speed_gts"
WIDTH: Measure = "width"


class Route(NamedTuple):
    """The links from one device to the CPU, with the best that each has been."""

    hops: list[PcieHop]
    known: list[KnownHop]
    # The links before this index are left out. A card's own link is judged apart, with no history and no peers.
    start: int
    measures: tuple[Measure, ...]

    def least(self, measure: Measure) -> float:
        """At its narrowest, among the links that it is judged by."""
        return min((hop[measure] or 0 for hop in self.hops[self.start :] or self.hops), default=0)

    def is_unread(self) -> bool:
        return any(hop["max_width"] is None for hop in self.hops[self.start :])


class Shortfall(NamedTuple):
    hop: PcieHop
    was_better: bool
    others_are_better: bool

    @property
    def is_fault(self) -> bool:
        """Otherwise, the board may be wired that way."""
        return self.was_better or self.others_are_better

    def describe(self, measures: tuple[Measure, ...]) -> str:
        now, best = "x{width}", "x{max_width}"
        if SPEED in measures:
            now, best = "{speed_gts:g} GT/s x{width}", "{max_speed_gts:g} GT/s x{max_width}"
        return f"a link on its way to the CPU runs at {now}, where both ends can do {best}".format(**self.hop)


def shortfalls(route: Route, others: list[Route]) -> Iterator[Shortfall]:
    """Each link that is below what both its ends can do."""
    known = route.known if len(route.known) == len(route.hops) else [KnownHop()] * len(route.hops)
    peers = [other for other in others if other.hops]
    for hop, best in list(zip(route.hops, known))[route.start :]:
        limits = {SPEED: hop["max_speed_gts"], WIDTH: hop["max_width"]}
        for measure in route.measures:
            now = hop[measure] or 0
            if now < (limits[measure] or 0):
                better = sum(peer.least(measure) > now for peer in peers)
                yield Shortfall(hop, now < getattr(best, measure), 2 * better > len(peers))


def card_routes(survey: Survey) -> dict[str, Route]:
    routes = {}
    for card in _cards_on_pcie(survey):
        known = survey.fabric.known.get(card["pci_address"])
        routes[card["pci_address"]] = Route(card["pcie_path"], known.pcie_path if known else [], 1, (SPEED, WIDTH))
    return routes


def gpu_routes(survey: Survey) -> dict[str, Route]:
    """An idle GPU lowers its speed, so only the width is judged."""
    known = {gpu.address: gpu.pcie_path for gpu in survey.had_gpus}
    gpus = [] if survey.facts["virtual_machine"] else survey.own_gpus
    return {gpu["pci_address"]: Route(gpu["pcie_path"], known.get(gpu["pci_address"], []), 0, (WIDTH,)) for gpu in gpus}


def worst_shortfalls(routes: dict[str, Route]) -> dict[str, Shortfall]:
    worst = {}
    for address, route in routes.items():
        others = [other for other in routes.values() if other is not route]
        found = sorted(shortfalls(route, others), key=lambda one: (not one.others_are_better, not one.was_better))
        if found:
            worst[address] = found[0]
    return worst


def degraded_card_links(survey: Survey) -> list[Sighting]:
    further_up = worst_shortfalls(card_routes(survey))
    found = []
    for card in _cards_on_pcie(survey):
        shortfall = further_up.get(card["pci_address"])
        if _is_degraded(card):
            found.append(on_card(card, describe_pcie(card)))
        elif shortfall and shortfall.is_fault:
            sighting = on_card(card, shortfall.describe((SPEED, WIDTH)))
            found.append(sighting.with_way_out(not shortfall.others_are_better))
    return found


def has_unread_card_link(survey: Survey) -> bool:
    return any(_is_unread(card) for card in _cards_on_pcie(survey))


def shows_its_card_links(survey: Survey, card: Card, _part: str | None) -> bool:
    return survey.facts["virtual_machine"] or (bool(card["pcie_path"]) and not _is_unread(card))


def degraded_gpu_links(survey: Survey) -> list[Sighting]:
    return [
        _on_gpu(address, shortfall).with_way_out(not shortfall.others_are_better)
        for address, shortfall in worst_shortfalls(gpu_routes(survey)).items()
        if shortfall.is_fault
    ]


def has_unread_gpu_link(survey: Survey) -> bool:
    return any(route.is_unread() for route in gpu_routes(survey).values())


def shows_its_gpu_links(survey: Survey, gpu: Gpu, _part: str | None) -> bool:
    route = gpu_routes(survey).get(gpu["pci_address"])
    return route is None or (bool(route.hops) and not route.is_unread())


def notes_on_wiring(survey: Survey) -> Iterator[tuple[str, Sighting]]:
    """What is below its best, and no fault. Each comes with its kind."""
    cards = {card["pci_address"]: card for card in _cards_on_pcie(survey)}
    for card in cards.values():
        link = card["pcie_link"]
        if link and _is_below_card(link) and _is_degraded(card) is False:
            yield "slot-caps-card", on_card(card, describe_pcie(card))
    for address, shortfall in worst_shortfalls(card_routes(survey)).items():
        if not shortfall.is_fault:
            yield "board-caps-link", on_card(cards[address], shortfall.describe((SPEED, WIDTH)))
    for address, shortfall in worst_shortfalls(gpu_routes(survey)).items():
        if not shortfall.is_fault:
            yield "board-caps-link", _on_gpu(address, shortfall)


def _on_gpu(address: str, shortfall: Shortfall) -> Sighting:
    return Sighting(address, f"GPU {address}: {shortfall.describe((WIDTH,))}")


def _cards_on_pcie(survey: Survey) -> list[Card]:
    return [] if survey.facts["virtual_machine"] else survey.own


def describe_pcie(card: Card) -> str:
    form = "runs at {speed_gts:g} GT/s x{width}, where the card can do {max_speed_gts:g} GT/s x{max_width}"
    return form.format(**card["pcie_link"]) if card["pcie_link"] else ""


def _is_below_card(link: PcieLink) -> bool:
    return link["speed_gts"] < link["max_speed_gts"] or link["width"] < link["max_width"]


def _is_unread(card: Card) -> bool:
    return _is_degraded(card) is None or Route(card["pcie_path"], [], 1, ()).is_unread()


def _is_degraded(card: Card) -> bool | None:
    """Of the card's own link. One that it does not have is not."""
    link = card["pcie_link"]
    if not link:
        return None if card["pcie_path"] else False
    if not _is_below_card(link):
        return False
    if link["slot_speed_gts"] is None or link["slot_width"] is None:
        return None
    is_slow = link["speed_gts"] < min(link["max_speed_gts"], link["slot_speed_gts"])
    return is_slow or link["width"] < min(link["max_width"], link["slot_width"])
