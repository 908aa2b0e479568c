import random

import pytest

from plugins.module_utils._history.recall import Past
from plugins.module_utils._publish.ownership import Record
from plugins.module_utils._publish.plan import State, find_losses
from plugins.module_utils._rules.judge import Writer, judge
from plugins.module_utils._rules.survey import Recent
from tests.lab.expected import pollara_labels, requirement
from tests.lab.health_cases import TWO_PORTS, faulty_hosts, harmless_hosts
from tests.lab.hosts import Card, Host, cards, other_model
from tests.lab.outcomes import POLICY, judged

CASES = [*faulty_hosts(), *((host, "ok") for host in harmless_hosts())]


def health(facts, **policy):
    return judged(facts, **policy).host.health


@pytest.mark.parametrize(("host", "state"), CASES, ids=[host.name for host, _state in CASES])
def test_each_fault_is_found_and_nothing_harmless_is(read, host, state):
    found = health(read(host), expected_count=4)
    assert (found.state, {fault["kind"] for fault in found.faults}) == (state, {state} - {"ok"})


@pytest.mark.parametrize("seed", range(40))
def test_no_order_of_cards_changes_the_verdict(read, seed):
    dice = random.Random(seed)
    oddities = [
        *({} for _usual in range(6)),
        *({"link_up": links} for links in ((1, 0), (1, 0), (1, 0), (0, 1), (0, 0))),
        *({"driver": driver} for driver in ("", "vfio-pci")),
        *({"held_by_pod": True}, {"listed": False}, {"pcie_width": 4}, {"firmware": "2"}, {"profile": "p"}),
    ]
    usual = {"speeds": TWO_PORTS, "link_up": dice.choice([True, (1, 0)])}
    some = [dice.choice([Card, Card, other_model])(**{**usual, **dice.choice(oddities)}) for _card in range(4)]
    policy = {"expected_links": dice.choice([None, 4, 8])}

    def verdict(order):
        found = health(read(Host("h", order)), **policy)
        return found.state, found.links_up, sorted(fault["kind"] for fault in found.faults)

    assert verdict(some) == verdict(some[::-1]) == verdict(dice.sample(some, 4))


def test_the_label_shows_the_first_fault_and_each_names_its_card(read):
    found = health(read(Host("h", [Card(), Card(pcie_width=4), Card(link_up=False)])))
    assert found.state == "link-down"
    assert [fault["detail"] for fault in found.faults] == [
        "slot 3, 0000:31:00.0, benic2p0, serial SIM00000002",
        "slot 2, 0000:21:00.0, benic1p0, serial SIM00000001: runs at 32 GT/s x4, where the card can do 32 GT/s x16",
    ]


def test_beside_uncabled_ports_only_the_dead_one_is_named(read):
    some = [*cards(3, speeds=TWO_PORTS, link_up=(1, 0)), Card(speeds=TWO_PORTS, link_up=False)]
    (fault,) = health(read(Host("h", some))).faults
    assert "benic3p0" in fault["detail"]


def test_expected_links_replace_the_guess(read):
    half = read(Host("h", cards(2, speeds=TWO_PORTS, link_up=(1, 0))))
    assert [health(half, expected_links=links).state for links in (2, 3)] == ["ok", "link-down"]
    spare = read(Host("h", [Card(), Card(held_by_pod=True), Card(driver="vfio-pci"), Card(link_up=False)]))
    assert [health(spare, expected_links=links).state for links in (3, 4)] == ["ok", "link-down"]


@pytest.mark.parametrize("name", ["operstate", "current_link_width", "../max_link_width"])
def test_what_cannot_be_read_leaves_the_label_and_the_class(read, tmp_path, name):
    host = Host("h", [Card(pcie_width=8, slot_width=8)], has_nicctl=False).build(tmp_path)
    next((host.root / "sys/bus/pci/devices" / host.address(0)).resolve().rglob(name)).unlink()
    judgement = judged(read(host), {"fit": [requirement("fabric.health", "In", "ok")]})
    assert judgement.host.health.state is None
    assert {"fabric.nicfleet/health", "class.nicfleet/fit"} <= set(judgement.desired["unknown_globs"])


def test_the_class_keys(read):
    def member(host, *words):
        return judged(read(host), {"c": [requirement(*words)]}).assessment["classes"]["c"]["member"]

    one_down = Host("h", [*cards(7), Card(link_up=False)])
    assert [member(one_down, "fabric.links-up", "Gte", links) for links in (7, 8)] == [True, False]
    assert [member(one_down, "fabric.health", "In", state) for state in ("link-down", "ok")] == [True, False]
    assert member(Host("h"), "fabric.health", "In", "ok") is False
    for driver in ("", "vfio-pci"):
        for key in ("nic.rdma", "nic.driver-name"):
            assert member(Host("h", cards(2, driver=driver)), key, "Exists") is False
    assert member(Host("h", [Card(), Card(driver="vfio-pci")]), "nic.rdma", "Exists") is True
    blind = Host("h", cards(3, link_up=False), has_nicctl=False)
    assert [member(blind, "nic.bandwidth-mbps", "Gte", mbps) for mbps in (1200000, 3200000)] == [None, False]


@pytest.mark.parametrize(
    ("some", "gone"),
    [
        ([*cards(7), Card(link_up=False)], set()),
        ([*cards(6), Card(link_up=False)], {"bandwidth-mbps"}),
        (cards(7, link_up=False), {"bandwidth-mbps"}),
        ([*cards(7, speeds=("100G",)), Card(link_up=False)], {"bandwidth-mbps", "port-speed", "port-speed-mbps"}),
        ([*cards(7), Card(rdma=False)], set()),
        ([*cards(7, firmware="1.117.5-a-77"), Card(rdma=False)], {"firmware-version"}),
        ([other_model()] * 8, set()),
        ([other_model()] * 3, {"count", "bandwidth-mbps"}),
    ],
)
def test_an_unknown_value_goes_only_if_the_known_facts_contradict_it(read, some, gone):
    before = pollara_labels(8)
    desired = judged(read(Host("h", some, has_nicctl=False))).desired
    request = {"host": "h", "owner": "a", "state": "present", "desired": desired, "allowed": []}
    losses = find_losses(State(before, {"a": Record(frozenset(before))}), request)
    assert (
        losses.keys
        == losses.urgent
        == {key for key in before if key.rpartition("nic.")[2].removeprefix("fabric.nicfleet/") in gone}
    )


def test_in_a_tie_every_card_is_named(read):
    assert len(health(read(Host("h", [Card(), Card(firmware="2")]))).faults) == 2
    assert len(health(read(Host("h", [Card(), Card(), Card(firmware="2")]))).faults) == 1


def test_a_port_that_is_away_does_not_flap(read):
    facts = read(Host("h", cards(2)))
    facts["cards"][1]["ports"][0]["held_by_pod"] = True
    agent = Writer(is_agent=True, recent=Recent({"benic0p0": 20000, "benic1p0": 20000}))
    faults = judge(facts, POLICY, Past(), agent, 0).assessment["faults"]
    assert [(fault["kind"], fault["card"]) for fault in faults] == [("link-flapping", "0000:11:00.0")]


def test_a_class_that_is_unknown_shows_that_the_variables_loaded(read):
    judgement = judged(read(Host("h", cards(1), has_nicctl=False)), {"c": [requirement("nic.profile", "In", "p")]})
    assert judgement.desired["chosen_keys"] == ["class.nicfleet/c"]
