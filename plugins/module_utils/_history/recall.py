"""Work out which history a reading is to be judged against, and whether the reading is new enough."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .._model.facts import NICCTL, SYSFS, Facts, Source
from .._rules.faults import FAULTS, FaultKey, key_of, shown_as
from .records import NO_HISTORY, History, Stamp, StandingFault
from .standing import FLAP_SECONDS
from .storing import UnreadableHistory, parse_history, readable_history


class AgentCopy(NamedTuple):
    """What a running agent knows."""

    owner: str
    history: str
    # What the agent last saw in the place that is being planned. None if it publishes elsewhere, or has not looked.
    stored: str | None
    # The sources whose faults it sees through their quiet time.
    sources: Collection[Source]


class Past(NamedTuple):
    """What the place of the labels holds, and what the agent adds to that."""

    history: str = ""
    labels: Mapping[str, str] = {}
    # The Node's.
    boot_id: str | None = None
    agent: AgentCopy | None = None
    # As in State.
    suspect: str | None = None
    # The history that another output has left on the host. It stands in where the place holds none.
    inherited: str = ""


class Recalled(NamedTuple):
    stored: History | None
    # With the agent's part, and with its times in the reading's boot. None if the host starts afresh.
    history: History | None
    # The sources of which the reading is not older than the history's.
    fresh: frozenset[Source]
    # That of the next history.
    stamp: Stamp
    # The faults that the agent has.
    watched: frozenset[FaultKey]
    # Why the stored history cannot be read.
    problem: str | None
    # The Node shows another boot than the reading: the host has rebooted since, or its kubelet has not started.
    is_of_other_boot: bool

    @property
    def is_whole(self) -> bool:
        """Only such a reading may end a fault, teach the history or write labels that are no faults."""
        return self.fresh == {SYSFS, NICCTL} and not (self.problem or self.is_of_other_boot)


def recall(past: Past, facts: Facts, owner: str, is_agent: bool, takes_as_newest: bool = False) -> Recalled:
    stored = problem = None
    try:
        stored = parse_history(past.history)
    except UnreadableHistory as error:
        problem = str(error)
    history = stored if past.history else readable_history(past.inherited)
    if history and _differ(history.system_uuid, facts["identity"]["system_uuid"]):
        history = NO_HISTORY._replace(expectations=history.expectations, gates=history.gates)

    is_current = is_agent or takes_as_newest
    is_of_other_boot = history is not None and not is_current and _is_other_boot(facts, past.boot_id)
    if history and not _can_be_ordered(history.stamp, facts, is_current):
        if is_of_other_boot:
            return Recalled(stored, history, frozenset(), history.stamp, frozenset(), problem, is_of_other_boot)
        history = _after_a_boot(history)
    before = history.stamp if history and not takes_as_newest else Stamp()
    fresh, stamp = _order(before, facts)

    # If a run's reading is old, so is what it read of the agent.
    copy = readable_history(past.agent.history) if past.agent and SYSFS in fresh else None
    if past.agent and copy:
        history = _with_agents_part(history, copy, past.agent, past.history)
        history = _with_agents_expectations(history, copy, past.agent, owner)
    watched = frozenset(map(key_of, copy.faults)) if copy else frozenset()
    return Recalled(stored, history, fresh, stamp, watched, problem, is_of_other_boot)


def faults_on_labels(past: Past, known: list[StandingFault], uptime: float, now: float) -> list[StandingFault]:
    """A label with no history beside it, as release 2.0.0 left it, is all that is known of its fault."""
    agent_has_looked = past.agent is not None and past.agent.stored == ""
    if past.history or agent_has_looked:
        return []
    shown = [name for name, kind in FAULTS.items() if past.labels.get(kind.family.label) == shown_as(name)]
    unknown = [name for name in shown if not any(fault.kind == name for fault in known)]
    faults = [StandingFault(name, None, None, SYSFS, "the label shows it", {}, int(now), uptime) for name in unknown]
    # No reading shows a flapping mended, so it gets its full time.
    return [fault._replace(until=uptime + FLAP_SECONDS) if fault.kind == "link-flapping" else fault for fault in faults]


def _differ(ours: str | None, theirs: str | None) -> bool:
    return bool(ours and theirs) and str(ours).lower() != str(theirs).lower()


def _can_be_ordered(stamp: Stamp, facts: Facts, is_current: bool) -> bool:
    """Uptime orders the readings of one boot. A current reading with less of it is of another boot, whatever the ID."""
    is_same_boot = stamp.boot_id is not None and stamp.boot_id == facts["identity"]["boot_id"]
    return is_same_boot and not (is_current and stamp.sysfs > facts["read_at"]["sysfs"])


def _is_other_boot(facts: Facts, nodes_boot_id: str | None) -> bool:
    return _differ((facts["identity"]["boot_id"] or "").replace("-", ""), nodes_boot_id)


def _after_a_boot(history: History) -> History:
    """The seconds of another boot say nothing about this one."""
    faults = [fault._replace(began=0, until=None) for fault in history.faults]
    cards = [
        card._replace(dead_spares=[spare._replace(began=0) for spare in card.dead_spares]) for card in history.cards
    ]
    return history._replace(stamp=Stamp(), faults=faults, cards=cards)


def _order(before: Stamp, facts: Facts) -> tuple[frozenset[Source], Stamp]:
    """Return the sources of which the reading is not the older one, and the later time of each."""
    uptime, asked_at = facts["read_at"]["sysfs"], facts["read_at"]["nicctl"]
    fresh: set[Source] = set()
    if uptime >= before.sysfs:
        fresh.add(SYSFS)
    if asked_at is not None and asked_at >= before.nicctl:
        fresh.add(NICCTL)
    stamp = Stamp(facts["identity"]["boot_id"], max(before.sysfs, uptime), max(before.nicctl, asked_at or 0))
    return frozenset(fresh), stamp


def _with_agents_part(stored: History | None, copy: History, agent: AgentCopy, stored_text: str) -> History:
    # Unless someone else has written since the agent looked, its copy is the stored history, carried on.
    if stored is None or stored_text == agent.stored:
        return copy
    last_seen = readable_history(agent.stored)
    written = set(map(key_of, last_seen.faults)) if last_seen else set()
    faults = {key_of(fault): fault for fault in stored.faults}
    for fault in copy.faults:
        known = faults.get(key_of(fault))
        if known:
            faults[key_of(fault)] = known._replace(until=fault.until, spoiled=fault.spoiled)
        elif key_of(fault) not in written:
            faults[key_of(fault)] = fault
    return stored._replace(faults=list(faults.values()))


def _with_agents_expectations(history: History, copy: History, agent: AgentCopy, owner: str) -> History:
    """Another owner's agent that publishes elsewhere has the only record of what that owner expects."""
    is_elsewhere = agent.stored is None and agent.owner != owner
    is_ours = any(one and one.owner == owner for one in (history.expectations, copy.expectations))
    return history._replace(expectations=copy.expectations) if is_elsewhere and not is_ours else history
