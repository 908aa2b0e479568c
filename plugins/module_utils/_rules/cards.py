"""What several rules need to know of a card."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from .._model.facts import PASSTHROUGH_DRIVERS, Card, Gpu, Neighbour, Port
from .spelling import CACHED_TEXTS, lower_case, short_hash

SPEED = re.compile(r"([0-9]{1,7}(?:\.[0-9]{1,3})?) ?([MGT])(?:b|bps|b/s|bE)?", re.IGNORECASE)


class Span(NamedTuple):
    """A number that is known only this far."""

    least: int
    most: int


# A judgement asks a hundred times, and a fleet has a handful of speeds.
@functools.lru_cache(CACHED_TEXTS)
def speed_in_mbps(speed: str | None) -> int | None:
    match = SPEED.fullmatch(speed or "")
    return round(float(match[1]) * 1000 ** "MGT".index(match[2].upper())) if match else None


def is_lent(card: Card | Gpu) -> bool:
    return card["driver_name"] in PASSTHROUGH_DRIVERS


def group_by_model(cards: list[Card]) -> dict[str, list[Card]]:
    """Group cards by the model as keys spell it, at full length. For AMD's cards that is the SKU."""
    models: dict[str, list[Card]] = {}
    for card in cards:
        model = card["model"] or ""
        models.setdefault(lower_case(model, limit=2 * len(model)) or short_hash(model), []).append(card)
    return dict(sorted(models.items()))


def describe(card: Card, port: Port | None = None) -> str:
    """All that helps to find the card in the rack, and on the host."""
    ports = [port] if port else card["ports"] or []
    parts = [
        f"slot {card['slot']}" if card["slot"] else "",
        card["pci_address"],
        *dict.fromkeys(port["interface"] for port in ports),
        f"port {port['name']}" if port and len(card["ports"] or []) > 1 and port["name"] != port["interface"] else "",
        f"serial {card['serial_number']}" if card["serial_number"] else "",
    ]
    return ", ".join(filter(None, parts))


def describe_neighbour(port: Port) -> str:
    return switch_and_port(port["neighbour"])


def switch_and_port(neighbour: Neighbour | None) -> str:
    return _name_switch_port(neighbour["switch"], neighbour["port"]) if neighbour else ""


def last_seen(switch: str | None, port: str | None) -> str:
    place = _name_switch_port(switch, port)
    return f"last seen on {place}" if place else ""


def _name_switch_port(switch: str | None, port: str | None) -> str:
    return " port ".join(filter(None, (switch, port)))
