"""What the agent keeps between two readings: its copy of the history, and what links have done. It judges nothing."""

from __future__ import annotations

from .._history.orders import with_handover
from .._history.recall import AgentCopy
from .._history.records import History, Stamp
from .._history.storing import format_history, readable_history
from .._model.facts import Facts
from .._model.installed import AgentState, Handover
from .._rules.fabric import rdma_nics
from .._rules.faults import FaultKey, key_of
from .._rules.survey import Recent
from .drops import Drops
from .moves import Moves


class Memory:
    def __init__(self, earlier: AgentState | None) -> None:
        # As in AgentState.
        self.history = earlier["history"] if earlier else ""
        self.stored = earlier["stored_history"] if earlier else None
        self.drops = Drops(earlier["drops"] if earlier else {})
        self._moves = Moves()
        # The interfaces that are on the host and switched on.
        self._in_use: set[str | None] = set()

    def watch_ports(self, facts: Facts, counters: dict[str, int | None], now: float) -> None:
        cards = rdma_nics(facts)
        self._moves.notice(cards, now)
        moving = self._moves.moving(now)
        ports = {(card["pci_address"], n): port for card in cards for n, port in enumerate(card["ports"] or [])}
        # To switch a port off or to move it is no drop.
        excused = {port["interface"] or "" for place, port in ports.items() if port["switched_off"] or place in moving}
        up = {port["interface"] or "" for port in ports.values() if port["link_up"]}
        self._in_use = {port["interface"] for port in ports.values() if not port["switched_off"]}
        self.drops.count(counters, up, now, excused)

    def recent(self, now: float) -> Recent:
        copy = readable_history(self.history)
        cards = [card for card in copy.cards if not card.is_gone] if copy else []
        cabled = [port.interface for card in cards for port in card.ports if port.interface and port.was_up]
        # One that a pod has cannot share a drop, but those that it has shared stay forgiven.
        dropped = self.drops.lately(now)
        ports = [interface for interface in cabled if interface in self._in_use or interface in dropped]
        return Recent(self.drops.flapping(now, ports) if self.drops.times else None, self._moves.moving(now))

    def as_copy(self, owner: str) -> AgentCopy:
        return AgentCopy(owner, self.history, self.stored, ())

    def is_anothers(self, stored: str) -> bool:
        return self.stored is not None and stored != self.stored

    def notice(self, stored: str) -> None:
        """If a run has ended a flapping, as by ainic_accept_hardware, the same drops must not start it again."""
        before = readable_history(self.stored)
        after = readable_history(stored)
        if before and after and _flapping(before) - _flapping(after):
            self.drops.forget()

    def has_relapsed(self, history: History) -> bool:
        """Whether a fault has come back during its quiet time."""
        copy = readable_history(self.history)
        mended = {key_of(fault) for fault in copy.faults if fault.mended is not None} if copy else set()
        return any(fault.mended is None and key_of(fault) in mended for fault in history.faults)

    def keep(self, history: History, stored: str | None) -> None:
        # Without the time, so that the state file need not be written every second.
        timeless = history._replace(stamp=Stamp(history.stamp.boot_id))
        self.history = "" if history.is_empty and not stored else format_history(timeless)
        self.stored = stored

    def take(self, handover: Handover) -> None:
        if handover["accepts_hardware"]:
            self.drops.forget()
        given = readable_history(handover["history"])
        if given:
            copy = readable_history(self.history) or given
            self.history = format_history(with_handover(copy, given, handover))


def _flapping(history: History) -> set[FaultKey]:
    return {key_of(fault) for fault in history.faults if fault.kind == "link-flapping"}
