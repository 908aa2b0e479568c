"""Find the cards on the PCI bus, and tell AI NICs from DPUs."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from .._errors import AinicError, excerpt
from .files import list_folder, read_required, read_text
from .pcie import has_link, is_asleep
from .vendors import BRIDGE_SUBSYSTEM, CONNECTX_7, OTHER_VENDOR, PENSANDO, VENDORS, VIRTUAL_NICS, model_in
from .vpd import Nameplate, manages_switches

PHYSICAL_FUNCTION = "1002"
VIRTUAL_FUNCTION = "1003"

# AI NICs and DPUs share device IDs and a driver. Only the subsystem device differs.
AI_NIC_MODELS = {"5201": Nameplate("POLLARA-1Q400P", "POLLARA 1x400G QSFP112")}
# Ethernet and InfiniBand controllers.
NETWORK_CLASSES = ("0200", "0207")
PCI_ID = re.compile("0x[0-9a-f]{4,6}")
DPU_SUBSYSTEMS = re.compile("5200|500.|40..|100e")


class Function(NamedTuple):
    address: str
    path: str
    vendor: str

    @property
    def device_address(self) -> str:
        """Without the function's number."""
        return self.address.rpartition(".")[0]


class Board(NamedTuple):
    """The functions of one card. Of Pensando's, the topmost and all below it."""

    top: Function
    addresses: list[str]
    physical_functions: list[Function]
    virtual_functions: list[Function]
    subsystem: str
    # That of its network functions.
    device: str

    @property
    def network_functions(self) -> list[Function]:
        return self.physical_functions or self.virtual_functions


def read_slots(root: str) -> dict[str, str]:
    """The name of each physical slot, by the address of the device in it, without the function number."""
    folder = f"{root}/sys/bus/pci/slots"
    return {read_text(f"{folder}/{name}/address") or "": name for name in list_folder(folder) or []}


def read_id(path: str) -> str:
    # An unreadable ID is an error: skipping the function could hide a card.
    text = read_required(path)
    if not PCI_ID.fullmatch(text):
        raise AinicError(f"Cannot read {path}: {excerpt(text)} is not a PCI ID")
    return text[2:]


def read_driver(function: Function) -> str | None:
    try:
        return os.path.basename(os.readlink(f"{function.path}/driver"))
    except FileNotFoundError:
        return "" if os.path.isdir(function.path) else None
    except OSError:
        return None


def scan(root: str) -> list[Function]:
    folder = f"{root}/sys/bus/pci/devices"
    try:
        addresses = sorted(os.listdir(folder))
    except OSError as error:
        raise AinicError(f"Cannot list {folder}: {error.strerror}") from error
    return [Function(address, f"{folder}/{address}", read_id(f"{folder}/{address}/vendor")) for address in addresses]


def find_boards(functions: list[Function]) -> list[Board]:
    pensando = {function.address: function for function in functions if function.vendor == PENSANDO}
    members: dict[str, list[Function]] = {}
    for function in pensando.values():
        try:
            ancestry = os.readlink(function.path).split("/")
        except OSError as error:
            raise AinicError(f"Cannot read {function.path}: {error.strerror}") from error
        top = next(part for part in ancestry if part in pensando)
        # A card that is passed whole to a guest comes without its bridges.
        if top == function.address and read_id(f"{function.path}/device") == PHYSICAL_FUNCTION:
            top = next(other.address for other in pensando.values() if other.device_address == function.device_address)
        members.setdefault(top, []).append(function)
    return [_board(pensando[top], group) for top, group in sorted(members.items())]


def _board(top: Function, functions: list[Function]) -> Board:
    devices = {function: read_id(f"{function.path}/device") for function in functions}
    physical = [function for function in functions if devices[function] == PHYSICAL_FUNCTION]
    virtual = [function for function in functions if devices[function] == VIRTUAL_FUNCTION]
    subsystem = read_id(f"{(physical or virtual or functions)[0].path}/subsystem_device")
    device = PHYSICAL_FUNCTION if physical or not virtual else VIRTUAL_FUNCTION
    return Board(top, [function.address for function in functions], physical, virtual, subsystem, device)


def _pci_id(function: Function) -> tuple[str, str]:
    return function.vendor, read_id(f"{function.path}/device")


