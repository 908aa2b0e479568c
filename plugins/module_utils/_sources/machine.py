"""Who the host is, and what it has besides NICs. None stands for unknown."""

from __future__ import annotations

import math
import os
import re

from .._errors import AinicError
from .._model import Hardware, Identity
from .files import read_number, read_required, read_text
from .pci import Function, read_id

GPU_VENDORS = {"1002": "amd", "10de": "nvidia", "8086": "intel"}
GPU_CLASSES = ("03", "1200")  # display controllers, and accelerators such as the MI300
ATI_BMC_DISPLAYS = ("515e", "4752")  # ES1000 and Rage XL, which share AMD's vendor ID
DISK_NAMES = re.compile(r"(sd|vd|xvd|hd)[a-z]+|nvme\d+n\d+|mmcblk\d+")
NOT_BUILT_IN = re.compile(r"/(usb\d+|session\d+|nvme-fabrics)/")  # BMC media, and volumes that come with pods


def read_identity(root: str) -> Identity:
    names = [read_text(f"{root}/proc/sys/kernel/hostname"), read_text(f"{root}/etc/hostname")]
    return {
        "names": list(dict.fromkeys(form for name in names if name for form in (name, name.partition(".")[0]))),
        "system_uuid": read_text(f"{root}/sys/class/dmi/id/product_uuid"),
        "machine_id": read_text(f"{root}/etc/machine-id"),
        "boot_id": read_text(f"{root}/proc/sys/kernel/random/boot_id"),
    }


def has_hypervisor(cpuinfo: str) -> bool:
    flags = re.search(r"^flags\s*:(.*)", cpuinfo, re.MULTILINE)
    return flags is not None and "hypervisor" in flags[1].split()


def read_hardware(root: str, cpuinfo: str, functions: list[Function]) -> Hardware:
    return {
        "cpu_count": len(re.findall(r"^processor\s*:", cpuinfo, re.MULTILINE)) or None,
        "cpu_architecture": os.uname().machine,
        "memory_gib": _memory_gib(root),
        "disk_sizes_gb": _disk_sizes_gb(root),
        "gpu_vendors": _gpu_vendors(functions),
    }


def _memory_gib(root: str) -> int | None:
    """Round MemTotal up to what is installed.

    Firmware and kernel keep about 2%. Steps of 3 to 6% undo that and still show a missing module.
    """
    total = re.search(r"^MemTotal:\s*([1-9]\d*) kB", read_text(f"{root}/proc/meminfo") or "", re.MULTILINE)
    if not total:
        return None
    gib = int(total[1]) / 2**20
    step = max(1, 2 ** math.floor(math.log2(gib)) // 16)
    return int(math.ceil(gib / step) * step)


def _disk_sizes_gb(root: str) -> list[int] | None:
    sizes = []
    try:
        for name in sorted(filter(DISK_NAMES.fullmatch, os.listdir(f"{root}/sys/block"))):
            disk = f"{root}/sys/block/{name}"
            if NOT_BUILT_IN.search(os.readlink(disk)) or read_number(f"{disk}/removable"):
                continue
            sizes.append(round(int(read_required(f"{disk}/size")) * 512 / 10**9))
    except (OSError, ValueError, AinicError):
        return None
    return [size for size in sizes if size]


def _gpu_vendors(functions: list[Function]) -> list[str] | None:
    try:
        return [GPU_VENDORS[function.vendor] for function in functions if _is_gpu(function)]
    except AinicError:
        return None


def _is_gpu(function: Function) -> bool:
    if function.vendor not in GPU_VENDORS or not read_id(f"{function.path}/class").startswith(GPU_CLASSES):
        return False
    built_into_cpu = function.vendor == "8086" and function.address.startswith("0000:00:")
    bmc_display = function.vendor == "1002" and read_id(f"{function.path}/device") in ATI_BMC_DISPLAYS
    return not (built_into_cpu or bmc_display or os.path.lexists(f"{function.path}/physfn"))
