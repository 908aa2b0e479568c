"""Write a plan to a Node or a file, and plan again if someone else was first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from .._errors import AinicError
from .plan import NO_PLAN, Plan, State

CONFLICT_ATTEMPTS = 6


class Conflict(AinicError):
    """Someone else has written since the last read."""

    def __init__(self, message: str, may_be_written: bool = False) -> None:
        super().__init__(message)
        # That writer may be an earlier attempt of ours, whose answer was lost.
        self.may_be_written = may_be_written


class Store(Protocol):
    def read(self) -> State:
        """Read it afresh."""

    def write(self, plan: Plan) -> None:
        """Take a plan for what was last read or written. Raise Conflict if that is no longer there."""


def publish(store: Store, plan_for: Callable[[State], Plan], first: Plan | None = None) -> Plan:
    """Return the plan that took effect. `first` spares the first read."""
    plan = plan_for(store.read()) if first is None else first
    unanswered = NO_PLAN
    for attempt in range(1, CONFLICT_ATTEMPTS + 1):
        try:
            store.write(plan)
            break
        except Conflict as conflict:
            if attempt == CONFLICT_ATTEMPTS:
                raise AinicError(f"Another writer changed {conflict} during each of {attempt} attempts") from None
            unanswered = plan if conflict.may_be_written else NO_PLAN
        plan = plan_for(store.read())
    return unanswered if unanswered.writes and not plan.writes else plan
