"""The one judge. A run, the audit and the agent call it, and nothing else decides on health or a class.

Facts + Policy + History -> labels, and the next History. It reads no clock and no file.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from .._history.hardware import as_known, known_gpus, most_of_each
from .._history.orders import accepting_hardware, as_pin, gates_of, with_expectations, with_gates
from .._history.recall import Past, Recalled, faults_on_labels, recall
from .._history.records import NO_HISTORY, Gates, History, StandingFault
from .._history.standing import Sight, Standing, Vigil, next_faults, next_log
from .._history.storing import format_history, is_news
from .._model import Assessment, Card, Desired, Facts, Fault, Neighbour, Policy, Unmet, WhichExpectations
from .._sources.installed import DEFAULT_OWNER
from .cards import Span
from .class_keys import KEYS
from .classes import certainly_missed
from .desired import all_labels, faults_alone
from .entries import Host
from .expectations import stated_in
from .fabric import Fabric, fabric_of, is_only_a_guess, rdma_nics
from .faults import FABRIC, FAMILIES, FAULTS, GPUS, Family, Health, find_faults, health_of, is_ignored, key_of, shown_as
from .finders.pcie import notes_on_wiring
from .finders.sightings import WAY_OUT
from .leaf_groups import with_leaf_group
from .survey import Recent, Survey, survey_of

REMARKS = {
    Sight.MENDED: " (over now; the agent waits a minute before it says ok)",
    Sight.HIDDEN: f" (not seen mended, as what showed it cannot be read). {WAY_OUT}",
}
LEFT_ALONE = "so the discovered labels and the classes are left as they are"
OTHER_BOOT = "The Node shows another boot than the host's. Is its kubelet running?"
TOO_OLD_TO_ACCEPT = "The hardware is not accepted, as the reading is not the newest. Run again"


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
    # The stored history cannot be read.
    error: str | None


def judge(facts: Facts, policy: Policy, past: Past, writer: Writer, now: float) -> Judgement:
    """`now` is in seconds since 1970. It only dates the faults; the reading's own uptime does all else."""
    recalled = recall(past, facts, writer.owner, writer.is_agent, writer.takes_reading_as_newest)
    if writer.accepts_hardware:
        recalled = recalled._replace(problem=None)
    error = _explain(recalled.problem)
    if writer.accepts_hardware and not recalled.is_whole:
        # It would accept whatever has gone wrong since.
        writer, error = writer._replace(accepts_hardware=False), TOO_OLD_TO_ACCEPT
    history = _with_orders(recalled.history, policy, writer)
    fabric = fabric_of(facts, history.expectations.fabric if history.expectations else None, history)
    survey = survey_of(facts, fabric, history, writer.recent)

    found = [fault for fault in find_faults(survey) if fault.source in recalled.fresh]
    ignored = [fault for fault in found if is_ignored(fault.kind, survey)]
    found = [fault for fault in found if fault not in ignored]
    standing = _standing_faults(found, history, recalled, survey, past, writer, now)
    as_labelled = survey_of(*_as_known(facts, fabric, standing), history, writer.recent)
    if recalled.is_whole:
        history = with_leaf_group(_with_hardware(history, survey), writer.leaf_group)
    host = _host(as_labelled, history, standing, with_remarks=recalled.is_whole and not writer.is_agent)
    faults = [_with_spoiled_values(fault, host) if sight is Sight.SEEN else fault for fault, sight in standing]
    history = history._replace(
        stamp=recalled.stamp,
        system_uuid=facts["identity"]["system_uuid"] or history.system_uuid,
        faults=faults,
        log=next_log(history.log, faults, history.cards, now),
    )

    ruled_out = _ruled_out(faults, _gates(policy, recalled.history, writer))
    reason = _why_only_faults(recalled, faults)
    if not reason:
        held = {key: past.labels[key] for key in writer.held_unasked if key in past.labels}
        labelling = all_labels(host, policy, ruled_out, held)
        states = {FABRIC: host.health.state, GPUS: host.gpu_health.state}
    else:
        labelling = faults_alone(_first_of_each(faults), policy, ruled_out, past.labels)
        states = {family: _first_of_each(faults).get(family) or past.labels.get(family.label) for family in FAMILIES}

    desired = labelling.desired
    if not recalled.problem and (recalled.is_whole or not history.is_empty):
        stored = history._replace(faults=[fault._replace(mended=None) for fault in faults])
        is_unreadable = bool(past.history) and recalled.stored is None
        desired["history"] = "" if history.is_empty else format_history(stored)
        desired["history_is_news"] = is_unreadable or is_news(history, recalled.stored, now)
    notes = [*facts["warnings"], fabric.note, reason and f"{reason}, {LEFT_ALONE}"]
    unknown = {**labelling.unknown, **host.health.unknown, **host.gpu_health.unknown}
    if recalled.is_of_other_boot:
        unknown[FABRIC.key] = OTHER_BOOT
    assessment: Assessment = {
        "labels": labelling.labels,
        "classes": labelling.classes,
        "barred_from": [name for name in labelling.classes if name in ruled_out],
        "health": states[FABRIC],
        "faults": host.health.faults,
        "gpu_health": states[GPUS],
        "gpu_faults": host.gpu_health.faults,
        "wiring_notes": [
            {"kind": kind, "card": seen.device, "detail": seen.detail} for kind, seen in notes_on_wiring(survey)
        ],
        "ignored_faults": [_as_reported(fault) for fault in ignored],
        "notes": [*filter(None, notes), *labelling.notes],
        "fabric_cards": [card["pci_address"] for card in fabric.on_the_bus],
        "unknown": unknown,
        "last_neighbours": _last_neighbours(fabric),
    }
    return Judgement(desired, assessment, host, recalled.history, history, error)


