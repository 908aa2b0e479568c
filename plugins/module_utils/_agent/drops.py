"""Count how often each link drops, which no single reading shows. Times are seconds since boot."""

from __future__ import annotations

from collections.abc import Collection

from .._history.standing import BOOT_SECONDS, FLAP_SECONDS

FLAP_DROPS = 3
# A change of MTU or ring size drops the link of each port. This many such events in FLAP_SECONDS are forgiven.
SHARED_SECONDS, MOST_FORGIVEN = 60, 3
# How many are remembered for each interface.
KEPT_DROPS = 30
# An InfiniBand port's counter of drops stops here.
COUNTER_LIMIT = 255


class Drops:
    def __init__(self, times: dict[str, list[float]]) -> None:
        """Take the last drops of each interface."""
        self.times = times
        self._counters: dict[str, int | None] = {}
        self._up: set[str] = set()

    def count(self, counters: dict[str, int | None], up: set[str], now: float, excused: Collection[str] = ()) -> None:
        """An interface that has just appeared, as on its return from a pod, starts from what its counter shows."""
        for interface in counters.keys() & self._counters.keys():
            new = self._new_drops(self._counters[interface], counters[interface], interface in self._up - up)
            if new > 0 and now >= BOOT_SECONDS and interface not in excused:
                recent = [time for time in self.times.get(interface, []) if now - time < 2 * FLAP_SECONDS]
                self.times = {**self.times, interface: [*recent, *[now] * min(new, KEPT_DROPS)][-KEPT_DROPS:]}
        self._counters, self._up = counters, up

    @staticmethod
    def _new_drops(before: int | None, after: int | None, went_down: bool) -> int:
        """A drop shows in the counter before it does in the state, so the state counts only where that cannot."""
        if before is None or after is None or before == after == COUNTER_LIMIT:
            return int(went_down)
        return after - before

    def lately(self, now: float) -> set[str]:
        """The interfaces that have a drop which still counts."""
        return {name for name, times in self.times.items() if any(now - time < FLAP_SECONDS for time in times)}

    def flapping(self, now: float, ports: Collection[str]) -> dict[str, float]:
        """The interfaces that keep dropping, each with the time at which that is over. `ports` are the fabric's."""
        counted = self._unforgiven(ports)
        ends = {name: times[-FLAP_DROPS] + FLAP_SECONDS for name, times in counted.items() if len(times) >= FLAP_DROPS}
        return {name: end for name, end in ends.items() if now < end}

    def _unforgiven(self, ports: Collection[str]) -> dict[str, list[float]]:
        """Leave out the drops that at least two ports, and most, share."""
        left = {name: list(times) for name, times in self.times.items()}
        forgiven: list[float] = []
        for start in sorted(time for name in ports for time in self.times.get(name, [])):
            window = {name: [t for t in left.get(name, []) if start <= t <= start + SHARED_SECONDS] for name in ports}
            sharing = {name: times[0] for name, times in window.items() if times}
            is_shared = len(sharing) >= 2 and 2 * len(sharing) > len(ports)
            if is_shared and sum(start - earlier < FLAP_SECONDS for earlier in forgiven) < MOST_FORGIVEN:
                forgiven.append(start)
                for name, time in sharing.items():
                    left[name].remove(time)
        return left

    def forget(self) -> None:
        self.times = {}
