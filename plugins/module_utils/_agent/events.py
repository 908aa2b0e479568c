"""Announce the start and the end of each entry in the log of faults, whoever wrote it, as an Event of the Node."""

from __future__ import annotations

import hashlib
import logging
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._errors import AinicError
from .._history.places import describe_episode, describe_fault
from .._history.records import Episode, History
from .._publish.api import Manifest
from .._publish.conditions import as_reason
from .._rules.faults import FAULTS, shown_as
from .._text import counted, printable, shortened, utc_time

# The API server keeps an Event for an hour. One that is sent again after that would show twice.
NEWS_SECONDS = 55 * 60
LONGEST_DETAIL = 700

log = logging.getLogger(__name__)


class Event(NamedTuple):
    # Whatever agent sends it, the same Event has the same key, and the server takes it only once.
    key: str
    time: int
    is_warning: bool
    reason: str
    message: str

    def manifest(self, node: str) -> Manifest:
        digest = hashlib.sha256(f"{node} {self.key}".encode()).hexdigest()
        return {
            "metadata": {"name": f"nicfleet-{digest[:24]}"},
            # As for the kubelet's own, `kubectl describe` looks for the name in place of the UID.
            "involvedObject": {"kind": "Node", "name": node, "uid": node},
            "source": {"component": "nicfleet-ainic", "host": node},
            "type": "Warning" if self.is_warning else "Normal",
            "reason": self.reason,
            "message": printable(self.message),
            "firstTimestamp": utc_time(self.time),
            "lastTimestamp": utc_time(self.time),
            "count": 1,
        }


class Announcer:
    """It sends from a thread, so that a server that refuses or delays an Event holds up no label."""

    def __init__(self, send: Callable[[Event], None]) -> None:
        self._send = send
        self._sender: threading.Thread | None = None
        self._sent: set[str] = set()
        self._is_paused = False
        self._has_warned = False
        # For the Event at the end, when the fault itself is gone.
        self._details: dict[tuple[str, int], str] = {}

    def try_again(self) -> None:
        self._is_paused = False

    def announce(self, history: History, now: float) -> None:
        events = [event for event in self._events_of(history) if now - event.time < NEWS_SECONDS]
        if self._is_paused or (self._sender and self._sender.is_alive()):
            return
        self._sent &= {event.key for event in events}
        if unsent := [event for event in events if event.key not in self._sent]:
            self._sender = threading.Thread(target=self._send_all, args=[unsent], daemon=True)
            self._sender.start()

    def _send_all(self, events: list[Event]) -> None:
        try:
            for event in events:
                self._send(event)
                self._sent.add(event.key)
            self._has_warned = False
        except AinicError as error:
            if not self._has_warned:
                log.warning("Cannot create an Event. %s", error)
            self._has_warned = True
            self._is_paused = True

    def _events_of(self, history: History) -> Iterator[Event]:
        self._details = {(one.kind, one.since): self._detail_of(one, history) for one in history.log}
        for index, episode in enumerate(history.log):
            kind, detail = shown_as(episode.kind), self._details[episode.kind, episode.since]
            times = sum(earlier.kind == episode.kind for earlier in history.log[: index + 1])
            key = f"{episode.kind} {episode.since}"
            yield Event(key, episode.since, True, as_reason(kind), f"{FAULTS[episode.kind].text}: {detail}")
            if episode.until is not None:
                message = f"{kind} is over, and has happened {counted(times, 'time')} in 30 days: {detail}"
                yield Event(f"{key} over", episode.until, False, f"{as_reason(kind)}Over", message)

    def _detail_of(self, episode: Episode, history: History) -> str:
        if remembered := self._details.get((episode.kind, episode.since)):
            return remembered
        standing = [fault for fault in history.faults if fault.kind == episode.kind and episode.until is None]
        details = [describe_fault(fault, history) for fault in standing]
        return shortened("; ".join(details) or describe_episode(episode, history), LONGEST_DETAIL)
