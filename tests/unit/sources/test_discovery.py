import os
import shutil

import pytest

from plugins.module_utils._errors import AinicError
from tests.lab.hosts import KERNEL, Card, Host, cards, dpu, other_model
from tests.lab.rdma_nics import Nic


def function_file(host, name, offset=3):
    return host.root / "sys/bus/pci/devices" / host.address(0, offset) / name


@pytest.mark.parametrize("single_bridge", [False, True])
def test_a_card_is_read_in_both_pci_layouts(read, single_bridge):
    facts = read(Host("h", [Card(vfs=2, speeds=("100G",), single_bridge=single_bridge)]))
    assert facts["cards"] == [
        {
            "pci_address": "0000:11:00.0",
            "pci_functions": ["0000:13:00.3" if single_bridge else "0000:14:00.0"],
            "pci_id": "1dd8:1002",
            "slot": "1",
            "vendor": "amd",
            "model": "POLLARA-1Q400P",
            "link_layer": "ethernet",
            "subsystem_id": "5201",
            "sku": "POLLARA-1Q400P",
            "product_name": "POLLARA 1x400G QSFP112",
            "serial_number": "SIM00000000",
            "firmware_version": "1.117.5-a-56",
            "driver_firmware_version": "1.117.5-a-56",
            "profile": "pf1_vf1",
            "ports": [
                {
                    "name": "eth1/1",
                    "speed": "100G",
                    "configured_speed": "100G",
                    "running_speed": "100G",
                    "switched_off": False,
                    "in_bond": False,
                    "lacks_rdma": False,
                    "lent_to_guest": False,
                    "has_address": True,
                    "mtu": 9000,
                    "link_up": True,
                    "link_source": "sysfs",
                    "interface": "benic0p0",
                    "held_by_pod": False,
                    "mac": "02:00:00:00:00:01",
                    "neighbour": None,
                }
            ],
            "driver_name": "ionic",
            "driver_version": "25.06.4.001",
            "vf_count": 2,
            "rdma_devices": ["rocep0s0"],
            "rdma_in_pod": False,
            "has_uverbs": True,
            "silence": "",
            "pcie_path": [{"speed_gts": 32.0, "width": 16, "max_speed_gts": 32.0, "max_width": 16}],
            "numa_node": 0,
            "pcie_link": {
                "speed_gts": 32.0,
                "width": 16,
                "max_speed_gts": 32.0,
                "max_width": 16,
                "slot_speed_gts": 32.0,
                "slot_width": 16,
            },
        }
    ]
    assert (facts["virtual_machine"], facts["unknown"], facts["warnings"]) == (False, {}, [])


def test_replies_are_joined_by_id_across_pci_domains(read):
    facts = read(Host("h", [Card(profile=f"p{n}", speeds=(f"{n + 1}G",)) for n in range(14)]))
    assert [(c["profile"], c["ports"][0]["speed"]) for c in facts["cards"]] == [
        (f"p{n}", f"{n + 1}G") for n in range(14)
    ]
    assert facts["cards"][-1]["pci_address"].startswith("0001:")


@pytest.mark.parametrize("host", [Host("h"), Host("h", [dpu(), dpu(subsystem="4002")]), Host("h", [Card()], vm=True)])
def test_nicctl_is_not_run_without_need(read, host):
    assert len(read(host)["cards"]) == host.vm
    assert host.nicctl_calls == []


@pytest.mark.parametrize("listed", [False, True])
def test_a_dpu_beside_a_card_is_no_card(read, listed):
    facts = read(Host("h", [dpu(listed=listed), Card()]))
    assert ([card["sku"] for card in facts["cards"]], facts["unknown"]) == (["POLLARA-1Q400P"], {})


def test_a_guest_that_hides_its_hypervisor_is_still_a_vm(read, tmp_path):
    host = Host("h", [Card()], vm=True).build(tmp_path)
    host.write("proc/cpuinfo", "processor : 0\nflags : fpu")
    assert read(host)["virtual_machine"]


@pytest.mark.parametrize("fields", [{"has_nicctl": False}, {"vm": True}, {"nicctl": {"card": "exit 1"}}])
def test_a_device_of_unknown_kind_makes_the_cards_unknown_until_the_user_says(read, fields):
    host = Host("h", [other_model(listed=False, vpd=False)], **fields)
    assert "5f01" in read(host)["unknown"]["cards"]
    facts = read(host, subsystem_ids={"0x5F01": "dpu"})
    assert (facts["cards"], facts["unknown"]) == ([], {})


