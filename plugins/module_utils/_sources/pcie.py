"""Whether a PCI device answers, and its links up to the CPU. A device that sleeps is left asleep."""

from __future__ import annotations

import os
import re

from .._model.facts import PcieHop
from .files import read_bytes, read_number, read_text

LINK_FILES = ("current_link_speed", "current_link_width", "max_link_speed", "max_link_width")
# A virtual function's IDs are all ones anyway, so more than those four bytes must be.
ALL_ONES = b"\xff" * 16
# The kernel's names for a width that is all ones: of the link's state, and of what it can do.
WIDTH_OF_THE_DEAD, UNREAD_WIDTH = 63, 255
ROOT_BUS = re.compile(r"pci[0-9a-f]{4,}:[0-9a-f]{2}")
UNREAD_HOP: PcieHop = {"speed_gts": None, "width": None, "max_speed_gts": None, "max_width": None}


def is_asleep(path: str) -> bool:
    """Reading its `config`, its links or its VPD would wake it, or on older kernels show it as dead."""
    status = read_text(f"{path}/power/runtime_status")
    if status is None:
        return read_text(f"{path}/power_state") == "D3cold"
    return status in ("suspended", "suspending")


def reads_all_ones(path: str, is_awake: bool = False) -> bool:
    """It has fallen off the bus, although the kernel still lists it."""
    if not is_awake and is_asleep(path):
        return False
    header = read_bytes(f"{path}/config", len(ALL_ONES))
    if header is None:
        return read_number(f"{path}/current_link_width") == WIDTH_OF_THE_DEAD
    return header == ALL_ONES


def has_link(path: str) -> bool:
    """A virtual function and a part of the chipset have none, and an old kernel shows none."""
    has_files = any(os.path.exists(f"{path}/{name}") for name in LINK_FILES)
    return has_files and read_number(f"{path}/current_link_width") != 0


def lower_ends(path: str) -> list[str]:
    """The device, and then each switch above it: the lower end of each link on its way to the CPU."""
    parts = os.path.realpath(path).split("/")
    last_root = max((index for index, part in enumerate(parts) if ROOT_BUS.fullmatch(part)), default=len(parts))
    # A switch is two bridges, with no link between them.
    switches = ["/".join(parts[: index + 1]) for index in range(len(parts) - 3, last_root + 1, -2)]
    return [path, *switches]


def read_path(path: str) -> list[PcieHop]:
    """The device's own link first. There is none to judge while it sleeps."""
    if is_asleep(path) or not has_link(path):
        return []
    return [_hop(end) for end in lower_ends(path) if has_link(end)]


def speed_and_width(path: str, kind: str) -> tuple[float, int] | None:
    speed = re.match(r"\d+(\.\d+)?", read_text(f"{path}/{kind}_link_speed") or "")
    width = read_number(f"{path}/{kind}_link_width")
    if speed is None or width is None or width in (WIDTH_OF_THE_DEAD, UNREAD_WIDTH):
        return None
    return float(speed[0]), width


def _hop(lower_end: str) -> PcieHop:
    now = speed_and_width(lower_end, "current")
    if not now:
        return UNREAD_HOP
    hop: PcieHop = {**UNREAD_HOP, "speed_gts": now[0], "width": now[1]}
    ends = [end for end in (speed_and_width(lower_end, "max"), speed_and_width(f"{lower_end}/..", "max")) if end]
    # If it runs as well as one end can, the other does not matter.
    if len(ends) == 2 or any(now[0] >= speed and now[1] >= width for speed, width in ends):
        hop["max_speed_gts"] = min(speed for speed, _width in ends)
        hop["max_width"] = min(width for _speed, width in ends)
    return hop
