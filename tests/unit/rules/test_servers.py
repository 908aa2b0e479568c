"""`ok` is said only of a machine that can train, and of every one that can."""

import copy
import dataclasses
import os
import random

import pytest

from tests.lab.health_cases import FULL, HALF, TWO_PORTS, broken_servers, one_odd, server, sound_servers
from tests.lab.hosts import Card, Gpu, Host, cards
from tests.lab.outcomes import judged
from tests.lab.rdma_nics import Nic, broadcom, efa, front_end, gaudi, nics, nvswitch_bridge

WAY_OUT = "ainic_accept_hardware"


def by_name(cases):
    return pytest.mark.parametrize("case", cases, ids=[case[0].name for case in cases])


def verdict(diary):
    assessment = diary.result["assessment"]
    return assessment["health"], assessment["gpu_health"]


def label(diary, name):
    return diary.state.labels.get(name)


@by_name(broken_servers())
def test_a_broken_server_shows_its_fault_and_no_other(diary, case):
    host, *states = case
    for _again in range(2):
        diary.run(host)
        assert list(verdict(diary)) == states
    assessment = diary.result["assessment"]
    assert {fault["kind"] for fault in assessment["faults"] + assessment["gpu_faults"]} == set(states) - {"ok"}
    assert not diary.result["changed"]


@by_name(sound_servers())
def test_a_sound_server_is_ok(diary, case):
    host, count = case
    for _again in range(2):
        diary.run(host)
        assert (verdict(diary), label(diary, "fabric.nicfleet/count")) == (("ok", "ok"), str(count))
    assert not diary.result["changed"]


def test_efa_has_no_link_layer_and_no_mtu(diary):
    diary.run(server("h", nics(4, efa), vm=True))
    values = [label(diary, f"fabric.nicfleet/{name}") for name in ("vendor", "model", "link-layer", "mtu")]
    assert (values, diary.result["assessment"]["unknown"]) == (["amazon", "efa", None, None], {})


def test_the_mtu_is_the_smallest_of_the_cabled_ports(diary):
    diary.run(server("h", one_odd(Nic, mtu=4200), [dataclasses.replace(front_end(), mtu=1500)]))
    assert label(diary, "fabric.nicfleet/mtu") == "4200"
    diary.run(server("h", nics(8, held_by_pod=True)))
    assert label(diary, "fabric.nicfleet/mtu") == "4200"


@pytest.mark.parametrize("bridge", [{}, {"subsystem": "0001"}, {"vpd": False}])
def test_the_nvswitch_bridge_is_never_a_card_and_its_counters_are_never_read(diary, tmp_path, bridge):
    host = server("h", nics(2, infiniband=True), [nvswitch_bridge(**bridge)]).build(tmp_path / "h")
    for counter in (host.root / "sys/devices").glob("**/0000:31:00.*/infiniband/*/ports/1/counters/link_downed"):
        counter.unlink()
        os.mkfifo(counter)
    assert (diary.run(host, fabric=["15b3:1021"]), diary.slots) == ("ok", [1, 2])
    assert diary.run(server("h", [], [nvswitch_bridge(**bridge)]), accept=True) == ""


def test_a_radio_accelerator_is_no_gpu(read):
    assert read(Host("h", gpus=1, gpu_id="8086:0d5c"))["gpus"] == []
    assert read(Host("h", gpus=1, gpu_id="8086:0bd5"))["hardware"]["gpu_models"] == ["max-1550"]


def test_a_guest_may_have_the_ports_of_one_card_at_unrelated_addresses(diary):
    ports = [Nic(guid=f"0200:0000:0000:000{n // 2 + 1}", link_up=n % 2 == 0) for n in range(4)]
    assert (diary.run(server("h", ports, vm=True)), label(diary, "fabric.nicfleet/count")) == ("ok", "2")


def test_cards_that_are_lent_count_the_links_that_they_had(diary):
    classes = {"two": [{"key": "fabric.links-up", "operator": "In", "values": [2]}]}
    for driver in ("mlx5_core", "vfio-pci"):
        diary.run(server("h", nics(2, speeds=TWO_PORTS, link_up=(1, 0), driver=driver)), classes=classes)
        assert label(diary, "class.nicfleet/two") == "true"


