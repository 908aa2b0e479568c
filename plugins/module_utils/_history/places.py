"""Where to walk to for a fault. The history still knows that when the card is silent or gone."""

from __future__ import annotations

from typing import NamedTuple

from .._model.judging import Fault
from .._rules.cards import last_seen
from .records import Episode, History, KnownCard, KnownPort, StandingFault


class Place(NamedTuple):
    serial: str | None = None
    # For a whole card, these three list all its ports.
    interface: str | None = None
    switch: str | None = None
    switch_port: str | None = None


def place_of(cards: list[KnownCard], address: str | None, part: str | None) -> Place:
    """`part` is as in a StandingFault."""
    card = next((card for card in cards if card.address == address), None)
    if card is None:
        return Place()
    named = [port for number, port in enumerate(card.ports) if part == str(number)]
    return place_of_ports(card.serial, named or card.ports)


def place_of_ports(serial: str | None, ports: list[KnownPort]) -> Place:
    heard = [port for port in ports if port.switch]
    return Place(
        serial,
        _listed([port.interface for port in ports]),
        _listed([port.switch for port in heard]),
        _listed([port.switch_port for port in heard]),
    )


def _listed(names: list[str | None]) -> str | None:
    return ", ".join(filter(None, names)) or None


def fault_at(kind: str, address: str | None, detail: str, place: Place) -> Fault:
    return {
        "kind": kind,
        "card": address,
        "detail": detail,
        "serial": place.serial,
        "interface": place.interface,
        "switch": place.switch,
        "switch_port": place.switch_port,
    }


def with_place(detail: str, place: Place) -> str:
    """Add what the detail does not say itself."""
    serial = place.serial and f"serial {place.serial}"
    parts = [place.interface, serial, last_seen(place.switch, place.switch_port)]
    missing = [part for part in parts if part and part not in detail]
    return f"{detail} ({', '.join(missing)})" if missing else detail


def describe_fault(fault: StandingFault, history: History) -> str:
    return with_place(fault.detail, place_of(history.cards, fault.device, fault.part))


def place_of_episode(episode: Episode, history: History) -> Place:
    """The card in that place may be a spare by now, so the serial is the log's own."""
    return place_of(history.cards, episode.device, episode.part)._replace(serial=episode.serial)


def describe_episode(episode: Episode, history: History) -> str:
    return with_place(episode.device or "the host", place_of_episode(episode, history))
