"""The table of faults. A false alarm is as bad as a miss."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Optional

from .._history.records import StandingFault
from .._model.facts import Card, Gpu
from .._model.judging import Fault
from .cards import Span, is_lent
from .finders import agreement, cards, gpus, links, pcie
from .finders.sightings import Sighting
from .survey import Survey

OK = "ok"
# The health of a host that has no device of a family, and so no label for it.
NO_DEVICES = ""
SUSPECT = "suspect"
# The faults of a port that has no link.
NO_LINK = ("link-down", "port-disabled")
LINKS = ("fabric.links-up",)
COUNTS = ("nic.count", "nic.port-count", "nic.bandwidth-mbps", "fabric.count")
DRIVER = ("nic.driver-name", "nic.driver-version", "nic.rdma")


class Family(NamedTuple):
    """The devices whose faults one health label shows."""

    name: str
    condition: str
    has_any: Callable[[Survey], bool]
    # Whether there may be more than the reading lists.
    has_unlisted: Callable[[Survey], bool]
    # None if it is gone, replaced or lent.
    device_at: Callable[[Survey, str], Any]
    answers: Callable[[Any], bool]

    @property
    def key(self) -> str:
        return f"{self.name}.health"

    @property
    def label(self) -> str:
        return f"{self.name}.nicfleet/health"


def _card_at(survey: Survey, address: str) -> Card | None:
    card = survey.fabric.card_at(address)
    return None if card is None or is_lent(card) or survey.fabric.is_replaced(card) else card


def _gpu_at(survey: Survey, address: str) -> Gpu | None:
    return next((gpu for gpu in survey.own_gpus if gpu["pci_address"] == address), None)


FABRIC = Family(
    "fabric",
    "FabricHealthy",
    has_any=lambda survey: bool(survey.fabric.on_the_bus),
    has_unlisted=cards.has_unidentified_cards,
    device_at=_card_at,
    answers=lambda card: not card["silence"],
)
GPUS = Family(
    "gpu",
    "GPUHealthy",
    has_any=lambda survey: bool(survey.facts["gpus"]),
    has_unlisted=gpus.has_unlisted_gpus,
    device_at=_gpu_at,
    answers=lambda gpu: not gpu["reads_all_ones"],
)
FAMILIES = (FABRIC, GPUS)


class FaultKind(NamedTuple):
    text: str
    find: Callable[[Survey], Iterable[Sighting]]
    # Whether a reading shows enough of one device to say that this fault is over.
    can_tell: Callable[[Survey, Any, Optional[str]], bool] = lambda _survey, _device, _part: True  # noqa: UP045
    # The same, where it names no device.
    can_tell_of_host: Callable[[Survey], bool] = lambda _survey: True
    # Whether a reading shows too little of the host to rule this fault out.
    is_unread: Callable[[Survey], bool] = lambda _survey: False
    # What `is_unread` is about, for a message.
    subject: str = ""
    # The class keys that it spoils, besides its family's health.
    spoils: tuple[str, ...] = ()
    # Whether nicctl may be all that shows it.
    asks_nicctl: bool = False
    # Whether what has become of the device explains why it showed this fault a moment ago.
    was_passing: Callable[[Survey, Any, Optional[str]], bool] = lambda _survey, _device, _part: False  # noqa: UP045
    # A host has it once, and it stands although its device is gone.
    of_host: bool = False
    family: Family = FABRIC
    # The label's value, where the fabric has a fault of that name too.
    shown_as: str = ""


def marks(survey: Survey) -> list[Sighting]:
    return [Sighting(None, survey.suspect)] if survey.suspect else []


# In the order of rank: each family's label shows the first that stands.
FAULTS = {
    "card-unresponsive": FaultKind(
        "A card is listed, but does not answer",
        cards.unresponsive_cards,
        can_tell=cards.is_driven,
        spoils=(*COUNTS, *LINKS),
        asks_nicctl=True,
    ),
    "too-few-cards": FaultKind(
        "Fewer cards than expected",
        cards.missing_cards,
        is_unread=cards.has_unidentified_cards,
        subject="cards",
        spoils=(*COUNTS, *LINKS),
        of_host=True,
    ),
    "no-driver": FaultKind(
        "A device has no driver",
        cards.cards_without_driver,
        can_tell=cards.shows_its_driver,
        is_unread=cards.has_unread_driver,
        subject="drivers",
        spoils=(*DRIVER, *LINKS),
    ),
    "no-rdma": FaultKind(
        "A card has no RDMA device that a job can open",
        cards.cards_without_rdma,
        can_tell=cards.shows_rdma,
        is_unread=cards.has_unread_rdma,
        subject="RDMA devices",
        spoils=("nic.rdma",),
    ),
    "link-down": FaultKind(
        "A link is down",
        links.dead_links,
        can_tell=links.shows_a_dead_link_mended,
        can_tell_of_host=links.has_had_enough_links,
        is_unread=links.has_unread_link,
        subject="links",
        spoils=LINKS,
        was_passing=links.is_disabled_or_moving,
    ),
    "port-disabled": FaultKind(
        "A port is switched off",
        links.disabled_ports,
        can_tell=links.shows_its_link,
        spoils=LINKS,
    ),
    "link-flapping": FaultKind(
        "A link keeps dropping",
        links.flapping_links,
    ),
    "link-slow": FaultKind(
        "A link runs below its speed",
        links.slow_links,
        can_tell=links.shows_its_speed,
        is_unread=links.has_unread_speed,
        subject="speeds",
        spoils=("fabric.port-speed-mbps",),
    ),
    "no-address": FaultKind(
        "A RoCE port has no address",
        links.ports_without_address,
        can_tell=links.shows_its_address,
        is_unread=links.has_unread_address,
        subject="addresses",
    ),
    "pcie-degraded": FaultKind(
        "A PCIe link is below what both its ends can do",
        pcie.degraded_card_links,
        can_tell=pcie.shows_its_card_links,
        is_unread=pcie.has_unread_card_link,
        subject="PCIe links",
    ),
    "cards-disagree": FaultKind(
        "Cards of one model disagree",
        agreement.disagreements,
        can_tell=agreement.can_be_compared,
        spoils=("fabric.mtu",),
        asks_nicctl=True,
    ),
    SUSPECT: FaultKind(
        "A person has marked the Node",
        marks,
        of_host=True,
    ),
    "gpu-unresponsive": FaultKind(
        "A GPU is listed, but does not answer",
        gpus.unresponsive_gpus,
        spoils=("gpu.count",),
        family=GPUS,
    ),
    "too-few-gpus": FaultKind(
        "Fewer GPUs than the host has had",
        gpus.too_few_gpus,
        is_unread=gpus.has_unlisted_gpus,
        subject="GPUs",
        spoils=("gpu.count",),
        of_host=True,
        family=GPUS,
    ),
    "gpu-no-driver": FaultKind(
        "A device has no driver",
        gpus.gpus_without_driver,
        can_tell=cards.shows_its_driver,
        is_unread=gpus.has_unread_driver,
        subject="drivers",
        family=GPUS,
        shown_as="no-driver",
    ),
    "gpu-pcie-degraded": FaultKind(
        "A PCIe link is below what both its ends can do",
        pcie.degraded_gpu_links,
        can_tell=pcie.shows_its_gpu_links,
        is_unread=pcie.has_unread_gpu_link,
        subject="PCIe links",
        family=GPUS,
        shown_as="pcie-degraded",
    ),
}
SPOILABLE_KEYS = {*(family.key for family in FAMILIES), *(key for kind in FAULTS.values() for key in kind.spoils)}


class FaultKey(NamedTuple):
    """What makes two faults the same one."""

    kind: str
    device: str | None = None
    part: str | None = None


class Health(NamedTuple):
    # OK, NO_DEVICES or a fault. None if it is unknown.
    state: str | None
    faults: list[Fault]
    links_up: Span
    # If something could not be read, the class key and the reason.
    unknown: dict[str, str]


def shown_as(name: str) -> str:
    return FAULTS[name].shown_as or name


def states_of(family: Family) -> tuple[str, ...]:
    return (OK, *(shown_as(name) for name, kind in FAULTS.items() if kind.family is family))


def first_of_each(faults: list[StandingFault]) -> dict[Family, str]:
    """What each family's label shows of these, which are in the order of rank."""
    return {FAULTS[fault.kind].family: shown_as(fault.kind) for fault in reversed(faults)}


