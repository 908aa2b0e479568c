"""Arrange the audit report for the HTML page, which answers: which card do I walk to?"""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from ...module_utils._model.facts import Card
from ...module_utils._rules.cards import describe, describe_neighbour, is_lent
from .._settings import ROLE_FOLDER
from .findings import FINDING_KINDS
from .model import AuditedHost, Finding, Report, all_cards, fabric_cards

MOST_BARS = 8
COLUMNS = ("Host", "Node", "Cards", "Model", "Firmware", "Profile", "Speed", "Classes", "Findings")
OPERATOR_SIGNS = {"Gt": ">", "Lt": "<", "Gte": "≥", "Lte": "≤", "In": "", "NotIn": "other than"}
LINK_STATES = {True: "up", False: "down", None: "unknown"}


class Bar(NamedTuple):
    value: str
    number: int
    percent: float
    # False for the bar that sums up the rest.
    is_value: bool = True


# The script reads these two by position, which keeps the page of a large fleet small.


class CardEntry(NamedTuple):
    address: str
    # One of sound, faulty, unknown, away and outside.
    state: str
    fields: list[str]
    findings: list[str]


class HostEntry(NamedTuple):
    cells: list[str]
    leaf_group: str
    cards: list[CardEntry]
    findings: list[str]


def render_page(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROLE_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    findings = sorted(report["findings"], key=lambda finding: _natural(finding["host"] or ""))
    by_host: dict[str | None, list[Finding]] = {}
    for finding in findings:
        by_host.setdefault(finding["host"], []).append(finding)
    hosts = sorted(report["hosts"], key=lambda host: (host["name"] not in by_host, _natural(host["name"])))
    cards = [card for host in hosts for card in fabric_cards(host)]
    by_kind = {kind: [finding for finding in findings if finding["kind"] == kind] for kind in FINDING_KINDS}
    return environment.get_template("report.html.j2").render(
        report=report,
        made_at=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
        clusters=sorted({host["cluster"] for host in hosts if host["cluster"]}),
        card_count=len(cards),
        troubled=[name for name in by_host if name],
        findings=[(kind, FINDING_KINDS[kind], found) for kind, found in by_kind.items() if found],
        charts=[
            ("Model", "cards", _bars(card["model"] for card in cards)),
            ("Firmware", "cards", _bars(card["firmware_version"] for card in cards)),
            ("Profile", "cards", _bars(card["profile"] for card in cards if card["profile"] is not None)),
            ("Port speed", "ports", _bars(_speeds(cards))),
        ],
        misses={name: _misses(name, hosts) for name in report["classes"]},
        columns=COLUMNS,
        hosts=[
            _host_entry(host, group, by_host.get(host["name"], [])) for host, group in zip(hosts, _leaf_groups(hosts))
        ],
        link=_link,
    )


def _link(*fields: str | None) -> str:
    """The address of the page, filtered on exactly these."""
    return "#" + quote(" ".join('"' + field.replace('"', '""') + '"' for field in fields if field), errors="replace")


def _natural(name: str) -> list[tuple[str, int]]:
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d{0,18})", name)]


def _shown(value: str | None) -> str:
    return "unknown" if value is None else value or "none"


def _speeds(cards: list[Card]) -> list[str | None]:
    return [port["speed"] for card in cards for port in card["ports"] or [] if port["speed"] or port["link_up"] is None]


def _bars(values: Iterable[str | None]) -> list[Bar]:
    ranked = sorted(Counter(map(_shown, values)).items(), key=lambda item: (-item[1], item[0]))
    total = sum(number for _value, number in ranked)
    bars = [Bar(value, number, round(100 * number / total, 1)) for value, number in ranked]
    if len(bars) <= MOST_BARS:
        return bars
    rest = sum(number for _value, number in ranked[MOST_BARS - 1 :])
    return [
        *bars[: MOST_BARS - 1],
        Bar(f"{len(bars) - MOST_BARS + 1} others", rest, round(100 * rest / total, 1), False),
    ]


def _misses(name: str, hosts: list[AuditedHost]) -> list[tuple[tuple[str, str, str], list[str]]]:
    """Group the hosts by requirement, wanted value and found value."""
    groups: dict[tuple[str, str, str], list[str]] = {}
    for host in hosts:
        for unmet in host["classes"][name]["unmet"] if name in host["classes"] else []:
            wanted = f"{OPERATOR_SIGNS.get(unmet['operator'], unmet['operator'])} {', '.join(unmet['values'])}"
            found = ", ".join(map(_shown, unmet["found"])) or "none"
            groups.setdefault((unmet["key"], wanted, found), []).append(host["name"])
    return sorted(groups.items())


def _leaf_groups(hosts: list[AuditedHost]) -> list[str]:
    """A host whose label is unknown, as for a dead link, is shown beside those on its switches."""
    labels = [host["labels"].get("fabric.nicfleet/leaf-group") for host in hosts]
    ports = [[port for card in fabric_cards(host) for port in card["ports"] or []] for host in hosts]
    switches = [[port["neighbour"]["switch"] for port in own if port["neighbour"]] for own in ports]
    groups = {switch: label for label, own in zip(labels, switches) if label for switch in own}
    votes = [Counter(groups.get(switch) or min(own) for switch in own) for own in switches]
    return [label or max(vote, key=vote.__getitem__, default="") for label, vote in zip(labels, votes)]


def _host_entry(host: AuditedHost, group: str, findings: list[Finding]) -> HostEntry:
    def distinct(values: Iterable[str | None]) -> str:
        return ", ".join(sorted(set(map(_shown, values))))

    cards = fabric_cards(host)
    addresses = {card["pci_address"] for card in all_cards(host)}
    cells = [
        host["name"],
        host["node"] or "",
        "?" if host["hardware"] is None else f"{len(cards)} (VM)" if host["virtual_machine"] else str(len(cards)),
        distinct(card["model"] for card in cards),
        distinct(card["firmware_version"] for card in cards),
        distinct(card["profile"] for card in cards if card["profile"] is not None),
        distinct(_speeds(cards)),
        ", ".join(sorted(name for name, verdict in host["classes"].items() if verdict["member"])),
        ", ".join(dict.fromkeys(finding["kind"] for finding in findings)),
    ]
    return HostEntry(
        cells,
        group,
        [
            _card_entry(card, host, [f for f in findings if f["card"] == card["pci_address"]])
            for card in all_cards(host)
        ],
        [f"{finding['kind']}: {finding['detail']}" for finding in findings if finding["card"] not in addresses],
    )


def _card_entry(card: Card, host: AuditedHost, findings: list[Finding]) -> CardEntry:
    ports = card["ports"] or []
    if findings or card["pci_address"] not in host["fabric_cards"]:
        state = "faulty" if findings else "outside"
    elif is_lent(card) or (ports and all(port["held_by_pod"] for port in ports)):
        state = "away"
    else:
        state = "unknown" if host["health"] is None else "sound"
    fields = [*describe(card).split(", "), _shown(card["model"]), _shown(card["firmware_version"]), card["profile"]]
    for port in ports:
        fields += [f"link {LINK_STATES[port['link_up']]}", port["speed"], describe_neighbour(port)]
    # The card's place, with which each detail starts, is among the fields.
    details = [": ".join([finding["kind"], *finding["detail"].split(": ", 1)[1:]]) for finding in findings]
    return CardEntry(card["pci_address"], state, list(filter(None, fields)), details)
