"""Notice ports that go into a pod or come back. Their links are down for a moment, which is no fault."""

from __future__ import annotations

from .._model.facts import Card

MOVE_SECONDS = 30

# A card's address, and the number of its port.
Place = tuple[str, int]


class Moves:
    def __init__(self) -> None:
        self._held: dict[Place, bool] = {}
        self._moved_at: dict[Place, float] = {}

    def notice(self, cards: list[Card], now: float) -> None:
        ports = {(card["pci_address"], n): port for card in cards for n, port in enumerate(card["ports"] or [])}
        held = {place: port["held_by_pod"] for place, port in ports.items()}
        self._moved_at.update({place: now for place in held if held[place] != self._held.get(place, held[place])})
        self._held = held

    def moving(self, now: float) -> set[Place]:
        return {place for place, time in self._moved_at.items() if now - time < MOVE_SECONDS}