@pytest.mark.parametrize("beside", [[], [Card()]])
def test_a_device_of_unknown_kind_that_nicctl_does_not_list_is_no_card(read, beside):
    facts = read(Host("h", [*beside, other_model(listed=False)]))
    assert (len(facts["cards"]), facts["unknown"], facts["nicctl_error"]) == (len(beside), {}, None)
    assert "5f01, so it is no AI NIC" in facts["warnings"][0]


def test_a_user_can_add_a_model(read):
    host = Host("h", [other_model(vpd=False)], has_nicctl=False)
    (card,) = read(host, subsystem_ids={"5f01": {"sku": "OEM-1", "product_name": "OEM one"}})["cards"]
    assert (card["sku"], card["product_name"], len(card["ports"])) == ("OEM-1", "OEM one", 2)
    with pytest.raises(AinicError, match="four hex digits"):
        read(host, subsystem_ids={20993: "dpu"})


def test_without_nicctl_vpd_goes_before_the_table(read):
    facts = read(Host("h", [Card(sku="FROM-VPD"), Card(vpd=False, link_up=False, rdma=False)], has_nicctl=False))
    assert [card["sku"] for card in facts["cards"]] == ["FROM-VPD", "POLLARA-1Q400P"]
    assert [card["ports"][0]["speed"] for card in facts["cards"]] == ["400G", None]
    assert set(facts["unknown"]) == {"profile", "port_speed", "firmware_version", "serial_number"}
    assert facts["warnings"] == ["nicctl is not installed, so all was read from sysfs"]


def test_the_in_tree_driver_has_the_kernels_version(read):
    assert read(Host("h", [Card()], driver_version=""))["cards"][0]["driver_version"] == KERNEL


@pytest.mark.parametrize("errors", [False, True])
def test_a_lost_version_file_is_not_taken_for_the_in_tree_driver(read, tmp_path, errors):
    host = Host("h", [Card()]).build(tmp_path)
    version = host.root / "sys/module/ionic/version"
    version.unlink()
    if errors:
        version.mkdir()
    facts = read(host)
    assert facts["cards"][0]["driver_version"] is None
    assert "driver_version" in facts["unknown"]


@pytest.mark.parametrize("name", ["vendor", "device", "subsystem_device"])
@pytest.mark.parametrize(
    "damage", [os.unlink, lambda path: path.write_text(""), lambda path: (path.unlink(), path.mkdir())]
)
def test_an_unreadable_pci_id_fails_the_host(read, tmp_path, name, damage):
    host = Host("h", [Card()], has_nicctl=False).build(tmp_path)
    damage(function_file(host, name))
    with pytest.raises(AinicError, match=f"Cannot read .*/{name}"):
        read(host)


def test_no_single_lost_file_gives_a_wrong_value(read, tmp_path):
    host = Host("h", [Card(vfs=1)], nics=[Nic(infiniband=True), Nic()], has_nicctl=False, gpus=1).build(tmp_path)
    whole = read(host)

    def agrees(found, right):
        if isinstance(found, dict):
            right = {key: value for key, value in right.items() if key != "name"}  # An unread port goes by its address.
            return all(agrees(found[key], right[key]) for key in right)
        if isinstance(found, list):
            return len(found) == len(right) and all(map(agrees, found, right))
        return found in (None, right)

    files = [path for top in ("sys", "proc") for path in (host.root / top).rglob("*") if path.is_file()]
    assert len(files) > 50
    for path in files:
        content = path.read_bytes()
        path.unlink()
        try:
            facts = read(host)
        except AinicError:
            pass
        else:
            assert agrees(facts["cards"], whole["cards"]), path
            assert agrees(facts["other_rdma_nics"], whole["other_rdma_nics"]), path
            assert agrees(facts["hardware"], whole["hardware"]), path
        path.write_bytes(content)


def test_a_missing_pci_bus_is_not_an_empty_one(read, tmp_path):
    host = Host("h", [Card()]).build(tmp_path)
    shutil.rmtree(host.root / "sys/bus/pci/devices")
    with pytest.raises(AinicError, match="Cannot list"):
        read(host)


def test_firmware_is_checked_against_the_rdma_driver(read, tmp_path):
    host = Host("h", cards(1)).build(tmp_path)
    function_file(host, "infiniband/rocep0s0/fw_ver").write_text("1.0.0\n")
    facts = read(host)
    assert facts["cards"][0]["firmware_version"] == "1.117.5-a-56"
    assert "'1.0.0'" in facts["warnings"][0]
