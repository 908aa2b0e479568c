"""What a class can ask about a host, and how the answers are ordered."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

from .cards import Span, is_lent, speed_in_mbps
from .catalog import CATALOG
from .entries import Host, Property, item_values
from .spelling import CACHED_TEXTS

# It is there, but will never be known. No requirement on it holds, not even a negative one.
HIDDEN = "hidden from a VM"
ABSENT = ""
LABEL_PREFIX = "label."
NUMBER = re.compile(r"[0-9]{1,18}(\.[0-9]+)?")
VERSION_START = re.compile("v?[0-9]")
VERSION_PART = re.compile("[0-9]{1,18}|[a-z]+")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
HardwareField = Literal["cpu_count", "cpu_architecture", "memory_gib", "disk_sizes_gb"]


class Key(NamedTuple):
    # One value for the host, or one for each card, port or GPU.
    # None is an unknown value, a Span a partly known one, and ABSENT one that the host does not have.
    read: Callable[[Host], list[Any]]
    order: str | None = None
    # Brings a wanted value to the spelling of the found ones.
    spell: Callable[[str], str] = str
    choices: tuple[str, ...] = ()


def _number(text: str) -> float | None:
    return float(text) if NUMBER.fullmatch(text) else None


@lru_cache(CACHED_TEXTS)
def _version(text: str) -> tuple[tuple[int, Any], ...] | None:
    """Order by runs of digits and letters, so that -a-9 < -a-45 < -a-147."""
    if not VERSION_START.match(text):
        return None
    parts = VERSION_PART.findall(text.lower().removeprefix("v"))
    return tuple((1, int(part)) if part.isdigit() else (0, part) for part in parts)


# Each returns None for text that has no place in its order.
ORDERS: dict[str, Callable[[str], Any]] = {"number": _number, "version": _version, "speed": speed_in_mbps}


def _of_catalog(entry: Property, host: Host) -> list[Any]:
    items = entry.scope.items(host)
    if items is None:
        return [_what_is_known(entry, host)]
    if not items:
        return [0 if entry.combine is sum else ABSENT]
    if entry.is_hidden(host) and not entry.guest_can_read:
        return [HIDDEN]
    values = item_values(entry, items)
    if entry.combine:
        return [_what_is_known(entry, host) if None in values else entry.combine(values)]
    return [one for value in values for one in _of_each_port(value)]


def _what_is_known(entry: Property, host: Host) -> Span | None:
    return entry.span(host) if entry.span else None


def _of_each_port(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _links_up(host: Host) -> list[Any]:
    span = host.health.links_up
    return [span.least if span.least == span.most else span]


def _rdma(host: Host) -> list[Any]:
    if host.facts["unidentified_count"]:
        return [None]
    listings = [card["rdma_devices"] for card in host.facts["cards"] if not is_lent(card)] or [[]]
    return [None if devices is None else str(bool(devices)).lower() for devices in listings]


def _hardware(field: HardwareField, measure: Callable[[Any], list[Any]]) -> Callable[[Host], list[Any]]:
    return lambda host: [None] if host.facts["hardware"][field] is None else measure(host.facts["hardware"][field])


def _architecture(name: str) -> str:
    return ARCHITECTURES.get(name.lower(), name.lower())


KEYS = {
    **{
        key: Key(partial(_of_catalog, entry), "number" if entry.combine else entry.order, entry.spell, entry.choices)
        for key, entry in CATALOG.items()
    },
    "fabric.links-up": Key(_links_up, "number"),
    "nic.rdma": Key(_rdma, spell=str.lower, choices=("true", "false")),
    "cpu.count": Key(_hardware("cpu_count", lambda count: [count]), "number"),
    "cpu.architecture": Key(_hardware("cpu_architecture", lambda name: [_architecture(name)]), spell=_architecture),
    "memory.gib": Key(_hardware("memory_gib", lambda gib: [gib]), "number"),
    "disk.count": Key(_hardware("disk_sizes_gb", lambda sizes: [len(sizes)]), "number"),
    "disk.total-gb": Key(_hardware("disk_sizes_gb", lambda sizes: [sum(sizes)]), "number"),
}
