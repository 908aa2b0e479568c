"""Find cables that go to another switch than on the hosts around them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Optional

from ...module_utils._history.records import History
from ...module_utils._rules.cards import describe_neighbour
from .model import AuditedHost, Finding, card_finding, fabric_cards

# The switch of each port of each card, in PCI order.
Cabling = tuple[tuple[Optional[str], ...], ...]


def miscabled(hosts: list[AuditedHost], outside: Iterable[Cabling]) -> list[Finding]:
    """The cablings of Nodes outside the audit have a vote too."""
    cablings = {host["name"]: _cabling(host) for host in hosts}
    # Most hosts are cabled like many others, so each way of cabling is compared only once.
    tally = Counter([*cablings.values(), *outside])
    by_switch: dict[str, set[Cabling]] = {}
    for cabling in tally:
        for switch in _switches(cabling):
            by_switch.setdefault(switch, set()).add(cabling)
    wrong = {cabling: _wrong_ports(cabling, tally, by_switch) for cabling in set(cablings.values())}

    findings: list[Finding] = []
    for host in hosts:
        for (card_index, port_index), right in wrong[cablings[host["name"]]].items():
            card = fabric_cards(host)[card_index]
            port = (card["ports"] or [])[port_index]
            what = f"is cabled to {describe_neighbour(port)}, and should be to {right}"
            findings.append(card_finding(host["name"], "miscabled", card, what, port))
    return findings


def cabling_in(history: History) -> Cabling:
    cards = sorted((card for card in history.cards if not card.is_gone), key=lambda card: card.address)
    return tuple(tuple(port.switch for port in card.ports) for card in cards)


def _cabling(host: AuditedHost) -> Cabling:
    ports = [card["ports"] or [] for card in fabric_cards(host)]
    return tuple(tuple(port["neighbour"]["switch"] if port["neighbour"] else None for port in own) for own in ports)


def _switches(cabling: Cabling) -> list[str]:
    return [switch for card in cabling for switch in card if switch]


def _wrong_ports(
    cabling: Cabling, tally: Counter[Cabling], by_switch: dict[str, set[Cabling]]
) -> dict[tuple[int, int], str]:
    switches = _switches(cabling)
    shared = Counter(other for switch in switches for other in by_switch[switch])
    # On a host that has lost a card, the later ones have moved up, so only hosts of one shape are compared.
    shape = list(map(len, cabling))
    peers = [other for other, count in shared.items() if 2 * count > len(switches) and list(map(len, other)) == shape]
    wrong = {}
    for card, ports in enumerate(cabling):
        for port, switch in enumerate(ports):
            usual = _usual_switch(card, port, peers, tally)
            if switch and usual and usual != switch:
                wrong[card, port] = usual
    return wrong


def _usual_switch(card: int, port: int, peers: list[Cabling], tally: Counter[Cabling]) -> str | None:
    """The one that this port hears on most of the hosts on which it hears any."""
    votes: Counter[str] = Counter()
    for peer in peers:
        if switch := peer[card][port]:
            votes[switch] += tally[peer]
    return next((switch for switch, count in votes.items() if 2 * count > votes.total()), None)
