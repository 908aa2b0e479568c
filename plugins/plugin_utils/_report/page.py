"""Arrange the audit report for the HTML template."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import jinja2

from ...module_utils._model import Card
from .._settings import ROLE_FOLDER
from .audit import AuditedHost, Report
from .findings import FINDING_KINDS

MOST_BARS = 8
COLUMNS = ("Host", "Node", "Cards", "Model", "Firmware", "Profile", "Speed", "Classes", "Findings")
OPERATOR_SIGNS = {"Gt": ">", "Lt": "<", "Gte": "≥", "Lte": "≤", "In": "in", "NotIn": "not in"}


def render_page(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROLE_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    hosts = report["hosts"]
    cards = [card for host in hosts if not host["virtual_machine"] for card in host["cards"]]
    findings = {kind: [f for f in report["findings"] if f["kind"] == kind] for kind in FINDING_KINDS}
    kinds_by_host: dict[str | None, dict[str, None]] = {}
    for finding in report["findings"]:
        kinds_by_host.setdefault(finding["host"], {})[finding["kind"]] = None
    return environment.get_template("report.html.j2").render(
        report=report,
        card_count=sum(len(host["cards"]) for host in hosts),
        findings=[(kind, FINDING_KINDS[kind], found) for kind, found in findings.items() if found],
        charts=[
            ("Firmware", "cards", _bars(card["firmware_version"] for card in cards)),
            ("Profile", "cards", _bars(card["profile"] for card in cards)),
            ("Port speed", "ports", _bars(_speeds(cards))),
        ],
        misses={name: _misses(name, hosts) for name in report["classes"]},
        columns=COLUMNS,
        rows=[_row(host, kinds_by_host.get(host["name"], {})) for host in hosts],
    )


def _shown(value: str | None) -> str:
    return "unknown" if value is None else value or "none"


def _speeds(cards: list[Card]) -> list[str | None]:
    return [port["speed"] for card in cards for port in card["ports"] or []]


def _bars(values: Iterable[str | None]) -> list[tuple[str, int, float]]:
    """Return each value with its count and its length in percent."""
    ranked = sorted(Counter(map(_shown, values)).items(), key=lambda item: (-item[1], item[0]))
    if len(ranked) > MOST_BARS:
        rest = ranked[MOST_BARS - 1 :]
        ranked = [*ranked[: MOST_BARS - 1], (f"{len(rest)} others", sum(count for _value, count in rest))]
    total = sum(count for _value, count in ranked)
    return [(value, count, round(100 * count / total, 1)) for value, count in ranked]


def _misses(name: str, hosts: list[AuditedHost]) -> list[tuple[tuple[str, str, str], list[str]]]:
    """Group the hosts by requirement, wanted value and found value."""
    groups: dict[tuple[str, str, str], list[str]] = {}
    for host in hosts:
        for unmet in host["classes"][name]["unmet"] if name in host["classes"] else []:
            wanted = f"{OPERATOR_SIGNS.get(unmet['operator'], unmet['operator'])} {', '.join(unmet['values'])}"
            found = ", ".join(map(_shown, unmet["found"])) or "none"
            groups.setdefault((unmet["key"], wanted, found), []).append(host["name"])
    return sorted(groups.items())


def _row(host: AuditedHost, kinds: Iterable[str]) -> list[object]:
    def distinct(values: Iterable[str | None]) -> str:
        return ", ".join(sorted(set(map(_shown, values))))

    cards = [] if host["virtual_machine"] else host["cards"]
    return [
        host["name"],
        host["node"] or "",
        "?" if host["hardware"] is None else "VM" if host["virtual_machine"] else len(cards),
        distinct(card["sku"] for card in host["cards"]),
        distinct(card["firmware_version"] for card in cards),
        distinct(card["profile"] for card in cards),
        distinct(_speeds(cards)),
        ", ".join(sorted(name for name, verdict in host["classes"].items() if verdict["member"])),
        ", ".join(kinds),
    ]
