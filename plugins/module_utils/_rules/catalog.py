"""Every NIC label. Publishing, removal, classes and the table in the docs all come from here."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._model import Card
from .spelling import as_reported, lower_case

DEFAULT_DOMAIN = "amd.com"
SPEED = re.compile(r"([0-9]{1,7}(?:\.[0-9]{1,3})?) ?([MGT])(?:b|bps|b/s|bE)?", re.IGNORECASE)
PASSTHROUGH_DRIVERS = ("vfio-pci", "pci-stub")


class Property(NamedTuple):
    name: str
    meaning: str
    source: str
    # One card's value: None if unknown, "" if absent, a tuple if each port has its own.
    read: Callable[[Card], Any]
    # The entries of the facts' `unknown` that can explain a None.
    facts: tuple[str, ...] = ()
    spell: Callable[[str], str] = as_reported
    # Numbers are combined over the cards. Text must agree, or the label gets the `mixed` value.
    combine: Callable[[list[int]], int] | None = None
    mixed: str | None = None
    unit: str = ""
    # How classes order values that are not numbers: "version" or "speed".
    order: str | None = None
    per_model: bool = True
    in_vm: bool = False
    # Describes the host's driver, and is published without `nic.` as well.
    of_driver: bool = False


def speed_in_mbps(speed: str) -> int | None:
    match = SPEED.fullmatch(speed)
    return round(float(match[1]) * 1000 ** "MGT".index(match[2].upper())) if match else None


def _speeds(card: Card) -> tuple[str, ...] | None:
    speeds = tuple(port["speed"] or "" for port in card["ports"] or [])
    return speeds if speeds and all(speeds) else None


def _mbps(card: Card, combine: Callable[[list[int]], int]) -> int | None:
    numbers = [speed_in_mbps(speed) or 0 for speed in _speeds(card) or ()]
    return combine(numbers) if numbers and all(numbers) else None


SPEED_FACTS = ("port_speed", "ports")

CATALOG = {
    entry.name: entry
    for entry in (
        Property(
            "count",
            "Cards. VFs and further ports are not cards",
            "PCI bus and nicctl",
            lambda card: 1,
            combine=sum,
            unit="cards",
        ),
        Property(
            "product-name",
            "Product name",
            "nicctl, else VPD, else subsystem ID",
            lambda card: card["product_name"],
            facts=("product_name",),
            in_vm=True,
        ),
        Property(
            "port-count",
            "Ports, summed over the cards",
            "nicctl, else PCI functions",
            lambda card: len(card["ports"] or []) or None,
            facts=("ports",),
            combine=sum,
            unit="ports",
        ),
        Property(
            "port-speed",
            "Configured speed, whatever the link's state",
            "nicctl, else live links",
            _speeds,
            facts=SPEED_FACTS,
            mixed="misconfig-mixed-speeds",
            order="speed",
        ),
        Property(
            "firmware-version",
            "Running firmware",
            "nicctl, else RDMA device",
            lambda card: card["firmware_version"],
            facts=("firmware_version",),
            spell=lower_case,
            mixed="misconfig-mixed-firmware",
            order="version",
        ),
        Property(
            "profile",
            "The card's active profile",
            "nicctl",
            lambda card: card["profile"],
            facts=("profile",),
            mixed="misconfig-mixed-profiles",
        ),
        Property(
            "driver-name",
            "Kernel driver",
            "sysfs",
            lambda card: card["driver_name"],
            facts=("driver_name",),
            spell=lower_case,
            in_vm=True,
            of_driver=True,
        ),
        Property(
            "driver-version",
            "Driver version; the kernel release for the in-tree driver",
            "sysfs",
            lambda card: card["driver_version"],
            facts=("driver_version",),
            spell=lower_case,
            order="version",
            in_vm=True,
            of_driver=True,
        ),
        Property(
            "port-speed-mbps",
            "Configured speed of the host's slowest port",
            "nicctl, else live links",
            lambda card: _mbps(card, min),
            facts=SPEED_FACTS,
            combine=min,
            unit="Mbit/s",
            per_model=False,
        ),
        Property(
            "bandwidth-mbps",
            "Sum of the host's configured speeds",
            "nicctl, else live links",
            lambda card: _mbps(card, sum),
            facts=SPEED_FACTS,
            combine=sum,
            unit="Mbit/s",
            per_model=False,
        ),
        Property(
            "vf-count",
            "Virtual functions that the host's cards have enabled",
            "PCI bus",
            lambda card: card["vf_count"],
            combine=sum,
            unit="VFs",
            per_model=False,
        ),
    )
}


def card_values(entry: Property, cards: list[Card]) -> list[Any]:
    """Return each card's value, with text spelled as in a label."""
    if entry.of_driver:
        # A card that is lent to a guest says nothing about the host's driver.
        cards = [card for card in cards if card["driver_name"] not in PASSTHROUGH_DRIVERS]
    return [_spelled(entry, entry.read(card)) for card in cards] or [None]


def _spelled(entry: Property, value: Any) -> Any:
    if isinstance(value, tuple):
        ports = tuple(_spelled(entry, port) for port in value)
        return None if None in ports else ports
    return (entry.spell(value) or None) if value and isinstance(value, str) else value


def _name_pattern(entry: Property) -> str:
    model = r"([a-z0-9][a-z0-9.-]*\.)?" if entry.per_model else ""
    name = r"port[0-9]*-speed" if entry.name == "port-speed" else re.escape(entry.name)
    return rf"nic\.{model}{name}" + (f"|{name}" if entry.of_driver else "")


def key_pattern(entries: Iterable[Property], domain: str) -> str:
    """A regular expression for every key that these entries can have."""
    return f"{re.escape(domain)}/({'|'.join(map(_name_pattern, entries))})"
