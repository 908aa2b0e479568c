"""The agent: a loop around the sources, the judge and the planner that the playbook uses."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import random
import time

from .._atomic import update_file
from .._errors import AinicError
from .._history.recall import Past
from .._history.storing import readable_history
from .._model.facts import NICCTL, SYSFS, Facts, Source
from .._model.installed import AgentSettings, AgentState
from .._model.judging import Assessment, Desired
from .._publish.briefs import NOTHING_PUBLISHED
from .._publish.conditions import BLIND
from .._publish.nfd_file import FileStore, only_measured
from .._publish.plan import Losses, Plan, State, find_losses, make_plan
from .._publish.status import with_status
from .._publish.stores import publish
from .._rules.classes import CLASS_DOMAIN
from .._rules.desired import leaving_alone, plain_request
from .._rules.faults import FAMILIES
from .._rules.judge import Writer, judge
from .._sources.glance import Glance
from .._sources.installed import HANDOVER_FILE, STATE_FILE, read_json
from .._sources.machine import read_identity, read_uptime
from .._text import printable
from .events import Announcer
from .files import VERSION, as_handover, as_state, digest_of
from .memory import Memory
from .outputs import OwnNode
from .watch import BLOCKED, READ_SECONDS, Watch

TICK_SECONDS = 1
ROUND_SECONDS = 60
LONGEST_PAUSE_SECONDS = 15
BLIND_SECONDS = 10
# A label that is false stays this long, so that a reboot evicts nothing.
REMOVAL_SECONDS = 120

log = logging.getLogger(__name__)


class HostError(AinicError):
    """The host cannot be read."""


def _log_new_faults(before: Assessment | None, after: Assessment) -> None:
    """A label names only the kind of the first."""
    known = before["faults"] + before["gpu_faults"] if before else []
    for fault in after["faults"] + after["gpu_faults"]:
        if fault not in known:
            log.warning("%s: %s", fault["kind"], printable(fault["detail"]))


class Agent:
    def __init__(self, settings: AgentSettings, watch: Watch, store: OwnNode | FileStore) -> None:
        self._settings = settings
        self._root = settings["discovery"]["root"].rstrip("/")
        self._settings_digest = digest_of(settings)
        self._watch, self._store = watch, store
        self._announcer = Announcer(store.create_event) if isinstance(store, OwnNode) else None
        self._boot_id = read_identity(self._root)["boot_id"]
        # A restart must not pass for a repair, so it goes on from the state of the same boot.
        earlier = as_state(read_json(self._root + STATE_FILE), settings)
        self._memory = Memory(earlier if earlier["boot_id"] == self._boot_id else None)
        self._facts: Facts | None = None
        self._assessment: Assessment | None = None
        self._false_since: dict[str, float] = {}
        # A fault's quiet time or a port's move may end at any tick, so the judge is asked although nothing changed.
        self._is_waiting = True
        self._must_read = True
        # At a time of its own, so that a fleet that started together does not ask together.
        self._next_round = read_uptime(self._root) + random.uniform(0, ROUND_SECONDS)
        self._last_sight = read_uptime(self._root)
        self._pause, self._retry_at = 0.0, 0.0
        self._errors: dict[str, str | None] = {}
        self._saved: AgentState | None = None

    @property
    def can_publish(self) -> bool:
        return not self._errors.get("output")

    def tick_and_wait(self) -> None:
        started = time.monotonic()
        self.tick()
        self._watch.has_reply.wait(started + TICK_SECONDS - time.monotonic())

    def tick(self) -> None:
        now = read_uptime(self._root)
        is_new_round = now >= self._next_round
        if is_new_round:
            self._next_round += ROUND_SECONDS * (1 + (now - self._next_round) // ROUND_SECONDS)
            self._must_read = True
            self._watch.refresh()
        self._take_handover()
        try:
            if not self._is_at_rest():
                plan = self._plan_for(self._store.state)
                if time.monotonic() >= self._retry_at:
                    self._publish_or_pause(None if self._must_read else plan)
            self._last_sight = now
        except HostError:
            # A device that comes or goes can spoil a reading or two.
            if is_new_round and now - self._last_sight >= BLIND_SECONDS:
                self._tell_of_blindness()
        self._announce(is_new_round)
        self._save_state()

    def _announce(self, is_new_round: bool) -> None:
        """What the Node shows, and not what the agent has yet to write."""
        history = readable_history(self._store.state.history) if self._store.state else None
        if self._announcer and history:
            if is_new_round:
                self._announcer.try_again()
            self._announcer.announce(history, time.time())

    def _tell_of_blindness(self) -> None:
        if isinstance(self._store, OwnNode):
            try:
                self._store.replace_conditions(BLIND)
            except AinicError as error:
                self._report("output", error)

    def _is_at_rest(self) -> bool:
        """With the same facts and nothing that waits for its time, the judge would only say the same again."""
        if self._must_read or self._false_since or self._is_waiting:
            return False
        judged = self._facts
        self._read_host()
        return self._facts is judged

    def _take_handover(self) -> None:
        """Not before the first look at the stored history, which would replace what is handed over."""
        path = self._root + HANDOVER_FILE
        handover = as_handover(read_json(path)) if self._store.state else None
        if handover:
            self._memory.take(handover)
            self._must_read = True
            with contextlib.suppress(OSError):
                os.unlink(path)

    def _publish_or_pause(self, first: Plan | None) -> None:
        error = None
        try:
            plan = publish(self._store, self._plan_for, first)
        except HostError:
            raise
        except AinicError as failure:
            error = failure
        else:
            for key, change in plan.changes.items():
                log.info("%s: %s -> %s", key, change["before"] or "none", change["after"] or "none")
            if self._store.state:
                self._memory.stored = self._store.state.history
        self._must_read = error is not None
        self._pause = min(2 * self._pause or TICK_SECONDS, LONGEST_PAUSE_SECONDS) if error else 0
        self._retry_at = time.monotonic() + self._pause * random.uniform(0.5, 1)
        self._report("output", error)

    def _plan_for(self, published: State | None) -> Plan:
        """The host is read after the Node, so that the agent's reading is never the older one."""
        memory, owner = self._memory, self._settings["owner"]
        if published and memory.is_anothers(published.history):
            memory.notice(published.history)
            # That writer may have seen the cards since. Ask them again rather than undo it.
            self._watch.forget_replies()
        facts = self._read_host()
        uptime = facts["read_at"]["sysfs"]
        state = published or NOTHING_PUBLISHED._replace(history=memory.stored or "")
        past = Past(state.history, state.labels, state.boot_id, memory.as_copy(owner), state.suspect)
        writer = Writer(owner, is_agent=True, recent=memory.recent(uptime))
        judgement = judge(facts, self._settings["policy"], past, writer, time.time())
        self._report("history", judgement.error)
        if memory.has_relapsed(judgement.history):
            # A run may have accepted the host in between, and nothing else would make the agent look.
            self._must_read = True
        memory.keep(judgement.history, published.history if published else memory.stored)
        if self._assessment != judgement.assessment:
            self._retry_at = 0
        self._is_waiting = bool(judgement.history.faults or writer.recent.moving)
        _log_new_faults(self._assessment, judgement.assessment)
        self._assessment = judgement.assessment
        self._watch.focus(judgement.assessment["fabric_cards"])
        # Before any write, so that a crash cannot forget a fault that the Node already shows.
        self._save_state(touch=False)

        request = plain_request(owner, self._own_part(judgement.desired))
        plan = make_plan(state, request, self._may_go(find_losses(state, request), uptime))
        return with_status(plan._replace(assessment=judgement.assessment), state, owner)

    def _read_host(self) -> Facts:
        try:
            facts, glance, uptime = self._read_without_pause()
        except AinicError as error:
            self._report("host", error)
            self._facts = None
            raise HostError(error) from None
        self._report("host", BLOCKED if self._watch.is_stuck else None)
        if facts is not self._facts:
            self._memory.watch_ports(facts, glance.drops, uptime)
        if facts["read_at"]["nicctl"] is not None:
            self._report("nicctl", facts["nicctl_error"])
        self._facts = facts
        # The glance has just shown that sysfs is as it was.
        return {**facts, "read_at": {**facts["read_at"], "sysfs": uptime}}

    def _read_without_pause(self) -> tuple[Facts, Glance, float]:
        """A reading is dated by its start. If the process was frozen after that, a repair would be dated too early."""
        while True:
            uptime = read_uptime(self._root)
            facts, glance = self._watch.read()
            if read_uptime(self._root) - uptime <= READ_SECONDS:
                return facts, glance, uptime
            self._watch.refresh()

    def _own_part(self, desired: Desired) -> Desired:
        if self._settings["output"] == "nfd":
            return only_measured(desired)
        return leaving_alone(desired, self._settings["policy"]["node_labels"])

    def _may_go(self, losses: Losses, uptime: float) -> frozenset[str]:
        """What is no longer asked for is the playbook's to remove, or to hold back."""
        self._false_since = {key: self._false_since.get(key, uptime) for key in losses.false | losses.urgent}
        classes = {key for key in self._false_since if key.startswith(f"{CLASS_DOMAIN}/")}
        overdue = {key for key, since in self._false_since.items() if uptime - since >= REMOVAL_SECONDS}
        return frozenset(classes | overdue | losses.urgent.intersection(family.label for family in FAMILIES))

    def _report(self, topic: str, error: object) -> None:
        """Log each new error, and its end, once."""
        text = str(error) if error else None
        if text != self._errors.get(topic):
            log.warning("%s", text or f"Over now: {self._errors[topic]}")
        self._errors[topic] = text

    def _sources(self) -> list[Source]:
        # While a question hangs, no reading of the agent's may be whole enough to end a fault.
        if self._facts is None or self._watch.is_stuck:
            return []
        is_deaf = self._facts["read_at"]["nicctl"] is not None and not self._facts["answered_cards"]
        return [SYSFS] if is_deaf else [SYSFS, NICCTL]

    def _save_state(self, touch: bool = True) -> None:
        labels = self._assessment["labels"] if self._assessment else {}
        state: AgentState = {
            "version": VERSION,
            "pid": os.getpid(),
            "settings_digest": self._settings_digest,
            "boot_id": self._boot_id,
            "history": self._memory.history,
            "stored_history": self._memory.stored,
            "sources": self._sources(),
            "labels": {key: labels[key] for key in labels if key not in self._settings["policy"]["node_labels"]},
            "error": self._errors.get("host") or self._errors.get("output") or self._errors.get("history"),
            "can_publish": self.can_publish,
            "nicctl_error": self._errors.get("nicctl"),
            "drops": self._memory.drops.times,
        }
        with contextlib.suppress(OSError):
            if state == self._saved:
                if touch:
                    os.utime(self._root + STATE_FILE)
                return
        try:
            update_file(self._root + STATE_FILE, json.dumps(state).encode())
        except AinicError as error:
            self._report("state", error)
        else:
            self._saved = state
            self._report("state", None)
