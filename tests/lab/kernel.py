"""What Linux shows below a PCI function, in each state that a device can be in."""

import os
from dataclasses import dataclass

NO_GID = "0000:0000:0000:0000:0000:0000:0000:0000"
LINK_LOCAL = "fe80:0000:0000:0000:0000:00ff:fe00:0001"
ADDRESSES = {"ipv4": "0000:0000:0000:0000:0000:ffff:c000:0201", "ipv6": "2001:0db8:0000:0000:0000:0000:0000:0001"}
# A real table has 256 entries.
GID_ENTRIES = 8
# The vendor, device, subsystem and class of a root port, and of a PCIe switch.
ROOT_PORT = ("1022", "14ab", "0000", "060400")
SWITCH = ("1000", "c030", "0000", "060400")


@dataclass
class Device:
    """What cards and GPUs have in common."""

    driver: str = ""
    pcie_width: int = 16
    pcie_speed: float = 32
    best_width: int = 16
    best_speed: float = 32
    slot_width: int = 16
    slot_speed: int = 32
    # With a speed and a width, it sits behind a PCIe switch whose uplink runs so, and could do 32 GT/s x16.
    uplink: tuple = ()
    # It has fallen off the bus, and the kernel has not noticed.
    all_ones: bool = False
    # Runtime power management has suspended it.
    asleep: bool = False


@dataclass
class Gpu(Device):
    driver: str = "amdgpu"


def of_port(value, port):
    """A field may hold one value for all ports, or one for each."""
    return value[port] if isinstance(value, tuple) else value


def failing(host, path):
    """A file that is there, and fails when it is read."""
    (host.root / path).mkdir(parents=True)


def bridges_above(host, domain, number, device):
    """Return the bridge whose link leads to the device."""
    root_port = host.pci_function(f"sys/devices/pci{domain}:00", f"{domain}:00:{number + 3:02x}.1", *ROOT_PORT)
    if not device.uplink:
        return root_port
    upstream = host.pci_function(root_port, f"{int(domain) + 4:04}:{2 * number + 1:02x}:00.0", *SWITCH)
    speed, width = device.uplink
    link_files(host, root_port, upstream, Device(pcie_speed=speed, pcie_width=width))
    return host.pci_function(upstream, f"{int(domain) + 4:04}:{2 * number + 2:02x}:00.0", *SWITCH)


def link_files(host, bridge, path, device):
    if not host.has_link_files:
        return
    running = f"{device.pcie_speed:.1f} GT/s PCIe", device.pcie_width
    best = f"{device.best_speed:.1f} GT/s PCIe", device.best_width
    if device.all_ones:
        running = best = "Unknown", 63
    elif not device.pcie_width:
        running = "Unknown", 0  # As for a virtual function.
    for prefix, (speed, width) in {
        f"{path}/current": running,
        f"{path}/max": best,
        f"{bridge}/max": (f"{device.slot_speed}.0 GT/s PCIe", device.slot_width),
    }.items():
        host.write(f"{prefix}_link_speed", speed)
        host.write(f"{prefix}_link_width", width)


def set_state(host, path, device):
    if device.all_ones:
        host.write(f"{path}/config", b"\xff" * 64)
    if device.asleep:
        host.write(f"{path}/power/runtime_status", "suspended")
        # A read would wake it. Here, it would never end.
        for file in (host.root / path).iterdir():
            if file.name in ("config", "vpd") or "_link_" in file.name:
                file.unlink()
                os.mkfifo(file)


def bind(host, path, driver):
    if driver:
        host.link(f"{path}/driver", f"sys/bus/pci/drivers/{driver}")


