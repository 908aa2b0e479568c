"""What a finder reports. Each fault has one, and beside it a test of what must be read to clear it. See faults.py."""

from __future__ import annotations

from typing import NamedTuple

from ..._model.facts import SYSFS, Card, Source
from ..cards import describe, last_seen
from ..survey import Link

WAY_OUT = "To take the host as it is, run with -e ainic_accept_hardware=true"
# The `part` of a fault that is about all of a card.
WHOLE = ""


class Sighting(NamedTuple):
    device: str | None
    detail: str
    part: str = WHOLE
    source: Source = SYSFS
    # When it ends by itself, in seconds since boot.
    until: float | None = None

    def with_way_out(self, only_history_shows_it: bool = True) -> Sighting:
        return self._replace(detail=f"{self.detail}. {WAY_OUT}") if only_history_shows_it else self


def on_card(card: Card, what: str = "", part: str = WHOLE, source: Source = SYSFS) -> Sighting:
    return Sighting(card["pci_address"], ": ".join(filter(None, [describe(card), what])), part, source)


def on_link(link: Link, what: str = "", source: Source = SYSFS) -> Sighting:
    remarks = ", ".join(filter(None, [what, last_seen(link.known.switch, link.known.switch_port)]))
    detail = ": ".join(filter(None, [describe(link.card, link.port), remarks]))
    return Sighting(link.card["pci_address"], detail, str(link.number), source)
