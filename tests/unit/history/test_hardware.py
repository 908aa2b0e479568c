"""A host is expected to keep what it has had."""

import pytest

from tests.lab.hosts import Card, Host, cards, other_model
from tests.lab.rdma_nics import Nic, broadcom, front_end, nics

WAY_OUT = "ainic_accept_hardware=true"
TWO_PORTS = ("200G", "200G")


def numbered(make, *numbers, **fields):
    """The simulated bus has no gaps, so a card that goes renumbers those after it."""
    return [make(serial=f"S{number}", **fields) for number in numbers]


def gpu_host(*fabric, others=None, **fields):
    amds = [card for card in fabric if not isinstance(card, Nic)]
    rest = [card for card in fabric if isinstance(card, Nic)] + ([front_end()] if others is None else others)
    return Host("h", amds, nics=rest, **{"gpus": 8, **fields})


@pytest.mark.parametrize("make", [Card, Nic])
@pytest.mark.parametrize("left", [(0, 1, 3), ()])
def test_a_card_that_is_gone_is_named_and_no_front_end_stands_in(diary, make, left):
    fronts = [front_end(), front_end()]
    assert diary.run(gpu_host(*numbered(make, 0, 1, 2, 3), others=fronts)) == "ok"
    for _again in range(2):
        assert diary.run(gpu_host(*numbered(make, *left), others=fronts)) == "too-few-cards"
        ((_kind, detail),) = diary.faults
        assert detail.startswith(f"{len(left)} of 4 cards. Gone: ")
        assert [f"serial S{number}" in detail for number in range(4)] == [number not in left for number in range(4)]
        assert (WAY_OUT in detail, len(diary.slots)) == (True, len(left))
    assert not diary.result["changed"]
    assert diary.run(gpu_host(*numbered(make, 0, 1, 2, 3), others=fronts)) == "ok"


def test_a_storage_card_of_the_fabrics_model_does_not_stand_in(diary):
    def storage():
        return Nic(infiniband=True, serial="STORAGE")

    diary.run(gpu_host(*numbered(Nic, 0, 1, 2), others=[storage()]))
    assert diary.run(gpu_host(*numbered(Nic, 0, 1, 2), others=[])) == "ok"
    assert diary.run(gpu_host(*numbered(Nic, 0, 1), others=[storage()])) == "too-few-cards"


def test_a_slow_new_nic_is_no_spare(diary):
    diary.run(gpu_host(*nics(3), others=[]))
    assert diary.run(gpu_host(*nics(2), others=[front_end()])) == "too-few-cards"


@pytest.mark.parametrize(
    "later",
    [
        [*numbered(Nic, 0, 1), Nic(serial="SPARE")],
        [*numbered(Nic, 0, 1), broadcom()],
        [*numbered(Nic, 0), *nics(2, pci_id="15b3:1023", speeds=("800G",))],
        numbered(Nic, 7, 8, 9),
        nics(3, broadcom, speeds=("100G",)),
        cards(3),
    ],
    ids=["a spare", "another model", "two faster ones", "all new", "all slower", "all of another vendor"],
)
@pytest.mark.parametrize("renumbered", [False, True])
def test_as_many_cards_are_as_good(diary, later, renumbered):
    diary.run(gpu_host(*numbered(Nic, 0, 1, 2)))
    diary.run(gpu_host(*numbered(Nic, 0, 1)))
    host = gpu_host(front_end(), *later, others=[]) if renumbered else gpu_host(*later)
    assert (diary.run(host), len(diary.slots)) == ("ok", 3)
    assert (diary.run(host), diary.result["changed"]) == ("ok", False)


def test_a_port_that_was_up_is_down_although_it_is_so_on_every_card(diary):
    half = Host("h", cards(2, speeds=TWO_PORTS, link_up=(True, False)))
    assert diary.run(half) == "ok"
    diary.run(Host("h", cards(2, speeds=TWO_PORTS)))
    assert diary.run(half) == "link-down"
    assert [("p1" in detail, WAY_OUT in detail) for _kind, detail in diary.faults] == [(True, True)] * 2
    assert diary.run(half, expected_links=2) == "ok"
    assert diary.run(half) == "link-down"
    assert diary.run(half, accept=True) == diary.run(half) == "ok"


@pytest.mark.parametrize(
    ("later", "state"),
    [
        (cards(2, speeds=TWO_PORTS, link_up=(1, 0), serial="SPARE"), "link-down"),
        ([other_model(link_up=(1, 0))] * 2, "ok"),
        (cards(2, speeds=TWO_PORTS, link_up=(1, 0), profile="default"), "ok"),
        (cards(2, speeds=("100G",) * 4, link_up=(1, 0, 1, 1)), "ok"),
    ],
    ids=["a spare", "model", "profile", "ports"],
)
def test_the_ports_of_another_kind_of_card_start_afresh(diary, later, state):
    diary.run(Host("h", cards(2, speeds=TWO_PORTS)))
    assert diary.run(Host("h", later)) == state


@pytest.mark.parametrize(
    ("first", "fitted", "takes_over"),
    [
        ([front_end()], nics(4), True),
        ([front_end()], nics(4, link_up=False), True),
        ([front_end(), front_end()], nics(1), True),
        (nics(2), cards(2), True),
        (nics(4, speeds=("200G",)), [broadcom()], False),
        (nics(1), [front_end(), front_end()], False),
    ],
    ids=["larger", "not yet cabled", "faster", "AI NICs", "one fast storage card", "two slow front ends"],
)
def test_a_new_group_that_is_larger_or_faster_takes_over(diary, first, fitted, takes_over):
    for number, card in enumerate(first):
        card.serial = f"FIRST{number}"
    diary.run(gpu_host(*first, others=[]))
    for _again in range(2):
        diary.run(gpu_host(*fitted, others=first))
        assert diary.slots == [*range(1, len(fitted) + 1)] if takes_over else min(diary.slots) == len(fitted) + 1
        assert "too-few-cards" not in dict(diary.faults)


