"""What can change from one second to the next, and is cheap to read. The agent reads all anew when any of it has."""

from __future__ import annotations

from collections.abc import Callable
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

    def __init__(self, bus: Bus) -> None:
        self._root = bus.root
        self._probes: list[Probe] = []
        self._jacks: dict[str, Jack] = {}
        self._watched_links: set[str] = set()
        for board in bus.nics:
            self._add_device(board.top.path, ("current_link_width", "current_link_speed"))
            for function in board.network_functions:
                self._add_function(function)
        # One of these may turn out to be an RDMA NIC when its driver is back.
        for function in (function for board in bus.plain_nics for function in board.network_functions):
            self._probes += [partial(read_driver, function), partial(list_folder, f"{function.path}/infiniband")]
        for gpu in bus.gpus or []:
            # Not its speed, which an idle GPU lowers.
            self._add_device(gpu.function.path, ("current_link_width",))
            self._probes.append(partial(read_driver, gpu.function))

    def glance(self) -> Glance:
        return Glance(
            list_folder(f"{self._root}/sys/bus/pci/devices"),
            [probe() for probe in self._probes],
            {name: jack.drops() for name, jack in self._jacks.items()},
        )

    def _add_device(self, path: str, names: tuple[str, ...]) -> None:
        files = [f"{end}/{name}" for end in lower_ends(path) for name in names]
        # Several devices may share a switch.
        files = [file for file in files if file not in self._watched_links]
        self._watched_links.update(files)
        self._probes.append(partial(_look_at_device, path, files))

    def _add_function(self, function: Function) -> None:
        self._probes.append(partial(read_driver, function))
        for folder in ("net", "infiniband", "infiniband_verbs"):
            self._probes.append(partial(list_folder, f"{function.path}/{folder}"))
        for jack in find_jacks(function) or []:
            self._probes.append(jack.link_up)
            if jack.name:
                self._jacks[jack.name] = jack
            if jack.interface:
                self._probes.append(partial(read_text, f"{jack.interface}/mtu"))
                if not jack.has_carrier():
                    self._probes.append(jack.is_switched_off)
                elif function.vendor == PENSANDO:
                    self._probes.append(jack.is_detached)
                if jack.rdma_port:
                    gid = routable_gid(self._root, jack.rdma_port, str(jack.name)) or next_gid(jack.rdma_port)
                    self._probes.append(partial(read_text, gid))


def _look_at_device(path: str, link_files: list[str]) -> object:
    if is_asleep(path):
        return None
    return reads_all_ones(path, is_awake=True), [read_text(file) for file in link_files]
