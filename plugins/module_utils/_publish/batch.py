"""Plan a batch of Nodes or of NFD files, and hold back what looks like a slip in the inventory."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from .._errors import AinicError
from .._history.records import LeafGroup
from .._history.storing import readable_history
from .._model.requests import Batch, NodeResult, Request, Stake, Terms, WhichExpectations
from .._rules.catalog import HEALTH_LABEL
from .._rules.expectations import describe
from .._rules.leaf_groups import cabling_of, choose_groups
from .drafts import NOTHING_DECIDED, Draft, Restatement, cost_of_expectations, draft
from .holding import FEW_NODES, Tally, explain_holds, stake_of
from .plan import NO_PLAN, Plan, State, matches_glob


@dataclass
class Case:
    """One host on its way through the batch."""

    request: Request
    state: State
    now: float
    terms: Terms
    draft: Draft
    restatement: Restatement | None
    plan: Plan = NO_PLAN
    # The old expectations stay: for what the new ones would cost, or because the variables may not have loaded.
    holds_expectations: bool = False
    is_in_doubt: bool = False
    error: str | None = None

    @classmethod
    def of(cls, request: Request, state: State, now: float, terms: Terms | None = None) -> Case:
        terms = terms or NOTHING_DECIDED
        first = draft(request, state, terms, now)
        return cls(request, state, now, terms.copy(), first, first.restatement)

    def judge_again(self) -> None:
        self.draft = draft(self.request, self.state, self.terms, self.now)

    def go_by(self, expectations: WhichExpectations) -> None:
        if self.terms["expectations"] != expectations:
            self.terms["expectations"] = expectations
            self.judge_again()

    def plan_for(self, state: State) -> Plan:
        """For a Node or file that has changed since the batch was counted."""
        self.state = state
        self.judge_again()
        return self.draft.plan(state, self.terms)

    def make_plan(self) -> None:
        try:
            self.plan = self.draft.plan(self.state, self.terms)
        except AinicError as error:
            self.fail(error)

    def allow_all(self) -> None:
        self.terms["may_go"] = sorted(self.draft.losses.keys)
        self.make_plan()

    def stake(self) -> Stake:
        return stake_of(self.state, self.draft.request, self.draft.losses)

    def fail(self, error: object) -> None:
        self.plan, self.error = NO_PLAN, str(error)

    def result(self, node: str | None) -> NodeResult:
        if self.error:
            return self.draft.as_result(NO_PLAN, node, [], self.error)
        staying = self.draft.losses.keys - self.draft.losses.urgent
        unasked = sorted(staying.intersection(self.terms["held_unasked"]))
        false = sorted(staying.intersection(self.terms["held_false"]))
        stated = describe(self.restatement.stated) if self.restatement and self.holds_expectations else None
        held = sorted([*unasked, *false, *([HEALTH_LABEL] if stated else [])])
        result = self.draft.as_result(self.plan, node, held, explain_holds(unasked, false, stated))
        if self.is_in_doubt:
            result["notes"].append("The expectations stay as they were while a removal is held back")
        return result


def has_new_switches(cases: list[Case]) -> bool:
    return any(case.draft.cabling and case.draft.cabling.is_new for case in cases)


def choose_leaf_groups(cases: list[Case], other_histories: Iterable[str]) -> None:
    """Take the histories of the Nodes outside the batch. With no new switch in the batch, each group stays."""
    if not has_new_switches(cases):
        return
    cabled = [(case, case.draft.cabling) for case in cases if case.draft.cabling]
    others = [cabling_of(history) for history in map(readable_history, other_histories) if history]
    groups = choose_groups([cabling for _case, cabling in cabled], others)
    for (case, cabling), group in zip(cabled, groups):
        if group and cabling.stored != LeafGroup(group, cabling.digests):
            case.terms["leaf_group"] = group
            case.judge_again()


def plan_batch(cases: list[Case], batch: Batch) -> list[Stake]:
    """Give each case its terms and its plan. Each count sees what the ones before it have held back."""
    again = {(case.request["owner"], case.request["host"]) for case in cases}
    earlier = [stake for stake in batch["earlier"] if (stake["owner"], stake["host"]) not in again]
    for case in cases:
        if case.restatement and case.restatement.has_history:
            case.go_by("kept")
    stakes = [case.stake() for case in cases]
    _hold_unasked(cases, stakes, Tally(earlier + stakes), batch)
    _hold_expectations(cases, stakes, earlier, batch)
    _hold_false(cases, stakes)
    for case in cases:
        case.make_plan()
    return stakes


def _hold_unasked(cases: list[Case], stakes: list[Stake], in_play: Tally, batch: Batch) -> None:
    loaded = [any(key in case.state.labels for key in case.draft.request["desired"]["chosen_keys"]) for case in cases]
    for case, stake, variables_loaded in zip(cases, stakes, loaded):
        owner = stake["owner"]
        pinned = case.state.record_of(owner).pinned
        held = [
            key
            for key in stake["unasked"]
            if key in pinned or not batch["countable"] or in_play.looks_like_a_slip(owner, key, variables_loaded)
        ]
        case.terms["held_unasked"] = held
        case.terms["may_go"] = sorted(case.draft.losses.unasked.difference(held))
        # A pin keeps a second run from doing what this one refused. Say that rack is renamed to row: this run adds
        # row and holds rack back. The next would take row for a sign that the variables loaded, and remove rack.
        gains_a_sign = not variables_loaded and set(case.draft.request["desired"]["chosen_keys"]) & set(stake["gains"])
        case.terms["pinned"] = [
            key
            for key in held
            if gains_a_sign or in_play.count("gains", owner, key) or in_play.count("lost", owner, key)
        ]
    for case, stake in zip(cases, stakes):
        stake["lost"] = case.terms["may_go"]
        if case.terms["held_unasked"]:
            case.judge_again()


def _hold_expectations(cases: list[Case], stakes: list[Stake], earlier: list[Stake], batch: Batch) -> None:
    """The hardware may empty a class, but a typo in ainic_expected_count may not."""
    restated = [(case, case.restatement, stake) for case, stake in zip(cases, stakes) if case.restatement]
    # A faulty host has no class to lose, so nothing is held there. It follows the hosts that state the same.
    in_doubt = {repr(new.stated) for case, new, _stake in restated if case.terms["held_unasked"]}
    restated = [(case, new, stake) for case, new, stake in restated if not _stays_in_doubt(case, new, in_doubt)]
    harmed = [(case, new) for case, new, stake in restated if _is_harmed(case, new, stake)]

    in_play = Tally(earlier + stakes)
    # Under the free strategy each host is a batch, so only a small inventory can go without a count.
    cannot_be_counted = not batch["countable"] and batch["inventory_size"] > FEW_NODES
    slips = {
        repr(new.stated)
        for _case, new, stake in restated
        if any(cannot_be_counted or in_play.is_widely_at_risk(stake["owner"], key) for key in stake["at_risk"])
    }
    for case, new in harmed:
        case.holds_expectations = new.is_pinned or repr(new.stated) in slips

    # After an earlier batch has taken them, a second run would count too few Nodes to hold them again.
    is_worn_down = any(stake["at_risk"] for stake in earlier)
    for case, _new, _stake in restated:
        if not case.holds_expectations:
            case.go_by("stated")
        else:
            case.go_by("pinned" if is_worn_down else "kept")


def _stays_in_doubt(case: Case, new: Restatement, in_doubt: set[str]) -> bool:
    """Where no history tells what the expectations were, they cannot stay."""
    case.is_in_doubt = new.has_history and repr(new.stated) in in_doubt
    return case.is_in_doubt


def _is_harmed(case: Case, new: Restatement, stake: Stake) -> bool:
    """Also fill in what the host would lose."""
    if not (stake["fit"] or new.has_history) or matches_glob(HEALTH_LABEL, case.request["allowed"]):
        return False
    cost = cost_of_expectations(case.request, case.state, case.terms, case.now)
    stake["at_risk"] = [key for key in cost.keys if key in stake["fit"]]
    # A host that is faulty now would otherwise be left with the typo when it is mended.
    return bool(stake["at_risk"]) or (cost.adds_a_fault and new.has_history)


def _hold_false(cases: list[Case], stakes: list[Stake]) -> None:
    for case, stake in zip(cases, stakes):
        if case.restatement or case.terms["held_unasked"]:
            current = case.stake()
            stake["has"], stake["gains"], stake["false"] = current["has"], current["gains"], current["false"]
    in_batch = Tally(stakes)
    for case, stake in zip(cases, stakes):
        # What new expectations cost has had its count, over the whole play.
        counted = [key for key in stake["false"] if key not in stake["at_risk"] or case.holds_expectations]
        held = [key for key in counted if in_batch.is_widely_false(stake["owner"], key)]
        case.terms["held_false"] = held
        case.terms["may_go"] = [*case.terms["may_go"], *sorted(case.draft.losses.false.difference(held))]
        if held:
            case.judge_again()
