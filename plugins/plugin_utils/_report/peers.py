"""Find hosts that have less than others of their kind. A host that was built wrong has no fault to show for it."""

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


class Peer(NamedTuple):
    # Of its GPUs and of its fabric's cards.
    models: tuple[str | None, str | None]
    product_name: str | None
    # By trait. One that is unknown is left out.
    values: dict[str, Any]
    # The traits that a fault or a stated expectation speaks for.
    covered: frozenset[str] = frozenset()


class Trait(NamedTuple):
    # One value for each card, or one for the host.
    read: Callable[[History], list[Any]]
    # How a host's value is told, and then its peers'.
    own_form: str
    peers_form: str = "{}"
    # To have less is a finding. Of any other trait, to differ is a note.
    is_amount: bool = True
    # The faults that would say the same, and the variables by which a user says what is right.
    covered_by: tuple[str, ...] = ()


def _gigabits(card: KnownCard) -> float | None:
    speeds = [speed_in_mbps(port.configured_speed) or port.best_mbps for port in card.ports if port.was_in_use]
    return max(speeds, default=0) / 1000 or None


def _cabled_ports(history: History) -> int | None:
    return sum(port.was_in_use for card in history.cards for port in card.ports) or None


SHORT_OF_CARDS = ("too-few-cards", "ainic_expected_count", "ainic_fabric")
SHORT_OF_LINKS = ("link-down", "port-disabled", "card-unresponsive", "no-driver", "ainic_expected_links")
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
        covered_by=(*SHORT_OF_CARDS, *SHORT_OF_LINKS),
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
    # The history does not count a port that a guest has.
    peer.values.pop("links", None)
    if assessment["links_up"] is not None:
        peer.values["links"] = assessment["links_up"]

    said = {fault["kind"] for fault in assessment["faults"] + assessment["gpu_faults"]}
    said |= _stated(history, evidence)
    covered = {name for name, trait in TRAITS.items() if said.intersection(trait.covered_by)}
    if "cards-disagree" in said:
        covered |= {name for name, trait in TRAITS.items() if len(_distinct(trait, history)) > 1}
    return peer._replace(covered=frozenset(covered))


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
    census = Census([*audited.values(), *outside])
    differences = Differences([], [])
    for host, peer in audited.items():
        told = {name: text for name in TRAITS if (text := _difference(peer, name, census))}
        if "cards" in told:
            told.pop("links", None)
        for name, text in told.items():
            place = differences.findings if TRAITS[name].is_amount else differences.notes
            place.append(host_finding(host, "unlike-peers", text))
    return differences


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