E810 = {"pci_id": "8086:1592"}


@pytest.mark.parametrize(
    ("first", "later", "state"),
    [
        (gpu_host(*nics(3)), gpu_host(*nics(2), Nic(link_up=False), gpus=0), "link-down"),
        (gpu_host(*nics(3)), gpu_host(*nics(2), Nic(infiniband=True, link_up=False)), "link-down"),
        (gpu_host(*nics(3, driver="ice", **E810)), gpu_host(*nics(3, driver="ice", rdma=False, **E810)), "no-rdma"),
        (gpu_host(*nics(3, driver="ice", **E810)), gpu_host(*nics(3, driver="", **E810)), "no-driver"),
    ],
    ids=["no GPUs", "another link layer", "no RDMA driver", "no driver"],
)
def test_the_same_cards_go_on_making_the_fabric(diary, first, later, state):
    assert diary.run(first) == "ok"
    assert (diary.run(later), diary.slots) == (state, [1, 2, 3])
    assert diary.run(first) == "ok"


def test_a_fabric_is_not_learned_before_any_driver_shows_its_link_layer(diary):
    assert diary.run(gpu_host(*nics(3, driver=""), others=[])) == "no-driver"
    with_storage = gpu_host(*nics(2), Nic(infiniband=True, link_up=False), others=[])
    assert (diary.run(with_storage), diary.slots) == ("ok", [1, 2])


def test_a_silent_port_still_has_its_last_switch(diary):
    diary.run(Host("h", [Card(switch="leaf0"), Card(switch="leaf1")]))
    assert diary.result["assessment"]["last_neighbours"] == {}
    diary.run(Host("h", [Card(switch="leaf0"), Card(switch="leaf1", link_up=False)]))
    assert diary.faults[0][1].endswith("serial SIM00000001: last seen on leaf1 port swp-h")
    ((address, (last,)),) = diary.result["assessment"]["last_neighbours"].items()
    assert (address, last["switch"], last["port"]) == ("0000:21:00.0", "leaf1", "swp-h")


def test_another_system_uuid_starts_afresh(diary):
    diary.run(Host("h", [*cards(3), Card(listed=False)]))
    assert diary.run(Host("other", cards(2), nicctl={"card": "exit 1"}, uptime=1)) == "ok"
    assert (len(diary.history["cards"]), diary.history["log"]) == (2, [])


def test_expectations_replace_what_is_remembered(diary):
    diary.run(Host("h", cards(3)))
    two = Host("h", cards(2))
    assert [diary.run(two, expected_count=count) for count in (2, 3, None)] == ["ok", "too-few-cards", "too-few-cards"]
    diary.run(two, expected_count=3)
    assert ["serial SIM00000002" in diary.faults[0][1], WAY_OUT in diary.faults[0][1]] == [True, False]


def test_a_new_value_of_ainic_fabric_starts_the_fabric_afresh(diary):
    diary.run(gpu_host(*nics(3)), fabric=["15b3:1021", "15b3:1023"])
    fewer = gpu_host(*nics(2))
    assert diary.run(fewer, fabric=["15b3:1023", "15b3:1021"]) == "too-few-cards"
    assert diary.run(fewer, fabric=["15b3:1021"]) == "ok"


def test_an_ignored_kind_is_only_a_note(diary):
    host = Host("h", [Card(), Card(pcie_width=4)])
    diary.run(host)
    assert diary.run(host, ignored_faults=["pcie-degraded"]) == "ok"
    assert [fault["kind"] for fault in diary.result["assessment"]["ignored_faults"]] == ["pcie-degraded"]
    next(host.root.glob("sys/devices/**/current_link_width")).unlink()
    assert diary.run(host, ignored_faults=["pcie-degraded"]) == "ok"


def test_accepting_the_hardware_keeps_the_log_and_what_is_still_wrong(diary):
    diary.run(Host("h", [*cards(2), Card(listed=False), Card()]))
    left = Host("h", [Card(), Card(link_up=False), Card()], has_nicctl=False)
    assert diary.run(left) == "card-unresponsive"
    diary.now += 100
    assert diary.run(left, accept=True) == "link-down"
    ended = {entry[0]: entry[2] for entry in diary.history["log"]}
    assert ended == {"card-unresponsive": diary.now, "too-few-cards": diary.now, "link-down": None}
    diary.now += 100
    assert (diary.run(left, accept=True), diary.result["changed"]) == ("link-down", False)


@pytest.mark.parametrize("left", [0, 2])
def test_faster_nics_that_the_host_has_had_do_not_take_over_when_cards_go(diary, left):
    def host(count):
        return gpu_host(*numbered(Nic, *range(count), speeds=("200G",)), others=numbered(broadcom, 11, 12, 13))

    assert [diary.run(host(count)) for count in (8, left)] == ["ok", "too-few-cards"]


def test_a_card_is_as_fast_as_all_its_ports(diary):
    diary.run(gpu_host(*cards(4, speeds=("100G",) * 4), others=[]))
    dead = gpu_host(*cards(4, speeds=("100G",) * 4, link_up=False), others=nics(2))
    assert (diary.run(dead), diary.slots) == ("link-down", [1, 2, 3, 4])


def test_more_nics_of_an_unknown_model_with_no_cable_do_not_outdo_fast_cards(diary):
    diary.run(gpu_host(*cards(2), others=[]))
    assert diary.run(gpu_host(*cards(2), others=nics(3, pci_id="15b3:1015", link_up=False))) == "ok"
