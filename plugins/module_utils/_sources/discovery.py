"""Join sysfs and nicctl into the facts about one host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._errors import AinicError, excerpt
from .._model import Card, DiscoveryOptions, Facts
from . import machine, nicctl, pci, sysfs
from .files import read_required
from .isolation import read_in_child
from .vpd import Nameplate

DISCOVERY_ARGUMENTS = {
    "root": {"type": "path", "default": "/"},
    "nicctl_path": {"type": "path"},
    "nicctl_timeout": {"type": "float", "default": 20},
    "subsystem_ids": {"type": "dict", "default": {}},
}

# The time for /sys and /proc, on top of nicctl's.
SYSFS_SECONDS = 10


def discovery_options(params: Mapping[str, Any]) -> DiscoveryOptions:
    return {
        "root": params["root"],
        "nicctl_path": params["nicctl_path"],
        "nicctl_timeout": params["nicctl_timeout"],
        "subsystem_ids": params["subsystem_ids"],
    }


def discover(options: DiscoveryOptions) -> Facts:
    seconds = options["nicctl_timeout"]
    if not 0 < seconds <= 3600:
        raise AinicError(f"The nicctl time-out must be above 0 and at most 3600 seconds, not {seconds:g}")
    return read_in_child(lambda: _discover(options), seconds + SYSFS_SECONDS)


def _discover(options: DiscoveryOptions) -> Facts:
    root, nicctl_path = options["root"].rstrip("/"), options["nicctl_path"]
    models = pci.known_models(options["subsystem_ids"])
    cpuinfo = read_required(f"{root}/proc/cpuinfo")
    functions = pci.scan(root)
    boards = pci.find_boards(functions)
    # VFs with no card above them give away a guest whose hypervisor hides its CPU flag.
    only_vfs = bool(boards) and all(board.top in board.virtual_functions for board in boards)
    virtual_machine = only_vfs or machine.has_hypervisor(cpuinfo)

    candidates = [board for board in boards if not pci.is_dpu(board, models)]
    recognised = [board for board in candidates if board.subsystem in models]
    executable = nicctl.locate(root, nicctl_path) if candidates and not virtual_machine else None
    warnings: list[str] = []
    if executable:
        replies, no_profile = nicctl.read_cards(executable, options["nicctl_timeout"], boards, recognised)
        found = [board for board in candidates if board.top.address in replies]
        why = "nicctl does not report it"
        gaps = {"profile": no_profile, "other": why}
    else:
        replies, found = {}, recognised
        why = "nicctl is not run in a VM" if virtual_machine else f"{nicctl_path or 'nicctl'} is not installed"
        gaps = {"port_speed": f"{why}, and sysfs shows the speed of live links only", "other": why}
        if found and not virtual_machine:
            warnings.append(f"{why}, so all was read from sysfs")

    silent = nicctl.Answer(Nameplate())
    cards = [
        _card(root, board, replies.get(board.top.address, silent), models.get(board.subsystem) or Nameplate(), warnings)
        for board in found
    ]
    unknown = _explain_gaps(cards, gaps, virtual_machine)
    strangers = sorted({board.subsystem for board in candidates if board not in found})
    if strangers:
        unknown["cards"] = (
            f"Pensando subsystem ID {', '.join(strangers)} is neither a known AI NIC nor a known DPU, and {why}. "
            "Say which it is in ainic_subsystem_ids"
        )
    hardware = machine.read_hardware(root, cpuinfo, functions)
    unknown.update({field: "/proc or /sys could not be read" for field, value in hardware.items() if value is None})
    return {
        "cards": cards,
        "virtual_machine": virtual_machine,
        "identity": machine.read_identity(root),
        "hardware": hardware,
        "unknown": unknown,
        "warnings": sorted(set(warnings)),
    }


def _readable(text: str | None) -> str | None:
    """Text that was damaged on its way would give a wrong label."""
    return None if text is None or "\ufffd" in text.encode(errors="surrogatepass").decode(errors="replace") else text


def _card(root: str, board: pci.Board, answer: nicctl.Answer, model: Nameplate, warnings: list[str]) -> Card:
    card = sysfs.read_card(root, board)
    vpd = Nameplate() if all(map(_readable, answer.nameplate)) else sysfs.read_nameplate(board)
    card["sku"], card["product_name"], card["serial_number"] = (
        next(filter(_readable, texts), None) for texts in zip(answer.nameplate, vpd, model)
    )

    reported, loaded = _readable(answer.firmware_version), _readable(card["firmware_version"])
    if reported and loaded and reported != loaded:
        warnings.append(f"nicctl reports firmware {excerpt(reported)} and the RDMA driver {excerpt(loaded)}")
    card["firmware_version"] = reported or loaded or None
    card["profile"] = _readable(answer.profile)
    card["ports"] = answer.ports or card["ports"]
    for port in card["ports"] or []:
        port["name"], port["speed"] = _readable(port["name"]), _readable(port["speed"])
    return card


def _explain_gaps(cards: list[Card], gaps: dict[str, str], virtual_machine: bool) -> dict[str, str]:
    reasons = {
        "driver_name": "no driver is bound to a card",
        "driver_version": "no driver is bound to a card, or its version cannot be read",
        "rdma_devices": "a card shows no RDMA device, which may be in use by a pod",
        "pcie_link": "sysfs does not show the PCIe link of a card",
        **gaps,
    }
    # A guest cannot see the rest, so their lack needs no explanation.
    fields = ["sku", "product_name", "driver_name", "driver_version"]
    if not virtual_machine:
        fields += ["serial_number", "firmware_version", "profile", "ports", "rdma_devices", "pcie_link"]
    missing = [field for field in fields if any(card.get(field) is None for card in cards)]
    if not virtual_machine:
        ports = [port for card in cards for port in card["ports"] or []]
        missing += [f"port_{field}" for field in ("speed", "link_up") if any(port.get(field) is None for port in ports)]
    return {field: reasons.get(field, reasons["other"]) for field in missing}
