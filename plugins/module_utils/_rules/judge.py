"""The one judge. A run, the audit and the agent call it, and nothing else decides on health or a class.

Facts + Policy + History -> labels, and the next History. It reads no clock and no file.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from .._history.learning import as_labelled, last_neighbours, with_hardware, with_recognised_cards
from .._history.orders import accepting_hardware, as_pin, with_expectations, with_gates
from .._history.places import fault_at, place_of
from .._history.recall import Past, Recalled, faults_on_labels, recall
from .._history.records import NO_HISTORY, History, StandingFault
from .._history.standing import Sight, Standing, Vigil, next_faults, next_log
from .._history.storing import format_history, is_news
from .._model.facts import Facts
from .._model.judging import Assessment, Desired, Fault, Policy
from .._model.requests import WhichExpectations
from .._sources.installed import DEFAULT_OWNER
from .classes import class_key
from .desired import Labelling, all_labels, faults_alone
from .entries import Host
from .expectations import stated_in
from .fabric import fabric_of, had_ai_nics
from .faults import (
    FABRIC,
    FAULTS,
    GPUS,
    SUSPECT,
    Family,
    Health,
    find_faults,
    first_of_each,
    health_of,
    is_ignored,
    key_of,
    shown_as,
)
from .finders.pcie import notes_on_wiring
from .finders.sightings import WAY_OUT
from .gates import gates_of, gates_to_keep, ruled_out_by, with_spoiled_values
from .leaf_groups import with_leaf_group
from .survey import Recent, Survey, survey_of

REMARKS = {
    Sight.MENDED: " (over now; the agent waits a minute before it says ok)",
    Sight.HIDDEN: f" (not seen mended, as what showed it is switched off or cannot be read). {WAY_OUT}",
}
OTHER_BOOT = "The Node shows another boot than the host's"


class Writer(NamedTuple):
    """Who asks. By default, a run that holds nothing back."""

    owner: str = DEFAULT_OWNER
    is_agent: bool = False
    recent: Recent = Recent()
    accepts_hardware: bool = False
    # As in Terms.
    expectations: WhichExpectations = "stated"
    held_unasked: Collection[str] = ()
    held_false: Collection[str] = ()
    leaf_group: str | None = None
    # To learn what new expectations would do, even from a reading that is too old to be written.
    takes_reading_as_newest: bool = False


class Judgement(NamedTuple):
    desired: Desired
    assessment: Assessment
    host: Host
    # What it was judged against, and what comes of it.
    earlier: History | None
    history: History
    # The host is labelled as far as it can be, and then fails with this.
    error: str | None


def judge(facts: Facts, policy: Policy, past: Past, writer: Writer, now: float) -> Judgement:
    """`now` is in seconds since 1970. It only dates the faults; the reading's own uptime does all else."""
    recalled = recall(past, facts, writer.owner, writer.is_agent, writer.takes_reading_as_newest)
    # Before an order can make the history forget them.
    facts = with_recognised_cards(facts, recalled.history or NO_HISTORY)
    refusal = _why_not_to_accept(facts, recalled) if writer.accepts_hardware else None
    if refusal:
        writer = writer._replace(accepts_hardware=False)
    elif writer.accepts_hardware:
        recalled = recalled._replace(problem=None)
    error = f"The hardware is not accepted, as {refusal}" if refusal else _explain(recalled.problem)
    history = _with_orders(recalled.history, facts, policy, writer)

    fabric = fabric_of(facts, history.expectations.fabric if history.expectations else None, history)
    survey = survey_of(facts, fabric, history, writer.recent)._replace(suspect=past.suspect)
    # The mark comes with the Node, so it is never older than the history.
    seen = find_faults(survey)
    found = [fault for fault in seen if fault.source in recalled.fresh or fault.kind == SUSPECT]
    ignored = [fault for fault in found if is_ignored(fault.kind, survey)]
    standing = _standing_faults([fault for fault in found if fault not in ignored], recalled, survey, past, writer, now)

    labelled = survey_of(*as_labelled(facts, fabric, standing), history, writer.recent)
    if recalled.is_whole:
        history = with_leaf_group(with_hardware(history, survey), writer.leaf_group)
    host = _host(labelled, history, standing, with_remarks=recalled.is_whole and not writer.is_agent)
    faults = [with_spoiled_values(fault, host) if sight is Sight.SEEN else fault for fault, sight in standing]
    history = history._replace(
        stamp=recalled.stamp,
        system_uuid=facts["identity"]["system_uuid"] or history.system_uuid,
        faults=faults,
        log=next_log(history, standing, recalled.stamp.sysfs, now),
    )

    labelling = _labelling(host, faults, policy, past, recalled, writer)
    if writer.is_agent:
        history = _with_missing_gates(history, policy, labelling, writer.owner)
    desired = _storing(labelling.desired, history, past, recalled, now)
    assessment = _assessment(host, labelling, survey, history, ignored, recalled.is_whole)
    if recalled.is_of_other_boot:
        assessment["unknown"][FABRIC.key] = f"{OTHER_BOOT}. Is its kubelet running?"
        error = error or _explain_unwritten([fault for fault in seen if not is_ignored(fault.kind, survey)], faults)
    return Judgement(desired, assessment, host, recalled.history, history, error)


