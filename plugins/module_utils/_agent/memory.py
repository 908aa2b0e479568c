"""The rules that need more than one reading. Each takes the time, in seconds since boot."""

from __future__ import annotations

from .._model import AgentState
from .._publish.plan import Losses
from .._rules.cards import Span
from .._rules.classes import CLASS_DOMAIN
from .._rules.health import OK, Health

# Links and drivers come up in any order after a boot.
BOOT_SECONDS = 120
FLAP_DROPS, FLAP_SECONDS = 3, 600
# That of an InfiniBand port.
COUNTER_LIMIT = 255
RECOVERY_SECONDS = 60
REMOVAL_SECONDS = 120


def health_in(state: AgentState) -> Health:
    return Health(
        state["faults"][0]["kind"] if state["faults"] else state["health"],
        state["faults"],
        Span(*state["links_up"]),
        [],
    )


class Memory:
    def __init__(self, earlier: AgentState | None = None) -> None:
        """A restart must not pass for a repair, so it goes on from the state of the same boot."""
        self.drops = earlier["drops"] if earlier else {}
        self.sound_since = earlier["sound_since"] if earlier else None
        self._faulty = health_in(earlier) if earlier and earlier["faults"] else None
        self._counters: dict[str, int | None] = {}
        self._up: set[str] = set()
        self._false_since: dict[str, float] = {}

    def count_drops(self, counters: dict[str, int | None], up: set[str], now: float) -> None:
        """An interface that has just appeared, as on its return from a pod, starts from what its counter shows."""
        for interface in counters.keys() & self._counters.keys() if now >= BOOT_SECONDS else ():
            before, after = self._counters[interface], counters[interface]
            # A drop shows in the counter before it does in the state, so only one of them may count.
            is_counting = before is not None and after is not None and not before == after == COUNTER_LIMIT
            new = (after or 0) - (before or 0) if is_counting else interface in self._up - up
            self.drops[interface] = [*self.drops.get(interface, []), *[now] * min(new, FLAP_DROPS)][-FLAP_DROPS:]
        self._counters, self._up = counters, up

    def flapping(self, now: float) -> set[str]:
        return {
            name for name, times in self.drops.items() if len(times) == FLAP_DROPS and now - times[0] < FLAP_SECONDS
        }

    def steady(self, health: Health, now: float) -> Health:
        """A fault shows at once, and goes only after a time without any."""
        if health.faults:
            self._faulty, self.sound_since = health, None
        elif self._faulty and health.state == OK:
            self.sound_since = now if self.sound_since is None else self.sound_since
            if BOOT_SECONDS <= now < self.sound_since + RECOVERY_SECONDS:
                return self._faulty
            self._faulty = self.sound_since = None
        return health

    def may_go(self, losses: Losses, now: float) -> frozenset[str]:
        """What is no longer asked for is the playbook's to remove, or to hold back."""
        self._false_since = {key: self._false_since.get(key, now) for key in losses.false | losses.urgent}
        return frozenset(
            key
            for key, since in self._false_since.items()
            if key.startswith(f"{CLASS_DOMAIN}/") or now - since >= REMOVAL_SECONDS
        )