def test_a_port_that_a_pod_gave_back_is_no_fault_once_pods_are_known_to_take_ports(diary):
    given_back = server("h", one_odd(Card, switched_off=True))
    assert diary.run(given_back) == "port-disabled"
    assert "add port-disabled to ainic_ignore_faults" in diary.faults[0][1]
    assert diary.run(server("h", one_odd(Card, held_by_pod=True))) == "ok"
    assert diary.run(given_back) == diary.run(server("h", one_odd(Card, address=""))) == "ok"


def test_a_pod_may_take_one_port_of_several(diary):
    classes = {"all": [{"key": "fabric.links-up", "operator": "In", "values": [6]}]}
    for held in (False, (False, True, False)):
        assert diary.run(server("h", [gaudi(), gaudi(held_by_pod=held)], gpus=0), classes=classes) == "ok"
        assert label(diary, "class.nicfleet/all") == "true"


def test_a_slow_port_is_judged_by_its_configured_speed_while_nicctl_fails_too(diary):
    diary.run(server("h", cards(2)))
    for nicctl in ({}, {"card": "exit 1"}):
        assert diary.run(server("h", cards(2, running="200G"), nicctl=nicctl)) == "link-slow"
        keys = ("fabric.nicfleet/port-speed-mbps", "amd.com/nic.port-speed-mbps", "amd.com/nic.port-speed")
        assert [label(diary, key) for key in keys] == ["200000", "400000", "400G"]
    assert diary.run(server("h", cards(2, speeds=("200G",)))) == "ok"


@pytest.mark.parametrize(
    ("before", "after", "states"),
    [
        (server("h", nics(2)), server("h", nics(2, running="200G")), ("link-slow", "ok")),
        (server("h", nics(2)), server("h", nics(2, address="")), ("no-address", "ok")),
        (server("h", cards(2, uplink=FULL)), server("h", cards(2, uplink=HALF)), ("pcie-degraded", "ok")),
        (server("h", cards(1)), server("h", cards(1), gpus=[Gpu(pcie_width=8)] * 8), ("ok", "pcie-degraded")),
        (server("h", cards(1)), server("h", cards(1), gpus=7), ("ok", "too-few-gpus")),
        (Host("h", gpus=2), Host("h"), ("", "too-few-gpus")),
    ],
    ids=["speed", "address", "uplink", "GPU's link", "GPU", "all GPUs and no fabric"],
)
def test_what_all_devices_have_lost_only_the_history_shows(diary, before, after, states):
    diary.run(before)
    diary.run(after)
    assessment = diary.result["assessment"]
    assert verdict(diary) == states
    assert all(WAY_OUT in fault["detail"] for fault in assessment["faults"] + assessment["gpu_faults"])
    diary.run(after, accept=True)
    assert set(verdict(diary)) <= {"ok", ""}


def test_a_link_that_was_always_narrow_for_all_is_a_note(read):
    notes = judged(read(server("h", cards(2, uplink=HALF), gpus=[Gpu(pcie_width=8)]))).assessment["wiring_notes"]
    assert [note["kind"] for note in notes] == ["board-caps-link"] * 3
    assert notes[0]["detail"].endswith("runs at 32 GT/s x8, where both ends can do 32 GT/s x16")


def test_a_dead_gpu_is_not_counted_and_takes_the_classes_that_count_gpus(diary):
    classes = {"all": [{"key": "gpu.count", "operator": "Gte", "values": [2]}]}
    diary.run(Host("h", gpus=[Gpu(), Gpu(all_ones=True)]), classes=classes)
    assert (label(diary, "gpu.nicfleet/count"), label(diary, "gpu.nicfleet/health")) == ("1", "gpu-unresponsive")
    assert diary.result["assessment"]["barred_from"] == ["all"]


def test_a_gpus_fault_stays_while_it_sleeps_and_can_be_ignored_on_its_own(diary):
    diary.run(Host("h", gpus=[Gpu(), Gpu(pcie_width=4)]))
    diary.run(Host("h", gpus=[Gpu(), Gpu(asleep=True)]))
    assert verdict(diary) == ("", "pcie-degraded")
    unbound = server("h", cards(1, driver=""), gpus=[Gpu(driver="")] * 2)
    diary.run(unbound, ignored_faults=["gpu-no-driver"])
    assert verdict(diary) == ("no-driver", "ok")


