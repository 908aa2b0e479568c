import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._publish.holding import decide, parse_allowed
from plugins.module_utils._publish.ownership import Record
from plugins.module_utils._publish.plan import State
from plugins.module_utils._rules.catalog import AMD_ENTRIES
from plugins.module_utils._rules.desired import given_labels

BATCH = {"countable": True, "earlier": [], "witnessed": False, "inventory_size": 0}
COUNT = "amd.com/nic.count"


def held(key, losers, keepers, also=None):
    def case(number):
        wanted = {**(also or {}), **({} if number < losers else {key: "1"})}
        request = {"host": number, "owner": "a", "state": "present", "allowed": []}
        state = State({**(also or {}), key: "1"}, {"a": Record(frozenset([key]))})
        return state, {**request, "desired": given_labels(wanted, "amd.com", entries=AMD_ENTRIES)}

    return sum(bool(decision.error) for decision in decide([case(n) for n in range(losers + keepers)], BATCH))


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


def test_what_is_allowed_may_be_written_in_any_usual_way():
    assert [parse_allowed(form) for form in (True, "yes", False, "False")] == [["*"], ["*"], [], []]
    for form in (["pool", "a/b"], "pool,a/b", "[pool, a/b]", '["pool", "a/b"]'):
        assert parse_allowed(form) == ["pool", "a/b"]
    with pytest.raises(AinicError, match="a list of keys"):
        parse_allowed({"pool": True})
