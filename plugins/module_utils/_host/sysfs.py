"""What the kernel knows about one card. None stands for unknown."""

from __future__ import annotations

import os
import re

from .files import list_folder, read_number, read_text
from .pci import Board, Function
from .vpd import read_vpd

LINK_UP = {"up": True, "down": False, "lowerlayerdown": False}


def _network_functions(board: Board) -> list[Function]:
    return board.physical_functions or board.virtual_functions


def read_attachment(root: str, board: Board) -> dict:
    """Read how the card is attached to the host, which nicctl does not tell."""
    functions = _network_functions(board)
    return {
        "pci_address": board.top.address,
        "subsystem_id": board.subsystem,
        "vf_count": len(board.virtual_functions),
        "rdma_devices": _rdma_devices(root, board),
        "numa_node": read_number(f"{board.top.path}/numa_node"),
        "pcie_link": _pcie_link(board.top.path),
        **_driver(root, functions),
    }


def read_nameplate(board: Board) -> dict[str, str]:
    functions = _network_functions(board)
    return read_vpd(f"{functions[0].path}/vpd") if functions else {}


def read_firmware(board: Board) -> str | None:
    for function in _network_functions(board):
        for device in list_folder(f"{function.path}/infiniband") or []:
            return read_text(f"{function.path}/infiniband/{device}/fw_ver")
    return None


def read_ports(board: Board) -> list[dict] | None:
    return [_port(function) for function in _network_functions(board)] or None


def _port(function: Function) -> dict:
    interfaces = list_folder(f"{function.path}/net")
    if not interfaces:
        return {"name": function.address, "speed": None, "link_up": None}
    interface = f"{function.path}/net/{interfaces[0]}"
    link_up = LINK_UP.get(read_text(f"{interface}/operstate") or "")
    mbps = read_number(f"{interface}/speed") if link_up else None
    return {"name": interfaces[0], "speed": f"{mbps / 1000:g}G" if mbps else None, "link_up": link_up}


def _driver(root: str, functions: list[Function]) -> dict:
    try:
        driver = f"{functions[0].path}/driver"
        name = os.path.basename(os.readlink(driver))
    except (IndexError, OSError):
        return {"driver_name": None, "driver_version": None}
    module_files = list_folder(f"{driver}/module")
    if module_files is None or "version" in module_files or "O" in (read_text(f"{driver}/module/taint") or ""):
        version = read_text(f"{driver}/module/version")
    else:
        # An in-tree driver has no version of its own; ethtool shows the kernel's.
        version = read_text(f"{root}/proc/sys/kernel/osrelease")
    return {"driver_name": name, "driver_version": version or None}


def _rdma_devices(root: str, board: Board) -> list[str] | None:
    listings = [list_folder(f"{function.path}/infiniband") for function in _network_functions(board)]
    devices = [device for listing in listings for device in listing or []]
    # A device that was moved into a pod is hidden, so only a missing driver proves that there is none.
    if not devices and (None in listings or os.path.exists(f"{root}/sys/module/ionic_rdma")):
        return None
    return devices


def _pcie_link(path: str) -> dict | None:
    link = {}
    for field, prefix in (("", "current"), ("max_", "max")):
        speed = re.match(r"\d+(\.\d+)?", read_text(f"{path}/{prefix}_link_speed") or "")
        width = read_number(f"{path}/{prefix}_link_width")
        if not speed or width is None:
            return None
        link.update({f"{field}speed_gts": float(speed[0]), f"{field}width": width})
    return link
