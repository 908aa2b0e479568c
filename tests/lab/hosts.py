"""Simulated hosts: a folder with a sysfs tree, a few /proc files and a nicctl script.

The field names and PCI layouts follow AMD's published output. The serials are invented.
"""

from __future__ import annotations

import json
import os
import shutil
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from plugins.module_utils._sources.discovery import discover

KERNEL = "6.8.0-45-generic"
NFD_FILE = "etc/kubernetes/node-feature-discovery/features.d/nicfleet-ainic"


@dataclass
class Card:
    sku: str = "POLLARA-1Q400P"
    product: str = "POLLARA 1x400G QSFP112"
    firmware: str = "1.117.5-a-56"
    profile: str = "pf1_vf1"
    speeds: tuple = ("400G",)
    # For all ports, or for each.
    link_up: bool | tuple = True
    drops: int = 1
    held_by_pod: bool = False
    subsystem: str = "5201"
    driver: str = "ionic"
    vfs: int = 0
    rdma: bool = True
    vpd: bool = True
    pcie_width: int = 16
    pcie_speed: int = 32
    slot_width: int = 16
    slot_speed: int = 32
    # The second known layout has all functions below one downstream port.
    single_bridge: bool = False
    listed: bool = True

    def is_up(self, port):
        return self.link_up[port] if isinstance(self.link_up, tuple) else self.link_up


def cards(count, **fields):
    return [Card(**fields) for _index in range(count)]


def dpu(**fields):
    return Card(**{"sku": "DSC3-2Q400", "product": "Salina DPU", "subsystem": "5200", "listed": False, **fields})


def other_model(**fields):
    return Card(
        **{"sku": "SIM-2Q200", "product": "SIM 2x200G", "speeds": ("200G", "200G"), "subsystem": "5f01", **fields}
    )


def vpd_bytes(product, sku, serial):
    def tagged(tag, body):
        return bytes([tag]) + len(body).to_bytes(2, "little") + body

    keywords = b"".join(
        name + bytes([len(value)]) + value
        for name, value in ((b"V0", b"PN\x03SN"), (b"PN", sku.encode()), (b"SN", serial.encode()), (b"RV", b"\0"))
    )
    return tagged(0x82, product.encode()) + tagged(0x90, keywords) + b"\x78"


