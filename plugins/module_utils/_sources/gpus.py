"""A host's GPUs and accelerators."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .._errors import AinicError
from .._model.facts import Gpu
from .pci import Function, read_driver, read_id
from .pcie import read_path, reads_all_ones
from .vendors import AMD, INTEL, OTHER_VENDOR, VENDORS, model_in

DISPLAY_CLASS, ACCELERATOR_CLASS = "03", "1200"
# With AMD's vendor ID, but no GPUs: the ES1000 and Rage XL of a BMC, and the graphics of Ryzen and EPYC 4000 CPUs.
AMD_DISPLAYS = re.compile("515e|4752|1114|13c0|15(06|0e|86|bf|c8|d8|dd|e7)|16(36|38|4[c-f]|81)|190[0-2]")


class ListedGpu(NamedTuple):
    function: Function
    model: str


def find_gpus(functions: list[Function]) -> list[ListedGpu] | None:
    """None if the IDs of a device that may be one cannot be read."""
    try:
        return [ListedGpu(function, model) for function in functions if (model := _model_of(function))]
    except AinicError:
        return None


def _model_of(function: Function) -> str | None:
    vendor = VENDORS.get(function.vendor, OTHER_VENDOR)
    pci_class = read_id(f"{function.path}/class") if vendor.gpus else ""
    if not pci_class.startswith((DISPLAY_CLASS, ACCELERATOR_CLASS)) or os.path.lexists(f"{function.path}/physfn"):
        return None
    device = read_id(f"{function.path}/device")
    model = model_in(vendor.gpus, device)
    if function.vendor == AMD and AMD_DISPLAYS.fullmatch(device):
        return None
    # Intel's other accelerators are for radio networks and the like, and bus 0 has the graphics of its CPUs.
    if function.vendor == INTEL and not model:
        is_in_cpu = function.address.startswith("0000:00:")
        if is_in_cpu or pci_class.startswith(ACCELERATOR_CLASS):
            return None
    return model or f"{function.vendor}-{device}"


def read_gpu(listed: ListedGpu) -> Gpu:
    function = listed.function
    is_dead = reads_all_ones(function.path)
    return {
        "pci_address": function.address,
        "vendor": VENDORS[function.vendor].name,
        "model": listed.model,
        "driver_name": read_driver(function),
        "reads_all_ones": is_dead,
        "pcie_path": [] if is_dead else read_path(function.path),
    }
