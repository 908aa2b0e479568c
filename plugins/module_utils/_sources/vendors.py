"""The makers of NICs and GPUs. Models are named here, not by a host's pci.ids, so that each has one name."""

from __future__ import annotations

from typing import NamedTuple


class Vendor(NamedTuple):
    name: str
    # For each model, its device IDs. A NIC that is listed here counts even while it shows no RDMA device.
    nics: dict[str, str]
    gpus: dict[str, str]


PENSANDO, AMD, INTEL = "1dd8", "1002", "8086"
VENDORS = {
    PENSANDO: Vendor("amd", {}, {}),
    "15b3": Vendor(
        "nvidia",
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
    "14e4": Vendor("broadcom", {"bcm57508": "1750", "bcm57608": "1760", "bcm57708": "1780"}, {}),
    "1d0f": Vendor("amazon", {"efa": "efa0 efa1 efa2 efa3"}, {}),
    INTEL: Vendor("intel", {}, {"max-1100": "0bd9 0bda 0bdb", "max-1550": "0bd5 0bd6"}),
    "1da3": Vendor("intel", {}, {"gaudi": "1000 1010", "gaudi2": "1020", "gaudi3": "1060 1063"}),
    AMD: Vendor(
        "amd",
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
            "mi350p": "75a8",
            "mi355x": "75a3",
        },
    ),
    "10de": Vendor(
        "nvidia",
        {},
        {
            "v100": "1db1 1db4 1db5 1db6 1db8",
            "t4": "1eb8",
            "a100": "20b0 20b1 20b2 20b5 20f1",
            "l4": "27b8",
            "l40": "26b5",
            "l40s": "26b9",
            "h100": "2321 2330 2331 2336 2337 2338 2339 233d",
            "h200": "2335 233b",
            "gh200": "2342 2348",
            "b200": "2901 2909",
            "gb200": "2941",
            "b300": "3182",
            "gb300": "31c2 31c3",
        },
    ),
}
OTHER_VENDOR = Vendor("", {}, {})
# What each model can do, for a card that has no live link to tell.
TOP_MBPS = {
    "POLLARA-1Q400P": 400_000,
    "connectx-3": 56_000,
    "connectx-5": 100_000,
    "connectx-6": 200_000,
    "connectx-6-dx": 100_000,
    "connectx-7": 400_000,
    "connectx-8": 800_000,
    "connectx-9": 800_000,
    "bluefield-3": 400_000,
    "bcm57508": 200_000,
    "bcm57608": 400_000,
    "bcm57708": 800_000,
}
# With no card above it, one of these shows that the host is a guest.
VIRTUAL_NICS = ("15b3:1018", "15b3:101a", "15b3:101c", "15b3:101e")
# A ConnectX-7 may be the bridge through which an HGX board's NVSwitches are managed. One such had this subsystem ID.
CONNECTX_7, BRIDGE_SUBSYSTEM = "15b3:1021", "0087"


def model_in(models: dict[str, str], device: str) -> str | None:
    return next((name for name, devices in models.items() if device in devices.split()), None)