def _why_only_faults(recalled: Recalled, faults: list[StandingFault]) -> str | None:
    if recalled.is_of_other_boot:
        return "The Node shows another boot than the host's"
    if not recalled.is_whole:
        return "The history cannot be read" if recalled.problem else "A newer reading has been published"
    # Nothing tells what such a fault has spoiled, so a class that it rules out could come back.
    vague = [fault.kind for fault in faults if fault.part is None and FAULTS[fault.kind].spoils]
    return f"Only an earlier release has seen {vague[0]}" if vague else None


def _with_orders(earlier: History | None, policy: Policy, writer: Writer) -> History:
    """The agent gives no orders. It goes by its settings only where there is no history."""
    if writer.is_agent and earlier:
        return earlier
    history = earlier or NO_HISTORY
    stated = stated_in(policy, writer.owner)
    if writer.accepts_hardware:
        history = accepting_hardware(history)
    if writer.expectations == "stated":
        history = with_expectations(history, stated, writer.owner)
    elif writer.expectations == "pinned":
        history = history._replace(pinned=as_pin(stated, writer.owner))
    return with_gates(history, writer.owner, gates_of(policy), {*writer.held_unasked, *writer.held_false})


def _standing_faults(
    found: list[StandingFault],
    history: History,
    recalled: Recalled,
    survey: Survey,
    past: Past,
    writer: Writer,
    now: float,
) -> list[Standing]:
    if writer.accepts_hardware:
        # What is still there keeps its start, so that accepting it again changes nothing.
        still_there = set(map(key_of, found))
        before = recalled.history.faults if recalled.history else []
        earlier = [fault for fault in before if key_of(fault) in still_there]
    else:
        earlier = history.faults + faults_on_labels(past, history.faults, survey.facts["read_at"]["sysfs"], now)
    vigil = Vigil(writer.is_agent, past.agent.sources if past.agent else (), recalled.watched)
    return next_faults(earlier, found, survey, vigil if recalled.is_whole else None, now)


def _as_known(facts: Facts, fabric: Fabric, standing: list[Standing]) -> tuple[Facts, Fabric]:
    """While nicctl fails, a card that it left out is still not among those that answer, and ports keep their speed."""
    silent = {fault.device for fault, sight in standing if fault.kind == "card-unresponsive" and sight is Sight.HIDDEN}
    answering = {
        card["pci_address"]: _with_known_speeds(card, fabric)
        for card in fabric.cards
        if card["pci_address"] not in silent
    }
    moved = [card for card in fabric.cards if card["pci_address"] in silent]
    ai_nics = [answering.get(card["pci_address"], card) for card in facts["cards"] if card["pci_address"] not in silent]
    fabric = fabric._replace(cards=list(answering.values()), unresponsive=fabric.unresponsive + moved)
    return {**facts, "cards": ai_nics}, fabric


