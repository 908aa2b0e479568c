"""The hardware may empty a class; a slip may not."""

import pytest

from plugins.module_utils._publish.batch import Case, plan_batch
from plugins.module_utils._publish.plan import State
from plugins.module_utils._rules.desired import given_labels, plain_request
from tests.lab.expected import requirement
from tests.lab.in_process import Hardware
from tests.lab.outcomes import brief, policy

HEALTH, FIT = "fabric.nicfleet/health", "class.nicfleet/fit"
CLASSES = {"fit": [requirement("fabric.health", "In", "ok")]}
SOUND, DOWN, SHORT = Hardware(), Hardware(link_down=True), Hardware(card_gone=True)


class Fleet:
    def __init__(self, machines, size):
        self.machines, self.hardware = machines, [SOUND] * size
        self.states = [State({}, {}, of_node=True)] * size

    def run(self, only=None, serial=None, countable=True, allowed=(), taints=None, **rules):
        """Return how many hosts fail. `only` is how many get these rules, where the others get the usual ones."""
        batch = {"countable": countable, "earlier": [], "inventory_size": len(self.states)}
        numbers, self.results = range(len(self.states)), []
        for start in numbers[:: serial or len(numbers)]:
            cases = []
            for number in numbers[start : start + (serial or len(numbers))]:
                facts = self.machines.facts(self.hardware[number], (self.hardware[number], True))
                own = rules if only is None or number < only else {}
                request = {**plain_request("default", given_labels({})), "host": number, "allowed": allowed}
                request.update(brief=brief(facts, policy(**{"classes": CLASSES, **own})))
                request.update(taints=taints or {}, manage_taints=True)
                cases.append(Case.of(request, self.states[number], 0))
            batch["earlier"] += plan_batch(cases, batch)
            for case in cases:
                self.states[case.request["host"]] = case.plan.applied_to(case.state)
                self.results.append(case.result(None))
        return sum(bool(result["error"]) for result in self.results)

    def having(self, key, value="true"):
        return sum(state.labels.get(key) == value for state in self.states)


@pytest.fixture
def fleet(machines):
    def create(size, **rules):
        made = Fleet(machines, size)
        made.run(**rules)
        return made

    return create


@pytest.mark.parametrize("slip", [{"expected_count": 30}, {"expected_links": 30}, {"fabric": ["1dd8:0001"]}])
@pytest.mark.parametrize(("size", "most"), [(6, 5), (35, 7)])
def test_new_expectations_may_cost_five_nodes_or_a_fifth(fleet, slip, size, most):
    some = fleet(size)
    before = list(some.states)
    assert some.run(only=most + 1, **slip) == most + 1
    assert some.states == before
    assert f"-e ainic_allow_mass_removal={HEALTH}" in some.results[0]["error"]
    assert (some.run(only=most, **slip), some.having(FIT)) == (0, size - most)


@pytest.mark.parametrize(("allowed", "failures"), [([HEALTH], 0), (["*"], 0), ([FIT], 6)])
def test_a_yes_lets_them_in(fleet, allowed, failures):
    some = fleet(6)
    assert some.run(expected_count=30, allowed=allowed) == some.having(FIT) == failures


def test_they_are_held_for_a_class_too_and_so_is_their_withdrawal(fleet):
    wide = {"properties": ["count"], "classes": {"fit": [requirement("fabric.count", "Gte", 3)]}}
    assert fleet(6, **wide).run(fabric=["0000:11:00.0"], **wide) == 6
    some = fleet(6, ignored_faults=["link-down"])
    some.hardware = [DOWN] * 6
    assert (some.run(), some.having(FIT)) == (6, 6)


def test_they_are_counted_over_the_play_and_running_again_does_not_wear_the_hold_down(fleet):
    some = fleet(8)
    for _again in range(3):
        assert some.run(expected_count=30, serial=2) == some.having(FIT) == 4
    assert (some.run(), some.having(FIT)) == (0, 8)
    assert fleet(6).run(expected_count=30, serial=1, countable=False) == 6


def test_the_hardware_may_empty_a_class_while_they_are_held(fleet):
    some = fleet(8)
    some.hardware[:2] = DOWN, SHORT
    assert some.run(expected_count=30) == 8
    assert [state.labels[HEALTH] for state in some.states[:3]] == ["link-down", "too-few-cards", "ok"]
    assert not any('"default",null,30' in state.history for state in some.states)
    some.hardware = [SHORT] * 8
    assert (some.run(), some.having(FIT)) == (0, 0)


def test_a_held_label_still_counts_and_its_host_keeps_its_expectations_and_gains_no_taint(fleet):
    by_pool = {"pooled": [requirement("label.pool", "In", "gpu")], **CLASSES}
    some = fleet(3, node_labels={"pool": "gpu"}, classes=by_pool, expected_count=3, taints={"a:NoSchedule": "1"})
    before = list(some.states)
    taints = {"a:NoExecute": "1", "b:NoExecute": ""}
    assert (some.run(classes=by_pool, expected_count=4, taints=taints), some.states) == (3, before)
    assert some.results[0]["held"] == ["pool"]


def test_lost_variables_do_not_make_a_faulty_host_ok(fleet):
    some = fleet(3)
    some.hardware[0] = SHORT
    some.states[0] = State({}, {}, of_node=True)
    some.run(expected_count=3)
    assert (some.run(classes={}), some.states[0].labels[HEALTH]) == (2, "too-few-cards")


def test_what_is_held_back_stays_true(fleet):
    classes = {**CLASSES, "any": [requirement("fabric.count", "Gte", 1)]}
    some = fleet(3, classes=classes)
    some.hardware[0] = SHORT
    assert some.run(classes={}, properties=["profile"]) == 3
    labels = some.states[0].labels
    assert (labels[HEALTH], labels["amd.com/nic.count"], FIT in labels) == ("too-few-cards", "2", False)
    assert some.having("class.nicfleet/any") == 3


def test_a_class_that_is_held_as_false_still_goes_with_a_fault(fleet):
    some = fleet(7)
    some.hardware[0] = DOWN
    assert (some.run(classes={"fit": [requirement("gpu.count", "Gte", 80)]}), some.having(FIT)) == (6, 6)


def test_a_lost_card_takes_a_class_of_counts_from_every_node_at_once(fleet):
    full = {"fit": [requirement("nic.count", "Gte", 3)]}
    some = fleet(6, classes=full)
    some.hardware = [SHORT] * 6
    assert (some.run(classes=full), some.having(FIT)) == (0, 0)
