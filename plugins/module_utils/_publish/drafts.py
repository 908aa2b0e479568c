"""Judge and plan one host against what its Node or file holds, on the terms that its batch has set."""

from __future__ import annotations

from typing import NamedTuple

from .._errors import AinicError, excerpt
from .._history.orders import as_pin
from .._history.records import NO_HISTORY, Expectations
from .._history.storing import format_history
from .._model.judging import Assessment, Desired
from .._model.requests import Brief, NodeResult, Request, Terms
from .._packing import unpack
from .._rules.classes import class_key
from .._rules.desired import leaving_alone
from .._rules.expectations import stated_in
from .._rules.faults import FABRIC, GPUS, OK
from .._rules.judge import Judgement, Writer, judge
from .._rules.leaf_groups import Cabling, cabling_of
from .._rules.spelling import is_key, is_value
from .briefs import past_of, state_on_host
from .nfd_file import only_measured
from .plan import Losses, Plan, State, discovered_keys, find_losses, make_plan
from .status import with_status
from .taints import with_taints

NOTHING_DECIDED: Terms = {
    "may_go": [],
    "held_unasked": [],
    "held_false": [],
    "pinned": [],
    "expectations": "stated",
    "leaf_group": None,
}
ONLY_HISTORY = "No label changes, but the history does"
ONLY_STATUS = "No label changes, but the annotation nicfleet/status does"


class Restatement(NamedTuple):
    """The inventory expects something else of a host than is in force."""

    stated: Expectations
    has_history: bool
    # An earlier run held back just this.
    is_pinned: bool


class Draft(NamedTuple):
    # With what is desired, the taints included.
    request: Request
    losses: Losses
    assessment: Assessment | None = None
    restatement: Restatement | None = None
    cabling: Cabling | None = None
    # As in NodeResult.
    history: str | None = None
    # The host is labelled as far as it can be, and then fails with this.
    error: str | None = None
    is_first: bool = False

    def plan(self, state: State, terms: Terms) -> Plan:
        """A removal that has only just come up was not counted, so it waits for the next run, unless it is urgent."""
        may_go = self.losses.urgent.union(terms["may_go"])
        try:
            plan = make_plan(state, self.request, may_go, frozenset(terms["pinned"]))
        except AinicError as error:
            if not (self.assessment and (self.assessment["faults"] or self.assessment["gpu_faults"])):
                raise
            plan = self._plan_of_faults(state)._replace(refusal=str(error))
        plan = with_status(plan._replace(assessment=self.assessment), state, self.request["owner"])
        if plan.changes or not (plan.history or plan.statuses):
            return plan
        return plan._replace(notes=[*plan.notes, ONLY_HISTORY if plan.history else ONLY_STATUS])

    def _plan_of_faults(self, state: State) -> Plan:
        """A label of the inventory that the Node refuses must not keep a broken host in its classes."""
        desired = self.request["desired"]
        health_keys = discovered_keys(desired) & {FABRIC.label, GPUS.label}
        faulty = {key for key in health_keys if desired["labels"][key] != OK}
        ruled_out = set(desired["urgent_keys"]).difference(desired["labels"])
        others = {*desired["labels"], *state.labels} - faulty - ruled_out
        # The new history has the rules of the inventory that is refused.
        only_faults: Desired = {**leaving_alone(desired, others), "history": None}
        return make_plan(state, {**self.request, "desired": only_faults}, self.losses.urgent)

    def as_result(self, plan: Plan, node: str | None, held: list[str], error: str | None) -> NodeResult:
        return {
            "node": node,
            "changed": plan.writes,
            "changes": plan.changes,
            "held": held,
            "notes": list(plan.notes),
            "error": ". And: ".join(filter(None, [self.error, plan.refusal, error])) or None,
            "assessment": self.assessment,
            "history": self.history,
            "is_first": self.is_first,
            "other_labels": {},
            "suspect": "",
        }


class Cost(NamedTuple):
    """What new expectations would do to a host."""

    # Of its classes and its health label, those that it would lose.
    keys: list[str]
    adds_a_fault: bool


