"""Simulated RDMA NICs of other vendors, laid out as the kernel's drivers do it."""

from dataclasses import dataclass

from .pollara import ROOT_PORT, Card, vpd_bytes


@dataclass
class Nic(Card):
    """A ConnectX-7 on Ethernet, unless told otherwise. Each port is a function."""

    pci_id: str = "15b3:1021"
    sku: str = "SIM-CX7"
    firmware: str = "28.41.1000"
    driver: str = "mlx5_core"
    rdma_module: str = "mlx5_ib"
    infiniband: bool = False
    bonded: bool = False


def nics(count, make=Nic, **fields):
    return [make(**fields) for _index in range(count)]


def broadcom(**fields):
    return Nic(
        **{"pci_id": "14e4:1760", "driver": "bnxt_en", "rdma_module": "bnxt_re", "firmware": "230.2.52.0", **fields}
    )


def front_end():
    """With a second port that has no cable."""
    return Nic(pci_id="15b3:101d", sku="SIM-CX6", speeds=("100G", "100G"), link_up=(True, False), firmware="22.1.1")


def build_nic(host, index, nic):
    bridge = "sys/devices/pci0000:00"
    if not host.vm:
        bridge = host.pci_function(bridge, host.address(index, -1, "01.1"), *ROOT_PORT)
    for port in range(len(nic.speeds)):
        function = host.pci_function(bridge, host.address(index, 0, f"00.{port}"), *nic.pci_id.split(":"))
        host.write(f"{function}/vpd", vpd_bytes("Simulated NIC", nic.sku, nic.serial or f"NIC{index:08}"))
        if port == 0 and not host.vm:
            host.slot(index, bridge, function, nic)
        for vf in range(nic.vfs if port == 0 else 0):
            virtual = host.pci_function(bridge, host.address(index, 0, f"01.{vf}"), nic.pci_id[:4], "101e")
            host.link(f"{virtual}/physfn", function)
            host.write(f"{virtual}/infiniband/vf{index}_{vf}/fw_ver", nic.firmware)
            host.write(f"{function}/net/a{index}v{vf}/phys_port_name", f"pf0vf{vf}")
        if nic.driver:
            host.link(f"{function}/driver", f"sys/bus/pci/drivers/{nic.driver}")
        if nic.driver not in ("", "vfio-pci"):
            _build_port(host, function, index, port, nic)


def _build_port(host, function, index, port, nic):
    if nic.rdma:
        host.write(f"sys/module/{nic.rdma_module}/taint", "")
    if nic.infiniband and nic.rdma:
        host.write(f"{function}/net/ib{index}/operstate", "down")
        host.write(f"{function}/net/ib{index}/type", 32)
    if nic.held_by_pod:
        (host.root / function / "infiniband").mkdir()
        return
    if not nic.infiniband:
        host.interface(function, f"ens{index}f{port}", nic, port, nic.speeds[port].replace("G", "000"))
    if nic.rdma and not (nic.bonded and port):
        device = f"{function}/infiniband/{f'mlx5_bond_{index}' if nic.bonded else f'rdma{index}p{port}'}"
        host.write(f"{device}/fw_ver", nic.firmware)
        for name, text in {
            "link_layer": "InfiniBand" if nic.infiniband else "Ethernet",
            "state": "4: ACTIVE" if nic.is_up(port) else "1: DOWN",
            "rate": f"{nic.speeds[port][:-1]} Gb/sec (4X NDR)" if nic.is_up(port) else "10 Gb/sec (4X SDR)",
            "counters/link_downed": nic.drops,
        }.items():
            host.write(f"{device}/ports/1/{name}", text)
