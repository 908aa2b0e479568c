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
    host.pci_function(bus, "0000:a5:00.0", "1002", "164e", pci_class="030000")  # part of an AMD CPU
    host.pci_function(bus, "0000:a6:00.0", "1da3", "1060", pci_class="120000")  # Gaudi 3
    host.pci_function(bus, "0000:a7:00.0", "10de", "0fff", pci_class="030000")
    host.disk("sda", 960)
    host.disk("sdd", 500, parent="css0/0.0.0107/host1/rport-1:0-0/target1:0:0")
    for number, (size, transport) in enumerate([(1920, "pcie"), (10000, "rdma")], 2):
        subsystem = f"sys/devices/virtual/nvme-subsystem/nvme-subsys{number}"
        host.write(f"{subsystem}/nvme{number}/transport", transport)
        host.write(f"{subsystem}/nvme{number}n1/size", size * 10**9 // 512)
        host.link(f"sys/block/nvme{number}n1", f"{subsystem}/nvme{number}n1")
    host.disk("sdb", 16, removable=1)
    host.disk("sdc", 100, parent="platform/host3/session1")
    for name in ("dm-0", "md0", "sr0", "rbd0", "zram0", "nvme0c0n1"):
        host.disk(name, 100, parent="virtual")
    hardware = read(host)["hardware"]
    assert sorted(hardware["gpu_vendors"]) == ["amd", "amd", "intel", "nvidia", "nvidia"]
    assert sorted(hardware["gpu_models"]) == ["10de-0fff", "gaudi3", "h100", "mi300x", "mi300x"]
    assert (hardware["disk_sizes_gb"], hardware["cpu_count"]) == ([3840, 3840, 1920, 960], 64)


def test_gpu_memory_that_is_online_as_a_numa_node_is_not_the_hosts(read, tmp_path):
    host = Host("h", memory_kb=(252 + 90) * 2**20).build(tmp_path)
    for number, cpus, gib in ((0, "0-63", 252), (254, "", 45), (255, "", 45)):
        host.write(f"sys/devices/system/node/node{number}/cpulist", cpus)
        file = host.write(f"sys/devices/system/node/node{number}/meminfo", f"Node {number} MemTotal: {gib * 2**20} kB")
    assert read(host)["hardware"]["memory_gib"] == 256
    file.unlink()
    assert read(host)["hardware"]["memory_gib"] is None


def test_the_cpus_of_an_s390x(read, tmp_path):
    host = Host("h").build(tmp_path)
    host.write("proc/cpuinfo", "# processors    : 2\nprocessor 0: version = 00\nprocessor 1: version = 00")
    assert read(host)["hardware"]["cpu_count"] == 2


def test_a_machine_need_not_have_a_product_name(read):
    host = Host("h")
    assert read(host)["hardware"]["dmi_product_name"] == "SIM-8G"
    (host.root / "sys/class/dmi/id/product_name").unlink()
    assert (read(host)["hardware"]["dmi_product_name"], read(host)["unknown"]) == (None, {})
