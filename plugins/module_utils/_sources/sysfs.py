"""What the kernel knows about one card. None stands for unknown."""

from __future__ import annotations

import os
import re

from .._model import Card, PcieLink, Port
from .files import list_folder, read_number, read_text
from .pci import Board, Function
from .vpd import Nameplate, read_vpd

LINK_UP = {"up": True, "down": False, "lowerlayerdown": False}


def _network_functions(board: Board) -> list[Function]:
    return board.physical_functions or board.virtual_functions


def read_card(root: str, board: Board) -> Card:
    """Read all but the nameplate, which is slow, and the profile, which only nicctl knows."""
    functions = _network_functions(board)
    driver_name, driver_version = _driver(root, functions)
    return {
        "pci_address": board.top.address,
        "subsystem_id": board.subsystem,
        "sku": None,
        "product_name": None,
        "serial_number": None,
        "firmware_version": _firmware(board),
        "profile": None,
        "ports": [_port(function) for function in functions] or None,
        "driver_name": driver_name,
        "driver_version": driver_version,
        "vf_count": len(board.virtual_functions),
        "rdma_devices": _rdma_devices(root, board),
        "numa_node": read_number(f"{board.top.path}/numa_node"),
        "pcie_link": _pcie_link(board.top.path),
    }


def read_nameplate(board: Board) -> Nameplate:
    functions = _network_functions(board)
    return read_vpd(f"{functions[0].path}/vpd") if functions else Nameplate()


def _firmware(board: Board) -> str | None:
    for function in _network_functions(board):
        for device in list_folder(f"{function.path}/infiniband") or []:
            return read_text(f"{function.path}/infiniband/{device}/fw_ver")
    return None


def _port(function: Function) -> Port:
    interfaces = list_folder(f"{function.path}/net")
    if not interfaces:
        return {"name": function.address, "speed": None, "link_up": None}
    interface = f"{function.path}/net/{interfaces[0]}"
    link_up = LINK_UP.get(read_text(f"{interface}/operstate") or "")
    mbps = read_number(f"{interface}/speed") if link_up else None
    return {"name": interfaces[0], "speed": f"{mbps / 1000:g}G" if mbps else None, "link_up": link_up}


def _driver(root: str, functions: list[Function]) -> tuple[str | None, str | None]:
    """Return its name and version."""
    try:
        driver = f"{functions[0].path}/driver"
        name = os.path.basename(os.readlink(driver))
    except (IndexError, OSError):
        return None, None
    module_files = list_folder(f"{driver}/module")
    if module_files is None or "version" in module_files or "O" in (read_text(f"{driver}/module/taint") or ""):
        version = read_text(f"{driver}/module/version")
    else:
        # An in-tree driver has no version of its own; ethtool shows the kernel's.
        version = read_text(f"{root}/proc/sys/kernel/osrelease")
    return name, version or None


def _rdma_devices(root: str, board: Board) -> list[str] | None:
    listings = [list_folder(f"{function.path}/infiniband") for function in _network_functions(board)]
    devices = [device for listing in listings for device in listing or []]
    # A device that was moved into a pod is hidden, so only a missing driver proves that there is none.
    if not devices and (None in listings or os.path.exists(f"{root}/sys/module/ionic_rdma")):
        return None
    return devices


def _pcie_link(path: str) -> PcieLink | None:
    now, best = _speed_and_width(path, "current"), _speed_and_width(path, "max")
    return now and best and {"speed_gts": now[0], "width": now[1], "max_speed_gts": best[0], "max_width": best[1]}


def _speed_and_width(path: str, kind: str) -> tuple[float, int] | None:
    speed = re.match(r"\d+(\.\d+)?", read_text(f"{path}/{kind}_link_speed") or "")
    width = read_number(f"{path}/{kind}_link_width")
    return (float(speed[0]), width) if speed and width is not None else None
