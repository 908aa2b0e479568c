"""The table of faults. A false alarm is as bad as a miss."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple, Optional

from .._history.records import StandingFault
from .._model import Card, Fault, Port
from . import finders
from .cards import Span, describe
from .survey import Survey

OK = "ok"
HEALTH_KEY = "fabric.health"
LINKS = ("fabric.links-up",)
COUNTS = ("nic.count", "nic.port-count", "nic.bandwidth-mbps", "fabric.count")
DRIVER = ("nic.driver-name", "nic.driver-version", "nic.rdma")


class FaultKind(NamedTuple):
    text: str
    find: Callable[[Survey], Iterable[finders.Sighting]]
    # What must be read to clear it, besides the source that showed it: of its card, and of a whole host.
    can_tell: Callable[[Survey, Card, Optional[str]], bool] = lambda _survey, _card, _part: True  # noqa: UP045
    is_unread: Callable[[Survey], bool] = lambda _survey: False
    # What `is_unread` is about, for a message.
    subject: str = ""
    # The class keys that it spoils, besides fabric.health.
    spoils: tuple[str, ...] = ()
    # Whether nicctl may be all that shows it.
    asks_nicctl: bool = False
    # A host has it once, and it stands although its device is gone.
    of_host: bool = False


# In the order of rank: the label shows the first that stands.
FAULTS = {
    "card-unresponsive": FaultKind(
        "A card is on the PCI bus, but does not answer nicctl",
        finders.unresponsive_cards,
        spoils=(*COUNTS, *LINKS),
        asks_nicctl=True,
    ),
    "too-few-cards": FaultKind(
        "Fewer cards than expected",
        finders.missing_cards,
        is_unread=finders.has_unidentified_cards,
        subject="cards",
        spoils=(*COUNTS, *LINKS),
        of_host=True,
    ),
    "no-driver": FaultKind(
        "A card has no driver",
        finders.cards_without_driver,
        can_tell=finders.shows_its_driver,
        is_unread=finders.has_unread_driver,
        subject="drivers",
        spoils=(*DRIVER, *LINKS),
    ),
    "no-rdma": FaultKind(
        "The RDMA driver is not loaded",
        finders.cards_without_rdma,
        can_tell=finders.shows_rdma,
        spoils=("nic.rdma",),
    ),
    "link-down": FaultKind(
        "A link is down",
        finders.dead_links,
        can_tell=finders.shows_its_link,
        is_unread=finders.has_unread_link,
        subject="links",
        spoils=LINKS,
    ),
    "link-flapping": FaultKind(
        "A link keeps dropping",
        finders.flapping_links,
    ),
    "pcie-degraded": FaultKind(
        "A PCIe link is below what card and slot can do",
        finders.degraded_pcie_links,
        can_tell=finders.shows_its_pcie_link,
        is_unread=finders.has_unread_pcie_link,
        subject="PCIe links",
    ),
    "cards-disagree": FaultKind(
        "Cards of one model disagree",
        finders.disagreements,
        can_tell=finders.can_be_compared,
        asks_nicctl=True,
    ),
}
SPOILABLE_KEYS = {HEALTH_KEY, *(key for kind in FAULTS.values() for key in kind.spoils)}


class FaultKey(NamedTuple):
    """What makes two faults the same one."""

    kind: str
    device: str | None = None
    part: str | None = None


class Health(NamedTuple):
    # OK or a fault. It is "" on a host with no fabric, and None if unknown.
    state: str | None
    faults: list[Fault]
    links_up: Span
    # What could not be read.
    gaps: list[str]

    @property
    def unknown(self) -> dict[str, str]:
        return {HEALTH_KEY: f"the {' and '.join(self.gaps)} could not all be read"} if self.gaps else {}


def key_of(fault: StandingFault) -> FaultKey:
    return FaultKey(fault.kind) if FAULTS[fault.kind].of_host else FaultKey(fault.kind, fault.device, fault.part)


def find_faults(survey: Survey) -> list[StandingFault]:
    """What one reading shows, with the kinds to ignore."""
    return [
        StandingFault(name, seen.device, seen.part, seen.source, seen.detail, {}, until=seen.until)
        for name, kind in FAULTS.items()
        for seen in kind.find(survey)
    ]


def health_of(survey: Survey, faults: list[Fault]) -> Health:
    """Take the standing faults, in the order of rank."""
    fabric = survey.fabric
    judged = [kind for name, kind in FAULTS.items() if name not in survey.ignored_faults]
    gaps = [kind.subject for kind in judged if kind.is_unread(survey)]
    if faults:
        return Health(faults[0]["kind"], faults, survey.links_up, gaps)
    if not (fabric.on_the_bus or fabric.unidentified):
        return Health("", [], survey.links_up, [])
    return Health(None if gaps else OK, [], survey.links_up, gaps)


def fault(kind: str, card: Card | None, what: str = "", port: Port | None = None) -> Fault:
    detail = ": ".join(filter(None, [describe(card, port) if card else "", what]))
    return {"kind": kind, "card": card["pci_address"] if card else None, "detail": detail}
