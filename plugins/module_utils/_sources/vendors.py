"""The makers of NICs and GPUs. Models are named here, not by a host's pci.ids, so that each has one name."""

from __future__ import annotations

from typing import NamedTuple


class Vendor(NamedTuple):
    name: str
    # For each driver of a NIC, the module that adds RDMA.
    rdma_modules: dict[str, str]
    # For each model, its device IDs. A NIC that is listed here counts even while it shows no RDMA device.
    nics: dict[str, str]
    gpus: dict[str, str]


PENSANDO = "1dd8"
VENDORS = {
    PENSANDO: Vendor("amd", {"ionic": "ionic_rdma"}, {}, {}),
    "15b3": Vendor(
        "nvidia",
        {"mlx5_core": "mlx5_ib", "mlx4_core": "mlx4_ib"},
        {
            "connectx-3": "1003 1007",
            "connectx-5": "1017 1019",
            "connectx-6": "101b",
            "connectx-6-dx": "101d",
            "connectx-7": "1021",
            "connectx-8": "1023",
            "connectx-9": "1025",
            "connectx-vf": "101e",
            "bluefield-3": "a2dc",
        },
        {},
    ),
    "14e4": Vendor("broadcom", {"bnxt_en": "bnxt_re"}, {"bcm57508": "1750", "bcm57608": "1760"}, {}),
    "8086": Vendor(
        "intel", {"ice": "irdma", "i40e": "irdma"}, {}, {"max-1100": "0bd9 0bda 0bdb", "max-1550": "0bd5 0bd6"}
    ),
    "1da3": Vendor("intel", {}, {}, {"gaudi": "1000 1010", "gaudi2": "1020", "gaudi3": "1060 1063"}),
    "1002": Vendor(
        "amd",
        {},
        {},
        {
            "mi100": "738c 738e",
            "mi210": "740f",
            "mi250": "7408 740c",
            "mi300a": "74a0",
            "mi300x": "74a1 74a9 74b5 74bd",
            "mi308x": "74a2",
            "mi325x": "74a5 74b9",
            "mi350x": "75a0",
            "mi355x": "75a3",
        },
    ),
    "10de": Vendor(
        "nvidia",
        {},
        {},
        {
            "v100": "1db1 1db4 1db5 1db6 1db8",
            "t4": "1eb8",
            "a100": "20b0 20b1 20b2 20b5 20f1",
            "l4": "27b8",
            "l40": "26b5",
            "l40s": "26b9",
            "h100": "2321 2330 2331 2339",
            "h200": "2335 233b",
            "gh200": "2342 2348",
            "b200": "2901",
            "gb200": "2941",
            "b300": "3182",
            "gb300": "31c2 31c3",
        },
    ),
}
OTHER_VENDOR = Vendor("", {}, {}, {})
RDMA_MODULES = {driver: module for vendor in VENDORS.values() for driver, module in vendor.rdma_modules.items()}


def model_in(models: dict[str, str], device: str) -> str | None:
    return next((name for name, devices in models.items() if device in devices.split()), None)
