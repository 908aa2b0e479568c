"""Simulated RDMA NICs of other vendors, laid out as the kernel's drivers do it."""

from dataclasses import dataclass

from . import kernel
from .pollara import Card, vpd_bytes


@dataclass
class Nic(Card):
    """A ConnectX-7 on Ethernet, unless told otherwise. Each port is a function."""

    pci_id: str = "15b3:1021"
    subsystem: str = "0000"
    pci_class: str = "020000"
    sku: str = "SIM-CX7"
    firmware: str = "28.41.1000"
    driver: str = "mlx5_core"
    infiniband: bool = False
    # All its ports are of one function.
    one_function: bool = False
    # More of its VPD.
    vendor_data: str = ""


def nics(count, make=Nic, **fields):
    return [make(**fields) for _index in range(count)]


def broadcom(**fields):
    return Nic(**{"pci_id": "14e4:1760", "driver": "bnxt_en", "firmware": "230.2.52.0", **fields})


def front_end():
    """With a second port that has no cable."""
    return Nic(pci_id="15b3:101d", sku="SIM-CX6", speeds=("100G", "100G"), link_up=(True, False), firmware="22.1.1")


def efa(**fields):
    return Nic(**{"pci_id": "1d0f:efa1", "driver": "efa", "speeds": ("100G",), "vpd": False, "pcie_width": 0, **fields})


def gaudi(**fields):
    """An accelerator that is a NIC of three ports too."""
    usual = {"pci_id": "1da3:1020", "pci_class": "120000", "driver": "habanalabs", "speeds": ("100G",) * 3}
    return Nic(**{**usual, "one_function": True, **fields})


def nvswitch_bridge(**fields):
    usual = {"subsystem": "0087", "vendor_data": "MLX:MN=MLNX:SMDL=SW_MNG", "speeds": ("100G",) * 4}
    return Nic(**{**usual, "infiniband": True, **fields})


def build_nic(host, index, nic):
    bridge = "sys/devices/pci0000:00" if host.vm else kernel.bridges_above(host, "0000", index, nic)
    ports = range(len(nic.speeds))
    for number, own in enumerate([ports] if nic.one_function else [[port] for port in ports]):
        address = host.address(index, 0, f"00.{number}")
        function = host.pci_function(bridge, address, *nic.pci_id.split(":"), nic.subsystem, nic.pci_class)
        if nic.vpd:
            serial = nic.serial or f"NIC{index:08}"
            host.write(f"{function}/vpd", vpd_bytes("Simulated NIC", nic.sku, serial, nic.vendor_data))
        kernel.link_files(host, bridge, function, nic)
        if number == 0 and not host.vm:
            host.slot(index)
        for vf in range(nic.vfs if number == 0 else 0):
            virtual = host.pci_function(bridge, host.address(index, 0, f"01.{vf}"), nic.pci_id[:4], "101e")
            host.link(f"{virtual}/physfn", function)
            host.write(f"{virtual}/infiniband/vf{index}_{vf}/fw_ver", nic.firmware)
            if nic.has_devices:
                host.write(f"{function}/net/a{index}v{vf}/phys_port_name", f"pf0vf{vf}")
        kernel.bind(host, function, nic.driver)
        if nic.has_devices:
            _build_devices(host, function, index, own, nic)
        kernel.set_state(host, function, nic)


def _build_devices(host, function, index, ports, nic):
    name = f"mlx5_bond_{index}" if nic.bonded else f"rdma{index}p{ports[0]}"
    if nic.infiniband or nic.driver == "efa":
        if nic.infiniband and nic.rdma:
            host.write(f"{function}/net/ib{index}/operstate", "down")
            host.write(f"{function}/net/ib{index}/type", 32)
        elif nic.infiniband:
            (host.root / function / "net").mkdir()
        layer = "InfiniBand" if nic.infiniband else "Unknown"
        kernel.rdma_device(host, function, name, nic, [(port, None) for port in ports], layer)
        return
    names = {port: f"ens{index}f{port}" for port in ports}
    for port in ports:
        kernel.interface(host, function, names[port], nic, port, f"p{port}" if nic.one_function else None)
    if not nic.bonded:
        kernel.rdma_device(host, function, name, nic, list(names.items()))
    elif ports[0] == 0:
        kernel.rdma_device(host, function, name, nic, [(0, f"bond{index}")])
