"""Simulated hosts: a folder with a sysfs tree, a few /proc files, and scripts for nicctl and lldpcli."""

from __future__ import annotations

import json
import os
import shutil
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from plugins.module_utils._sources.discovery import discover

from . import kernel
from .kernel import Gpu
from .pollara import Card, build_card, build_nicctl, cards, dpu, other_model
from .rdma_nics import build_nic

__all__ = ["KERNEL", "NFD_FILE", "Card", "Gpu", "Host", "cards", "dpu", "other_model"]

VIRTUAL_FUNCTIONS = [("1dd8", "1003"), ("15b3", "101e")]
KERNEL = "6.8.0-45-generic"
NFD_FILE = "etc/kubernetes/node-feature-discovery/features.d/nicfleet-ainic"


@dataclass
class Host:
    name: str
    cards: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)
    # Those of other vendors.
    nics: list = field(default_factory=list)
    vm: bool = False
    # It has no flag that tells a guest.
    arm64: bool = False
    has_link_files: bool = True
    has_nicctl: bool = True
    # Shell code that answers a query ("card", "port" or "card profile") in place of the reply in $reply.
    nicctl: dict = field(default_factory=dict)
    lldpcli: str = ""
    driver_version: str = "25.06.4.001"
    hostname: str = ""
    # How many sound ones, or a list.
    gpus: int | list = 0
    gpu_id: str = "1002:74a1"
    product_name: str = "SIM-8G"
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
        self._neighbours = []
        self._build_machine()
        for index, card in enumerate(self.cards):
            build_card(self, index, card)
        for index, nic in enumerate(self.nics, len(self.cards)):
            build_nic(self, index, nic)
        (self.root / "usr/sbin").mkdir(parents=True)
        if self.has_nicctl:
            build_nicctl(self)
        if self._neighbours or self.lldpcli:
            reply = self.write("usr/share/lldp.json", json.dumps({"lldp": [{"interface": self._neighbours}]}))
            self.write("usr/sbin/lldpcli", f"#!/bin/sh\n{self.lldpcli or f'exec cat {reply}'}").chmod(0o755)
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
        # A virtual function's IDs read as all ones there.
        ids = "ffffffff" if (vendor, device) in VIRTUAL_FUNCTIONS else vendor[2:] + vendor[:2] + device[2:] + device[:2]
        self.write(f"{path}/config", bytes.fromhex(ids).ljust(64, b"\0"))
        self.write(f"{path}/power/runtime_status", "active")
        self.link(f"sys/bus/pci/devices/{address}", path)
        return path

    def slot(self, index):
        self.write(f"sys/bus/pci/slots/{index + 1}/address", self.address(index, rest="00"))

    def hear(self, interface, switch, chassis_id=""):
        """Each switch has a chassis ID of its own, unless one is given."""
        chassis_id = chassis_id or "02:" + uuid.uuid5(uuid.NAMESPACE_DNS, switch).bytes[:5].hex(":")
        chassis = {"id": [{"type": "mac", "value": chassis_id}], "name": [{"value": switch}]}
        far_end = {"id": [{"type": "ifname", "value": f"swp-{self.name}"}]}
        self._neighbours.append({"name": interface, "chassis": [chassis], "port": [far_end]})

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
        flags = "flags\t\t: fpu sse2 " + ("hypervisor" if self.vm else "svm")
        flags = "Features\t: fp asimd" if self.arm64 else flags
        self.write("proc/cpuinfo", "".join(f"processor\t: {n}\n{flags}\n\n" for n in range(64)))
        self.write("proc/meminfo", f"MemTotal:       {self.memory_kb} kB")
        self.write("proc/uptime", f"{self.uptime} 0")
        self.write("proc/sys/kernel/osrelease", KERNEL)
        self.write("proc/sys/kernel/hostname", self.hostname or self.name)
        self.write("proc/sys/kernel/random/boot_id", identity["bootID"])
        self.write("etc/machine-id", identity["machineID"])
        self.write("sys/class/dmi/id/product_uuid", identity["systemUUID"])
        self.write("sys/class/dmi/id/product_name", self.product_name)
        self.disk("nvme0n1", 3840)
        self.disk("nvme1n1", 3840)
        self.disk("loop0", 10, parent="virtual")
        self.pci_function("sys/devices/pci0000:00", "0000:00:02.0", "1a03", "2000", pci_class="030000")
        for number, gpu in enumerate(self.gpus if isinstance(self.gpus, list) else [Gpu()] * self.gpus):
            bridge = kernel.bridges_above(self, "0002", number, gpu)
            path = self.pci_function(bridge, f"0002:{number + 1:02x}:00.0", *self.gpu_id.split(":"), pci_class="120000")
            kernel.link_files(self, bridge, path, gpu)
            kernel.bind(self, path, gpu.driver)
            kernel.set_state(self, path, gpu)

    @staticmethod
    def address(index, offset=0, rest="00.0"):
        return f"{index // 12:04x}:{0x11 + index % 12 * 0x10 + offset:02x}:{rest}"

    def python_inside(self, python):
        """A Python that sees this host at the real paths, so that no `root` is needed."""
        self.write("etc/passwd", "root:x:0:0::/:/bin/sh")
        mounts = " && ".join(
            f"mount -n --bind {self.root}/{path} /{path}" for path in ("sys", "usr/sbin", "etc", "proc")
        )
        script = self.write("python", f'#!/bin/sh\nexec unshare -Urm sh -c \'{mounts} && exec "$@"\' - {python} "$@"')
        script.chmod(0o755)
        return str(script)
