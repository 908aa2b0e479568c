"""What can change from one second to the next, and is cheap to read. The agent reads all anew when any of it has."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from .addresses import next_gid, routable_gid
from .discovery import Bus
from .files import list_folder, read_text
from .pci import Function, read_driver
from .pcie import is_asleep, lower_ends, reads_all_ones
from .ports import Jack, find_jacks
from .vendors import PENSANDO

Probe = Callable[[], object]


class Glance(NamedTuple):
    devices: list[str] | None
    values: list[object]
    # How often each interface has lost its link.
    drops: dict[str, int | None]


class Probes:
    """Which files to look at is worked out once for each scan of the bus."""

    def __init__(self, bus: Bus, fabric: Collection[str] | None = None) -> None:
        """`fabric` has the addresses of the cards to watch. Until those are known, all RDMA NICs are."""
        self._root = bus.root
        self._probes: list[Probe] = []
        self._counters: dict[str, Callable[[], int | None]] = {}
        self._watched_links: set[str] = set()
        # Each value is noted as its probe is made, so that an interface that is renamed meanwhile is a change.
        self.first = Glance(self._list_devices(), [], {})
        boards = bus.nics
        if fabric is not None:
            boards = [board for board in bus.nics + bus.plain_nics if board.top.address in fabric]
        self.cards = {board.top.address for board in boards}
        for board in boards:
            self._add_device(board.top.path, ("current_link_width", "current_link_speed"))
            for function in board.network_functions:
                self._add_function(function)
        for gpu in bus.gpus or []:
            # Not its speed, which an idle GPU lowers.
            self._add_device(gpu.function.path, ("current_link_width",))
            self._add(partial(read_driver, gpu.function))

    def glance(self) -> Glance:
        return Glance(
            self._list_devices(),
            [probe() for probe in self._probes],
            {name: counter() for name, counter in self._counters.items()},
        )

    def _list_devices(self) -> list[str] | None:
        return list_folder(f"{self._root}/sys/bus/pci/devices")

    def _add(self, probe: Probe) -> None:
        """One that fails is left out until the next scan, as each such read may log a kernel error."""
        value = probe()
        if value is not None:
            self._probes.append(probe)
            self.first.values.append(value)

    def _add_device(self, path: str, names: tuple[str, ...]) -> None:
        files = [f"{end}/{name}" for end in lower_ends(path) for name in names]
        # Several devices may share a switch.
        files = [file for file in files if file not in self._watched_links]
        readable = [] if is_asleep(path) else [file for file in files if read_text(file) is not None]
        self._watched_links.update(readable)
        self._add(partial(_look_at_device, path, readable))

    def _add_function(self, function: Function) -> None:
        self._add(partial(read_driver, function))
        for folder in ("net", "infiniband", "infiniband_verbs"):
            self._add(partial(_look_into, f"{function.path}/{folder}"))
        for jack in find_jacks(function) or []:
            self._add(jack.link_up)
            if jack.name:
                drops = self.first.drops[jack.name] = jack.drops()
                self._counters[jack.name] = _no_counter if drops is None else jack.drops
            if jack.interface:
                self._add_interface(function, jack)

    def _add_interface(self, function: Function, jack: Jack) -> None:
        self._add(partial(read_text, f"{jack.interface}/mtu"))
        if not jack.has_carrier():
            self._add(jack.is_switched_off)
        elif function.vendor == PENSANDO:
            self._add(jack.is_detached)
        if jack.rdma_port:
            gid = routable_gid(self._root, jack.rdma_port, str(jack.name)) or next_gid(jack.rdma_port)
            self._add(partial(read_text, gid))


def _look_into(folder: str) -> object:
    """A pod leaves an empty folder, and a crash none."""
    return list_folder(folder) or os.path.isdir(folder)


def _no_counter() -> None:
    return None


def _look_at_device(path: str, link_files: list[str]) -> object:
    if is_asleep(path):
        return "asleep"
    return reads_all_ones(path, is_awake=True), [read_text(file) for file in link_files]