def is_ignored(name: str, survey: Survey) -> bool:
    return name in survey.ignored_faults or shown_as(name) in survey.ignored_faults


def key_of(fault: StandingFault) -> FaultKey:
    return FaultKey(fault.kind) if FAULTS[fault.kind].of_host else FaultKey(fault.kind, fault.device, fault.part)


def find_faults(survey: Survey) -> list[StandingFault]:
    """What one reading shows, with the kinds to ignore."""
    return [
        StandingFault(name, seen.device, seen.part, seen.source, seen.detail, {}, until=seen.until)
        for name, kind in FAULTS.items()
        for seen in kind.find(survey)
    ]


def health_of(family: Family, survey: Survey, faults: list[Fault]) -> Health:
    """Take the family's standing faults, in the order of rank."""
    judged = [kind for name, kind in FAULTS.items() if kind.family is family and not is_ignored(name, survey)]
    gaps = [kind.subject for kind in judged if kind.is_unread(survey)]
    unknown = {family.key: f"the {' and '.join(gaps)} could not all be read"} if gaps else {}
    if faults:
        return Health(faults[0]["kind"], faults, survey.links_up, unknown)
    if not (family.has_any(survey) or family.has_unlisted(survey)):
        return Health(NO_DEVICES, [], survey.links_up, {})
    return Health(None if gaps else OK, [], survey.links_up, unknown)
