"""With fewer links expected than there are, a dead one is no fault. It must not count as up once it is hidden."""

import itertools

import pytest

from plugins.module_utils._history.recall import Past
from plugins.module_utils._rules.judge import Writer, judge
from plugins.module_utils._rules.survey import Recent
from tests.lab.hosts import Card, Host
from tests.lab.outcomes import POLICY
from tests.lab.rdma_nics import Nic

UP, DEAD, IN_POD = {}, {"link_up": False}, {"held_by_pod": True}
GIVEN_BACK, TAKEN_WHOLE = {"switched_off": True}, {**IN_POD, "exclusive": True}
either_vendor = pytest.mark.parametrize("make", [Card, Nic])
either_hiding = pytest.mark.parametrize("hiding", [GIVEN_BACK, TAKEN_WHOLE], ids=["given back", "taken whole"])


@pytest.fixture
def health(diary, make):
    """Of a host with three cards whose ports pods take. Takes the states of the first two."""
    uptimes = itertools.count(10000, 100)

    def after_a_run(spare, other, expected=2, **fields):
        some = {"nics" if make is Nic else "cards": [make(**spare), make(**other), make()]}
        return diary.run(Host("h", **some, gpus=3, uptime=next(uptimes), **fields), expected_links=expected)

    assert [after_a_run(UP, UP), after_a_run(IN_POD, UP)] == ["ok", "ok"]
    return after_a_run


@either_vendor
@either_hiding
@pytest.mark.parametrize(("meanwhile", "then"), [(DEAD, "link-down"), ({"all_ones": True}, "link-down"), (UP, "ok")])
def test_it_stands_in_for_no_other_until_it_is_seen_up(health, hiding, meanwhile, then):
    assert health(DEAD, UP) == "ok"
    health(meanwhile, UP)
    assert [health(hiding, other) for other in (UP, DEAD, UP)] == ["ok", then, "ok"]


@either_vendor
@either_hiding
@pytest.mark.parametrize("expected", [3, None])
def test_it_is_a_fault_once_it_is_expected(diary, health, hiding, expected):
    health(DEAD, UP)
    assert health(hiding, UP, expected) == "link-down"
    assert "it was down when it was last seen" in diary.faults[0][1]
    assert health(UP, UP, expected) == "ok"


@either_vendor
@either_hiding
def test_it_may_have_died_before_it_became_a_spare(health, hiding):
    assert health(DEAD, UP, expected=3) == "link-down"
    assert [health(hiding, UP), health(hiding, DEAD)] == ["ok", "link-down"]


@either_vendor
@pytest.mark.parametrize("other", [UP, DEAD])
def test_a_new_card_is_not_taken_for_it(health, other):
    health(DEAD, other)
    assert [health({**GIVEN_BACK, "serial": "NEW"}, DEAD) for _run in range(2)] == ["ok", "ok"]


@pytest.mark.parametrize(("seconds", "then"), [(1, "ok"), (20, "link-down")])
def test_ports_that_the_agent_catches_leaving_their_pods_are_not_dead(diary, seconds, then):
    diary.run(Host("h", nics=[Nic(), Nic(), Nic()], gpus=3, uptime=9000), expected_links=2)
    history, leaving = diary.state.history, {**IN_POD, **DEAD}
    for later, state in ((0, leaving), (seconds, GIVEN_BACK), (1000, GIVEN_BACK)):
        facts = diary.facts_of(Host("h", nics=[Nic(**state), Nic(**state), Nic()], gpus=3, uptime=10000 + later))
        moving = [(nic["pci_address"], 0) for nic in facts["other_rdma_nics"] if later == seconds]
        judgement = judge(facts, POLICY, Past(history), Writer(is_agent=True, recent=Recent(moving=moving)), 0)
        history = judgement.desired["history"]
    assert judgement.assessment["health"] == then


@pytest.mark.parametrize("make", [Nic])
def test_the_same_second_of_the_next_boot_does_not_pass_for_its_way_out_of_a_pod(diary, health):
    health(DEAD, UP)
    uptime = diary.history["stamp"][1]
    later = diary.facts_of(Host("h", nics=[Nic(**GIVEN_BACK), Nic(**DEAD), Nic()], gpus=3, uptime=uptime + 1))
    later["identity"]["boot_id"] = "next"
    assert diary.run(later, expected_links=2) == "link-down"


@pytest.mark.parametrize("make", [Card])
def test_one_that_the_kernel_showed_down_needs_no_nicctl_to_be_mended(health):
    assert [health(state, state, has_nicctl=False) for state in (DEAD, UP)] == ["link-down", "ok"]


@pytest.mark.parametrize("make", [Card])
def test_a_failure_of_nicctl_mends_none_that_only_it_shows_down(diary, health):
    spare, failing = {"nicctl_up": False}, {"card": "exit 1"}
    assert [health(spare, UP), health(spare, UP, nicctl=failing)] == ["ok", "ok"]
    assert not diary.result["changed"]
    assert health(spare, DEAD, nicctl=failing) == "link-down"
