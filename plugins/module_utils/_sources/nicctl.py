"""Ask AMD's nicctl about the cards, and check its replies against the PCI bus."""

from __future__ import annotations

import json
import os
import re
import shutil
from typing import Any, NamedTuple

from .._errors import AinicError, excerpt
from .._model import Port
from .commands import Command, run_together
from .pci import Board
from .vpd import Nameplate

QUERIES = (["card"], ["port"], ["card", "profile"])
NO_CARDS = b"No AMD NICs detected"

# One card's part of a reply, as nicctl printed it.
Entry = dict[str, Any]


class Answer(NamedTuple):
    """What nicctl says of one card."""

    nameplate: Nameplate
    firmware_version: str | None = None
    ports: list[Port] | None = None
    profile: str | None = None


def locate(root: str, path: str | None) -> str | None:
    if path:
        return shutil.which(path) or (path if os.path.exists(path) else None)
    folders = [*os.get_exec_path(), "/usr/sbin"]
    return shutil.which("nicctl", path=os.pathsep.join(root + folder for folder in folders if os.path.isabs(folder)))


def read_cards(
    executable: str, timeout: float, boards: list[Board], expected: list[Board]
) -> tuple[dict[str, Answer], str]:
    """Return the answer for each listed card by PCI address, and why a profile is missing."""
    card_query, port_query, profile_query = run_together(
        [[executable, "show", *query, "--json"] for query in QUERIES], timeout
    )
    listed = _match_boards(card_query, boards, expected)
    if not listed:
        return {}, ""
    ports = _entries(port_query)
    try:
        profiles = _entries(profile_query)
        profile_problem = str(profile_query.error("did not name a profile for every card"))
    except AinicError as error:
        profiles, profile_problem = {}, str(error)
    cards = {
        address: Answer(
            Nameplate(*(_text(entry, field) for field in Nameplate._fields)),
            _text(entry, "firmware_version"),
            _ports(port_query, ports.get(entry["id"], {}), address),
            _profile(profiles.get(entry["id"], {})),
        )
        for address, entry in listed.items()
    }
    return cards, profile_problem


def _match_boards(query: Command, boards: list[Board], expected: list[Board]) -> dict[str, Entry]:
    if not expected and NO_CARDS in query.stdout + query.stderr:
        return {}
    tops = {address: board.top.address for board in boards for address in board.addresses}
    listed: dict[str, Entry] = {}
    for entry in _entries(query).values():
        addresses = [(_text(entry, field) or "").lower() for field in ("pcie_bdf", "eth_bdf")]
        top = tops.get(addresses[0]) or tops.get(addresses[1])
        if top is None:
            raise query.error(f"lists a card at {excerpt(addresses[0])} that is not on the PCI bus")
        if top in listed:
            raise query.error(f"lists two cards at {top}")
        listed[top] = entry
    # What nicctl lists is an AI NIC whatever its ID, and so is every other board with that ID.
    subsystems = {board.subsystem for board in boards if board in expected or board.top.address in listed}
    missing = [b.top.address for b in boards if b.subsystem in subsystems and b.top.address not in listed]
    if missing:
        raise query.error(f"omits the card at {', '.join(missing)} that the PCI bus shows")
    return listed


def _entries(query: Command) -> dict[str, Entry]:
    """Index a reply by card ID."""
    # With one card unwell, nicctl fails and still prints the others. That must not pass for a smaller host.
    if query.problem:
        raise query.error(query.problem + _advice(query))
    try:
        nics = json.loads(query.stdout.decode(errors="replace"))["nic"]
        entries = {nic["id"]: nic for nic in nics}
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise query.error("printed no JSON list of cards" + _advice(query)) from error
    if len(entries) != len(nics):
        raise query.error("gives two cards the same id")
    return entries


def _advice(query: Command) -> str:
    if b"Invalid card handle" in query.stdout + query.stderr:
        return " (it needs lspci: is pciutils installed?)"
    return " (it needs root, and did not run as root)" if os.geteuid() else ""


def _text(entry: Any, *path: str) -> str | None:
    for field in path:
        entry = entry.get(field) if isinstance(entry, dict) else None
    return entry if isinstance(entry, str) and entry else None


def _ports(query: Command, entry: Entry, address: str) -> list[Port]:
    replies = entry.get("port")
    if not replies or not isinstance(replies, list):
        raise query.error(f"omits the ports of the card at {address}")
    ports: list[Port] = []
    for reply in replies:
        status = _text(reply, "status", "operational_status")
        name, speed = _text(reply, "spec", "name"), _text(reply, "spec", "port_speed")
        ports.append({"name": name, "speed": speed, "link_up": status.upper() == "UP" if status else None})
    return sorted(ports, key=lambda port: [int(number) for number in re.findall(r"\d{1,9}", port["name"] or "")])


def _profile(entry: Entry) -> str | None:
    profiles = entry.get("profile")
    if not isinstance(profiles, list):
        return None
    return _text(profiles[0], "name") if profiles else ""
