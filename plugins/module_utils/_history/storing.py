"""The history as text, and when it is worth writing."""

from __future__ import annotations

import contextlib
import functools
import json

from .._decoding import decoder_for
from .._errors import AinicError, BatchError
from .._model.facts import NICCTL, SYSFS
from .._rules.class_syntax import parse_classes
from .._rules.faults import FAULTS, SUSPECT
from .records import Episode, History, Stamp

VERSION = 1
LOG_ENTRIES = 20
LOG_SECONDS = 30 * 24 * 3600
# Each drop moves the end of link-flapping. It is written only in steps of this many seconds.
UNTIL_STEP = 300
CACHED_TEXTS = 8
# The year 10000, in seconds since 1970.
LAST_DATE = 253402300800


class UnreadableHistory(AinicError):
    pass


def format_history(history: History) -> str:
    return json.dumps({"version": VERSION, **history._asdict()}, separators=(",", ":"))


# The agent asks for the same two every second.
@functools.lru_cache(CACHED_TEXTS)
def parse_history(text: str) -> History | None:
    """An empty text stands for none."""
    if not text:
        return None
    try:
        stored = json.loads(text)
        if stored["version"] > VERSION:
            raise UnreadableHistory("is from a later release")
        history: History = decoder_for(History)([stored[name] for name in History._fields])
        _check(history)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, BatchError):
        raise UnreadableHistory("is damaged") from None
    return history


def readable_history(text: str | None) -> History | None:
    """For a copy, which is no loss if it cannot be read."""
    with contextlib.suppress(UnreadableHistory):
        return parse_history(text or "")
    return None


def _check(history: History) -> None:
    if any(fault.kind not in FAULTS or fault.source not in (SYSFS, NICCTL) for fault in history.faults):
        raise ValueError("unknown fault")
    if any(episode.kind not in FAULTS for episode in history.log):
        raise ValueError("unknown fault in the log")
    dates = [one.since for one in history.faults] + [one.since for one in history.log]
    dates += [episode.until or 0 for episode in history.log]
    if not all(0 <= date < LAST_DATE for date in dates):
        raise ValueError("no date")
    for gates in history.gates.values():
        _check_gates(json.dumps(gates))


# Most hosts of a fleet have the same.
@functools.lru_cache(CACHED_TEXTS)
def _check_gates(text: str) -> None:
    parse_classes(json.loads(text))


def recent(log: list[Episode], now: float) -> list[Episode]:
    """What has ended makes room first."""
    fresh = [episode for episode in log if episode.until is None or now - episode.until < LOG_SECONDS]
    ended = [index for index, episode in enumerate(fresh) if episode.until is not None]
    dropped = ended[: max(0, len(fresh) - LOG_ENTRIES)]
    return [episode for index, episode in enumerate(fresh) if index not in dropped]


def is_news(history: History, stored: History | None, now: float) -> bool:
    if history.is_empty or stored is None:
        return history.is_empty != (stored is None)
    uptime = history.stamp.sysfs
    return _essence(history, uptime, now) != _essence(stored, uptime, now)


def _essence(history: History, uptime: float, now: float) -> History:
    """Leave out what moves on by itself, and what a run and the agent may see differently."""
    faults = []
    for fault in history.faults:
        step = fault.until // UNTIL_STEP if fault.until is not None and fault.until > uptime else None
        detail = fault.detail if fault.kind == SUSPECT else ""
        faults.append(fault._replace(detail=detail, spoiled={}, began=0, until=step, mended=None))
    return history._replace(stamp=Stamp(), faults=faults, log=recent(history.log, now))
