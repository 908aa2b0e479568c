import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._publish.batch import Case, plan_batch
from plugins.module_utils._publish.holding import parse_allowed
from plugins.module_utils._publish.ownership import Record
from plugins.module_utils._publish.plan import State
from plugins.module_utils._rules.catalog import AMD_ENTRIES
from plugins.module_utils._rules.desired import given_labels, plain_request

BATCH = {"countable": True, "earlier": [], "witnessed": False, "inventory_size": 0}
COUNT = "amd.com/nic.count"


def held(key, losers, keepers, also=None, gainers=0):
    def case(number):
        wanted = {**(also or {}), **({} if number < losers else {key: "1"})}
        request = {**plain_request("a", given_labels(wanted, "amd.com", entries=AMD_ENTRIES)), "host": number}
        has = {key: "1"} if number < losers + keepers else {}
        return Case.of(request, State({**(also or {}), **has}, {"a": Record(frozenset(has))}), 0)

    cases = [case(number) for number in range(losers + keepers + gainers)]
    plan_batch(cases, BATCH)
    assert all(bool(case.result(None)["error"]) != (key in case.plan.changes) for case in cases[:losers])
    return sum(bool(case.result(None)["error"]) for case in cases)


@pytest.mark.parametrize(("most", "holders"), [(1, 2), (1, 9), (2, 10), (1000, 5000)])
def test_a_label_that_is_no_longer_asked_for_may_leave_a_fifth(most, holders):
    assert held("pool", most, holders - most) == 0
    assert held("pool", most + 1, holders - most - 1) == most + 1


def test_a_single_node_needs_a_sign_that_its_variables_loaded():
    assert held("pool", 1, 0) == held("pool", 1, 0, also={COUNT: "8"}) == 1
    assert held("pool", 1, 0, also={"rack": "r1"}) == 0


@pytest.mark.parametrize(("most", "holders"), [(5, 6), (5, 29), (6, 30), (1000, 5000)])
def test_a_false_label_may_leave_five_nodes_or_a_fifth(most, holders):
    assert held(COUNT, most, holders - most) == 0
    assert held(COUNT, most + 1, holders - most - 1) == most + 1


def test_nodes_that_gain_a_false_label_count_among_those_that_have_it():
    assert [held(COUNT, 6, 0, gainers=gainers) for gainers in (23, 24)] == [6, 0]


def test_what_is_allowed_may_be_written_in_any_usual_way():
    assert [parse_allowed(form) for form in (True, "yes", False, "False")] == [["*"], ["*"], [], []]
    for form in (["pool", "a/b"], "pool,a/b", "[pool, a/b]", '["pool", "a/b"]'):
        assert parse_allowed(form) == ["pool", "a/b"]
    with pytest.raises(AinicError, match="a list of keys"):
        parse_allowed({"pool": True})
