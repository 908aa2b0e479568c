"""What the kernel knows about one card. None stands for unknown, and "" for absent."""

from __future__ import annotations

import os

from .._model.facts import PASSTHROUGH_DRIVERS, Card, PcieLink, Silence
from .files import list_folder, read_number, read_text, readable
from .pci import Board, Function, read_driver
from .pcie import is_asleep, read_path, reads_all_ones, speed_and_width
from .ports import UNSEEN, Jack, find_jacks, read_link_layer, read_ports, shows_a_device
from .vendors import OTHER_VENDOR, PENSANDO, VENDORS, model_in
from .vpd import Nameplate, read_vpd


def read_card(root: str, board: Board, slots: dict[str, str]) -> Card:
    """Read all but the nameplate, which is slow, and the profile, which only nicctl knows."""
    drivers = {function: read_driver(function) for function in board.network_functions}
    own = [function for function, driver in drivers.items() if driver not in PASSTHROUGH_DRIVERS]
    driver = drivers[(own or list(drivers))[0]] if drivers else None
    bound = [function for function in own if drivers[function]]
    vendor = VENDORS.get(board.top.vendor, OTHER_VENDOR)
    firmware = _firmware(board)
    jacks = {function: find_jacks(function) for function in drivers}
    silence = _silence(board, own, {function: jacks[function] or [] for function in bound})
    path = [] if silence == "all-ones" else read_path(board.top.path)
    shared = [jack for found in jacks.values() for jack in found or [UNSEEN]] if len(jacks) > 1 else []
    ports = []
    for function in drivers:
        ports += read_ports(root, function, drivers[function], jacks[function], shared)
    if own and any(drivers[function] == "" for function in own):
        driver = ""
    return {
        "pci_address": board.top.address,
        "pci_functions": [function.address for function in drivers],
        "pci_id": f"{board.top.vendor}:{board.device}",
        "slot": slots.get(board.top.device_address),
        "vendor": vendor.name or board.top.vendor,
        "model": model_in(vendor.nics, board.device) or f"{board.top.vendor}-{board.device}",
        "link_layer": next((layer for layer in map(read_link_layer, drivers) if layer is not None), None),
        "subsystem_id": board.subsystem,
        "sku": None,
        "product_name": None,
        "serial_number": None,
        "firmware_version": firmware,
        "driver_firmware_version": firmware,
        "profile": None,
        "ports": ports or None,
        "driver_name": driver,
        "driver_version": _driver_version(root, own, driver),
        "vf_count": len(board.virtual_functions),
        "rdma_devices": None if driver is None else _rdma_devices(bound),
        "rdma_in_pod": any(map(_rdma_is_in_pod, bound)),
        "has_uverbs": _has_uverbs(bound),
        "numa_node": read_number(f"{board.top.path}/numa_node"),
        "pcie_link": _pcie_link(board.top.path) if path else None,
        "pcie_path": path,
        "silence": silence,
    }


def read_nameplate(board: Board) -> Nameplate:
    functions = board.network_functions
    # On a dead card each word of it would wait out a time-out.
    if not functions or is_asleep(functions[0].path) or reads_all_ones(functions[0].path):
        return Nameplate()
    return read_vpd(f"{functions[0].path}/vpd")


def is_lent(board: Board) -> bool:
    functions = board.network_functions
    return bool(functions) and all(read_driver(function) in PASSTHROUGH_DRIVERS for function in functions)


def _silence(board: Board, own: list[Function], bound: dict[Function, list[Jack]]) -> Silence:
    """A card that is lent to a guest is not looked at."""
    if own and any(reads_all_ones(function.path) for function in {board.top, *own}):
        return "all-ones"
    # After a crash of its firmware, mlx5 stays bound and removes a function's devices. ionic only detaches them.
    jacks = [jack for function in bound if function.vendor == PENSANDO for jack in bound[function]]
    has_crashed = not all(map(shows_a_device, bound)) or any(jack.is_detached() for jack in jacks)
    return "no-device" if has_crashed else ""


def _firmware(board: Board) -> str | None:
    for function in board.network_functions:
        for device in list_folder(f"{function.path}/infiniband") or []:
            return readable(read_text(f"{function.path}/infiniband/{device}/fw_ver"))
    return None


def _driver_version(root: str, own: list[Function], driver: str | None) -> str | None:
    if driver is None:
        return None
    if not (own and driver):
        return ""
    module = f"{own[0].path}/driver/module"
    files = list_folder(module)
    if files is None or "version" in files or "O" in (read_text(f"{module}/taint") or ""):
        return read_text(f"{module}/version") or None
    # An in-tree driver has no version of its own; ethtool shows the kernel's.
    return read_text(f"{root}/proc/sys/kernel/osrelease") or None


def _rdma_devices(functions: list[Function]) -> list[str] | None:
    listings = [list_folder(f"{function.path}/infiniband") for function in functions]
    devices = [device for listing in listings for device in listing or []]
    may_be_hidden = None in listings or any(map(_rdma_is_in_pod, functions))
    return None if may_be_hidden and not devices else devices


def _rdma_is_in_pod(function: Function) -> bool:
    """That leaves an empty folder, where an RDMA device that never registered leaves none."""
    folder = f"{function.path}/infiniband"
    return list_folder(folder) == [] and os.path.isdir(folder)


def _has_uverbs(functions: list[Function]) -> bool | None:
    with_rdma = [function for function in functions if list_folder(f"{function.path}/infiniband")]
    listings = [list_folder(f"{function.path}/infiniband_verbs") for function in with_rdma]
    if [] in listings:
        return False
    return None if None in listings or not listings else True


def _pcie_link(path: str) -> PcieLink | None:
    now = speed_and_width(path, "current")
    best = speed_and_width(path, "max")
    if not (now and best):
        return None
    # The bridge above a card is its slot.
    slot = speed_and_width(f"{path}/..", "max") or (None, None)
    return {
        "speed_gts": now[0],
        "width": now[1],
        "max_speed_gts": best[0],
        "max_width": best[1],
        "slot_speed_gts": slot[0],
        "slot_width": slot[1],
    }