def _why_not_to_accept(facts: Facts, recalled: Recalled) -> str | None:
    if not recalled._replace(problem=None).is_whole:
        # It would accept whatever has gone wrong since.
        return "the reading is not the newest. Run again"
    if facts["unidentified_count"] and (facts["nicctl_error"] or had_ai_nics(recalled.history or NO_HISTORY)):
        # It would forget the cards that it knows, and could learn none.
        return "only nicctl can tell what some cards are. Mend it first, or set ainic_subsystem_ids"
    return None


def _with_orders(earlier: History | None, facts: Facts, policy: Policy, writer: Writer) -> History:
    """The agent gives no orders. It goes by its settings only where there is no history."""
    if writer.is_agent and earlier:
        return earlier
    history = earlier or NO_HISTORY
    stated = stated_in(policy, writer.owner)
    if writer.accepts_hardware:
        history = accepting_hardware(history, facts)
    if writer.expectations == "stated":
        history = with_expectations(history, stated, writer.owner)
    elif writer.expectations == "pinned":
        history = history._replace(pinned=as_pin(stated, writer.owner))
    return with_gates(history, writer.owner, gates_of(policy), {*writer.held_unasked, *writer.held_false})


def _with_missing_gates(history: History, policy: Policy, labelling: Labelling, owner: str) -> History:
    """A run may have dropped a class that this agent still grants. Its successor must know when to take that off."""
    granted = {name: gate for name, gate in gates_of(policy).items() if labelling.classes[name]["member"]}
    return with_gates(history, owner, {**granted, **history.gates.get(owner, {})})


def _standing_faults(
    found: list[StandingFault],
    recalled: Recalled,
    survey: Survey,
    past: Past,
    writer: Writer,
    now: float,
) -> list[Standing]:
    before = recalled.history.faults if recalled.history else []
    if writer.accepts_hardware:
        # What is still there keeps its start, so that accepting it again changes nothing.
        still_there = set(map(key_of, found))
        earlier = [fault for fault in before if key_of(fault) in still_there]
    else:
        earlier = before + faults_on_labels(past, before, survey.facts["read_at"]["sysfs"], now)
    vigil = Vigil(writer.is_agent, past.agent.sources if past.agent else (), recalled.watched)
    return next_faults(earlier, found, survey, vigil if recalled.is_whole else None, now)


def _host(survey: Survey, history: History, standing: list[Standing], with_remarks: bool) -> Host:
    def remark(fault: StandingFault, sight: Sight) -> str:
        return REMARKS.get(sight, "") if with_remarks and fault.kind != SUSPECT else ""

    def health(family: Family) -> Health:
        own = [(fault, sight) for fault, sight in standing if FAULTS[fault.kind].family is family]
        faults = [_as_reported(fault, history, remark(fault, sight)) for fault, sight in own]
        return health_of(family, survey, faults)

    group = history.leaf_group.name if history.leaf_group else None
    return Host(survey.facts, survey.fabric, survey.links, health(FABRIC), health(GPUS), group)