@pytest.mark.parametrize("name", ["current_link_speed", "max_link_width", "speed", "operstate"])
def test_a_file_that_fails_on_a_live_device_makes_health_unknown(diary, tmp_path, name):
    diary.run(server("h", nics(1)))
    host = server("h", nics(1)).build(tmp_path / "h")
    file = next((host.root / "sys/bus/pci/devices/0000:11:00.0").resolve().rglob(name))
    file.unlink()
    file.mkdir()
    assert (diary.run(host), label(diary, "fabric.nicfleet/health")) == (None, "ok")


def test_capabilities_that_cannot_be_read_are_no_degraded_link(diary, tmp_path):
    host = server("h", nics(1)).build(tmp_path / "h")
    for name, text in (("speed", "Unknown"), ("width", 255)):
        host.write(f"sys/bus/pci/devices/0000:11:00.0/max_link_{name}", text)
    assert diary.run(host) is None


# Each kind of card, and the ways in which one can break that do not apply to every kind.
ETHERNET = [{"rdma_up": False}, {"switched_off": True}, {"address": ""}, {"mtu": 1500}]
KINDS = {
    "pollara": (Card, [*ETHERNET, {"listed": False}, {"nicctl_up": False}, {"profile": "other"}]),
    "connectx": (Nic, ETHERNET),
    "broadcom": (broadcom, ETHERNET),
    "unknown vendor": (lambda **fields: Nic(**{"pci_id": "1234:abcd", "driver": "other", **fields}), ETHERNET),
    "infiniband": (lambda **fields: Nic(infiniband=True, **fields), []),
    "bond": (lambda **fields: Nic(speeds=TWO_PORTS, bonded=True, **fields), [{"link_up": (1, 0)}, {"address": ""}]),
    "half cabled": (lambda **fields: Nic(**{"speeds": TWO_PORTS, "link_up": (1, 0), **fields}), ETHERNET),
    "planes": (lambda **fields: Nic(speeds=("200G",) * 4, one_function=True, **fields), [{"link_up": (1, 1, 1, 0)}]),
    "efa": (efa, []),
}
ANY_CARD = [
    *({"crashed": True}, {"all_ones": True}, {"driver": ""}, {"rdma": False}, {"uverbs": False}),
    *({"link_up": False}, {"running": "50G"}, {"pcie_width": 4}, None),
]
ANY_GPU = [{"all_ones": True}, {"driver": ""}, {"pcie_width": 4}, None]


def any_server(dice, kind):
    make, _ways = KINDS[kind]
    uplink = dice.choice([(), FULL])
    some = [make(uplink=uplink, serial=f"S{number}") for number in range(dice.choice([1, 2, 4]))]
    others = dice.choice([[], [dataclasses.replace(front_end(), speeds=("25G", "25G"), serial="FRONT")]])
    gpus = [Gpu(uplink=uplink) for _gpu in range(dice.choice([1, 2, 4]))]
    return server("h", some, others, gpus=gpus, has_nicctl=dice.random() < 0.7)


def broken(host, field, index, way):
    host = copy.deepcopy(dataclasses.replace(host, root=None))
    devices = getattr(host, field)
    if way is None:
        del devices[index]
    else:
        devices[index] = dataclasses.replace(devices[index], **way)
    return host


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_no_sound_server_stays_ok_when_any_one_device_breaks_in_any_one_way(diary, kind, seed):
    dice = random.Random(f"{kind} {seed}")
    host = any_server(dice, kind)
    field = "cards" if host.cards else "nics"
    fabric = [index for index, card in enumerate(getattr(host, field)) if card.serial != "FRONT"]
    further_up = [{"uplink": HALF}] if host.gpus[0].uplink else []
    ways = [*ANY_CARD, *KINDS[kind][1], *([] if kind == "efa" else further_up)]
    # These take nicctl or a second card to see, and EFA has no PCIe link.
    unseen = [] if host.has_nicctl else [{"listed": False}, {"nicctl_up": False}, {"profile": "other"}]
    unseen += [{"mtu": 1500}, {"profile": "other"}] if len(fabric) == 1 else []
    unseen += [{"pcie_width": 4}] if kind == "efa" else []

    diary.run(host)
    assert verdict(diary) == ("ok", "ok")
    sound = diary.state
    for way in [way for way in ways if way not in unseen]:
        diary.state = sound
        diary.run(broken(host, field, dice.choice(fabric), way))
        # If the only card is not listed, nicctl has failed as a whole, which fails the host.
        is_failure = way == {"listed": False} and len(fabric) == 1
        assert is_failure or label(diary, "fabric.nicfleet/health") not in ("ok", None), way
    for way in ANY_GPU + further_up:
        diary.state = sound
        diary.run(broken(host, "gpus", dice.randrange(len(host.gpus)), way))
        assert label(diary, "gpu.nicfleet/health") not in ("ok", None), way


