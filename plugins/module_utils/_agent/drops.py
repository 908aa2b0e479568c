"""Count how often each link drops, which no single reading shows. Times are seconds since boot."""

from __future__ import annotations

from .._history.standing import BOOT_SECONDS

FLAP_DROPS, FLAP_SECONDS = 3, 600
# That of an InfiniBand port.
COUNTER_LIMIT = 255


class Drops:
    def __init__(self, times: dict[str, list[float]]) -> None:
        """Take the last drops of each interface."""
        self.times = times
        self._counters: dict[str, int | None] = {}
        self._up: set[str] = set()

    def count(self, counters: dict[str, int | None], up: set[str], now: float) -> None:
        """An interface that has just appeared, as on its return from a pod, starts from what its counter shows."""
        for interface in counters.keys() & self._counters.keys():
            new = self._new_drops(self._counters[interface], counters[interface], interface in self._up - up)
            if new > 0 and now >= BOOT_SECONDS:
                times = [*self.times.get(interface, []), *[now] * min(new, FLAP_DROPS)]
                self.times = {**self.times, interface: times[-FLAP_DROPS:]}
        self._counters, self._up = counters, up

    @staticmethod
    def _new_drops(before: int | None, after: int | None, went_down: bool) -> int:
        """A drop shows in the counter before it does in the state, so the state counts only where that cannot."""
        if before is None or after is None or before == after == COUNTER_LIMIT:
            return int(went_down)
        return after - before

    def flapping(self, now: float) -> dict[str, float]:
        """The interfaces that keep dropping, each with the time at which that is over."""
        ends = {name: times[0] + FLAP_SECONDS for name, times in self.times.items() if len(times) == FLAP_DROPS}
        return {name: end for name, end in ends.items() if now < end}

    def forget(self) -> None:
        self.times = {}
