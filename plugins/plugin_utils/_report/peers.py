"""Find hosts that have less than others of their kind. A host that was built wrong has no fault to show for it.

They are compared by their histories, which hold what each has had. So what a fault has taken is not missed again.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ...module_utils._history.records import History, KnownCard
from ...module_utils._model.judging import Assessment
from ...module_utils._rules.cards import speed_in_mbps
from .._records import Evidence
from .model import Finding, host_finding

FEWEST_PEERS = 3
# Of a host's GPUs and of its fabric's cards. None if it has none.
Models = tuple[str | None, str | None]


class Peer(NamedTuple):
    models: Models
    product_name: str | None
    # By trait. One that is unknown is left out.
    values: dict[str, Any]
    # The traits in which it may differ.
    covered: frozenset[str] = frozenset()


class Trait(NamedTuple):
    # One value for each card, or one for the host.
    read: Callable[[History], list[Any]]
    # How a host's value is told, and then its peers'.
    own_form: str
    peers_form: str = "{}"
    # To have less is a finding. Of any other trait, to differ is a note.
    is_amount: bool = True
    # The variables, and the entries of ainic_ignore_faults, by which a user says that a host may differ.
    covered_by: tuple[str, ...] = ()


def _gigabits(card: KnownCard) -> float | None:
    speeds = [speed_in_mbps(port.configured_speed) or port.best_mbps for port in card.ports if port.was_in_use]
    return max(speeds, default=0) / 1000 or None


def _cabled_ports(history: History) -> int | None:
    """As if each card were cabled like the best. One with fewer has a fault of its own, or is lent to a guest."""
    most = max((sum(port.was_in_use for port in card.ports) for card in history.cards), default=0)
    return most * len(history.cards) or None


SHORT_OF_CARDS = ("too-few-cards", "ainic_expected_count", "ainic_fabric")
TRAITS = {
    "cards": Trait(
        lambda history: [len(history.cards)],
        "{} cards",
        covered_by=SHORT_OF_CARDS,
    ),
    "gpus": Trait(
        lambda history: [len(history.gpus)],
        "{} GPUs",
        covered_by=("too-few-gpus",),
    ),
    "links": Trait(
        lambda history: [_cabled_ports(history)],
        "{} links",
        covered_by=(*SHORT_OF_CARDS, "link-down", "ainic_expected_links"),
    ),
    "speed": Trait(
        lambda history: list(map(_gigabits, history.cards)),
        "Links of {:g}G",
        "{:g}G",
        covered_by=("link-slow",),
    ),
    "mtu": Trait(
        lambda history: [port.mtu for card in history.cards for port in card.ports],
        "An MTU of {}",
    ),
    "firmware": Trait(
        lambda history: [card.firmware for card in history.cards],
        "Firmware {}",
        is_amount=False,
        covered_by=("ainic_expected_firmware",),
    ),
    "driver": Trait(
        lambda history: [card.driver_version for card in history.cards],
        "Driver {}",
        is_amount=False,
    ),
    "profile": Trait(
        lambda history: [card.profile for card in history.cards],
        "Profile {}",
        is_amount=False,
    ),
}


class Differences(NamedTuple):
    findings: list[Finding]
    notes: list[Finding]


def _commonest(names: Iterable[str]) -> str | None:
    return max(sorted(tally := Counter(names)), key=tally.__getitem__, default=None)


def _distinct(trait: Trait, history: History) -> list[Any]:
    return sorted({value for value in trait.read(history) if value is not None})


def as_peer(history: History) -> Peer:
    values = {}
    for name, trait in TRAITS.items():
        if distinct := _distinct(trait, history):
            values[name] = distinct[0] if trait.is_amount else " and ".join(text or "none" for text in distinct)
    gpu_model = _commonest(gpu.model for gpu in history.gpus)
    fabric_model = _commonest(card.model or card.pci_id for card in history.cards)
    return Peer((gpu_model, fabric_model), history.product_name, values)


def audited_peer(history: History, assessment: Assessment, evidence: Evidence) -> Peer:
    peer = as_peer(history)
    stated = _stated(history, evidence)
    covered = {name for name, trait in TRAITS.items() if stated.intersection(trait.covered_by)}
    if any(fault["kind"] == "cards-disagree" for fault in assessment["faults"] + assessment["ignored_faults"]):
        # That fault names the odd cards. What is left to compare is the best of them.
        for name, trait in TRAITS.items():
            distinct = _distinct(trait, history)
            if len(distinct) > 1 and trait.is_amount:
                peer.values[name] = distinct[-1]
            elif len(distinct) > 1:
                covered.add(name)
    return peer._replace(covered=frozenset(covered))


def with_its_loss_told(peer: Peer) -> Peer:
    """Where no history is kept, a card that is gone shows only against the baseline."""
    return peer._replace(covered=peer.covered | {"cards", "links"})


def _stated(history: History, evidence: Evidence) -> set[str]:
    """The variables that are set, and the faults that are ignored."""
    values: dict[str, object] = {"ainic_expected_firmware": evidence["expected_firmware"]}
    if expected := history.expectations:
        values["ainic_expected_count"] = expected.cards
        values["ainic_expected_links"] = expected.links
        # Addresses say how many cards there are. A PCI ID, which has no dot, does not.
        values["ainic_fabric"] = any("." in entry for entry in expected.fabric or [])
        values.update(dict.fromkeys(expected.ignored_faults, True))
    return {name for name, value in values.items() if value}


class Census:
    """How many hosts of each kind have each value."""

    def __init__(self, peers: Iterable[Peer]) -> None:
        self._by_product: dict[tuple[object, str], dict[str | None, Counter[Any]]] = {}
        for peer in peers:
            for name, value in peer.values.items():
                self._by_product.setdefault((peer.models, name), defaultdict(Counter))[peer.product_name][value] += 1

    def around(self, peer: Peer, trait: str) -> Counter[Any]:
        """The host counts too. A product name parts two hosts only if both have one."""
        tally: Counter[Any] = Counter()
        for product_name, votes in self._by_product[peer.models, trait].items():
            if peer.product_name is None or product_name in (None, peer.product_name):
                tally.update(votes)
        return tally


def unlike_peers(audited: dict[str, Peer], outside: Iterable[Peer]) -> Differences:
    outside = list(outside)
    builds = Counter((peer.product_name, peer.models) for peer in [*audited.values(), *outside] if all(peer.models))
    audited = {host: _with_likely_models(peer, builds) for host, peer in audited.items()}
    census = Census([*audited.values(), *(_with_likely_models(peer, builds) for peer in outside)])
    differences = Differences([], [])
    for host, peer in audited.items():
        told = {name: text for name in TRAITS if (text := _difference(peer, name, census))}
        if "cards" in told:
            told.pop("links", None)
        for name, text in told.items():
            place = differences.findings if TRAITS[name].is_amount else differences.notes
            place.append(host_finding(host, "unlike-peers", text))
    return differences


def _with_likely_models(peer: Peer, builds: Counter[tuple[str | None, Models]]) -> Peer:
    """A host with no GPU at all, or no card at all, shows its kind by its product name and the half that it has."""
    if peer.product_name and peer.models.count(None) == 1:
        for (product_name, models), _count in builds.most_common():
            if product_name == peer.product_name and set(models) & set(peer.models):
                return peer._replace(models=models)
    return peer


def _difference(peer: Peer, name: str, census: Census) -> str | None:
    if name not in peer.values or name in peer.covered:
        return None
    trait, own, tally = TRAITS[name], peer.values[name], census.around(peer, name)
    ((usual, agreeing),) = tally.most_common(1)
    if agreeing < FEWEST_PEERS or 2 * agreeing <= tally.total():
        return None
    if own == usual or (trait.is_amount and own > usual):
        return None
    peers = f"{agreeing} of {tally.total()} peers"
    return f"{trait.own_form.format(own)}, where {peers} have {trait.peers_form.format(usual)}"
