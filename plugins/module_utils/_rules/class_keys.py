"""What a class can ask about a host, and how the answers are ordered."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from .._model import Facts
from .catalog import CATALOG, Property, card_values, speed_in_mbps

# It is there, but will never be known. No requirement on it holds, not even a negative one.
HIDDEN = "hidden from a VM"
LABEL_PREFIX = "label."
GPU_VENDORS = ("amd", "nvidia", "intel")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
HardwareField = Literal["cpu_count", "cpu_architecture", "memory_gib", "disk_sizes_gb", "gpu_vendors"]


class Key(NamedTuple):
    # From the facts: one value for the host, or one for each card, port or GPU.
    # None is an unknown value, and "" an absent one.
    read: Callable[[Facts], list[Any]]
    order: str | None = None
    # Brings a wanted value to the spelling of the found ones.
    spell: Callable[[str], str] = str
    choices: tuple[str, ...] = ()


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[0-9]{1,18}(\.[0-9]+)?", text) else None


def _version(text: str) -> list[tuple[int, Any]] | None:
    """Order by runs of digits and letters, so that -a-9 < -a-45 < -a-147."""
    if not re.match("v?[0-9]", text):
        return None
    parts = re.findall("[0-9]{1,18}|[a-z]+", text.lower().removeprefix("v"))
    return [(1, int(part)) if part.isdigit() else (0, part) for part in parts]


# Each returns None for text that has no place in its order.
ORDERS: dict[str, Callable[[str], Any]] = {"number": _number, "version": _version, "speed": speed_in_mbps}


def _nic(entry: Property, facts: Facts) -> list[Any]:
    if "cards" in facts["unknown"]:
        return [None]
    if not facts["cards"]:
        return [0 if entry.combine is sum else ""]
    if facts["virtual_machine"] and not entry.in_vm:
        return [HIDDEN]
    values = card_values(entry, facts["cards"])
    if entry.combine:
        return [None if None in values else entry.combine(values)]
    return [port for value in values for port in (value if isinstance(value, tuple) else [value])]


def _rdma(facts: Facts) -> list[Any]:
    if "cards" in facts["unknown"]:
        return [None]
    listings = [card["rdma_devices"] for card in facts["cards"]] or [[]]
    return [None if devices is None else str(bool(devices)).lower() for devices in listings]


def _hardware(field: HardwareField, measure: Callable[[Any], list[Any]]) -> Callable[[Facts], list[Any]]:
    return lambda facts: [None] if facts["hardware"][field] is None else measure(facts["hardware"][field])


def _architecture(name: str) -> str:
    return ARCHITECTURES.get(name.lower(), name.lower())


KEYS = {
    **{
        f"nic.{entry.name}": Key(partial(_nic, entry), "number" if entry.combine else entry.order, entry.spell)
        for entry in CATALOG.values()
    },
    "nic.rdma": Key(_rdma, spell=str.lower, choices=("true", "false")),
    "cpu.count": Key(_hardware("cpu_count", lambda count: [count]), "number"),
    "cpu.architecture": Key(_hardware("cpu_architecture", lambda name: [_architecture(name)]), spell=_architecture),
    "memory.gib": Key(_hardware("memory_gib", lambda gib: [gib]), "number"),
    "disk.count": Key(_hardware("disk_sizes_gb", lambda sizes: [len(sizes)]), "number"),
    "disk.total-gb": Key(_hardware("disk_sizes_gb", lambda sizes: [sum(sizes)]), "number"),
    "gpu.count": Key(_hardware("gpu_vendors", lambda vendors: [len(vendors)]), "number"),
    "gpu.vendor": Key(_hardware("gpu_vendors", lambda vendors: vendors or [""]), None, str.lower, GPU_VENDORS),
}