def interface(host, function, name, card, port, label=None):
    """`label` is its phys_port_name."""
    if of_port(card.held_by_pod, port):
        (host.root / function / "net").mkdir(exist_ok=True)
        return
    path = f"{function}/net/{name}"
    is_off = of_port(card.switched_off, port)
    is_up = card.is_up(port) and not is_off
    files = {
        "operstate": (card.operstate or "up") if is_up else "down",
        "carrier": None if is_off else int(is_up),
        "flags": "0x1002" if is_off else "0x1003",
        "speed": None if is_off or card.detached else card.mbps(port) if is_up else -1,
        "duplex": None if is_off or card.detached else "full" if is_up else "unknown",
        "carrier_down_count": card.drops,
        "mtu": card.mtu,
        "type": 1,
        "address": "02:00:00:00:00:01",
        "dev_port": port if label else 0,
        "phys_port_name": label,
    }
    for file, text in files.items():
        if text is None:
            failing(host, f"{path}/{file}")
        else:
            host.write(f"{path}/{file}", text)
    host.link(f"{path}/device", function)
    host.link(f"sys/class/net/{name}", path)
    if card.bonded:
        host.write(f"{path}/bonding_slave/state", "active")
    if of_port(card.switch, port) and is_up:
        host.hear(name, of_port(card.switch, port), card.chassis)


def rdma_device(host, function, name, card, ports, layer="Ethernet"):
    """`ports` has, for each RDMA port, the card's port and the name of its interface."""
    if not card.rdma:
        return
    # InfiniBand has no interface to move, so a pod takes the RDMA device, as it does in exclusive mode.
    if card.held_by_pod is True and (card.exclusive or layer != "Ethernet"):
        for folder in ("infiniband", "infiniband_verbs"):
            (host.root / function / folder).mkdir()
        return
    device = f"{function}/infiniband/{name}"
    host.write(f"{device}/fw_ver", card.firmware)
    bus = function.rpartition("/")[2][:7].replace(":", "")
    host.write(f"{device}/sys_image_guid", card.guid or f"0200:00ff:fe{bus[:2]}:{bus[2:]}")
    if card.uverbs:
        host.write(f"{function}/infiniband_verbs/uverbs0/ibdev", name)
    for number, (port, netdev) in enumerate(ports, 1):
        is_up = any(map(card.is_up, range(len(card.speeds)))) if card.bonded else card.is_up(port)
        is_active = is_up and not of_port(card.switched_off, port) and card.rdma_up
        folder = f"{device}/ports/{number}"
        host.write(f"{folder}/link_layer", layer)
        host.write(f"{folder}/state", "4: ACTIVE" if is_active else "1: DOWN")
        rate = f"{card.mbps(port) // 1000} Gb/sec (4X NDR)" if is_active else "10 Gb/sec (4X SDR)"
        host.write(f"{folder}/rate", rate)
        if layer == "InfiniBand":
            host.write(f"{folder}/counters/link_downed", card.drops)
        _gid_table(host, folder, netdev, card, port)


def _gid_table(host, folder, netdev, card, port):
    own = "net1" if of_port(card.held_by_pod, port) else netdev
    entries = [(LINK_LOCAL, own)] * 2
    kind, _on, holder = card.address.partition(" on ")
    # networkd takes the address off a link that is down.
    if netdev and kind and (card.is_up(port) or card.bonded):
        entries += [(ADDRESSES[kind], {"": own, "a VLAN": f"{netdev}.100", "a pod": "eth0"}[holder])] * 2
    for _gid, name in entries:
        is_virtual = name and (name.startswith("bond") or name.endswith(".100"))
        if is_virtual and not (host.root / "sys/class/net" / name).exists():
            host.link(f"sys/class/net/{name}", f"sys/devices/virtual/net/{name}")
    for index in range(GID_ENTRIES):
        gid, name = entries[index] if index < len(entries) else (NO_GID, None)
        host.write(f"{folder}/gids/{index}", gid)
        if name:
            host.write(f"{folder}/gid_attrs/ndevs/{index}", name)
        elif index <= len(entries):
            failing(host, f"{folder}/gid_attrs/ndevs/{index}")
