"""Compare the cards with those of an earlier report."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...module_utils._atomic import read_file
from ...module_utils._errors import AinicError
from ...module_utils._history.places import Place, fault_at
from ...module_utils._rules.cards import describe_neighbour
from .model import FORMAT_VERSION, AuditedHost, CardChange, Finding, all_cards, as_finding


class Trace(NamedTuple):
    """What is compared of a card."""

    address: str
    slot: str | None
    serial: str | None
    firmware: str | None
    neighbours: list[str]
    interfaces: list[str]

    @property
    def place(self) -> Place:
        switch, _separator, port = next(filter(None, self.neighbours), "").partition(" port ")
        return Place(self.serial, ", ".join(self.interfaces) or None, switch or None, port or None)


class EarlierHost(NamedTuple):
    cards: list[Trace]
    # A report of release 1.0.0 has AMD's cards only.
    has_all_vendors: bool


Baseline = dict[str, EarlierHost]
# That of 5,000 hosts has about 70.
LARGEST_BASELINE_MIB = 256


def read_baseline(path: str, next_report: str) -> Baseline:
    content = read_file(path, LARGEST_BASELINE_MIB)
    if content is None:
        if os.path.realpath(path) == os.path.realpath(next_report):
            return {}  # This is the first of a series.
        raise AinicError(f"ainic_baseline names {path}, which does not exist")
    try:
        report = json.loads(content)
        if report["format_version"] > FORMAT_VERSION:
            raise AinicError(f"The baseline {path} is from a later release. Upgrade the collection")
        if "status" in report:
            raise AinicError(f"The baseline {path} is the fleet's status, which reads no card. Name an audit's report")
        return {host["name"]: _earlier(host) for host in report["hosts"] if _is_whole(host)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AinicError(f"The baseline {path} is not the report.json of an audit") from None


def from_json(text: str) -> Baseline:
    return {
        name: EarlierHost([Trace(*card) for card in cards], flag) for name, (cards, flag) in json.loads(text).items()
    }


def _is_whole(host: Any) -> bool:
    return host["hardware"] is not None and "cards" not in host["unknown"]


def _earlier(host: Any) -> EarlierHost:
    cards = [card for field in ("cards", "unresponsive_cards", "other_rdma_nics") for card in host.get(field, [])]
    return EarlierHost(list(map(_trace, cards)), "other_rdma_nics" in host)


def _trace(card: Any) -> Trace:
    neighbours = [describe_neighbour(port) if "neighbour" in port else "" for port in card["ports"] or []]
    slot, serial, firmware = map(_text, (card.get("slot"), card["serial_number"], card["firmware_version"]))
    interfaces = [_text(port.get("interface")) for port in card["ports"] or []]
    address = _text(card["pci_address"]) or ""
    return Trace(address, slot, serial, firmware, [_text(one) or "" for one in neighbours], [*filter(None, interfaces)])


def _text(value: str | None) -> str | None:
    """What no report could be written with, such as half of a character, is escaped."""
    return None if value is None else value.encode(errors="backslashreplace").decode()


def changes_since(baseline: Baseline, host: AuditedHost) -> Iterator[CardChange]:
    earlier = baseline.get(host["name"])
    if not (earlier and _is_whole(host)):
        return

    def change(kind: str, card: Trace, before: str | None, after: str | None, what: str) -> CardChange:
        place = f"slot {card.slot}, {card.address}" if card.slot else card.address
        fault = fault_at(kind, card.address, f"{place}: {what}", card.place)
        return {**as_finding(host["name"], fault), "slot": card.slot, "before": before, "after": after}

    cards = [card for card in all_cards(host) if earlier.has_all_vendors or card not in host["other_rdma_nics"]]
    for old, new in _pairs(earlier.cards, list(map(_trace, cards))):
        if old and not new:
            yield change("card-gone", old, old.serial, None, f"serial {old.serial or 'unknown'} is gone")
        elif new and not old:
            yield change("card-added", new, None, new.serial, f"serial {new.serial or 'unknown'} is new")
        elif old and new:
            for kind, name, before, after in (
                ("card-replaced", "serial", old.serial, new.serial),
                ("card-moved", "address", old.address, new.address),
                ("firmware-changed", "firmware", old.firmware, new.firmware),
                *(("neighbour-changed", "neighbour", *pair) for pair in zip(old.neighbours, new.neighbours)),
            ):
                # What could not be read has not changed.
                if before and after and before != after:
                    yield change(kind, new, before, after, f"{name} {before} -> {after}")


def gone_finding(change: CardChange) -> Finding:
    place = Place(change["serial"], change["interface"], change["switch"], change["switch_port"])
    return as_finding(change["host"], fault_at(change["kind"], change["card"], change["detail"], place))


def _agree(old: Trace, new: Trace, fields: tuple[str, ...]) -> bool:
    return all(getattr(old, field) and getattr(old, field) == getattr(new, field) for field in fields)


def _pairs(old: list[Trace], new: list[Trace]) -> list[tuple[Trace | None, Trace | None]]:
    """By serial before address, because new hardware can renumber the PCI bus."""
    old = old.copy()
    new = new.copy()
    pairs: list[tuple[Trace | None, Trace | None]] = []
    for fields in (("serial", "address"), ("serial",), ("slot",), ("address",)):
        for card in list(old):
            same = [other for other in new if _agree(card, other, fields)]
            if same:
                pairs.append((card, same[0]))
                old.remove(card)
                new.remove(same[0])
    return [*pairs, *((card, None) for card in old), *((None, card) for card in new)]
