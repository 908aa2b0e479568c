"""What the kernel knows about the physical ports of one PCI function."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .._model.facts import PASSTHROUGH_DRIVERS, SYSFS, Port
from .addresses import has_table, interface_of, routable_gid
from .files import list_folder, read_number, read_text
from .pci import Function
from .vendors import PENSANDO

ETHERNET, INFINIBAND = "ethernet", "infiniband"
# Amazon's EFA is neither.
LAYERS = {"Ethernet": ETHERNET, "InfiniBand": INFINIBAND, "Unknown": ""}
LINK_UP = {"up": True, **dict.fromkeys(("down", "lowerlayerdown", "dormant", "testing", "notpresent"), False)}
CARRIER = {"1": True, "0": False}
IP_OVER_INFINIBAND = "32"
INTERFACE_TYPES = {"1": ETHERNET, IP_OVER_INFINIBAND: INFINIBAND}
# In switchdev mode, such an interface stands for a virtual function. A physical port is p0, p1 and so on.
REPRESENTOR = re.compile(r"(c\d+)?pf\d.*|vf\d+|\d+")
IFF_UP = 1


class Jack(NamedTuple):
    """The folders of one port. Ethernet has an interface, unless a pod holds it, and others only an RDMA port."""

    interface: str | None
    rdma_port: str | None
    is_ethernet: bool = True

    @property
    def name(self) -> str | None:
        if self.interface:
            return os.path.basename(self.interface)
        if self.is_ethernet or not self.rdma_port:
            return None
        device, _ports, number = self.rdma_port.split("/")[-3:]
        return device if number == "1" else f"{device}/{number}"

    def has_carrier(self) -> bool | None:
        state = read_text(f"{self.interface}/operstate") if self.interface else None
        # The kernel never sets the state of an interface that has had a carrier since it was made.
        if state == "unknown":
            return CARRIER.get(read_text(f"{self.interface}/carrier") or "")
        return LINK_UP.get(state or "")

    def is_detached(self) -> bool:
        """Its driver has given the device up. The interface still says that it is up, but has no link settings."""
        files = [f"{self.interface}/{name}" for name in ("speed", "duplex")]
        fail = bool(self.interface) and all(read_text(file) is None and os.path.exists(file) for file in files)
        return fail and bool(self.has_carrier())

    def is_active(self) -> bool | None:
        """A link that no subnet manager has made active carries no job's traffic."""
        state = read_text(f"{self.rdma_port}/state") if self.rdma_port else None
        return "ACTIVE" in state if state else None

    def link_up(self) -> bool | None:
        """Either can show that it is down. Only the interface can show that an Ethernet port on the host is up."""
        if not self.interface:
            return self.is_active()
        carrier = self.has_carrier()
        return False if carrier is False or self.is_active() is False else carrier

    def is_switched_off(self) -> bool:
        flags = read_text(f"{self.interface}/flags") if self.interface else None
        return bool(flags and re.fullmatch("0x[0-9a-f]+", flags)) and not int(str(flags), 16) & IFF_UP

    def drops(self) -> int | None:
        if self.interface:
            return read_number(f"{self.interface}/carrier_down_count")
        return read_number(f"{self.rdma_port}/counters/link_downed") if self.name else None

    def speed(self) -> str | None:
        """Only a live link has one."""
        if self.interface:
            mbps = read_number(f"{self.interface}/speed")
            return f"{mbps / 1000:g}G" if mbps else None
        rate = re.match(r"([\d.]+) Gb/sec", read_text(f"{self.rdma_port}/rate") or "") if self.name else None
        return f"{rate[1]}G" if rate else None


# Stands for the port of a function that shows none, as when a pod has its interface.
UNSEEN = Jack(None, None)


def find_jacks(function: Function) -> list[Jack] | None:
    """None if they cannot be listed."""
    rdma_ports = _rdma_ports(function)
    names = list_folder(f"{function.path}/net")
    if rdma_ports is None or names is None:
        return None
    layers = {port: ETHERNET if function.vendor == PENSANDO else _layer(port) for port in rdma_ports}
    if None in layers.values():
        return None
    others = [Jack(None, port, is_ethernet=False) for port in rdma_ports if layers[port] != ETHERNET]
    if others:
        return others
    # IP over InfiniBand is often left down, so it says nothing about a port whose RDMA device is away.
    folders = [f"{function.path}/net/{name}" for name in names]
    folders = [folder for folder in folders if read_text(f"{folder}/type") != IP_OVER_INFINIBAND]
    if len(folders) <= 1 and len(rdma_ports) <= 1:
        return [Jack(next(iter(folders), None), next(iter(rdma_ports), None))] if folders or rdma_ports else []
    return _several_jacks(folders, rdma_ports)


