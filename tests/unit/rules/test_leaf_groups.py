import itertools

import pytest

from plugins.module_utils._publish.batch import Case, choose_leaf_groups
from plugins.module_utils._publish.plan import State
from plugins.module_utils._rules.desired import given_labels, plain_request
from tests.lab.fleets import railed
from tests.lab.hosts import Card, Host
from tests.lab.outcomes import POLICY, brief
from tests.lab.rdma_nics import Nic, front_end

GROUP = "fabric.nicfleet/leaf-group"


@pytest.fixture
def run(tmp_path):
    """Label these hosts, beside the Nodes of earlier calls. Return their groups."""
    states, folders = {}, itertools.count()

    def label(*hosts):
        cases = {}
        for host in hosts:
            facts = host.build(tmp_path / str(next(folders))).facts()
            request = {**plain_request("default", given_labels({})), "brief": brief(facts, POLICY)}
            cases[host.name] = Case.of(request, states.get(host.name, State({}, {}, of_node=True)), 0)
        choose_leaf_groups(list(cases.values()), [state.history for name, state in states.items() if name not in cases])
        for name, case in cases.items():
            case.allow_all()
            states[name] = case.plan.applied_to(case.state)
        return [states[name].labels.get(GROUP) for name in cases]

    return label


def on_switches(name, switches, chassis_prefix=""):
    ids = [chassis_prefix and f"{chassis_prefix}:0{number}" for number in range(len(switches))]
    return Host(name, [Card(switch=switch, chassis=chassis) for switch, chassis in zip(switches, ids)])


@pytest.mark.parametrize("names", [["sonic"] * 2, ["None", "localhost.localdomain"], ["leaf"] * 2, ["leaf0", "leaf1"]])
def test_switches_whose_names_do_not_tell_them_apart_go_by_chassis_id(run, names):
    hosts = [on_switches(f"{prefix}{n}", names, prefix) for prefix in ("0a", "0b") for n in range(2)]
    assert run(*hosts) == ["0a_00", "0a_00", "0b_00", "0b_00"]


def test_a_later_group_does_not_take_the_name_of_an_earlier_one(run):
    assert run(on_switches("a", ["leaf0", "leaf1"], "0a")) == ["leaf0"]
    assert run(on_switches("b", ["leaf0", "leaf1"], "0b"), on_switches("a2", ["leaf0", "leaf1"], "0a")) == [
        "0b_00",
        "leaf0",
    ]


def miscabled(name):
    host = railed(name, "b", 3)
    host.cards[0].switch = "a-leaf1"
    return host


@pytest.mark.parametrize("peers", [1, 2])
def test_one_cable_to_another_groups_switch_moves_no_host(run, peers):
    sound = [railed(f"b{number}", "b", 3) for number in range(peers)]
    assert len(set(run(miscabled("odd"), *sound))) == 1


def test_a_host_alone_takes_the_group_of_the_nodes_around_it(run):
    run(railed("a0", "a", 3), railed("b0", "b", 3), railed("b1", "b", 3))
    silent = railed("silent", "b", 3)
    silent.cards[0].link_up = False
    assert run(miscabled("new")) == run(miscabled("b1")) == run(silent) == ["b-leaf0"]
    assert run(railed("b1", "a", 3)) == ["a-leaf0"]


def test_a_host_with_a_silent_port_and_no_peer_has_no_group_yet(run):
    host = railed("h", "a", 3)
    host.cards[0].link_up = False
    assert run(host) == [None]


def test_the_group_stays_when_one_switch_of_a_pair_fails_or_is_replaced(run):
    def bonded(name, link_up=True, first="pair-a"):
        return Host(
            name, nics=[Nic(speeds=("200G",) * 2, bonded=True, switch=(first, "pair-b"), link_up=link_up)], gpus=1
        )

    assert run(bonded("h1"), bonded("h2")) == ["pair-a"] * 2
    assert run(bonded("h1", (False, True)), bonded("h2", (False, True))) == ["pair-a"] * 2
    assert run(bonded("h1", first="new")) == run(bonded("h2", first="new")) == ["pair-a"]


def test_a_rack_that_moves_to_other_switches_leaves_its_group(run):
    run(railed("h1", "a", 2), railed("h2", "a", 2))
    assert run(railed("h2", "c", 2)) == ["c-leaf0"]


def test_a_storage_switch_names_no_group(run):
    hosts = [railed(group, group, 2, Nic) for group in "bc"]
    for host in hosts:
        host.nics.append(front_end())
        host.nics[-1].switch = "a-storage"
    assert run(*hosts) == ["b-leaf0", "c-leaf0"]


def on_first_of_a(name):
    host = railed(name, "b", 8)
    host.cards[0].switch = "a-leaf0"
    return host


def test_a_wrong_cable_of_a_groups_first_host_merges_no_groups(run):
    run(railed("a0", "a", 8))
    assert run(on_first_of_a("b0")) == run(railed("b1", "b", 8)) == run(railed("b0", "b", 8)) == ["b-leaf1"]


def test_nor_does_it_where_all_are_labelled_at_once(run):
    groups = run(railed("a0", "a", 8), railed("a1", "a", 8), on_first_of_a("b0"), railed("b1", "b", 8))
    assert groups == ["a-leaf0", "a-leaf0", "b-leaf1", "b-leaf1"]


def test_a_group_keeps_its_name_to_itself_when_that_switch_moves_elsewhere(run):
    run(on_switches("h", ["p1", "p2"]))
    assert run(on_switches("h", ["p9", "p2"]), on_switches("other", ["p1", "p3"])) == ["p1", "p3"]


def test_names_that_a_label_spells_alike_are_shared(run):
    assert run(on_switches("a", ["leaf 1"], "0a"), on_switches("b", ["leaf/1"], "0b")) == ["0a_00", "0b_00"]


def test_a_wrong_cable_merges_no_groups_of_one_switch_each(run):
    run(on_switches("a0", ["a-leaf"] * 4))
    assert run(on_switches("b0", ["a-leaf", *["b-leaf"] * 3])) == run(on_switches("b1", ["b-leaf"] * 4)) == ["b-leaf"]
