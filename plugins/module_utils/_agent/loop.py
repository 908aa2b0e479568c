"""The agent: a loop around the sources, rules and planner that the playbook uses."""

from __future__ import annotations

import contextlib
import fcntl
import json
import logging
import os
import random
import time

from .._atomic import make_folder, update_file
from .._errors import AinicError
from .._model import AgentSettings, AgentState, Desired, Facts, Request
from .._publish.nfd_file import only_measured
from .._publish.plan import State, find_losses, make_plan
from .._rules.catalog import HEALTH_LABEL
from .._rules.desired import Judgement, judge, leaving_alone
from .._rules.health import assess
from .._sources.files import read_required
from .._sources.installed import STATE_FILE, read_json
from .._sources.machine import read_identity
from .memory import Memory
from .outputs import CONFLICT_ATTEMPTS, Conflict, FileOutput, NodeOutput
from .watch import BLOCKED, Watch

TICK_SECONDS = 1
ROUND_SECONDS = 60
LONGEST_PAUSE_SECONDS = 15
NEED_NICCTL = ("card-unresponsive", "cards-disagree")

log = logging.getLogger(__name__)


class Agent:
    def __init__(self, settings: AgentSettings) -> None:
        self._settings, self._root = settings, settings["discovery"]["root"].rstrip("/")
        self._boot_id = read_identity(self._root)["boot_id"]
        earlier = read_json(self._root + STATE_FILE)
        self._memory = Memory(earlier if earlier and earlier["boot_id"] == self._boot_id else None)
        self._watch = Watch(settings["discovery"])
        self._output = FileOutput(settings) if settings["output"] == "nfd" else NodeOutput(settings)
        self._facts: Facts | None = None
        self._judgement: Judgement | None = None
        # The labels as they were last read or written, and whether they must be read before the next write.
        self._published: State | None = None
        self._must_read = True
        # At a time of its own, so that a fleet that started together does not ask together.
        self._next_round = self._uptime() + random.uniform(0, ROUND_SECONDS)
        self._pause, self._retry_at = 0.0, 0.0
        self._errors: dict[str, str | None] = {}
        self._saved: AgentState | None = None

    def run(self) -> None:
        while True:
            started = time.monotonic()
            self.tick(self._uptime())
            self._watch.has_reply.wait(started + TICK_SECONDS - time.monotonic())

    def tick(self, now: float) -> None:
        if now >= self._next_round:
            self._next_round += ROUND_SECONDS * (1 + (now - self._next_round) // ROUND_SECONDS)
            self._must_read = True
            self._watch.refresh()
        try:
            judgement = self._judge(now)
            self._report("host", BLOCKED if self._watch.is_stuck else None)
        except AinicError as error:
            judgement = None
            self._report("host", error)
        # First, so that a crash cannot forget a fault that the Node already shows.
        self._save_state()
        if judgement:
            self._publish_or_pause(judgement, now)

    def _uptime(self) -> float:
        return float(read_required(f"{self._root}/proc/uptime").split()[0])

    def _judge(self, now: float) -> Judgement:
        policy, (facts, glance) = self._settings["policy"], self._watch.read()
        if facts is not self._facts:
            ports = [port for card in facts["cards"] + facts["other_rdma_nics"] for port in card["ports"] or []]
            self._memory.count_drops(glance.drops, {p["interface"] or "" for p in ports if p["link_up"]}, now)
            self._report("nicctl", facts["nicctl_error"])
        health = self._memory.steady(assess(facts, policy, self._memory.flapping(now)), now)
        if not self._judgement or (facts, health) != (self._facts, self._judgement.health):
            self._judgement, self._retry_at = judge(facts, policy, health), 0
        self._facts = facts
        return self._judgement

    def _publish_or_pause(self, judgement: Judgement, now: float) -> None:
        if time.monotonic() < self._retry_at:
            return
        error: AinicError | None = None
        for _attempt in range(CONFLICT_ATTEMPTS):
            try:
                error = None
                self._publish(judgement, now)
            except AinicError as failure:
                error, self._must_read = failure, True
            if not isinstance(error, Conflict):
                break
        self._pause = min(2 * self._pause or TICK_SECONDS, LONGEST_PAUSE_SECONDS) if error else 0
        self._retry_at = time.monotonic() + self._pause * random.uniform(0.5, 1)
        self._report("output", error)

    def _publish(self, judgement: Judgement, now: float) -> None:
        before = self._published
        if self._must_read or not before:
            current = self._output.read()
            # A playbook may have seen the cards since. Ask them again rather than undo it.
            if before and current.labels != before.labels:
                self._watch.refresh(doubt=True)
            before, self._published, self._must_read = current, current, False
        owner, desired = self._settings["owner"], self._own_part(judgement.desired)
        request: Request = {"host": "", "owner": owner, "state": "present", "desired": desired, "allowed": []}
        losses, health = find_losses(before, request), judgement.health
        may_go = self._memory.may_go(losses, now)
        # Without nicctl, a fault that it showed, to the agent or to a run, is not known to be over.
        is_deaf = self._errors.get("nicctl") and before.labels.get(HEALTH_LABEL) in NEED_NICCTL
        is_sure = self._watch.is_sure and not is_deaf
        if not is_sure:
            if not health.faults:
                return
            # A fault does not wait for nicctl. All else does.
            request["desired"] = leaving_alone(desired, desired["labels"].keys() - {HEALTH_LABEL})
            may_go = may_go.intersection(desired["urgent"])
        plan = make_plan(before, request, may_go)
        self._published = self._output.write(plan, health, is_sure)
        for key, change in plan.changes.items():
            log.info("%s: %s -> %s", key, change["before"] or "none", change["after"] or "none")

    def _own_part(self, desired: Desired) -> Desired:
        if self._settings["output"] == "nfd":
            return only_measured(desired)
        return leaving_alone(desired, self._settings["policy"]["node_labels"])

    def _report(self, topic: str, error: object) -> None:
        """Log each new error, and its end, once."""
        text = str(error) if error else None
        if text != self._errors.get(topic):
            log.warning("%s", text or f"Over now: {self._errors[topic]}")
        self._errors[topic] = text

    def _save_state(self) -> None:
        judgement = self._judgement
        state: AgentState = {
            "boot_id": self._boot_id,
            "health": judgement.health.state if judgement and not self._errors.get("host") else None,
            "faults": judgement.health.faults if judgement else [],
            "links_up": [*judgement.health.links_up] if judgement else [0, 0],
            "labels": only_measured(judgement.desired)["labels"] if judgement else {},
            "classes": judgement.classes if judgement else {},
            "error": self._errors.get("host") or self._errors.get("output"),
            "nicctl_error": self._errors.get("nicctl"),
            "drops": dict(self._memory.drops),
            "sound_since": self._memory.sound_since,
        }
        with contextlib.suppress(OSError):
            if state == self._saved:
                os.utime(self._root + STATE_FILE)
                return
        try:
            update_file(self._root + STATE_FILE, json.dumps(state).encode())
        except AinicError as error:
            self._report("state", error)
        else:
            self._saved = state
            self._report("state", None)


def main(settings_path: str) -> None:
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    settings: AgentSettings = read_json(settings_path)
    folder = os.path.dirname(settings["discovery"]["root"].rstrip("/") + STATE_FILE)
    make_folder(folder)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    Agent(settings).run()
