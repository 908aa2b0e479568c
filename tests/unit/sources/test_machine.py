import pytest

from tests.lab.hosts import Host


@pytest.mark.parametrize(
    ("visible_gib", "installed"),
    [(1007.5, 1024), (999, 1024), (944.6, 960), (1511.3, 1536), (2015.6, 2048), (2267, 2304), (15.4, 16), (0.5, 1)],
)
def test_memory_is_what_is_installed(read, visible_gib, installed):
    assert read(Host("h", memory_kb=int(visible_gib * 2**20)))["hardware"]["memory_gib"] == installed


def test_only_real_gpus_and_disks_count(read, tmp_path):
    host = Host("h", gpus=2).build(tmp_path)
    bus = "sys/devices/pci0000:00"
    host.pci_function(bus, "0000:a0:00.0", "10de", "2330", pci_class="030200")
    host.pci_function(bus, "0000:a1:00.0", "10de", "22a3", pci_class="068000")  # NVSwitch
    host.pci_function(bus, "0000:a2:00.0", "102b", "0536", pci_class="030000")  # Matrox BMC
    host.pci_function(bus, "0000:a3:00.0", "1002", "515e", pci_class="030000")  # ATI BMC
    host.pci_function(bus, "0000:00:03.0", "8086", "9bc5", pci_class="030000")  # part of the CPU
    host.link(host.pci_function(bus, "0000:a4:00.0", "1002", "74b5", pci_class="120000") + "/physfn", bus)
    host.disk("sda", 960)
    host.disk("sdb", 16, removable=1)
    host.disk("sdc", 100, parent="platform/host3/session1")
    for name in ("dm-0", "md0", "sr0", "rbd0", "zram0", "nvme0c0n1"):
        host.disk(name, 100, parent="virtual")
    hardware = read(host)["hardware"]
    assert sorted(hardware["gpu_vendors"]) == ["amd", "amd", "nvidia"]
    assert (hardware["disk_sizes_gb"], hardware["cpu_count"]) == ([3840, 3840, 960], 64)
