"""A fault lasts until it is seen mended."""

from __future__ import annotations

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

from .._model.facts import NICCTL, Source
from .._rules.faults import FABRIC, FAULTS, SUSPECT, FaultKey, is_ignored, key_of
from .._rules.survey import Survey, is_young, was_read
from .records import Episode, History, StandingFault
from .storing import recent

QUIET_SECONDS = 60
FLAP_SECONDS = 600
# Links and drivers come up in any order after a boot, so until then no fault waits for a quiet time.
BOOT_SECONDS = 120
# A machine may take this long to get its drivers and addresses. What is over by then is not worth remembering.
UNLOGGED_SECONDS = 15 * 60


class Vigil(NamedTuple):
    """Who sees a mended fault through its quiet time. Without an agent, no one does."""

    is_agent: bool = False
    # For a run: the sources that its host's agent reads, and the faults that the agent has.
    sources: Collection[Source] = ()
    watched: Collection[FaultKey] = ()


class Sight(Enum):
    """What a reading shows of a fault."""

    SEEN = "seen"
    MENDED = "mended"
    # What showed it could not be read.
    HIDDEN = "hidden"
    # Its device is gone or lent, and the count judges. Or it never was a fault, or its mark is released.
    VOID = "void"


class Standing(NamedTuple):
    fault: StandingFault
    sight: Sight


def next_faults(
    earlier: list[StandingFault], found: list[StandingFault], survey: Survey, vigil: Vigil | None, now: float
) -> list[Standing]:
    """In the order of rank. With no vigil, the reading is not whole, and may only add faults."""
    uptime = survey.facts["read_at"]["sysfs"]
    before = {key_of(fault): fault for fault in (_on_its_card(fault, survey) for fault in earlier)}
    standing = []
    for fault in found:
        known = before.pop(key_of(fault), None)
        # Until the cards have answered, a detail may lack their serials.
        keeps_detail = vigil is None and fault.kind != SUSPECT
        detail = known.detail if known and keeps_detail else fault.detail
        standing.append(Standing(_continued(fault._replace(detail=detail), known, uptime, now), Sight.SEEN))
    for fault in before.values():
        if is_ignored(fault.kind, survey) or any(_tells_more(other, fault) for other in found):
            continue
        if vigil is None:
            standing.append(Standing(fault, Sight.HIDDEN))
        elif remaining := _unless_over(fault, _sight_of(fault, survey, vigil.is_agent), vigil, uptime):
            standing.append(remaining)
    rank = list(FAULTS)
    return sorted(standing, key=lambda one: (rank.index(one.fault.kind), one.fault.device or "", one.fault.part or ""))


def _on_its_card(fault: StandingFault, survey: Survey) -> StandingFault:
    """A card can have another address after a boot."""
    card = survey.fabric.successor_of(fault.device) if fault.device and FAULTS[fault.kind].family is FABRIC else None
    return fault._replace(device=card["pci_address"]) if card and not FAULTS[fault.kind].of_host else fault


def _continued(fault: StandingFault, before: StandingFault | None, uptime: float, now: float) -> StandingFault:
    if not before:
        return fault._replace(since=int(now), began=uptime)
    # Or a writer whose nicctl fails would end what only nicctl shows.
    source = NICCTL if NICCTL in (fault.source, before.source) else fault.source
    return fault._replace(since=before.since, began=before.began, source=source)


def _tells_more(found: StandingFault, vague: StandingFault) -> bool:
    return found.kind == vague.kind and vague.part is None and vague.device in (None, found.device)


def _sight_of(fault: StandingFault, survey: Survey, is_agent: bool) -> Sight:
    """Take one that the reading does not show."""
    kind, facts = FAULTS[fault.kind], survey.facts
    if fault.kind == SUSPECT:
        return Sight.HIDDEN if survey.suspect is None else Sight.VOID
    may_be_unlisted = kind.family.has_unlisted(survey)
    if _source_of(fault) == NICCTL and facts["nicctl_error"] and fault.part is None:
        return Sight.HIDDEN
    address = None if kind.of_host else fault.device
    device = None if address is None else kind.family.device_at(survey, address)
    if address is not None and device is None:
        return Sight.HIDDEN if may_be_unlisted else Sight.VOID
    # The agent that counts the drops knows better, as it may forgive them in hindsight.
    if fault.until is not None and facts["read_at"]["sysfs"] < fault.until and survey.flapping is None:
        return Sight.SEEN
    if device is None:
        is_hidden = may_be_unlisted or kind.is_unread(survey) or not kind.can_tell_of_host(survey)
        return Sight.HIDDEN if is_hidden else Sight.MENDED
    if is_agent and is_young(fault.began, survey.facts) and kind.was_passing(survey, device, fault.part):
        return Sight.VOID
    source_was_read = was_read(fault.source, fault.device, facts)
    is_read = source_was_read and kind.family.answers(device) and kind.can_tell(survey, device, fault.part)
    return Sight.MENDED if is_read else Sight.HIDDEN


def _source_of(fault: StandingFault) -> str:
    """Of a fault that an earlier release found, that is not known."""
    return NICCTL if fault.part is None and FAULTS[fault.kind].asks_nicctl else fault.source


def _unless_over(fault: StandingFault, sight: Sight, vigil: Vigil, uptime: float) -> Standing | None:
    if sight is Sight.VOID:
        return None
    if sight is not Sight.MENDED:
        return Standing(fault._replace(mended=None), sight)
    if vigil.is_agent:
        mended = uptime if fault.mended is None else fault.mended
        waits = BOOT_SECONDS <= uptime < mended + QUIET_SECONDS
        return Standing(fault._replace(mended=mended, until=None), sight) if waits else None
    # A run leaves the ending to the agent. The agent may not have heard yet of a fault that another run wrote.
    is_new = BOOT_SECONDS <= uptime < fault.began + QUIET_SECONDS
    waits = _source_of(fault) in vigil.sources and (key_of(fault) in vigil.watched or is_new)
    return Standing(fault, sight) if waits else None


def next_log(history: History, standing: list[Standing], uptime: float, now: float) -> list[Episode]:
    kinds = {fault.kind for fault, _sight in standing}
    entries = [
        episode._replace(until=int(now)) if episode.until is None and episode.kind not in kinds else episode
        for episode in history.log
    ]
    serials = {card.address: card.serial for card in history.cards}
    for fault, sight in standing:
        is_logged = any(episode.kind == fault.kind and episode.until is None for episode in entries)
        if uptime >= UNLOGGED_SECONDS and sight is not Sight.MENDED and not is_logged:
            serial = serials.get(fault.device or "")
            entries.append(Episode(fault.kind, fault.since, None, fault.device, serial, fault.part))
    return recent(entries, now)
