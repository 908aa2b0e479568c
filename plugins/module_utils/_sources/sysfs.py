"""What the kernel knows about one card. None stands for unknown, and "" for absent."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .._model import PASSTHROUGH_DRIVERS, Card, PcieLink
from .files import list_folder, read_number, read_text, readable
from .pci import Board, Function
from .ports import find_interfaces, read_link_layer, read_ports
from .vendors import OTHER_VENDOR, RDMA_MODULES, VENDORS, model_in
from .vpd import Nameplate, read_vpd


def read_card(root: str, board: Board, slots: dict[str, str]) -> Card:
    """Read all but the nameplate, which is slow, and the profile, which only nicctl knows."""
    drivers = {function: read_driver(function) for function in board.network_functions}
    own = [function for function, driver in drivers.items() if driver not in PASSTHROUGH_DRIVERS]
    driver = drivers[(own or list(drivers))[0]] if drivers else None
    firmware, vendor = _firmware(board), VENDORS.get(board.top.vendor, OTHER_VENDOR)
    return {
        "pci_address": board.top.address,
        "pci_functions": [function.address for function in drivers],
        "pci_id": f"{board.top.vendor}:{board.device}",
        "slot": slots.get(board.top.address.rpartition(".")[0]),
        "vendor": vendor.name or board.top.vendor,
        "model": model_in(vendor.nics, board.device) or f"{board.top.vendor}-{board.device}",
        "link_layer": next(filter(None, map(read_link_layer, drivers)), None),
        "subsystem_id": board.subsystem,
        "sku": None,
        "product_name": None,
        "serial_number": None,
        "firmware_version": firmware,
        "driver_firmware_version": firmware,
        "profile": None,
        "ports": [port for pair in drivers.items() for port in read_ports(*pair)] or None,
        "driver_name": driver,
        "driver_version": _driver_version(root, own[0]) if own and driver else None if driver is None else "",
        "vf_count": len(board.virtual_functions),
        "rdma_devices": _rdma_devices(root, own, driver) if own and driver else None if driver is None else [],
        "numa_node": read_number(f"{board.top.path}/numa_node"),
        "pcie_link": _pcie_link(board.top.path),
    }


def read_nameplate(board: Board) -> Nameplate:
    functions = board.network_functions
    return read_vpd(f"{functions[0].path}/vpd") if functions else Nameplate()


def read_driver(function: Function) -> str | None:
    try:
        return os.path.basename(os.readlink(f"{function.path}/driver"))
    except FileNotFoundError:
        return "" if os.path.isdir(function.path) else None
    except OSError:
        return None


def is_lent(board: Board) -> bool:
    functions = board.network_functions
    return bool(functions) and all(read_driver(function) in PASSTHROUGH_DRIVERS for function in functions)


class Glance(NamedTuple):
    """What can change from one second to the next, and is cheap to read."""

    devices: list[str] | None
    texts: list[object]
    # How often each interface has lost its link.
    drops: dict[str, int | None]


def glance(root: str, boards: list[Board], plain_boards: list[Board]) -> Glance:
    modules = [os.path.exists(f"{root}/sys/module/{module}") for module in RDMA_MODULES.values()]
    seen = Glance(list_folder(f"{root}/sys/bus/pci/devices"), [modules], {})
    for board in boards:
        seen.texts.extend(read_text(f"{board.top.path}/current_link_{name}") for name in ("speed", "width"))
        for function in board.network_functions:
            seen.texts.extend((read_driver(function), list_folder(f"{function.path}/infiniband")))
            for interface in find_interfaces(function) or []:
                seen.texts.append(interface.link_up())
                seen.drops[interface.name] = interface.drops()
    # One of these may turn out to be an RDMA NIC when its driver is back.
    for function in (function for board in plain_boards for function in board.network_functions):
        seen.texts.extend((read_driver(function), os.path.isdir(f"{function.path}/infiniband")))
    return seen


def _firmware(board: Board) -> str | None:
    for function in board.network_functions:
        for device in list_folder(f"{function.path}/infiniband") or []:
            return readable(read_text(f"{function.path}/infiniband/{device}/fw_ver"))
    return None


def _driver_version(root: str, function: Function) -> str | None:
    module = f"{function.path}/driver/module"
    files = list_folder(module)
    if files is None or "version" in files or "O" in (read_text(f"{module}/taint") or ""):
        return read_text(f"{module}/version") or None
    # An in-tree driver has no version of its own; ethtool shows the kernel's.
    return read_text(f"{root}/proc/sys/kernel/osrelease") or None


def _rdma_devices(root: str, functions: list[Function], driver: str) -> list[str] | None:
    listings = [list_folder(f"{function.path}/infiniband") for function in functions]
    devices = [device for listing in listings for device in listing or []]
    # A device that was moved into a pod is hidden, so only a missing driver proves that there is none.
    is_unloaded = driver in RDMA_MODULES and not os.path.exists(f"{root}/sys/module/{RDMA_MODULES[driver]}")
    return devices if devices or (is_unloaded and None not in listings) else None


def _pcie_link(path: str) -> PcieLink | None:
    now, best = _speed_and_width(path, "current"), _speed_and_width(path, "max")
    if not (now and best):
        return None
    # The bridge above a card is its slot.
    slot = _speed_and_width(f"{path}/..", "max") or (None, None)
    return {
        "speed_gts": now[0],
        "width": now[1],
        "max_speed_gts": best[0],
        "max_width": best[1],
        "slot_speed_gts": slot[0],
        "slot_width": slot[1],
    }


def _speed_and_width(path: str, kind: str) -> tuple[float, int] | None:
    speed = re.match(r"\d+(\.\d+)?", read_text(f"{path}/{kind}_link_speed") or "")
    width = read_number(f"{path}/{kind}_link_width")
    return (float(speed[0]), width) if speed and width is not None else None