def draft(request: Request, state: State, terms: Terms, now: float) -> Draft:
    if request["brief"] is None:
        _check_labels(request["desired"]["labels"])
        return _completed(request, request["desired"], state, terms)
    brief: Brief = unpack(request["brief"])
    judgement = _judge(brief, request["owner"], state, terms, now)
    desired: Desired = {**judgement.desired, "spellings": brief["spellings"]}
    assessment = judgement.assessment
    if brief["output"] == "nfd":
        given = brief["policy"]["node_labels"].keys() - set(desired["measured_keys"])
        assessment["labels"] = {key: value for key, value in assessment["labels"].items() if key not in given}
    if brief["output"] == "nfd" or not state.of_node:
        desired = only_measured(desired)
    return _completed(request, desired, state, terms)._replace(
        assessment=assessment,
        restatement=_restatement(judgement, brief, request["owner"]),
        cabling=cabling_of(judgement.history),
        history=_history_to_return(judgement, brief),
        error=judgement.error,
        is_first=not state.record_of(request["owner"]).keys,
    )


def _history_to_return(judgement: Judgement, brief: Brief) -> str | None:
    if brief["for_audit"]:
        return history_for_audit(judgement)
    return format_history(judgement.history) if brief["agent_stays"] else None


def history_for_audit(judgement: Judgement) -> str:
    """A fault that only the audit has seen would be dated now, and no two reports would be the same."""
    on_record = judgement.earlier or NO_HISTORY
    return format_history(judgement.history._replace(faults=on_record.faults, log=on_record.log))


def draft_alone(request: Request, now: float) -> Draft:
    """For a host that is compared with no Node: by what it knows of its past itself."""
    state = state_on_host(unpack(request["brief"] or ""), request["owner"])
    return draft(request, state, NOTHING_DECIDED, now)


def cost_of_expectations(request: Request, state: State, terms: Terms, now: float) -> Cost:
    brief = unpack(request["brief"] or "")
    old, new = (
        _judge(brief, request["owner"], state, {**terms, "expectations": which}, now, hypothetical=True).assessment
        for which in ("kept", "stated")
    )
    lost = _fit_keys(old) - _fit_keys(new)
    old_faults = old["faults"] + old["gpu_faults"]
    new_faults = new["faults"] + new["gpu_faults"]
    return Cost(sorted(lost), any(fault not in old_faults for fault in new_faults))


def _fit_keys(assessment: Assessment) -> set[str]:
    """What is unknown stays on the Node."""
    keys = {class_key(name) for name, verdict in assessment["classes"].items() if verdict["member"] is not False}
    states = {FABRIC.label: assessment["health"], GPUS.label: assessment["gpu_health"]}
    return keys | {label for label, state in states.items() if state in (OK, None)}


def _judge(brief: Brief, owner: str, state: State, terms: Terms, now: float, hypothetical: bool = False) -> Judgement:
    writer = Writer(
        owner,
        accepts_hardware=brief["accepts_hardware"],
        expectations=terms["expectations"],
        held_unasked=terms["held_unasked"],
        held_false=terms["held_false"],
        leaf_group=terms["leaf_group"],
        takes_reading_as_newest=hypothetical,
    )
    return judge(brief["facts"], brief["policy"], past_of(brief, state, owner), writer, now)


def _restatement(judgement: Judgement, brief: Brief, owner: str) -> Restatement | None:
    earlier = judgement.earlier
    if judgement.history.expectations == (earlier.expectations if earlier else None):
        return None
    stated = as_pin(stated_in(brief["policy"], owner), owner)
    return Restatement(stated, earlier is not None, earlier is not None and earlier.pinned == stated)


def _completed(request: Request, desired: Desired, state: State, terms: Terms) -> Draft:
    # While its variables are in doubt, a host gains no taint.
    desired = with_taints(desired, request, state.labels if terms["held_unasked"] else None)
    request = {**request, "desired": desired}
    return Draft(request, find_losses(state, request))


def _check_labels(labels: dict[str, str]) -> None:
    for key, value in labels.items():
        if not (is_key(key) and isinstance(value, str) and is_value(value)):
            raise AinicError(f"{excerpt(key)}: {excerpt(value)} is not a legal label. Values must be quoted text")