def find_rdma_boards(functions: list[Function], virtual_machine: bool) -> list[Board]:
    """For other vendors, a card is a PCI device with its functions. What is below it, such as GPUs, is not the card."""
    with_rdma = [function for function in functions if os.path.isdir(f"{function.path}/infiniband")]
    vendors = {*(function.vendor for function in with_rdma), *(key for key in VENDORS if VENDORS[key].nics)}
    ids = {function: _pci_id(function) for function in functions if function.vendor in vendors}
    # A function that is bonded, or has lost its driver, shows no RDMA device. Others with its PCI ID do.
    shown = {ids[function] for function in with_rdma}

    def is_rdma_nic(function: Function) -> bool:
        vendor, device = ids[function]
        return (vendor, device) in shown or bool(model_in(VENDORS.get(vendor, OTHER_VENDOR).nics, device))

    return _as_boards(ids, is_rdma_nic, virtual_machine)


def find_plain_boards(functions: list[Function], virtual_machine: bool) -> list[Board]:
    """Take the functions that belong to no RDMA NIC."""
    network = [function for function in functions if read_id(f"{function.path}/class").startswith(NETWORK_CLASSES)]
    ids = {function: _pci_id(function) for function in network}
    return _as_boards(ids, lambda _function: True, virtual_machine)


def _as_boards(
    ids: dict[Function, tuple[str, str]], is_wanted: Callable[[Function], bool], virtual_machine: bool
) -> list[Board]:
    members: dict[str, list[Function]] = {}
    virtual: dict[str, list[Function]] = {}
    for function in ids:
        if os.path.islink(f"{function.path}/physfn"):
            virtual.setdefault(os.path.basename(os.readlink(f"{function.path}/physfn")), []).append(function)
        elif is_wanted(function):
            is_alone = virtual_machine and _is_virtual(function, ids[function])
            members.setdefault(function.address if is_alone else function.device_address, []).append(function)
    groups = _joined_by_guid(list(members.values()), ids) if virtual_machine else list(members.values())
    return [
        Board(
            group[0],
            [function.address for function in group],
            group,
            [vf for function in group for vf in virtual.get(function.address, [])],
            read_id(f"{group[0].path}/subsystem_device"),
            ids[group[0]][1],
        )
        for group in groups
    ]


def _is_virtual(function: Function, ids: tuple[str, str]) -> bool:
    return ":".join(ids) in VIRTUAL_NICS or not (is_asleep(function.path) or has_link(function.path))


def _joined_by_guid(groups: list[list[Function]], ids: dict[Function, tuple[str, str]]) -> list[list[Function]]:
    """A guest may see the two ports of one card at unrelated addresses. Their RDMA devices have one system GUID."""
    joined: dict[str, list[Function]] = {}
    for group in groups:
        first = group[0]
        devices = [] if _is_virtual(first, ids[first]) else list_folder(f"{first.path}/infiniband") or []
        guid = read_text(f"{first.path}/infiniband/{devices[0]}/sys_image_guid") if devices else None
        joined.setdefault(guid if guid and guid.strip("0:") else first.address, []).extend(group)
    return list(joined.values())


def has_stray_vf(functions: list[Function]) -> bool:
    """A virtual function with no card behind it gives away a guest, also where the CPU has no flag for that."""
    vendors = {pci_id.partition(":")[0] for pci_id in VIRTUAL_NICS}
    candidates = [function for function in functions if function.vendor in vendors]
    strays = [function for function in candidates if not os.path.islink(f"{function.path}/physfn")]
    return any(":".join(_pci_id(function)) in VIRTUAL_NICS for function in strays)


def is_nvswitch_bridge(board: Board) -> bool:
    """It is never a fabric card, and each read of its counters would log a kernel error."""
    if f"{board.top.vendor}:{board.device}" != CONNECTX_7:
        return False
    by_vpd = None if is_asleep(board.top.path) else manages_switches(f"{board.top.path}/vpd")
    return board.subsystem == BRIDGE_SUBSYSTEM if by_vpd is None else by_vpd


def known_models(additions: dict[str, object]) -> dict[str, Nameplate | None]:
    """Add a user's subsystem IDs to the table. None marks a DPU."""
    models: dict[str, Nameplate | None] = dict(AI_NIC_MODELS)
    for subsystem, model in additions.items():
        match = re.fullmatch("(?:0x)?([0-9a-f]{4})", str(subsystem).lower())
        if not match or not (model == "dpu" or (isinstance(model, dict) and set(model) == {"sku", "product_name"})):
            raise AinicError(
                f"Bad entry {excerpt(subsystem)} in ainic_subsystem_ids. "
                'Write four hex digits in quotes, as in "5201": {sku: ..., product_name: ...} or "5200": dpu'
            )
        models[match[1]] = Nameplate(str(model["sku"]), str(model["product_name"])) if isinstance(model, dict) else None
    return models


def is_dpu(board: Board, models: dict[str, Nameplate | None]) -> bool:
    if board.subsystem in models:
        return models[board.subsystem] is None
    return DPU_SUBSYSTEMS.fullmatch(board.subsystem) is not None
