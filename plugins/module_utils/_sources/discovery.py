"""Join sysfs, nicctl and LLDP into the facts about one host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._errors import AinicError, excerpt
from .._model.facts import NICCTL, Card, DiscoveryOptions, Facts, Neighbour, Port
from . import lldp, machine, nicctl, pci, sysfs
from .commands import locate
from .files import read_required, readable
from .gpus import ListedGpu, find_gpus, read_gpu
from .isolation import read_in_child
from .ports import find_jacks, unread_port
from .vendors import PENSANDO
from .vpd import Nameplate

DISCOVERY_ARGUMENTS = {
    "root": {"type": "path", "default": "/"},
    "nicctl_path": {"type": "path"},
    "nicctl_timeout": {"type": "float", "default": 20},
    "subsystem_ids": {"type": "dict", "default": {}},
}

# The time for /sys, /proc and LLDP, on top of nicctl's.
SYSFS_SECONDS = 10


class Bus(NamedTuple):
    """The devices of a host, before any is asked."""

    root: str
    cpuinfo: str
    functions: list[pci.Function]
    boards: list[pci.Board]
    # The boards that are no DPUs.
    candidates: list[pci.Board]
    other_rdma_nics: list[pci.Board]
    plain_nics: list[pci.Board]
    gpus: list[ListedGpu] | None
    models: dict[str, Nameplate | None]
    virtual_machine: bool

    @property
    def nics(self) -> list[pci.Board]:
        return self.candidates + self.other_rdma_nics


class Replies(NamedTuple):
    """All that is slow to get."""

    nicctl: nicctl.Reply
    nameplates: dict[str, Nameplate]
    neighbours: dict[str, Neighbour]
    why_no_nicctl: str = ""
    nicctl_error: str | None = None
    lldp_error: str | None = None
    # In seconds since boot.
    asked_at: float | None = None
    # As from `_link_marks`, just before the question.
    link_marks: Mapping[str, object] = {}


NO_REPLY = nicctl.Reply({}, [], [])
NOT_ASKED = Replies(NO_REPLY, {}, {}, "nicctl has not answered yet")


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

    def read() -> Facts:
        bus = scan_bus(options)
        return read_facts(bus, ask_devices(bus, options))

    return read_in_child(read, seconds + SYSFS_SECONDS)


def scan_bus(options: DiscoveryOptions) -> Bus:
    root = options["root"].rstrip("/")
    models = pci.known_models(options["subsystem_ids"])
    cpuinfo = read_required(f"{root}/proc/cpuinfo")
    functions = pci.scan(root)
    boards = pci.find_boards(functions)
    # VFs with no card above them give away a guest whose hypervisor hides its CPU flag.
    only_vfs = bool(boards) and all(board.top in board.virtual_functions for board in boards)
    candidates = [board for board in boards if not pci.is_dpu(board, models)]
    virtual_machine = only_vfs or pci.has_stray_vf(functions) or machine.has_hypervisor(cpuinfo)
    taken = {address for board in candidates for address in board.addresses}
    others = pci.find_rdma_boards(
        [function for function in functions if function.address not in taken], virtual_machine
    )
    taken.update(address for board in others for address in board.addresses)
    rest = [function for function in functions if function.address not in taken and function.vendor != PENSANDO]
    plain = pci.find_plain_boards(rest, virtual_machine)
    others = [board for board in others if not pci.is_nvswitch_bridge(board)]
    return Bus(
        root, cpuinfo, functions, boards, candidates, others, plain, find_gpus(functions), models, virtual_machine
    )


def ask_devices(bus: Bus, options: DiscoveryOptions) -> Replies:
    asked_at = machine.read_uptime(bus.root)
    path = options["nicctl_path"]
    executable = locate(bus.root, "nicctl", path) if bus.candidates and not bus.virtual_machine else None
    marks = {board.top.address: _link_marks(board) for board in bus.candidates if executable}
    reply, error = NO_REPLY, None
    why = "nicctl is not run in a VM" if bus.virtual_machine else f"{path or 'nicctl'} is not installed"
    if executable:
        recognised = [board for board in bus.candidates if board.subsystem in bus.models]
        own = [board for board in bus.candidates if not sysfs.is_lent(board)]
        try:
            reply, why = nicctl.read_cards(executable, options["nicctl_timeout"], bus.boards, recognised, own), ""
        except AinicError as failure:
            why, error = "nicctl failed", str(failure)
    unnamed = [board for board in bus.nics if not all(reply.answers.get(board.top.address, nicctl.Answer()).nameplate)]
    nameplates = {board.top.address: sysfs.read_nameplate(board) for board in unnamed}
    try:
        neighbours, lldp_error = lldp.read_neighbours(bus.root) if bus.nics else {}, None
    except AinicError as failure:
        neighbours, lldp_error = {}, f"{failure}, so the cabling is unknown"
    return Replies(reply, nameplates, neighbours, why, error, lldp_error, asked_at, marks)


def _link_marks(board: pci.Board) -> object:
    """While these stay the same, what nicctl said of the card's links is fresh."""
    jacks = [jack for function in board.network_functions for jack in find_jacks(function) or []]
    return [(jack.name, jack.link_up(), jack.drops()) for jack in jacks]


