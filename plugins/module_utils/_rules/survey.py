"""One reading of a host, as the rules for faults look at it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .._history.records import History, KnownGpu, KnownPort
from .._model.facts import NICCTL, Card, Facts, Gpu, Port
from .cards import Span, group_by_model, is_lent
from .fabric import Fabric

# Of a card that shows no port.
MOST_PORTS = 8
# The agent can catch a port while it is being switched off, as it is before it leaves a pod. Its link drops first.
PASSING_SECONDS = 5


class Link(NamedTuple):
    card: Card
    port: Port
    # Of the port, on its card.
    number: int
    known: KnownPort
    # Its state is not the host's to judge, and it counts as up: a guest or a pod has it, or has just had it.
    is_away: bool
    # It would pass for uncabled, had it never been up.
    is_cabled_by_history: bool = False
    # It was a dead spare when it was last seen, and this reading cannot show that it has been mended.
    is_still_dead: bool = False

    @property
    def is_up(self) -> bool | None:
        if self.is_still_dead:
            return False
        return True if self.is_away else self.port["link_up"]

    @property
    def was_given_to_pod(self) -> bool:
        return self.port["held_by_pod"] or self.known.was_in_pod

    @property
    def is_in_use(self) -> bool:
        """One that is switched off may never have been a pod's."""
        return self.known.was_in_use or (bool(self.is_up) and not self.port["switched_off"])


class Recent(NamedTuple):
    """What only the agent can tell."""

    # For each interface that keeps dropping, when that is over, in seconds since boot. None if no drop was counted.
    flapping: Mapping[str, float] | None = None
    # The ports that have just gone into a pod or come back, as (card's address, number).
    moving: Collection[tuple[str, int]] = ()


class Survey(NamedTuple):
    facts: Facts
    fabric: Fabric
    # The cards that answer and are not lent to a guest.
    own: list[Card]
    # The cabled ones.
    links: list[Link]
    links_up: Span
    pods_take_ports: bool
    had_gpus: list[KnownGpu]
    expected_count: int | None
    expected_links: int | None
    ignored_faults: Collection[str]
    # As in Recent.
    flapping: Mapping[str, float] | None
    moving: Collection[tuple[str, int]]
    # As in State.
    suspect: str | None = None

    @property
    def own_gpus(self) -> list[Gpu]:
        return [gpu for gpu in self.facts["gpus"] or [] if not is_lent(gpu)]

    @property
    def has_links_to_spare(self) -> bool:
        return self.expected_links is not None and len(self.links) > self.expected_links


def survey_of(facts: Facts, fabric: Fabric, history: History, recent: Recent) -> Survey:
    own = [card for card in fabric.cards if not is_lent(card)]
    pods_take_ports = history.pods_take_ports or any(
        port["held_by_pod"] for card in own for port in card["ports"] or []
    )
    links = _cabled_links(facts, fabric, pods_take_ports, recent.moving)
    up = sum(link.is_up is True for link in links)
    unread = sum(link.is_up is None for link in links)
    without_ports = fabric.unidentified + sum(not card["ports"] for card in fabric.cards)
    expected = history.expectations
    return Survey(
        facts,
        fabric,
        own,
        links,
        Span(up, up + unread + MOST_PORTS * without_ports),
        pods_take_ports,
        history.gpus,
        expected.cards if expected else None,
        expected.links if expected else None,
        expected.ignored_faults if expected else (),
        recent.flapping,
        recent.moving,
    )


def _cabled_links(
    facts: Facts, fabric: Fabric, pods_take_ports: bool, moving: Collection[tuple[str, int]]
) -> list[Link]:
    """Leave out a port that was never up and is down on every card of its model, while another is up."""
    links = []
    for group in group_by_model(fabric.cards).values():
        by_number: dict[int, list[Link]] = {}
        for card in group:
            known = dict(enumerate(fabric.known_ports(card)))
            for number, port in enumerate(card["ports"] or []):
                is_moving = (card["pci_address"], number) in moving
                is_away = is_moving or _is_away(card, port, pods_take_ports)
                link = Link(card, port, number, known.get(number, KnownPort()), is_away)
                if _is_still_dead(link, facts, fabric, is_moving):
                    link = link._replace(is_still_dead=True)
                by_number.setdefault(number, []).append(link)
        uncabled = [number for number in by_number if _looks_uncabled(number, by_number)]
        for number, same_port in by_number.items():
            # With every port left out, all links would be down and none of them judged.
            if number not in uncabled or len(uncabled) == len(by_number):
                links += same_port
            else:
                links += [link._replace(is_cabled_by_history=True) for link in same_port if link.known.was_in_use]
    return links


def _is_still_dead(link: Link, facts: Facts, fabric: Fabric, is_moving: bool) -> bool:
    card, port = link.card, link.port
    spares = fabric.known[card["pci_address"]].dead_spares if link.known.was_up else []
    spare = next((spare for spare in spares if spare.number == link.number), None)
    if not spare or is_lent(card) or port["lent_to_guest"] or fabric.is_replaced(card):
        return False
    if is_young(spare.began, facts) and (is_moving or port["switched_off"]):
        return False
    return not (port["link_up"] and was_read(spare.source, card["pci_address"], facts))


def was_read(source: str, address: str | None, facts: Facts) -> bool:
    """Whether the source that showed a device broken has told of it in this reading."""
    return source != NICCTL or address in facts["answered_cards"]


def is_young(began: float, facts: Facts) -> bool:
    """Of a drop, which may be just a port's way out of a pod. One of an earlier boot is not."""
    return began > 0 and 0 <= facts["read_at"]["sysfs"] - began <= PASSING_SECONDS


def _is_away(card: Card, port: Port, pods_take_ports: bool) -> bool:
    if is_lent(card) or port["lent_to_guest"]:
        return True
    # The RDMA port stays on the host, and can show that a pod's link is down.
    if port["held_by_pod"]:
        return port["link_up"] is not False
    # A pod gives its port back switched off.
    return port["switched_off"] and pods_take_ports


def _looks_uncabled(number: int, by_number: dict[int, list[Link]]) -> bool:
    same_port = by_number[number]
    others = [link for other in by_number if other != number for link in by_number[other]]
    # The member of a bond is meant to be cabled, and so is a port that a pod was given.
    if any(link.port["in_bond"] or (link.port["held_by_pod"] and link.is_up is False) for link in same_port):
        return False
    if any(link.is_away and link.known.was_up for link in same_port):
        return False
    states = {link.is_up for link in same_port if not link.is_away}
    if not states:
        # All are away, so only the history can tell.
        seen_up = any(link.port["link_up"] for link in same_port)
        pods_take_others = any(link.was_given_to_pod for link in others)
        is_passed_over = pods_take_others and not any(link.was_given_to_pod for link in same_port)
        return not seen_up and (is_passed_over or any(link.known.was_up for link in others))
    is_down_on_every_card = False in states and True not in states
    return is_down_on_every_card and any(link.is_in_use for link in others)
