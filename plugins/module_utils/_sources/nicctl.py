"""Ask AMD's nicctl about the cards, and check its replies against the PCI bus."""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple

from .._errors import AinicError, excerpt
from .commands import Command, run_together
from .files import readable
from .pci import Board
from .vpd import Nameplate

QUERIES = (["card"], ["port"], ["card", "profile"])
NO_CARDS = b"No AMD NICs detected"

# One card's part of a reply, as nicctl printed it.
Entry = dict[str, Any]


class PortAnswer(NamedTuple):
    name: str | None
    # As configured, whatever the link's state.
    speed: str | None
    link_up: bool | None


class Answer(NamedTuple):
    """What nicctl says of one card."""

    nameplate: Nameplate = Nameplate()
    firmware_version: str | None = None
    ports: tuple[PortAnswer, ...] = ()
    profile: str | None = None


class Reply(NamedTuple):
    """Each card is known by its PCI address."""

    answers: dict[str, Answer]
    unresponsive: list[str]
    # Devices of unknown ID that nicctl does not list.
    disowned: list[str]
    why_no_profile: str = ""


def read_cards(
    executable: str, timeout: float, boards: list[Board], recognised: list[Board], own: list[Board]
) -> Reply:
    """`own` are the boards that are neither DPUs nor lent to a guest."""
    card_query, port_query, profile_query = run_together(
        [[executable, "show", *query, "--json"] for query in QUERIES], timeout
    )
    expected = [board for board in recognised if board in own]
    says_none = not expected and NO_CARDS in card_query.stdout + card_query.stderr
    listed = {} if says_none else _match_boards(card_query, boards)
    if expected and not any(board.top.address in listed for board in own):
        raise card_query.error("omits every card that the PCI bus shows")
    replies = _entries(port_query) if listed else {}
    ports = {address: _ports(replies.get(entry["id"], {})) for address, entry in listed.items()}
    if listed and not any(ports.values()):
        raise port_query.error("omits the ports of every card")

    # What nicctl lists is an AI NIC whatever its ID, and so is every other board with that ID.
    subsystems = {board.subsystem for board in boards if board in recognised or board.top.address in listed}
    cards = [board for board in boards if board.subsystem in subsystems]
    silent = [board.top.address for board in cards if not ports.get(board.top.address)]
    # With a card that is unwell, nicctl fails and still prints the others. With none, nothing explains a failure.
    if listed and not silent:
        _refuse_if_failed(card_query)
        _refuse_if_failed(port_query)
    try:
        profiles = _entries(profile_query) if silent or not profile_query.problem else {}
        why_no_profile = profile_query.error(profile_query.problem or "did not name a profile for every card")
    except AinicError as error:
        profiles, why_no_profile = {}, error
    return Reply(
        {address: _answer(card, ports[address], profiles.get(card["id"], {})) for address, card in listed.items()},
        [board.top.address for board in cards if board.top.address in silent and board in own],
        [board.top.address for board in boards if board not in cards],
        str(why_no_profile),
    )


def _match_boards(query: Command, boards: list[Board]) -> dict[str, Entry]:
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
    if not listed:
        _refuse_if_failed(query)
    return listed


def _refuse_if_failed(query: Command) -> None:
    if query.problem:
        raise query.error(query.problem + _advice(query))


def _entries(query: Command) -> dict[str, Entry]:
    """Index a reply by card ID."""
    text = query.stdout.decode(errors="replace") if query.finished else ""
    # Lines of warning may come before it.
    start = re.search(r"^[ \t]*(\{)", text, re.MULTILINE)
    try:
        nics = json.JSONDecoder().raw_decode(text, start.start(1) if start else len(text))[0]["nic"]
        entries = {nic["id"]: nic for nic in nics}
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise query.error((query.problem or "printed no JSON list of cards") + _advice(query)) from error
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
    return readable(entry) if isinstance(entry, str) else None


def _ports(entry: Entry) -> tuple[PortAnswer, ...]:
    replies = entry.get("port")
    if not isinstance(replies, list):
        return ()
    ports = []
    for reply in replies:
        status = _text(reply, "status", "operational_status")
        name = _text(reply, "spec", "name")
        speed = _text(reply, "spec", "port_speed")
        ports.append(PortAnswer(name, speed, status.upper() == "UP" if status else None))
    return tuple(sorted(ports, key=lambda port: [int(number) for number in re.findall(r"\d{1,9}", port.name or "")]))


def _answer(card: Entry, ports: tuple[PortAnswer, ...], profile_entry: Entry) -> Answer:
    nameplate = Nameplate(*(_text(card, field) for field in Nameplate._fields))
    return Answer(nameplate, _text(card, "firmware_version"), ports, _profile(profile_entry))


def _profile(entry: Entry) -> str | None:
    """None if it is unknown, and "" for a card that has none."""
    profiles = entry.get("profile")
    if not isinstance(profiles, list):
        return None
    return _text(profiles[0], "name") if profiles else ""