def _labelling(
    host: Host, faults: list[StandingFault], policy: Policy, past: Past, recalled: Recalled, writer: Writer
) -> Labelling:
    stored_gates = recalled.history.gates.get(writer.owner, {}) if recalled.history else {}
    ruled_out = ruled_out_by(faults, gates_to_keep(policy, stored_gates, writer.is_agent, writer.held_false))
    if reason := _why_only_faults(recalled, faults):
        note = f"{reason}, so the discovered labels and the classes are left as they are"
        return faults_alone(first_of_each(faults), policy, ruled_out, past.labels)._replace(notes=[note])
    held = {key: past.labels[key] for key in writer.held_unasked if key in past.labels}
    return all_labels(host, policy, ruled_out, held)


def _why_only_faults(recalled: Recalled, faults: list[StandingFault]) -> str | None:
    if recalled.is_of_other_boot:
        return OTHER_BOOT
    if not recalled.is_whole:
        return "The history cannot be read" if recalled.problem else "A newer reading has been published"
    # Nothing tells what such a fault has spoiled, so a class that it rules out could come back.
    vague = [fault.kind for fault in faults if fault.part is None and FAULTS[fault.kind].spoils]
    return f"Only an earlier release has seen {vague[0]}" if vague else None


def _storing(desired: Desired, history: History, past: Past, recalled: Recalled, now: float) -> Desired:
    """One that cannot be read is left alone. Only a whole reading can tell that the host needs none."""
    if recalled.problem or (history.is_empty and not recalled.is_whole):
        return desired
    # When a fault was mended stays with the agent.
    stored = history._replace(faults=[fault._replace(mended=None) for fault in history.faults])
    replaces_unreadable = bool(past.history) and recalled.stored is None
    return {
        **desired,
        "history": "" if history.is_empty else format_history(stored),
        "history_is_news": replaces_unreadable or is_news(history, recalled.stored, now),
    }


def _assessment(
    host: Host, labelling: Labelling, survey: Survey, history: History, ignored: list[StandingFault], is_whole: bool
) -> Assessment:
    wiring = [
        fault_at(kind, seen.device, seen.detail, place_of(history.cards, seen.device, seen.part))
        for kind, seen in notes_on_wiring(survey)
    ]
    return {
        "is_whole": is_whole,
        "labels": labelling.labels,
        "classes": labelling.classes,
        "barred_from": [name for name in labelling.classes if class_key(name) in labelling.desired["urgent_keys"]],
        "health": labelling.states[FABRIC],
        "faults": host.health.faults,
        "gpu_health": labelling.states[GPUS],
        "gpu_faults": host.gpu_health.faults,
        "ignored_faults": [_as_reported(fault, history) for fault in ignored],
        "wiring_notes": wiring,
        "notes": [*survey.facts["warnings"], *filter(None, [survey.fabric.note]), *labelling.notes],
        "fabric_cards": [card["pci_address"] for card in survey.fabric.on_the_bus],
        "unknown": {**labelling.unknown, **host.health.unknown, **host.gpu_health.unknown},
        "last_neighbours": last_neighbours(survey.fabric),
    }


def _as_reported(fault: StandingFault, history: History, remark: str = "") -> Fault:
    detail = fault.detail.removesuffix(f". {WAY_OUT}") if remark else fault.detail
    place = place_of(history.cards, fault.device, fault.part)
    return fault_at(shown_as(fault.kind), fault.device, detail + remark, place)


def _explain_unwritten(seen: list[StandingFault], written: list[StandingFault]) -> str | None:
    """A reading of another boot may be the older one, so its faults stay off the Node. They must not pass unseen."""
    keys = set(map(key_of, written))
    kinds = " and ".join(dict.fromkeys(shown_as(fault.kind) for fault in seen if key_of(fault) not in keys))
    return f"{OTHER_BOOT}, so {kinds} cannot be written. Run again when its kubelet has started" if kinds else None


def _explain(problem: str | None) -> str | None:
    return problem and (
        f"The host's history {problem}, so only faults are written. Upgrade the collection, "
        "or start the history afresh with -e ainic_accept_hardware=true"
    )
