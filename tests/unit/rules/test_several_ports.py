"""Cards whose ports or functions are not all in the same state."""

import shutil

import pytest

from tests.lab.health_cases import TWO_PORTS, one_odd, server
from tests.lab.hosts import cards
from tests.lab.kernel import NO_GID
from tests.lab.rdma_nics import Nic, broadcom, nics

RDMA_FOLDERS = ("infiniband", "infiniband_verbs")
PLANES = {"pci_id": "15b3:1023", "speeds": ("200G",) * 4, "one_function": True}


def two_ports(**fields):
    return server("h", nics(8, speeds=TWO_PORTS, **fields))


def function_of(host, card, number):
    return (host.root / "sys/bus/pci/devices" / host.address(card, 0, f"00.{number}")).resolve()


def remove(function, *folders):
    for folder in folders:
        shutil.rmtree(function / folder, ignore_errors=True)


@pytest.mark.parametrize(
    ("bonded", "folders", "state"),
    [
        (False, ("net", *RDMA_FOLDERS), "card-unresponsive"),
        (True, ("net", *RDMA_FOLDERS), "card-unresponsive"),
        (False, RDMA_FOLDERS, "no-rdma"),
    ],
)
def test_a_sound_function_does_not_hide_a_broken_one(diary, tmp_path, bonded, folders, state):
    host = two_ports(bonded=bonded).build(tmp_path / "h")
    remove(function_of(host, 3, 1), *folders)
    assert diary.run(host) == state
    assert diary.run(two_ports(bonded=bonded)) == "ok"


@pytest.mark.parametrize("usual", [{"speeds": TWO_PORTS}, PLANES], ids=["a function", "a plane"])
def test_a_port_that_vanishes_is_missed_unless_the_others_got_faster(diary, usual):
    diary.run(server("h", nics(8, **usual)))
    for _again in range(2):
        assert diary.run(server("h", one_odd(Nic, usual, speeds=usual["speeds"][1:]))) == "link-down"
    assert "it shows" in diary.faults[0][1]
    assert diary.run(server("h", nics(8, **usual))) == "ok"
    assert diary.run(server("h", nics(8, **{**usual, "speeds": ("400G",)}))) == "ok"


def test_a_function_is_missed_at_first_sight_too(diary):
    assert diary.run(server("h", one_odd(Nic, {"speeds": TWO_PORTS}, speeds=("200G",)))) == "link-down"
    assert (diary.run(two_ports()), len(diary.slots)) == ("ok", 8)


def test_one_function_may_be_lent_to_a_guest(diary, tmp_path):
    host = two_ports().build(tmp_path / "h")
    function = function_of(host, 3, 1)
    remove(function, "net", *RDMA_FOLDERS)
    (function / "driver").unlink()
    host.link(str((function / "driver").relative_to(host.root)), "sys/bus/pci/drivers/vfio-pci")
    assert diary.run(host) == "ok"


def test_a_guest_that_reloads_its_driver_has_not_had_twice_the_cards(diary):
    def guest(**fields):
        ports = [Nic(guid=f"0200:0000:0000:000{n // 2 + 1}", link_up=n % 2 == 0, **fields) for n in range(8)]
        return server("h", ports, vm=True)

    assert [diary.run(host) for host in (guest(), guest(driver=""), guest())] == ["ok", "no-driver", "ok"]


def test_the_spare_member_of_a_bond_needs_no_address(diary, tmp_path):
    host = server("h", nics(8, broadcom, speeds=TWO_PORTS)).build(tmp_path / "h")
    assert diary.run(host) == "ok"
    for card in range(8):
        for number, state in enumerate(("active", "backup")):
            interface = function_of(host, card, number) / f"net/ens{card}f{number}"
            (interface / "bonding_slave").mkdir()
            (interface / "bonding_slave/state").write_text(state)
        for gid in function_of(host, card, 1).glob("infiniband/*/ports/1/gids/*"):
            gid.write_text(NO_GID)
    diary.run(host)
    assert diary.result["assessment"]["health"] == "ok"


