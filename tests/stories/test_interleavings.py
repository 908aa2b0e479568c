"""Seeded stories of one Node, whose every version is checked against a model that knows the hardware's truth."""

import importlib
import math
import random

import pytest

from tests.lab.expected import requirement
from tests.lab.in_process import NAME, Hardware, World
from tests.lab.outcomes import policy

HEALTH = "fabric.nicfleet/health"
SUSPECT = "nicfleet/suspect"
IS_OK = [requirement("fabric.health", "In", "ok")]
CLASSES = {
    "default": {
        "fit": IS_OK,
        "wide": [requirement("fabric.links-up", "Gte", 3)],
        "full": [requirement("fabric.count", "Gte", 3), requirement("label.pool", "Exists")],
    },
    "second": {"also-fit": IS_OK},
}
SHORT = {"card-unresponsive", "too-few-cards"}
STEPS, SEEDS = 70, range(40)


def rules_out(fault, name):
    faults = {"wide": {*SHORT, "link-down"}, "full": SHORT}
    return fault not in (None, "ok") and fault in faults.get(name, {fault})


class Story:
    def __init__(self, machines, root, seed):
        random.seed(seed)  # The agent picks the moment of its round.
        self.dice, self.world = random.Random(seed), World(machines, root, peers=6)
        self.world.nodes.on_write, self.world.on_glance = self.check_version, self.note_glance
        self.runs, self.writes = [], 0
        # A mark keeps `ok` away, and with it what the other checks look for.
        self.has_marks = seed % 3 == 0
        self.edits = {"new class": False, "count": None, "agent": seed % 4 != 0}
        # When the last fault that was written was read, and when the hardware was last known to the writers.
        self.last_fault_read, self.cards_are_known = -math.inf, False
        # Whether a card that the Node showed as unresponsive has had no chance since to be seen mended.
        self.is_unresponsive, self.hardware_changed = False, 0
        self.took_the_typo = self.was_recreated = False
        # For the running agent: when it saw a dead link or card, and when it counted drops.
        self.faults_seen, self.drops_seen, self.counter = [], [], None
        self.world.run(self.inventory(), agent=self.edits["agent"], with_peers=True)
        self.world.wait(60)

    def inventory(self):
        classes = {**CLASSES["default"], **({"new": IS_OK} if self.edits["new class"] else {})}
        return policy(classes, node_labels={"pool": "gpu"}, expected_count=self.edits["count"])

    # The model.

    def note_glance(self):
        world = self.world
        if world.uptime < 120:
            return
        if world.hardware.link_down or world.hardware.no_driver:
            self.faults_seen.append(world.time)
        if self.counter and self.counter[0] is world.agent:
            self.drops_seen += [world.time] * (world.drops - self.counter[1])
        self.counter = world.agent, world.drops

    def check_version(self, name, before, after, reading):
        self.writes += 1
        if name != NAME:
            assert before.items() <= after.items(), "a slip cost a sound Node a label"
            return
        health = after.get(HEALTH)
        is_marked = SUSPECT in self.world.nodes.annotations()
        assert not (is_marked and health in (None, "ok")), "a write that ignores the mark"
        # A Node that has no history and nothing to lose takes a typo. Its counts are right all the same.
        self.took_the_typo |= "of 30 cards" in self.world.nodes.annotations().get("nicfleet/history", "")
        assert not self.took_the_typo or self.was_recreated, "a slip came into force"
        if health == "too-few-cards" and self.took_the_typo:
            health = "a typo"
        for own in [*CLASSES[reading.owner], *(["new"] if reading.owner == "default" else [])]:
            assert f"class.nicfleet/{own}" not in after or not rules_out(health, own), "a class beside its fault"
        if after.get(HEALTH) != before.get(HEALTH) and health == "ok":
            self.check_ok(reading)
            self.took_the_typo = False
        elif after.get(HEALTH) != before.get(HEALTH):
            self.last_fault_read = max(self.last_fault_read, reading.time)
            self.is_unresponsive |= health == "card-unresponsive" and self.could_hide_it(reading.time)
        self.cards_are_known |= health == "ok" and not reading.hardware.card_gone and not self.runs

    def could_hide_it(self, since):
        return self.world.hardware.unlisted and since >= self.hardware_changed

    def check_ok(self, reading):
        hardware = reading.hardware
        assert (hardware.link_down, hardware.no_driver) == (False, False), "ok from a reading that shows a fault"
        assert not (hardware.card_gone and self.cards_are_known), "ok with a card gone"
        assert reading.time >= self.last_fault_read, "ok from an older reading"
        assert not self.is_unresponsive, "ok from a reading that could not see the fault"
        if reading.beside_agent and self.world.agent:
            assert not any(reading.time - 60 < time <= reading.time for time in self.faults_seen), "no quiet minute"
            drops = [time for time in self.drops_seen if reading.time - 600 < time <= reading.time]
            assert len(drops) < 3, "ok while the link flaps"

    def forget_if_nothing_remembers(self):
        if "nicfleet/history" not in self.world.nodes.annotations():
            self.cards_are_known = self.is_unresponsive = False

    # The events.

    def break_or_mend(self):
        field = self.dice.choice(Hardware._fields)
        is_broken = not getattr(self.world.hardware, field)
        self.world.change(**{field: is_broken and self.dice.random() < 0.7})
        if field == "unlisted":
            self.is_unresponsive, self.hardware_changed = False, self.world.time

    def mend_all(self):
        self.world.change(link_down=False, no_driver=False, card_gone=False)

    def flap(self):
        self.world.drops += self.dice.choice([1, 3])

    def toggle_nicctl(self):
        field = self.dice.choice(["nicctl_works", "nicctl_works", "agents_nicctl_works"])
        setattr(self.world, field, not getattr(self.world, field))

    def toggle_api(self):
        self.world.agent_reaches_api = self.dice.random() < 0.6

    def tick(self):
        self.world.tick(answers=self.dice.random() < 0.7)

    def wait(self):
        self.world.wait(self.dice.choice([20, 60, 80, 140]))

    def restart(self):
        self.world.restart_agent()

    def reboot(self):
        if self.dice.random() < 0.4:
            self.forget_if_nothing_remembers()
            self.faults_seen, self.drops_seen = [], []
            self.finish_runs()
            self.world.reboot()

    def recreate_node(self):
        if self.dice.random() < 0.5:
            state = self.world.installed()["agent_state"]
            self.world.nodes.create(NAME, self.world.boot_id)
            self.last_fault_read, self.was_recreated = -math.inf, True
            if self.runs or not state or state["error"] or state["stored_history"] is None:
                self.forget_if_nothing_remembers()

    def kubelet_writes(self):
        self.world.nodes.touch(NAME)

    def mark_or_release(self):
        self.world.nodes.mark("hangs" if self.dice.random() < 0.4 else None)

    def edit(self):
        name, values = self.dice.choice([("new class", [True, False]), ("count", [None, 3])])
        self.edits[name] = self.dice.choice(values)

    def start_run(self):
        kind = self.dice.choice(["usual", "usual", "usual", "second owner", "typo", "lost variables"])
        if kind == "second owner":
            self.runs.append(self.world.start_run(policy(CLASSES["second"]), owner="second"))
        elif kind == "typo":
            self.runs.append(self.world.start_run({**self.inventory(), "expected_count": 30}, with_peers=True))
        elif kind == "lost variables":
            self.runs.append(self.world.start_run(policy(), with_peers=True))
        else:
            self.runs.append(self.world.start_run(self.inventory(), agent=self.edits["agent"]))

    def continue_run(self):
        if self.runs:
            steps = self.dice.choice(self.runs)
            if next(steps, None) is not None:
                self.runs.remove(steps)

    def whole_run(self):
        self.start_run()
        list(self.runs[-1])
        self.runs.pop()

    def finish_runs(self):
        while self.runs:
            self.continue_run()

    def tell(self):
        weights = {
            self.break_or_mend: 5,
            self.mend_all: 3,
            self.flap: 1,
            self.toggle_nicctl: 2,
            self.toggle_api: 1,
            self.tick: 6,
            self.wait: 4,
            self.restart: 1,
            self.reboot: 1,
            self.recreate_node: 1,
            self.kubelet_writes: 1,
            self.mark_or_release: int(self.has_marks),
            self.edit: 2,
            self.start_run: 3,
            self.continue_run: 4,
            self.whole_run: 3,
        }
        for event in self.dice.choices(list(weights), list(weights.values()), k=STEPS):
            self.world.pass_time(1)
            event()
        self.finish_runs()
        self.world.agent_reaches_api = True
        self.settle()

        self.world.hardware, self.is_unresponsive = Hardware(), False
        self.world.nodes.mark(None)
        self.world.nicctl_works = self.world.agents_nicctl_works = True
        self.settle()
        classes = {f"class.nicfleet/{name}": "true" for own in CLASSES.values() for name in own}
        assert self.world.nodes.labels().items() >= {HEALTH: "ok", **classes}.items(), "a sound host stays out"

    def settle(self):
        def take_turns(seconds):
            self.world.run(self.inventory(), agent=self.edits["agent"], allowed=["class.nicfleet/new"])
            self.world.wait(seconds, step=seconds // 4)
            self.world.run(policy(CLASSES["second"]), owner="second")
            self.world.wait(seconds, step=seconds // 4)

        take_turns(400)
        take_turns(120)
        writes = self.writes
        take_turns(120)
        assert self.writes == writes, "writes after all has settled"


@pytest.mark.parametrize("seed", SEEDS)
def test_every_version_of_the_node_can_be_trusted(machines, tmp_path, seed):
    Story(machines, tmp_path, seed).tell()


def state_all(cases, *_counts):
    for case in cases:
        case.go_by("stated")


def always_fresh(module):
    real = module._order
    return lambda _before, facts: real(module.Stamp(), facts)


@pytest.mark.parametrize(
    ("place", "guard", "without_it", "finding"),
    [
        ("_rules.judge", "with_hardware", lambda _: lambda history, *_rest: history, "ok with a card gone"),
        ("_history.standing", "_sight_of", lambda m: lambda *_all: m.Sight.MENDED, "could not see the fault"),
        ("_history.recall", "_order", always_fresh, "ok from an older reading"),
        ("_publish.briefs", "_agents_copy", lambda _: lambda _brief: None, "ok while the link flaps"),
        ("_history.standing", "QUIET_SECONDS", lambda _: 0, "no quiet minute"),
        (
            "_rules.judge",
            "gates_to_keep",
            lambda m: lambda rules, *_rest: m.gates_of(rules),
            "a class beside its fault",
        ),
        ("_rules.judge", "with_spoiled_values", lambda _: lambda fault, _host: fault, "a class beside its fault"),
        ("_publish.batch", "_hold_expectations", lambda _: state_all, "a slip cost"),
        ("_history.orders", "restated", lambda _: lambda _old, stated, _owner: stated, "after all has settled"),
        ("_rules.judge", "is_news", lambda _: lambda *_all: True, "after all has settled"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_the_stories_find_the_fault_when_a_guard_is_taken_out(
    machines, tmp_path, monkeypatch, place, guard, without_it, finding
):
    module = importlib.import_module(f"plugins.module_utils.{place}")
    monkeypatch.setattr(module, guard, without_it(module))
    for seed in SEEDS:
        try:
            Story(machines, tmp_path / str(seed), seed).tell()
        except AssertionError as error:
            if finding in str(error):
                return
    pytest.fail(f"No story finds: {finding}")