def read_facts(bus: Bus, replies: Replies) -> Facts:
    uptime = machine.read_uptime(bus.root)
    reply, why = replies.nicctl, replies.why_no_nicctl or "nicctl does not report it"
    slots = pci.read_slots(bus.root)
    subsystems = {*bus.models, *(board.subsystem for board in bus.candidates if board.top.address in reply.answers)}
    found = [_card(bus, board, replies, slots) for board in bus.candidates if board.subsystem in subsystems]
    cards = [card for card in found if not card["silence"]]
    strangers = [board for board in bus.candidates if board.subsystem not in subsystems]
    unidentified = [board for board in strangers if board.top.address not in reply.disowned]

    warnings = [
        f"nicctl does not list the Pensando device of subsystem ID {board.subsystem}, so it is no AI NIC"
        for board in strangers
        if board not in unidentified
    ]
    warnings += [
        f"nicctl reports firmware {excerpt(card['firmware_version'])} and the RDMA driver {excerpt(loaded)}"
        for card in cards
        if (loaded := card["driver_firmware_version"]) and loaded != card["firmware_version"]
    ]
    gaps = {"profile": reply.why_no_profile or why, "other": why}
    if replies.why_no_nicctl:
        gaps["port_speed"] = f"{why}, and sysfs shows the speed of live links only"
        warnings += [f"{why}, so all was read from sysfs"] if found and not bus.virtual_machine else []
    unknown = _explain_gaps(cards, gaps, bus.virtual_machine)
    if unidentified:
        unknown["cards"] = (
            f"Pensando subsystem ID {', '.join(sorted({board.subsystem for board in unidentified}))} is neither a "
            f"known AI NIC nor a known DPU, and {why}. Say which it is in ainic_subsystem_ids"
        )
    gpus = None if bus.gpus is None else list(map(read_gpu, bus.gpus))
    hardware = machine.read_hardware(bus.root, bus.cpuinfo, gpus)
    unread = [field for field, value in hardware.items() if value is None and field != "dmi_product_name"]
    unknown.update(dict.fromkeys(unread, "/proc or /sys could not be read"))
    return {
        "cards": cards,
        "unresponsive_cards": [card for card in found if card["silence"]],
        "unidentified_cards": [_card(bus, board, replies, slots) for board in unidentified],
        "unidentified_count": len(unidentified),
        "other_rdma_nics": [_card(bus, board, replies, slots) for board in bus.other_rdma_nics],
        "plain_nics": [sysfs.read_card(bus.root, board, slots) for board in bus.plain_nics],
        "gpus": gpus,
        "answered_cards": sorted(reply.answers),
        "read_at": {"sysfs": uptime, "nicctl": replies.asked_at},
        "virtual_machine": bus.virtual_machine,
        "identity": machine.read_identity(bus.root),
        "hardware": hardware,
        "unknown": unknown,
        "warnings": sorted(set(filter(None, [*warnings, replies.lldp_error]))),
        "nicctl_error": replies.nicctl_error,
    }


