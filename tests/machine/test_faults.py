"""Each fault as a real kernel shows it. In each state, the simulated host must give the same facts as the guest."""

import contextlib

import pytest

from tests.lab.hosts import Host
from tests.lab.rdma_nics import Nic

# The tests break the last of the three cards.
CARD, NUMBER, INTERFACE = "0000:03:00.0", 3, "ens3"
E1000E = {
    **{"pci_id": "8086:10d3", "driver": "e1000e", "firmware": "1.0", "vpd": False, "speeds": ("1G",), "mtu": 1500},
    **{"pcie_speed": 2.5, "pcie_width": 1, "best_speed": 2.5, "best_width": 1, "slot_speed": 16, "slot_width": 32},
}
# Of these, the two hosts can only agree on whether there is one.
NAMES = ("pci_address", "pci_functions", "driver_version", "rdma_devices", "name", "interface", "mac")
# No test of this file sends LLDP, and lldpd remembers that of another.
LEFT_OUT = ("neighbour",)


def nameless(value, key=None):
    if isinstance(value, dict):
        return {key: nameless(item, key) for key, item in value.items() if key not in LEFT_OUT}
    if isinstance(value, list):
        return [nameless(item, key) for item in value]
    return "named" if value and key in NAMES else value


def cards_of(facts):
    cards = facts["other_rdma_nics"] + facts["plain_nics"]
    fabric = [card for card in cards if card["pci_id"] == E1000E["pci_id"]]
    return nameless(fabric), len(facts["other_rdma_nics"]), facts["virtual_machine"], facts["unknown"]


@pytest.fixture
def reads_like(machine, tmp_path_factory):
    """Take how the last simulated card differs from a sound one, or None if it is gone."""

    def compare(odd):
        nics = [Nic(**E1000E), Nic(**E1000E), *([] if odd is None else [Nic(**{**E1000E, **odd})])]
        simulated = Host("h", nics=nics).build(tmp_path_factory.mktemp("host")).facts()
        machine.becomes(cards_of(simulated), lambda: cards_of(machine.facts()))

    return compare


@contextlib.contextmanager
def showing(guest, fault, mend):
    """What the block does must bring this fault, on the right card."""
    try:
        yield
        guest.becomes_faulty(fault)
        assert CARD in guest.condition["message"]
    finally:
        mend()
        guest.await_links()


def test_a_sound_guest(guest, reads_like):
    reads_like({})
    assert (guest.labels["fabric.nicfleet/count"], guest.labels["fabric.nicfleet/model"]) == ("3", "8086-10d3")


def test_a_pulled_cable(guest, reads_like):
    with showing(guest, "link-down", lambda: guest.qemu.set_cable(NUMBER, True)):
        guest.qemu.set_cable(NUMBER, False)
        reads_like({"link_up": False})


def test_a_lost_address(guest, reads_like):
    with showing(guest, "no-address", lambda: guest.run(f"networkctl reconfigure {INTERFACE}")):
        guest.run(f"ip -4 address flush dev {INTERFACE}")
        reads_like({"address": ""})


def test_a_port_that_is_switched_off(guest, reads_like):
    with showing(guest, "port-disabled", lambda: guest.run(f"ip link set {INTERFACE} up")):
        guest.run(f"ip link set {INTERFACE} down")
        reads_like({"switched_off": True})


def test_an_unbound_driver(guest, reads_like):
    driver = "/sys/bus/pci/drivers/e1000e"
    with showing(guest, "no-driver", lambda: guest.run(f"echo {CARD} > {driver}/bind")):
        guest.run(f"echo {CARD} > {driver}/unbind")
        reads_like({"driver": ""})


def test_a_missing_rdma_device(guest, reads_like):
    skip = "/sys/module/lab_rdma/parameters/skip"
    with showing(guest, "no-rdma", lambda: guest.run(f"echo -1 > {skip}")):
        guest.run(f"echo {NUMBER} > {skip}")
        reads_like({"rdma": False})


def test_an_unplugged_card(guest, reads_like):
    with showing(guest, "too-few-cards", lambda: guest.qemu.plug_in(NUMBER)):
        guest.qemu.unplug(NUMBER)
        guest.wait(lambda: not guest.qemu.has_card(NUMBER), "the card to go")
        reads_like(None)


def test_a_ports_trip_through_a_pod_is_no_fault(guest, reads_like):
    logged = guest.history["log"]
    guest.run(f"ip netns add pod; ip link set {INTERFACE} netns pod; ip -n pod link set {INTERFACE} name net1 up")
    try:
        reads_like({"held_by_pod": True})
        guest.becomes(True, lambda: guest.history["pods_take_ports"])
    finally:
        guest.run(f"ip -n pod link set net1 down; ip -n pod link set net1 name {INTERFACE} netns 1; ip netns del pod")
    guest.await_links()
    reads_like({})
    guest.await_tick()
    assert (guest.verdict, guest.history["log"]) == (("ok", True, "True"), logged)


def test_a_flapping_link(guest, reads_like):
    # Drops in the first two minutes after boot do not count.
    guest.wait(lambda: float(guest.run("cat /proc/uptime").split()[0]) > 120, "the boot to be over")
    # Of the first card, as the drops of the last are excused for a while after its trip through a pod.
    for _drop in range(3):
        guest.qemu.set_cable(1, False)
        guest.wait(lambda: guest.run("cat /sys/class/net/ens1/operstate") == "down", "the drop")
        guest.qemu.set_cable(1, True)
        guest.await_links()
    # It is what remains when the quiet minute of link-down is over.
    guest.becomes_faulty("link-flapping")
    assert "ens1" in guest.condition["message"]
    reads_like({})


def test_a_dead_card_that_is_still_listed_and_the_reboot_that_mends_it(guest, reads_like):
    with showing(guest, "card-unresponsive", guest.reboot):
        # This cuts the slot's power, with no hot-plug event.
        guest.run(f"setpci -s 00:1{NUMBER}.0 CAP_EXP+18.w=0400:0400")
        reads_like({"all_ones": True})
    guest.becomes_fit()
    assert guest.history["stamp"][0] == guest.boot_id
