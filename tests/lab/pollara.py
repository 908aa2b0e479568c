"""Simulated AMD cards. The field names and PCI layouts follow AMD's published output. The serials are invented."""

from __future__ import annotations

import json
from dataclasses import dataclass

from . import kernel


@dataclass
class Card(kernel.Device):
    sku: str = "POLLARA-1Q400P"
    product: str = "POLLARA 1x400G QSFP112"
    firmware: str = "1.117.5-a-56"
    profile: str = "pf1_vf1"
    speeds: tuple = ("400G",)
    # These may hold a value for each port too.
    link_up: bool | tuple = True
    held_by_pod: bool | tuple = False
    switched_off: bool | tuple = False
    # What lldpd hears.
    switch: str | tuple = ""
    # What its links run at, if that is not what they are set to.
    running: str | tuple = ""
    chassis: str = ""
    drops: int = 1
    mtu: int = 9000
    # "ipv4" or "ipv6", perhaps with " on a VLAN" or " on a pod".
    address: str = "ipv4"
    bonded: bool = False
    # A pod that holds it takes the RDMA device too.
    exclusive: bool = False
    subsystem: str = "5201"
    driver: str = "ionic"
    # Its driver stays bound, and has removed its devices.
    crashed: bool = False
    # Its driver has only detached the interface, as ionic does when the firmware stops.
    detached: bool = False
    # What an interface with a carrier says in place of "up".
    operstate: str = ""
    vfs: int = 0
    rdma: bool = True
    uverbs: bool = True
    guid: str = ""
    # False where these see a dead link that the interface does not.
    rdma_up: bool = True
    nicctl_up: bool = True
    vpd: bool = True
    # The second known layout has all functions below one downstream port.
    single_bridge: bool = False
    # A guest has the card itself, not a virtual function.
    passed_whole: bool = False
    listed: bool = True
    serial: str = ""

    def is_up(self, port):
        return kernel.of_port(self.link_up, port)

    def mbps(self, port):
        return int((kernel.of_port(self.running, port) or self.speeds[port]).replace("G", "000"))

    @property
    def has_devices(self):
        return self.driver not in ("", "vfio-pci") and not self.crashed


def cards(count, **fields):
    return [Card(**fields) for _index in range(count)]


def dpu(**fields):
    return Card(**{"sku": "DSC3-2Q400", "product": "Salina DPU", "subsystem": "5200", "listed": False, **fields})


def other_model(**fields):
    return Card(
        **{"sku": "SIM-2Q200", "product": "SIM 2x200G", "speeds": ("200G", "200G"), "subsystem": "5f01", **fields}
    )


def vpd_bytes(product, sku, serial, vendor_data=""):
    def tagged(tag, body):
        return bytes([tag]) + len(body).to_bytes(2, "little") + body

    fields = {
        b"V0": b"PN\x03SN",
        b"PN": sku.encode(),
        b"SN": serial.encode(),
        b"VA": vendor_data.encode(),
        b"RV": b"\0",
    }
    keywords = b"".join(name + bytes([len(value)]) + value for name, value in fields.items())
    return tagged(0x82, product.encode()) + tagged(0x90, keywords) + b"\x78"


def build_card(host, index, card):
    def function(parent, offset, rest, device, subsystem="0000"):
        return host.pci_function(parent, host.address(index, offset, rest), "1dd8", device, subsystem)

    if host.vm and card.passed_whole:
        for port in range(len(card.speeds)):
            path = function("sys/devices/pci0000:00", 0, f"00.{port}", "1002", card.subsystem)
            _build_port(host, index, port, card, path)
        return
    if host.vm:
        _build_port(host, index, 0, card, function("sys/devices/pci0000:00", 0, "00.0", "1003", card.subsystem))
        return
    root_port = kernel.bridges_above(host, "0000", index, card)
    top = function(root_port, 0, "00.0", "0008")
    host.write(f"{top}/numa_node", index // 4)
    host.slot(index)
    kernel.link_files(host, root_port, top, card)
    kernel.set_state(host, top, card)
    bridge = function(top, 1, "00.0", "1001")
    function(bridge, 2, "00.0", "1012")
    function(bridge, 2, "00.1", "100f")
    bridge, offset, first = (bridge, 2, 3) if card.single_bridge else (function(top, 1, "01.0", "1001"), 3, 0)
    for port in range(len(card.speeds)):
        _build_port(host, index, port, card, function(bridge, offset, f"00.{first + port}", "1002", card.subsystem))
    for vf in range(card.vfs):
        function(bridge, offset, f"01.{vf}", "1003", card.subsystem)


def _build_port(host, index, port, card, path):
    if card.vpd:
        host.write(f"{path}/vpd", vpd_bytes(card.product, card.sku, card.serial or f"SIM{index:08}"))
    kernel.bind(host, path, card.driver)
    kernel.set_state(host, path, card)
    if card.driver != "ionic":
        return
    if not (host.root / "sys/module/ionic").exists():
        host.link("sys/bus/pci/drivers/ionic/module", "sys/module/ionic")
        host.write("sys/module/ionic/taint", "OE" if host.driver_version else "")
        if host.driver_version:
            host.write("sys/module/ionic/version", host.driver_version)
    if card.has_devices:
        kernel.interface(host, path, f"benic{index}p{port}", card, port)
        kernel.rdma_device(host, path, f"rocep{index}s{port}", card, [(port, f"benic{index}p{port}")])


def build_nicctl(host):
    replies = {"card": [], "port": [], "card profile": []}
    for index, card in enumerate(host.cards):
        if not card.listed or card.all_ones or card.crashed:
            continue
        card_id = {"id": f"53494d00-0000-0000-0000-{index:012}"}
        nameplate = {"product_name": card.product, "sku": card.sku, "serial_number": card.serial or f"SIM{index:08}"}
        ethernet = host.address(index, *((2, "00.3") if card.single_bridge else (3,)))
        addresses = {"pcie_bdf": host.address(index), "eth_bdf": ethernet}
        replies["card"].append({**card_id, **addresses, **nameplate, "firmware_version": card.firmware})
        ports = [
            {
                "spec": {"name": f"eth1/{port + 1}", "port_speed": speed, "admin_state": "UP"},
                "status": {
                    "operational_status": "UP" if card.is_up(port) and card.nicctl_up else "DOWN",
                    "port_speed": "NONE",
                },
            }
            for port, speed in enumerate(card.speeds)
        ]
        # In another order, as only the id joins the replies.
        replies["port"].insert(0, {**card_id, "port": ports})
        replies["card profile"].insert(0, {**card_id, "profile": [{"name": card.profile}] if card.profile else []})

    script = f'#!/bin/sh\necho "$*" >> "{host.root}/nicctl.log"\ncase "$*" in\n'
    for query, nics in replies.items():
        reply = host.write(f"usr/share/{query}.json", "\n" + json.dumps({"nic": nics}, indent=4))
        usual = 'exec cat "$reply"' if nics else "echo No AMD NICs detected >&2; exit 1"
        script += f'"show {query} --json") reply="{reply}"; {host.nicctl.get(query, usual)} ;;\n'
    # Only the hand-written baseline asks this.
    version = json.dumps({"version": {"ionic_driver": host.driver_version}})
    script += f"\"show version host-software --json\") echo '{version}' ;;\n*) exit 64 ;;\nesac"
    host.write("usr/sbin/nicctl", script).chmod(0o755)