def test_an_unused_port_that_is_switched_off_does_not_stand_in_for_a_pods(diary):
    classes = {"eight": [{"key": "fabric.links-up", "operator": "In", "values": [8]}]}
    in_pods = two_ports(link_up=(1, 0), held_by_pod=(True, False), switched_off=(False, True))
    assert diary.run(in_pods, classes=classes) == "ok"
    assert "class.nicfleet/eight" in diary.state.labels
    assert diary.run(two_ports(link_up=False, switched_off=(False, True))) == "link-down"


def test_a_port_that_pods_gave_back_does_not_make_an_uncabled_one_a_fault(diary):
    assert diary.run(two_ports(link_up=(1, 0), held_by_pod=(True, False))) == "ok"
    assert diary.run(two_ports(link_up=(1, 0), switched_off=(True, False))) == "ok"


def test_an_interface_that_was_never_made_is_not_in_a_pod(diary, tmp_path):
    host = server("h", nics(8)).build(tmp_path / "h")
    remove(function_of(host, 7, 0), "net")
    assert diary.run(host) != "ok"
    assert diary.run(server("h", nics(8, switched_off=True))) == "port-disabled"


@pytest.mark.parametrize("held", [True, (True, False)], ids=["both in pods", "first in pods"])
def test_a_plane_that_only_pods_have_used_is_cabled(diary, held):
    assert diary.run(two_ports(held_by_pod=held)) == "ok"
    assert diary.run(two_ports(link_up=(0, 1))) == "link-down"


def test_a_plane_that_only_pods_have_used_is_missed(diary):
    in_pods = {**PLANES, "held_by_pod": True}
    assert diary.run(server("h", nics(8, **in_pods))) == "ok"
    assert diary.run(server("h", one_odd(Nic, in_pods, speeds=("200G",) * 3))) == "link-down"


@pytest.mark.parametrize("held", [(True, False), (False, True)], ids=["the sound port", "the broken port"])
def test_a_pod_does_not_hide_a_function_without_rdma(diary, tmp_path, held):
    host = two_ports(held_by_pod=held).build(tmp_path / "h")
    remove(function_of(host, 3, 1), *RDMA_FOLDERS)
    assert diary.run(host) == "no-rdma"


def test_a_lost_port_stays_lost_while_a_pod_has_the_rest(diary):
    assert diary.run(server("h", nics(2, speeds=TWO_PORTS))) == "ok"
    for where in ({}, {"held_by_pod": True, "exclusive": True}):
        assert diary.run(server("h", [Nic(speeds=TWO_PORTS), Nic(speeds=("200G",), **where)])) == "link-down"


def test_a_lost_port_stays_lost_while_nicctl_fails(diary):
    assert diary.run(server("h", cards(8, speeds=TWO_PORTS))) == "ok"
    for nicctl in ({}, {"card": "exit 1"}):
        assert diary.run(server("h", cards(8, speeds=("200G",)), nicctl=nicctl)) == "link-down"
    assert diary.run(server("h", cards(8, speeds=TWO_PORTS))) == "ok"


@pytest.mark.parametrize("speed", ["200G", "400G"])
def test_storage_cards_of_the_same_part_may_have_one_function(diary, speed):
    health = diary.run(server("h", nics(8, speeds=TWO_PORTS), nics(2, speeds=(speed,))))
    assert (health, len(diary.slots)) == ("ok", 8)


def test_a_function_that_is_hidden_on_purpose_has_a_way_out(diary):
    def host():
        return server("h", one_odd(Nic, {"speeds": TWO_PORTS, "link_up": (1, 0)}, speeds=("200G",)))

    assert diary.run(host()) == "link-down"
    assert "set ainic_expected_links" in diary.faults[0][1]
    assert diary.run(host(), expected_links=8) == "ok"


def test_a_bond_that_fails_over_still_lacks_its_address(diary, tmp_path):
    def bond(name, active, **fields):
        host = server("h", nics(1, speeds=TWO_PORTS, bonded=True, **fields)).build(tmp_path / name)
        spare = 1 - active
        (function_of(host, 0, spare) / f"net/ens0f{spare}/bonding_slave/state").write_text("backup")
        return host

    assert diary.run(bond("a", 0)) == "ok"
    assert diary.run(bond("b", 0, address="")) == "no-address"
    assert diary.run(bond("c", 1, address="")) == "no-address"
    assert diary.run(bond("d", 1)) == "ok"
