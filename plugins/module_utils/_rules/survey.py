"""One reading of a fabric, as the rules for faults look at it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .._history.records import Expectations, KnownPort
from .._model import Card, Facts, Port
from .cards import Span, group_by_model, is_lent
from .fabric import Fabric

# Of a card that shows no port.
MOST_PORTS = 8


class Link(NamedTuple):
    card: Card
    port: Port
    # Of the port, on its card.
    number: int
    known: KnownPort
    # It would pass for uncabled, had it never been up.
    is_cabled_by_history: bool = False

    @property
    def is_away(self) -> bool:
        """A guest or a pod has it. It is not judged, but counts."""
        return self.port["held_by_pod"] or is_lent(self.card)

    @property
    def is_up(self) -> bool | None:
        return True if self.is_away else self.port["link_up"]


class Survey(NamedTuple):
    facts: Facts
    fabric: Fabric
    # The cards that answer and are not lent to a guest.
    own: list[Card]
    # The cabled ones.
    links: list[Link]
    links_up: Span
    expected_count: int | None
    expected_links: int | None
    ignored_faults: Collection[str]
    # For each interface that keeps dropping, when that is over, in seconds since boot. Only the agent can tell.
    flapping: Mapping[str, float]


def survey_of(facts: Facts, fabric: Fabric, expected: Expectations | None, flapping: Mapping[str, float]) -> Survey:
    links = cabled_links(fabric, fabric.cards)
    up = sum(link.is_up is True for link in links)
    unread = sum(link.is_up is None for link in links)
    without_ports = fabric.unidentified + sum(not card["ports"] for card in fabric.cards)
    return Survey(
        facts,
        fabric,
        [card for card in fabric.cards if not is_lent(card)],
        links,
        Span(up, up + unread + MOST_PORTS * without_ports),
        expected.cards if expected else None,
        expected.links if expected else None,
        expected.ignored_faults if expected else (),
        flapping,
    )


def cabled_links(fabric: Fabric, cards: list[Card]) -> list[Link]:
    """Leave out a port that was never up and is down on every card of its model, while another is up."""
    links = []
    for group in group_by_model(cards).values():
        by_number: dict[int, list[Link]] = {}
        for card in group:
            known = dict(enumerate(fabric.known_ports(card)))
            for number, port in enumerate(card["ports"] or []):
                by_number.setdefault(number, []).append(Link(card, port, number, known.get(number, KnownPort())))
        uncabled = [number for number in by_number if _looks_uncabled(number, by_number)]
        for number, same_port in by_number.items():
            # With every port left out, all links would be down and none of them judged.
            if number not in uncabled or len(uncabled) == len(by_number):
                links += same_port
            else:
                links += [link._replace(is_cabled_by_history=True) for link in same_port if link.known.was_up]
    return links


def _looks_uncabled(number: int, by_number: dict[int, list[Link]]) -> bool:
    states = {link.is_up for link in by_number[number] if not link.is_away}
    others = [link for other in by_number if other != number for link in by_number[other]]
    is_down_on_every_card = False in states and True not in states
    return is_down_on_every_card and any(link.is_up or link.known.was_up for link in others)
