"""Arrange a report for the HTML page, which answers: which card do I walk to?"""

from __future__ import annotations

import functools
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from .._settings import ROLE_FOLDER
from .findings import FINDING_KINDS, NOTE_KINDS
from .model import AuditedHost, Finding, Report, fabric_cards, most_troubled
from .page_hosts import COLUMNS, Fleet, port_speeds, shown

MOST_BARS = 8
MOST_TROUBLED = 10


class Bar(NamedTuple):
    value: str
    number: int
    percent: float
    # False for the bar that sums up the rest.
    is_value: bool = True


class Section(NamedTuple):
    """The findings, notes or changes of one kind."""

    style: str
    title: str
    kind: str
    entries: list[Finding]


def render_page(report: Report) -> Iterator[str]:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROLE_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["natural"] = lambda names: sorted(names, key=_natural)
    troubled = {finding["host"] for finding in report["findings"] if finding["host"]}
    hosts = sorted(report["hosts"], key=lambda host: (host["name"] not in troubled, _natural(host["name"])))
    cards = [card for host in hosts for card in fabric_cards(host)]
    return environment.get_template("report.html.j2").generate(
        report=report,
        title="Fleet status" if "status" in report else "Fabric audit",
        made_at=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
        clusters=sorted({host["cluster"] for host in hosts if host["cluster"]}),
        card_count=len(cards),
        troubled=troubled,
        sections=_sections(report),
        most_troubled=most_troubled(report)[:MOST_TROUBLED],
        charts=[
            ("Model", "cards", _bars(card["model"] for card in cards)),
            ("Firmware", "cards", _bars(card["firmware_version"] for card in cards)),
            ("Profile", "cards", _bars(card["profile"] for card in cards if card["profile"] is not None)),
            ("Port speed", "ports", _bars(port_speeds(cards))),
        ],
        misses={name: _misses(name, hosts) for name in report["classes"]},
        columns=COLUMNS,
        fleet=Fleet(report, hosts),
        link=_link,
    )


def _sections(report: Report) -> list[Section]:
    sections = []
    for kind, entries in _by_kind(report["findings"]):
        sections.append(Section("finding", FINDING_KINDS.get(kind, "A label names a fault"), kind, entries))
    for kind, entries in _by_kind(change for change in report.get("changes", []) if change["kind"] != "card-gone"):
        sections.append(Section("note", "Since the baseline", kind, entries))
    for kind, entries in _by_kind(report["notes"]):
        sections.append(Section("note", NOTE_KINDS.get(kind, "Known or ignored"), kind, entries))
    return sections


def _by_kind(findings: Iterable[Finding]) -> list[tuple[str, list[Finding]]]:
    """The gravest kind first."""
    by_kind: dict[str, list[Finding]] = {kind: [] for kind in FINDING_KINDS}
    for finding in sorted(findings, key=lambda finding: _natural(finding["host"] or "")):
        by_kind.setdefault(finding["kind"], []).append(finding)
    return [(kind, entries) for kind, entries in by_kind.items() if entries]


def _link(*fields: str | None) -> str:
    """The address of the page, filtered on exactly these."""
    return "#" + quote(" ".join('"' + field.replace('"', '""') + '"' for field in fields if field), errors="replace")


@functools.cache
def _natural(name: str) -> list[tuple[str, int]]:
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d{0,18})", name)]


def _bars(values: Iterable[str | None]) -> list[Bar]:
    ranked = sorted(Counter(map(shown, values)).items(), key=lambda item: (-item[1], item[0]))
    total = sum(number for _value, number in ranked)
    bars = [Bar(value, number, round(100 * number / total, 1)) for value, number in ranked]
    if len(bars) <= MOST_BARS:
        return bars
    rest = sum(number for _value, number in ranked[MOST_BARS - 1 :])
    return [
        *bars[: MOST_BARS - 1],
        Bar(f"{len(bars) - MOST_BARS + 1} others", rest, round(100 * rest / total, 1), False),
    ]


def _misses(name: str, hosts: list[AuditedHost]) -> list[tuple[str, list[str]]]:
    """The hosts that miss this class, by each reason."""
    groups: dict[str, list[str]] = {}
    for host in hosts:
        for reason in filter(None, host["misses"].get(name, "").split("; ")):
            groups.setdefault(reason, []).append(host["name"])
    return sorted(groups.items())
