"""Who the host is, and what it has besides NICs. None stands for unknown."""

from __future__ import annotations

import math
import os
import re

from .._errors import AinicError
from .._model.facts import Gpu, Hardware, Identity
from .files import list_folder, read_number, read_required, read_text

DISK_NAMES = re.compile(r"(sd|vd|xvd|hd)[a-z]+|nvme\d+n\d+|mmcblk\d+")
# BMC media, and volumes that come over iSCSI, Fibre Channel or NVMe-oF.
NOT_BUILT_IN = re.compile(r"/(usb\d+|session\d+|rport-[^/]+|nvme-fabrics)/")


def read_identity(root: str) -> Identity:
    names = [read_text(f"{root}/proc/sys/kernel/hostname"), read_text(f"{root}/etc/hostname")]
    return {
        "names": list(dict.fromkeys(form for name in names if name for form in (name, name.partition(".")[0]))),
        "system_uuid": read_text(f"{root}/sys/class/dmi/id/product_uuid"),
        "machine_id": read_text(f"{root}/etc/machine-id"),
        "boot_id": read_text(f"{root}/proc/sys/kernel/random/boot_id"),
    }


def read_uptime(root: str) -> float:
    """Seconds since boot. It orders two readings of one boot, and no one can set it."""
    return float(read_required(f"{root}/proc/uptime").split()[0])


def has_hypervisor(cpuinfo: str) -> bool:
    flags = re.search(r"^flags\s*:(.*)", cpuinfo, re.MULTILINE)
    return flags is not None and "hypervisor" in flags[1].split()


def read_hardware(root: str, cpuinfo: str, gpus: list[Gpu] | None) -> Hardware:
    answering = [gpu for gpu in gpus or [] if not gpu["reads_all_ones"]]
    return {
        "dmi_product_name": read_text(f"{root}/sys/class/dmi/id/product_name") or None,
        "cpu_count": len(re.findall(r"^processor\s*\d*:", cpuinfo, re.MULTILINE)) or None,
        "cpu_architecture": os.uname().machine,
        "memory_gib": _memory_gib(root),
        "disk_sizes_gb": _disk_sizes_gb(root),
        "gpu_vendors": None if gpus is None else [gpu["vendor"] for gpu in answering],
        "gpu_models": None if gpus is None else [gpu["model"] for gpu in answering],
    }


def _memory_gib(root: str) -> int | None:
    """Round MemTotal up to what is installed.

    Firmware and kernel keep about 2%. Steps of 3 to 6% undo that and still show a missing module.
    """
    nodes = f"{root}/sys/devices/system/node"
    # A GPU's memory can be online as a NUMA node with no CPU.
    of_devices = [name for name in list_folder(nodes) or [] if read_text(f"{nodes}/{name}/cpulist") == ""]
    paths = [f"{root}/proc/meminfo", *(f"{nodes}/{name}/meminfo" for name in of_devices)]
    totals = [int(found[1]) for path in paths if (found := re.search(r"MemTotal:\s*(\d+) kB", read_text(path) or ""))]
    if len(totals) < len(paths) or totals[0] <= sum(totals[1:]):
        return None
    gib = (totals[0] - sum(totals[1:])) / 2**20
    step = max(1, 2 ** math.floor(math.log2(gib)) // 16)
    return int(math.ceil(gib / step) * step)


def _disk_sizes_gb(root: str) -> list[int] | None:
    sizes = []
    try:
        for name in sorted(filter(DISK_NAMES.fullmatch, os.listdir(f"{root}/sys/block"))):
            disk = f"{root}/sys/block/{name}"
            if not _is_built_in(disk) or read_number(f"{disk}/removable"):
                continue
            sizes.append(round(int(read_required(f"{disk}/size")) * 512 / 10**9))
    except (OSError, ValueError, AinicError):
        return None
    return [size for size in sizes if size]


def _is_built_in(disk: str) -> bool:
    place = os.readlink(disk)
    if "/nvme-subsystem/" not in place:
        return not NOT_BUILT_IN.search(place)
    # Local and remote drives both sit here. Their controllers, which are beside them, know which.
    controllers = [name for name in os.listdir(f"{disk}/..") if re.fullmatch(r"nvme\d+", name)]
    return any(read_required(f"{disk}/../{name}/transport") == "pcie" for name in controllers)