def rename_devices(host, dice):
    """Give each interface and RDMA device another name, as udev may."""
    names = {}
    for folder in [*host.root.glob("sys/devices/**/net"), *host.root.glob("sys/devices/**/infiniband")]:
        for device in [] if "virtual" in folder.parts else list(folder.iterdir()):
            names[device.name] = f"{dice.choice('axz')}{dice.randrange(10**6)}"
            device.rename(folder / names[device.name])
    for file in filter(os.path.isfile, host.root.glob("sys/devices/**/ndevs/*")):
        name = file.read_text().strip()
        file.write_text(names.get(name, name))


@pytest.mark.parametrize("seed", range(30))
def test_no_order_or_renaming_of_devices_changes_a_verdict(read, tmp_path, seed):
    dice = random.Random(seed)
    kind = dice.choice(list(KINDS))
    host = any_server(dice, kind)
    field = "cards" if host.cards else "nics"
    for _fault in range(dice.choice([0, 1, 2])):
        host = broken(host, field, 0, dice.choice([way for way in ANY_CARD + KINDS[kind][1] if way]))
        dice.shuffle(getattr(host, field))
    host = broken(host, "gpus", 0, dice.choice([{}, *filter(None, ANY_GPU)]))

    def verdict_of(facts):
        assessment = judged(facts).assessment
        return assessment["labels"], sorted(fault["kind"] for fault in assessment["faults"] + assessment["gpu_faults"])

    first = verdict_of(read(copy.deepcopy(host)))
    for devices in (host.cards, host.nics, host.gpus):
        dice.shuffle(devices)
    rename_devices(host.build(tmp_path / "renamed"), dice)
    assert verdict_of(host.facts()) == first


@pytest.mark.parametrize(
    ("fabric", "storage_is_up"),
    [(nics(8), False), (nics(8, link_up=False), False), (one_odd(Nic, running="200G"), True)],
    ids=["storage down", "all down", "one slow"],
)
def test_storage_cards_leave_the_fabric_once_their_links_tell_them_apart(diary, fabric, storage_is_up):
    assert diary.run(server("h", fabric, nics(2, speeds=("200G",), link_up=storage_is_up))) != "ok"
    for _again in range(2):
        assert diary.run(server("h", nics(8), nics(2, speeds=("200G",)))) == "ok"
        assert label(diary, "fabric.nicfleet/count") == "8"


def test_a_card_that_was_as_fast_as_the_others_stays_in_the_fabric(diary):
    diary.run(server("h", nics(8), gpus=4))
    assert diary.run(server("h", one_odd(Nic, running="200G"), gpus=4)) == "link-slow"


def test_a_fault_of_the_mtu_ends_when_pods_have_the_ports(diary):
    diary.run(server("h", nics(8, held_by_pod=True)))
    assert diary.run(server("h", one_odd(Nic, mtu=1500))) == "cards-disagree"
    assert diary.run(server("h", nics(8, switched_off=True))) == "ok"


@pytest.mark.parametrize("first", [{"running": "200G"}, {"link_up": False}], ids=["an upgrade", "a new cable"])
def test_a_card_that_passed_for_storage_is_judged_again_once_it_is_as_fast(diary, first):
    diary.run(server("h", [*nics(7, running=first.get("running", "")), Nic(**first)], gpus=4))
    diary.run(server("h", [*nics(7), Nic(running="200G")], gpus=4))
    assert (diary.run(server("h", nics(8), gpus=4)), len(diary.slots)) == ("ok", 8)
    assert diary.run(server("h", [*nics(7), Nic(link_up=False)], gpus=4)) == "link-down"


def test_a_lost_gpu_does_not_turn_a_slow_card_into_storage(diary):
    for gpus in (8, 7, 8):
        assert diary.run(server("h", one_odd(Nic, running="200G"), gpus=gpus)) == "cards-disagree"
