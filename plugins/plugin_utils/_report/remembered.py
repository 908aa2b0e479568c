"""A history's cards in the form of ainic_facts, with None for all that a history does not keep."""

from __future__ import annotations

from typing import cast

from ...module_utils._history.learning import neighbour_of
from ...module_utils._history.records import History, KnownCard, KnownPort
from ...module_utils._model.facts import Card, Port
from ...module_utils._rules.faults import NO_LINK

UNKNOWN_CARD = cast("Card", dict.fromkeys(Card.__annotations__))
UNKNOWN_PORT = cast("Port", dict.fromkeys(Port.__annotations__))
# With one of these, a link can be down with no fault that names its port.
HIDE_LINKS = ("card-unresponsive", "no-driver", *NO_LINK)


def remembered_cards(history: History) -> list[Card]:
    return [_card(card, history) for card in history.cards if not card.is_gone]


def _card(known: KnownCard, history: History) -> Card:
    return {
        **UNKNOWN_CARD,
        "pci_address": known.address,
        "pci_id": known.pci_id,
        "slot": known.slot,
        "serial_number": known.serial,
        "model": known.model,
        "profile": known.profile,
        "firmware_version": known.firmware,
        "driver_version": known.driver_version,
        "ports": [_port(port, _link_up(known, number, history)) for number, port in enumerate(known.ports)],
    }


def _port(known: KnownPort, link_up: bool | None) -> Port:
    best = f"{known.best_mbps / 1000:g}G" if known.best_mbps else None
    return {
        **UNKNOWN_PORT,
        "interface": known.interface,
        "speed": known.configured_speed or best,
        "link_up": link_up,
        "mtu": known.mtu,
        "neighbour": neighbour_of(known),
    }


def _link_up(card: KnownCard, number: int, history: History) -> bool | None:
    """A link that has been up still is, if its loss would have been a fault."""
    own = [fault for fault in history.faults if fault.device in (card.address, None) and fault.kind in HIDE_LINKS]
    if any(fault.kind in NO_LINK and fault.part == str(number) for fault in own):
        return False
    expected = history.expectations
    is_excused = expected is not None and bool(expected.links or set(expected.ignored_faults) & set(HIDE_LINKS))
    is_hidden = any(not fault.part for fault in own)
    return True if card.ports[number].was_up and not (is_excused or is_hidden) else None