def _with_known_speeds(card: Card, fabric: Fabric) -> Card:
    ports, known = card["ports"] or [], fabric.known_ports(card)
    if len(ports) != len(known) or all(port["configured_speed"] for port in ports):
        return card
    return {
        **card,
        "ports": [{**port, "speed": was.configured_speed or port["speed"]} for port, was in zip(ports, known)],
    }


def _host(survey: Survey, history: History, standing: list[Standing], with_remarks: bool) -> Host:
    def health(family: Family) -> Health:
        own = [(fault, sight) for fault, sight in standing if FAULTS[fault.kind].family is family]
        faults = [_as_reported(fault, REMARKS.get(sight, "") if with_remarks else "") for fault, sight in own]
        return health_of(family, survey, faults)

    group = history.leaf_group.name if history.leaf_group else None
    return Host(survey.facts, survey.fabric, survey.links, health(FABRIC), health(GPUS), group)


def _as_reported(fault: StandingFault, remark: str = "") -> Fault:
    detail = fault.detail.removesuffix(f". {WAY_OUT}") if remark else fault.detail
    return {"kind": shown_as(fault.kind), "card": fault.device, "detail": detail + remark}


def _with_spoiled_values(fault: StandingFault, host: Host) -> StandingFault:
    """For as long as it stands, it rules out the classes that these values do."""
    spoiled = {}
    for key in FAULTS[fault.kind].spoils:
        values = {value.most if isinstance(value, Span) else value for value in KEYS[key].read(host)}
        spoiled[key] = sorted(str(value) for value in values if value is not None)
    return fault._replace(spoiled=spoiled)


def _with_hardware(history: History, survey: Survey) -> History:
    facts, fabric = survey.facts, survey.fabric
    history = history._replace(pods_take_ports=survey.pods_take_ports)
    if facts["gpus"] is not None:
        history = history._replace(gpus=known_gpus(history.gpus, facts["gpus"]))
    if fabric.unidentified or is_only_a_guess(fabric):
        return history
    on_the_bus = fabric.on_the_bus
    cards = [as_known(card, fabric.known.get(card["pci_address"])) for card in on_the_bus]
    cards += [card._replace(is_gone=True) for card in fabric.gone]
    is_the_same_fabric = bool(fabric.known or fabric.gone)
    others = [card for card in rdma_nics(facts) if card not in on_the_bus]
    return history._replace(
        cards=cards, other_nics=most_of_each(history.other_nics if is_the_same_fabric else {}, others)
    )


def _gates(policy: Policy, earlier: History | None, writer: Writer) -> Gates:
    """The stored gate counts too where the class may be on the Node by another rule than the writer's."""
    gates = gates_of(policy)
    held = {key.partition("/")[2] for key in writer.held_false}
    for name, gate in (earlier.gates.get(writer.owner, {}) if earlier else {}).items():
        if writer.is_agent or name in held or name not in policy["classes"]:
            gates[name] = gates.get(name, []) + gate
    return gates


def _first_of_each(faults: list[StandingFault]) -> dict[Family, str]:
    return {FAULTS[fault.kind].family: shown_as(fault.kind) for fault in reversed(faults)}


def _ruled_out(faults: list[StandingFault], gates: Gates) -> dict[str, list[Unmet]]:
    """The classes that these faults forbid, each with the requirements that it misses."""
    if not faults:
        return {}
    readings = {family.key: [fault] for family, fault in _first_of_each(faults).items()}
    for fault in faults:
        for key, values in fault.spoiled.items():
            readings[key] = readings.get(key, []) + values
    return {name: unmet for name, gate in gates.items() if (unmet := certainly_missed(gate, readings))}


def _last_neighbours(fabric: Fabric) -> dict[str, list[Neighbour | None]]:
    by_card = {}
    for card in fabric.on_the_bus:
        last: list[Neighbour | None] = [
            {"switch": known.switch, "port": known.switch_port, "chassis": known.chassis}
            if known.switch and not port["neighbour"]
            else None
            for port, known in zip(card["ports"] or [], fabric.known_ports(card))
        ]
        if any(last):
            by_card[card["pci_address"]] = last
    return by_card


def _explain(problem: str | None) -> str | None:
    return problem and (
        f"The host's history {problem}, so only faults are written. Upgrade the collection, "
        "or start the history afresh with -e ainic_accept_hardware=true"
    )
