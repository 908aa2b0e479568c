"""The Node's annotation for people: its faults, and why it is out of a class. Nothing is decided by it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._history.places import describe_fault
from .._history.records import History, StandingFault
from .._history.storing import readable_history
from .._model.judging import Assessment, Verdict
from .._rules.classes import class_key
from .._rules.faults import shown_as
from .._rules.misses import is_partly_unknown, requirements_in, why_missed
from .._sources.installed import owner_suffix
from .._text import printable, shortened, utc_time
from .ownership import by_owner
from .plan import Plan, State

ANNOTATION = "nicfleet/status"
MOST_LINES = 20
LONGEST_LINE = 600
MISS_LINE = re.compile(r"^Not in (\S+): (.*)$", re.MULTILINE)
NOT_JUDGED = "not judged yet"


def read_statuses(annotations: dict[str, str]) -> dict[str, str]:
    return by_owner(annotations, ANNOTATION)


def status_annotations(statuses: Mapping[str, str]) -> dict[str, str | None]:
    return {ANNOTATION + owner_suffix(owner): text or None for owner, text in statuses.items()}


def misses_in(status: str) -> dict[str, str]:
    """The reason for each class."""
    return dict(MISS_LINE.findall(status))


def with_status(plan: Plan, state: State, owner: str) -> Plan:
    """It describes the Node as the plan leaves it. So two writers who agree on that write the same text."""
    if not (state.of_node and plan.assessment):
        return plan
    after = plan.applied_to(state)
    before = state.statuses.get(owner, "")
    said = misses_in(before)
    misses = [
        f"Not in {name}: {_reason(verdict, said.get(name), plan)}"
        for name, verdict in sorted(plan.assessment["classes"].items())
        if class_key(name) not in after.labels
    ]
    status = _as_text(_fault_lines(after, plan.assessment), misses)
    return plan if status == before else plan._replace(statuses={owner: status})


def _reason(verdict: Verdict, said: str | None, plan: Plan) -> str:
    """A writer that can read less than the last one, as when its nicctl fails, must not take turns with it."""
    is_whole = plan.assessment is not None and plan.assessment["is_whole"]
    reason = why_missed(verdict)
    if said and not plan.changes and requirements_in(reason) <= requirements_in(said):
        return reason if is_whole and not is_partly_unknown(verdict) else said
    return reason or said or NOT_JUDGED


def _fault_lines(after: State, assessment: Assessment) -> list[str]:
    faults = assessment["faults"] + assessment["gpu_faults"]
    # Most hosts are sound, and need not have their history parsed again.
    if assessment["is_whole"] and not faults:
        return []
    if history := readable_history(after.history):
        return [_fault_line(fault, history) for fault in history.faults]
    return [f"{fault['kind']}: {fault['detail']}" for fault in faults]


def _fault_line(fault: StandingFault, history: History) -> str:
    return f"{shown_as(fault.kind)} since {utc_time(fault.since)}: {describe_fault(fault, history)}"


def _as_text(faults: list[str], misses: list[str]) -> str:
    """Where both are many, each gets half of the lines."""
    lines = faults + misses
    if len(lines) > MOST_LINES:
        room = MOST_LINES - 1
        shown = faults[: max(room - len(misses), MOST_LINES // 2)]
        lines = [*(shown + misses)[:room], f"And {len(lines) - room} more, which an audit shows"]
    return "\n".join(shortened(printable(line), LONGEST_LINE) for line in lines)