def _card(bus: Bus, board: pci.Board, replies: Replies, slots: dict[str, str]) -> Card:
    card = sysfs.read_card(bus.root, board, slots)
    answer = replies.nicctl.answers.get(board.top.address, nicctl.Answer())
    is_amds = board in bus.candidates
    known = bus.models.get(board.subsystem) if is_amds else None
    nameplates = (answer.nameplate, replies.nameplates.get(board.top.address), known)
    card["sku"], card["product_name"], card["serial_number"] = (
        next(filter(readable, texts), None) for texts in zip(*filter(None, nameplates))
    )
    card["model"] = card["sku"] if is_amds else card["model"]
    card["firmware_version"] = answer.firmware_version or card["firmware_version"]
    card["profile"] = answer.profile
    if answer.ports:
        is_fresh = replies.link_marks.get(board.top.address) == _link_marks(board)
        card["ports"] = _join_ports(answer.ports, card["ports"] or [], is_fresh)
    if not card["silence"] and board.top.address in replies.nicctl.unresponsive:
        card["silence"] = "nicctl"
    for port in card["ports"] or []:
        port["neighbour"] = replies.neighbours.get(port["interface"] or "")
    return card


def _join_ports(answers: tuple[nicctl.PortAnswer, ...], seen: list[Port], is_fresh: bool) -> list[Port]:
    """nicctl knows the configured speed, and sees a link go down that the driver does not."""
    one_each = len(seen) == len(answers)
    seen = seen or [unread_port(None)]
    ports: list[Port] = []
    for index, answer in enumerate(answers):
        # Where ports and functions do not pair up, the first function stands for all.
        port = seen[index if one_each else 0].copy()
        if not one_each:
            port["speed"] = port["running_speed"] = None
        kernel_cannot_tell = port["link_up"] is None or (port["link_up"] and not one_each)
        contradicts_kernel = bool(port["link_up"]) and answer.link_up is False
        if port["held_by_pod"]:
            # The pod may have switched it off, so nicctl shows no fault. But neither does the kernel show a repair.
            port["link_up"] = None if contradicts_kernel else port["link_up"]
        elif kernel_cannot_tell or (contradicts_kernel and is_fresh):
            port["link_up"], port["link_source"] = answer.link_up, NICCTL
        port["name"], port["configured_speed"] = answer.name, answer.speed
        port["speed"] = answer.speed or port["speed"]
        ports.append(port)
    return ports


def _explain_gaps(cards: list[Card], gaps: dict[str, str], virtual_machine: bool) -> dict[str, str]:
    reasons = {
        "driver_name": "the driver of a card cannot be read",
        "driver_version": "the version of a driver cannot be read",
        "rdma_devices": "a card shows no RDMA device, which may be in use by a pod",
        **gaps,
    }
    # A guest cannot see the rest, so their lack needs no explanation.
    fields = ["sku", "product_name", "driver_name", "driver_version"]
    if not virtual_machine:
        fields += ["serial_number", "firmware_version", "profile", "ports", "rdma_devices"]
    missing = [field for field in fields if any(card.get(field) is None for card in cards)]
    if not virtual_machine:
        ports = [port for card in cards for port in card["ports"] or [] if not port["held_by_pod"]]
        missing += [f"port_{field}" for field in ("speed", "link_up") if any(port.get(field) is None for port in ports)]
    return {field: reasons.get(field, reasons["other"]) for field in missing}
