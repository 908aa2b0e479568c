"""Name the group of leaf switches that a host is cabled to, so that groups neither merge nor split."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from .._history.records import History, LeafGroup
from .spelling import as_reported, short_hash


class Switch(NamedTuple):
    name: str
    chassis: str

    @property
    def digest(self) -> str:
        return short_hash(f"{self.name}\n{self.chassis}")


class Cabling(NamedTuple):
    """What a host's fabric ports hear, or last heard."""

    switches: frozenset[Switch]
    # Whether each cabled port is among them.
    is_whole: bool
    stored: LeafGroup | None

    @property
    def digests(self) -> list[str]:
        return sorted(switch.digest for switch in self.switches)

    @property
    def is_new(self) -> bool:
        """It hears a switch that no run has chosen its group for."""
        return not set(self.digests) <= set(self.stored.switches if self.stored else ())

    def lasting_group(self) -> str | None:
        """The stored one, if the host is still on at least half of the switches that it was chosen for."""
        if not (self.stored and self.stored.switches):
            return None
        shared = set(self.digests).intersection(self.stored.switches)
        return self.stored.name if 2 * len(shared) >= len(self.stored.switches) else None


def cabling_of(history: History) -> Cabling:
    ports = [port for card in history.cards if not card.is_gone for port in card.ports]
    heard = Counter(Switch(port.switch, port.chassis or "") for port in ports if port.switch)
    # Beside a switch that three ports in four hear, any other is at the end of a wrong cable.
    main = [switch for switch, count in heard.items() if 4 * count >= 3 * sum(heard.values())]
    # A port counts as cabled if the port of its number has been up on any card.
    cards = [card.ports for card in history.cards if not card.is_gone]
    cabled = {number for own in cards for number, port in enumerate(own) if port.was_up}
    is_whole = all(port.switch for own in cards for number, port in enumerate(own) if number in cabled)
    return Cabling(frozenset(main or heard), is_whole, history.leaf_group)


def own_group(cabling: Cabling, shared_names: Collection[str] | None = None, taken: Collection[str] = ()) -> str | None:
    """The first of its switches that does not name another group."""
    if not (cabling.switches and cabling.is_whole):
        return None
    shared = _shared_names(cabling.switches) if shared_names is None else shared_names
    names = [_goes_by(switch, shared) for switch in cabling.switches]
    return min(names, key=lambda name: (name in taken, name))


def _goes_by(switch: Switch, shared_names: Collection[str]) -> str:
    is_ambiguous = as_reported(switch.name) in shared_names
    return switch.chassis if is_ambiguous and switch.chassis else switch.name


def choose_groups(hosts: list[Cabling], others: list[Cabling]) -> list[str | None]:
    """Give each host the commonest group among those that share more than half of its switches."""
    everyone = [*hosts, *others]
    shared_names = _shared_names(switch for cabling in everyone for switch in cabling.switches)
    # Most hosts are cabled like many others, so each set of switches is compared only once.
    sizes = Counter(cabling.switches for cabling in everyone)
    by_switch: dict[Switch, list[frozenset[Switch]]] = {}
    for switches in sizes:
        for switch in switches:
            by_switch.setdefault(switch, []).append(switches)
    holders: dict[str | None, set[frozenset[Switch]]] = {}
    for cabling in everyone:
        holders.setdefault(cabling.lasting_group(), set()).add(cabling.switches)

    @functools.cache
    def names_of_other_groups(switches: frozenset[Switch]) -> set[str]:
        """A wrong cable leads to a switch that strangers are named for, or that as many of them hear."""
        taken = set()
        for switch in switches:
            name = _goes_by(switch, shared_names)
            strangers = sum(sizes[other] for other in by_switch[switch] if _are_strangers(switches, other))
            is_more_theirs = 2 * strangers >= sum(sizes[other] for other in by_switch[switch])
            holding = holders.get(name, ())
            if is_more_theirs or (holding and all(_are_strangers(switches, other) for other in holding)):
                taken.add(name)
        return taken

    ballots: dict[frozenset[Switch], Counter[tuple[str, bool]]] = {}
    for cabling in everyone:
        lasting = cabling.lasting_group()
        vote = lasting or own_group(cabling, shared_names, names_of_other_groups(cabling.switches))
        ballots.setdefault(cabling.switches, Counter()).update([(vote, bool(lasting))] if vote else [])

    def winner(switches: frozenset[Switch]) -> str | None:
        overlaps = Counter(other for switch in switches for other in by_switch[switch])
        peers = [other for other, count in overlaps.items() if 2 * count > len(switches)]
        votes: Counter[str] = Counter()
        lasting = set()
        for peer in peers:
            for (name, is_lasting), count in ballots[peer].items():
                votes[name] += count
                lasting.update([name] if is_lasting else [])
        heard = Counter(text for peer in peers for switch in peer for text in switch)
        # In a tie, a name that Nodes have already wins, and then that of a switch which most of them hear.
        return min(votes, key=lambda name: (-votes[name], name not in lasting, -heard[name], name), default=None)

    winners = {switches: winner(switches) for switches in {cabling.switches for cabling in hosts}}
    return [winners[cabling.switches] for cabling in hosts]


def with_leaf_group(history: History, chosen: str | None) -> History:
    """Kueue drops a Node that lacks the label, so a group stays until a run chooses another."""
    cabling = cabling_of(history)
    if chosen:
        return history._replace(leaf_group=LeafGroup(chosen, cabling.digests))
    own = None if history.leaf_group else own_group(cabling)
    return history._replace(leaf_group=LeafGroup(own, [])) if own else history


def _are_strangers(ours: frozenset[Switch], theirs: frozenset[Switch]) -> bool:
    return 2 * len(ours & theirs) <= min(len(ours), len(theirs))


def _shared_names(switches: Iterable[Switch]) -> set[str]:
    """As a label spells them."""
    spellings = Counter(as_reported(switch.name) for switch in set(switches))
    return {name for name, count in spellings.items() if count > 1}