def _several_jacks(folders: list[str], rdma_ports: list[str]) -> list[Jack]:
    labels = {folder: read_text(f"{folder}/phys_port_name") or "" for folder in folders}
    physical = [folder for folder in folders if not REPRESENTOR.fullmatch(labels[folder])]
    physical.sort(key=lambda folder: (read_number(f"{folder}/dev_port") or 0, len(labels[folder]), labels[folder]))
    if len(physical) < len(folders):
        # The RDMA device may then have a port for each virtual function too, after the card's own.
        rdma_ports = rdma_ports[: len(physical) or 1]

    # A port's first GID names its interface, also one that is in a pod. Gaudi's inner ports have none.
    by_name = {os.path.basename(folder): folder for folder in physical}
    named = {port: name for port in rdma_ports if (name := interface_of(port))}
    if len(named) >= len(physical) and by_name.keys() <= set(named.values()) and named:
        return [Jack(by_name.pop(name, None), port) for port, name in named.items()]
    if len(physical) == len(rdma_ports):
        return list(map(Jack, physical, rdma_ports))
    return [Jack(folder, None) for folder in physical]


def read_ports(
    root: str, function: Function, driver: str | None, jacks: list[Jack] | None, shared: list[Jack]
) -> list[Port]:
    """`jacks` are the function's, and `shared` the card's. The members of a bond have one RDMA port between them."""
    if not jacks:
        # What is in another namespace leaves an empty folder. A card that is dead leaves none.
        port = unread_port(function.address)
        port["held_by_pod"] = jacks is not None and bool(driver) and shows_a_device(function)
        port["lent_to_guest"] = driver in PASSTHROUGH_DRIVERS
        port["lacks_rdma"] = port["held_by_pod"] and _lacks_rdma(function, shared)
        return [port]
    return [_read_port(root, function, jack, shared) for jack in jacks]


def _read_port(root: str, function: Function, jack: Jack, shared: list[Jack]) -> Port:
    port = unread_port(jack.name or function.address)
    port["interface"] = jack.name
    port["link_up"] = jack.link_up()
    if jack.name is None:
        # An interface that was never made leaves no folder, and its RDMA port cannot show that it is up.
        port["held_by_pod"] = not _is_missing(f"{function.path}/net")
        if port["link_up"] and not port["held_by_pod"]:
            port["link_up"] = None
    port["speed"] = port["running_speed"] = jack.speed() if port["link_up"] else None
    if jack.interface:
        port["mac"] = read_text(f"{jack.interface}/address")
        port["mtu"] = read_number(f"{jack.interface}/mtu")
        port["switched_off"] = jack.is_switched_off()
        port["in_bond"] = os.path.isdir(f"{jack.interface}/bonding_slave")
        port["lacks_rdma"] = not port["in_bond"] and _lacks_rdma(function, shared)
        if port["link_up"]:
            port["has_address"] = _has_address(root, jack, shared if port["in_bond"] else [])
    return port


def _lacks_rdma(function: Function, shared: list[Jack]) -> bool:
    """One function's RDMA device may have a port for another's too."""
    rdma_ports = sum(bool(jack.rdma_port) for jack in shared)
    return rdma_ports < len(shared) and _is_missing(f"{function.path}/infiniband")


def _has_address(root: str, jack: Jack, bonded_with: list[Jack]) -> bool | None:
    # Only the active member of an active-backup bond has its addresses.
    if read_text(f"{jack.interface}/bonding_slave/state") == "backup":
        return None
    rdma_port = next((one.rdma_port for one in (jack, *bonded_with) if one.rdma_port), None)
    if not (rdma_port and has_table(rdma_port)):
        return None
    return routable_gid(root, rdma_port, str(jack.name)) is not None


def unread_port(name: str | None) -> Port:
    return {
        "name": name,
        "speed": None,
        "configured_speed": None,
        "running_speed": None,
        "link_up": None,
        "link_source": SYSFS,
        "interface": None,
        "held_by_pod": False,
        "lent_to_guest": False,
        "switched_off": False,
        "in_bond": False,
        "lacks_rdma": False,
        "has_address": None,
        "mtu": None,
        "mac": None,
        "neighbour": None,
    }


def shows_a_device(function: Function) -> bool:
    return not all(_is_missing(f"{function.path}/{folder}") for folder in ("net", "infiniband"))


def _is_missing(path: str) -> bool:
    """What cannot be looked at is not missing."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def read_link_layer(function: Function) -> str | None:
    if function.vendor == PENSANDO:
        return ETHERNET
    for port in _rdma_ports(function) or []:
        return _layer(port)
    for name in list_folder(f"{function.path}/net") or []:
        return INTERFACE_TYPES.get(read_text(f"{function.path}/net/{name}/type") or "")
    return None


def _rdma_ports(function: Function) -> list[str] | None:
    devices = list_folder(f"{function.path}/infiniband")
    if devices is None:
        return None
    by_device = []
    for device in sorted(devices, key=len):
        folder = f"{function.path}/infiniband/{device}/ports"
        numbers = list_folder(folder)
        if numbers is None:
            return None
        by_device.append([f"{folder}/{number}" for number in sorted(numbers, key=len)])
    # Beside a device with one port, one with several only manages that port's planes.
    fewest = min(map(len, by_device), default=0)
    return [port for ports in by_device if len(ports) == fewest for port in ports]


def _layer(rdma_port: str) -> str | None:
    return LAYERS.get(read_text(f"{rdma_port}/link_layer") or "")