@dataclass
class Host:
    name: str
    cards: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)
    vm: bool = False
    has_nicctl: bool = True
    # Shell code that answers a query ("card", "port" or "card profile") in place of the reply in $reply.
    nicctl: dict = field(default_factory=dict)
    driver_version: str = "25.06.4.001"
    hostname: str = ""
    gpus: int = 0
    memory_kb: int = 1056467812
    # The agent's clock. It stands still until a test moves it.
    uptime: float = 10000
    root: Path = None

    def identity(self):
        def made_up(kind):
            return uuid.uuid5(uuid.NAMESPACE_DNS, f"{kind}.{self.name}")

        return {"systemUUID": str(made_up("uuid")), "machineID": made_up("machine").hex, "bootID": str(made_up("boot"))}

    def build(self, root=None):
        """Write the hardware anew. What is in etc/ stays."""
        self.root = Path(root or self.root)
        for folder in ("sys", "proc", "usr"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
        self._build_machine()
        for index, card in enumerate(self.cards):
            self._build_card(index, card)
        (self.root / "usr/sbin").mkdir(parents=True)
        if self.has_nicctl:
            self._build_nicctl()
        return self

    def facts(self, **options):
        return discover(
            {"root": str(self.root), "nicctl_path": None, "nicctl_timeout": 20, "subsystem_ids": {}, **options}
        )

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
        return file

    def link(self, path, target):
        link = self.root / path
        link.parent.mkdir(parents=True, exist_ok=True)
        (self.root / target).mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(self.root / target, link.parent))

    def pci_function(self, parent, address, vendor, device, subsystem="0000", pci_class="020000"):
        path = f"{parent}/{address}"
        for name, value in (
            ("vendor", vendor),
            ("device", device),
            ("subsystem_device", subsystem),
            ("class", pci_class),
        ):
            self.write(f"{path}/{name}", f"0x{value}")
        self.link(f"sys/bus/pci/devices/{address}", path)
        return path

    def disk(self, name, gigabytes, parent="pci0000:00", removable=0):
        path = f"sys/devices/{parent}/block/{name}"
        self.write(f"{path}/size", gigabytes * 10**9 // 512)
        self.write(f"{path}/removable", removable)
        self.link(f"sys/block/{name}", path)

    @property
    def nicctl_calls(self):
        log = self.root / "nicctl.log"
        return log.read_text().splitlines() if log.exists() else []

    @property
    def nfd_labels(self):
        lines = (self.root / NFD_FILE).read_text().splitlines()
        return dict(line.split("=") for line in lines if not line.startswith("#"))

    def _build_machine(self):
        identity = self.identity()
        flags = "fpu sse2 hypervisor" if self.vm else "fpu sse2 svm"
        self.write("proc/cpuinfo", "".join(f"processor\t: {n}\nflags\t\t: {flags}\n\n" for n in range(64)))
        self.write("proc/meminfo", f"MemTotal:       {self.memory_kb} kB")
        self.write("proc/uptime", f"{self.uptime} 0")
        self.write("proc/sys/kernel/osrelease", KERNEL)
        self.write("proc/sys/kernel/hostname", self.hostname or self.name)
        self.write("proc/sys/kernel/random/boot_id", identity["bootID"])
        self.write("etc/machine-id", identity["machineID"])
        self.write("sys/class/dmi/id/product_uuid", identity["systemUUID"])
        self.disk("nvme0n1", 3840)
        self.disk("nvme1n1", 3840)
        self.disk("loop0", 10, parent="virtual")
        self.pci_function("sys/devices/pci0000:00", "0000:00:02.0", "1a03", "2000", pci_class="030000")
        for gpu in range(self.gpus):
            self.pci_function("sys/devices/pci0002:00", f"0002:{gpu + 1:02x}:00.0", "1002", "74a1", pci_class="120000")

    @staticmethod
    def address(index, offset=0, rest="00.0"):
        return f"{index // 12:04x}:{0x11 + index % 12 * 0x10 + offset:02x}:{rest}"

    def _build_card(self, index, card):
        def function(parent, offset, rest, device, subsystem="0000"):
            return self.pci_function(parent, self.address(index, offset, rest), "1dd8", device, subsystem)

        if self.vm:
            self._build_port(index, 0, card, function("sys/devices/pci0000:00", 0, "00.0", "1003", card.subsystem))
            return
        root_port = self.pci_function("sys/devices/pci0000:00", self.address(index, -1, "01.1"), "1022", "14ab")
        top = function(root_port, 0, "00.0", "0008")
        self.write(f"{top}/numa_node", index // 4)
        self.write(f"sys/bus/pci/slots/{index + 1}/address", self.address(index, rest="00"))
        for prefix, speed, width in (
            (f"{top}/current", card.pcie_speed, card.pcie_width),
            (f"{top}/max", 32, 16),
            (f"{root_port}/max", card.slot_speed, card.slot_width),
        ):
            self.write(f"{prefix}_link_speed", f"{speed}.0 GT/s PCIe")
            self.write(f"{prefix}_link_width", width)
        bridge = function(top, 1, "00.0", "1001")
        function(bridge, 2, "00.0", "1012")
        function(bridge, 2, "00.1", "100f")
        bridge, offset, first = (bridge, 2, 3) if card.single_bridge else (function(top, 1, "01.0", "1001"), 3, 0)
        for port in range(len(card.speeds)):
            self._build_port(index, port, card, function(bridge, offset, f"00.{first + port}", "1002", card.subsystem))
        for vf in range(card.vfs):
            function(bridge, offset, f"01.{vf}", "1003", card.subsystem)

    def _build_port(self, index, port, card, path):
        if card.vpd:
            self.write(f"{path}/vpd", vpd_bytes(card.product, card.sku, f"SIM{index:08}"))
        if card.driver:
            self.link(f"{path}/driver", f"sys/bus/pci/drivers/{card.driver}")
        if card.driver != "ionic":
            return
        if not (self.root / "sys/module/ionic").exists():
            self.link("sys/bus/pci/drivers/ionic/module", "sys/module/ionic")
            self.write("sys/module/ionic/taint", "OE" if self.driver_version else "")
            if self.driver_version:
                self.write("sys/module/ionic/version", self.driver_version)
        if card.rdma:
            self.write("sys/module/ionic_rdma/taint", "OE")
        if card.held_by_pod:
            (self.root / path / "net").mkdir()
            return
        interface = f"{path}/net/benic{index}p{port}"
        self.write(f"{interface}/operstate", "up" if card.is_up(port) else "down")
        self.write(f"{interface}/carrier_down_count", card.drops)
        self.write(f"{interface}/speed", card.speeds[port].replace("G", "000") if card.is_up(port) else -1)
        if card.rdma:
            self.write(f"{path}/infiniband/rocep{index}s{port}/fw_ver", card.firmware)

    def _build_nicctl(self):
        replies = {"card": [], "port": [], "card profile": []}
        for index, card in enumerate(self.cards):
            if not card.listed:
                continue
            card_id = {"id": f"53494d00-0000-0000-0000-{index:012}"}
            nameplate = {"product_name": card.product, "sku": card.sku, "serial_number": f"SIM{index:08}"}
            ethernet = self.address(index, *((2, "00.3") if card.single_bridge else (3,)))
            addresses = {"pcie_bdf": self.address(index), "eth_bdf": ethernet}
            replies["card"].append({**card_id, **addresses, **nameplate, "firmware_version": card.firmware})
            ports = [
                {
                    "spec": {"name": f"eth1/{port + 1}", "port_speed": speed, "admin_state": "UP"},
                    "status": {"operational_status": "UP" if card.is_up(port) else "DOWN", "port_speed": "NONE"},
                }
                for port, speed in enumerate(card.speeds)
            ]
            # In another order, as only the id joins the replies.
            replies["port"].insert(0, {**card_id, "port": ports})
            replies["card profile"].insert(0, {**card_id, "profile": [{"name": card.profile}] if card.profile else []})

        script = f'#!/bin/sh\necho "$*" >> "{self.root}/nicctl.log"\ncase "$*" in\n'
        for query, nics in replies.items():
            reply = self.write(f"usr/share/{query}.json", "\n" + json.dumps({"nic": nics}, indent=4))
            usual = 'exec cat "$reply"' if nics else "echo No AMD NICs detected >&2; exit 1"
            script += f'"show {query} --json") reply="{reply}"; {self.nicctl.get(query, usual)} ;;\n'
        # Only the hand-written baseline asks this.
        version = json.dumps({"version": {"ionic_driver": self.driver_version}})
        script += f"\"show version host-software --json\") echo '{version}' ;;\n*) exit 64 ;;\nesac"
        self.write("usr/sbin/nicctl", script).chmod(0o755)

    def python_inside(self, python):
        """A Python that sees this host at the real paths, so that no `root` is needed."""
        self.write("etc/passwd", "root:x:0:0::/:/bin/sh")
        mounts = " && ".join(
            f"mount -n --bind {self.root}/{path} /{path}" for path in ("sys", "usr/sbin", "etc", "proc")
        )
        script = self.write("python", f'#!/bin/sh\nexec unshare -Urm sh -c \'{mounts} && exec "$@"\' - {python} "$@"')
        script.chmod(0o755)
        return str(script)
