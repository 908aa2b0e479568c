"""What the kernel knows about the ports of one PCI function."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .._model import SYSFS, Port
from .files import list_folder, read_number, read_text
from .pci import Function
from .vendors import PENSANDO

ETHERNET, INFINIBAND = "ethernet", "infiniband"
LINK_UP = {"up": True, "down": False, "lowerlayerdown": False}
INTERFACE_TYPES = {"1": ETHERNET, "32": INFINIBAND}


class Interface(NamedTuple):
    """A network interface or, for InfiniBand, the port of an RDMA device."""

    name: str
    path: str
    is_infiniband: bool = False

    def link_up(self) -> bool | None:
        if not self.is_infiniband:
            return LINK_UP.get(read_text(f"{self.path}/operstate") or "")
        # A link that no subnet manager has made active carries no job's traffic.
        state = read_text(f"{self.path}/state")
        return "ACTIVE" in state if state else None

    def drops(self) -> int | None:
        return read_number(f"{self.path}/{'counters/link_downed' if self.is_infiniband else 'carrier_down_count'}")

    def speed(self) -> str | None:
        """Only a live link has one."""
        if self.is_infiniband:
            rate = re.match(r"([\d.]+) Gb/sec", read_text(f"{self.path}/rate") or "")
            return f"{rate[1]}G" if rate else None
        mbps = read_number(f"{self.path}/speed")
        return f"{mbps / 1000:g}G" if mbps else None


def find_interfaces(function: Function) -> list[Interface] | None:
    rdma_ports = [] if function.vendor == PENSANDO else _rdma_ports(function)
    if rdma_ports is None:
        return None
    layers = [_layer(port) for port in rdma_ports]
    if None in layers or INFINIBAND in layers:
        return None if None in layers else [port for port, layer in zip(rdma_ports, layers) if layer == INFINIBAND]
    names = list_folder(f"{function.path}/net")
    if names is None:
        return None
    found = [Interface(name, f"{function.path}/net/{name}") for name in names]
    if len(found) > 1:  # The others stand for VFs.
        found = [one for one in found if "pf" not in (read_text(f"{one.path}/phys_port_name") or "")]
    # IP over InfiniBand is often left down, so it says nothing about a port whose RDMA device is away.
    return [one for one in found if rdma_ports or read_text(f"{one.path}/type") != "32"][: len(rdma_ports) or 1]


def read_ports(function: Function, driver: str | None) -> list[Port]:
    interfaces = find_interfaces(function)
    if not interfaces:
        # What is in another namespace leaves an empty folder. A card that is dead leaves none.
        is_hidden = any(os.path.isdir(f"{function.path}/{folder}") for folder in ("net", "infiniband"))
        return [{**unread_port(function.address), "held_by_pod": interfaces is not None and bool(driver) and is_hidden}]
    ports: list[Port] = []
    for interface in interfaces:
        link_up = interface.link_up()
        port = unread_port(interface.name)
        port["interface"], port["link_up"], port["speed"] = (
            interface.name,
            link_up,
            interface.speed() if link_up else None,
        )
        port["mac"] = None if interface.is_infiniband else read_text(f"{interface.path}/address")
        ports.append(port)
    return ports


def unread_port(name: str | None) -> Port:
    return {
        "name": name,
        "speed": None,
        "link_up": None,
        "link_source": SYSFS,
        "interface": None,
        "held_by_pod": False,
        "mac": None,
        "neighbour": None,
    }


def read_link_layer(function: Function) -> str | None:
    if function.vendor == PENSANDO:
        return ETHERNET
    for port in _rdma_ports(function) or []:
        return _layer(port)
    for name in list_folder(f"{function.path}/net") or []:
        return INTERFACE_TYPES.get(read_text(f"{function.path}/net/{name}/type") or "")
    return None


def _rdma_ports(function: Function) -> list[Interface] | None:
    devices = list_folder(f"{function.path}/infiniband")
    if not devices:
        return None if devices is None else []
    folder = f"{function.path}/infiniband/{devices[0]}/ports"
    numbers = sorted(list_folder(folder) or [], key=len)
    # With a port for each VF, as in switchdev mode, only the first is the card's.
    numbers = numbers if len(numbers) <= 2 else numbers[:1]
    return [Interface(devices[0] + ("" if n == "1" else f"/{n}"), f"{folder}/{n}", True) for n in numbers] or None


def _layer(port: Interface) -> str | None:
    layer = (read_text(f"{port.path}/link_layer") or "").lower()
    return layer if layer in (ETHERNET, INFINIBAND) else None
