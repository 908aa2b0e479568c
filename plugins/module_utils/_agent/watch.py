"""Keep a host's facts fresh: a glance every second, and the slow questions in a thread of their own."""

from __future__ import annotations

import threading
import time

from .._deadline import time_limit
from .._model.facts import DiscoveryOptions, Facts
from .._sources.discovery import NOT_ASKED, SYSFS_SECONDS, Bus, ask_devices, read_facts, scan_bus
from .._sources.glance import Glance, Probes

READ_SECONDS = 3
BLOCKED = "Reading /sys and /proc does not finish. A device or its driver may hang"


class Watch:
    def __init__(self, options: DiscoveryOptions) -> None:
        self._options = options
        self._bus: Bus | None = None
        self._probes: Probes
        self._fabric: set[str] | None = None
        self._seen: tuple[Glance, int] | None = None
        # Questions are numbered, so that a reply can be told from one that was already under way.
        self._asked = self._needed = 0
        self._reply = (0, NOT_ASKED)
        self._busy_since: float | None = None
        self._has_question = threading.Event()
        self.has_reply = threading.Event()
        threading.Thread(target=self._ask_forever, daemon=True).start()

    @property
    def is_stuck(self) -> bool:
        since = self._busy_since
        return since is not None and time.monotonic() - since > self._options["nicctl_timeout"] + SYSFS_SECONDS

    def refresh(self) -> None:
        """Read and ask all anew, the next time."""
        self._bus = None

    def focus(self, fabric: list[str]) -> None:
        """Glance only at these cards. The others are read with each refresh."""
        self._fabric = set(fabric)
        if self._fabric != self._probes.cards:
            self.refresh()

    def forget_replies(self) -> None:
        """Until a new question is answered, the facts are those of a host whose cards have not been asked."""
        self._needed = self._asked + 1
        self.refresh()

    def read(self) -> tuple[Facts, Glance]:
        self.has_reply.clear()
        number, replies = self._reply
        if number < self._needed:
            replies = NOT_ASKED
        with time_limit(READ_SECONDS, BLOCKED):
            if not (self._bus and self._seen and self._probes.glance() == self._seen[0]):
                self._bus = self._seen = None
                bus = scan_bus(self._options)
                self._probes = Probes(bus, self._fabric)
                seen = self._probes.first
                self._facts = read_facts(bus, replies)
                # A device that came or went during the scan needs another.
                is_whole = seen.devices == [function.address for function in bus.functions]
                self._bus = bus if is_whole else None
                self._asked += 1
                self._question = (self._asked, bus)
                self._has_question.set()
            else:
                seen = self._seen[0]
                if number != self._seen[1]:
                    self._facts = read_facts(self._bus, replies)
        self._seen = (seen, number)
        return self._facts, seen

    def _ask_forever(self) -> None:
        while self._has_question.wait():
            self._has_question.clear()
            number, bus = self._question
            self._busy_since = time.monotonic()
            self._reply = (number, ask_devices(bus, self._options))
            self._busy_since = None
            self.has_reply.set()
