"""What a host has. None stands for unknown, and "" for absent."""

# _decoding.py evaluates some of these annotations, and Python 3.9 cannot evaluate `X | None`.
# ruff: noqa: UP045

from __future__ import annotations

from typing import Literal, Optional, TypedDict

# A card that is bound to one of these is lent to a guest.
PASSTHROUGH_DRIVERS = ("vfio-pci", "pci-stub")

Source = Literal["sysfs", "nicctl"]
SYSFS: Source = "sysfs"
NICCTL: Source = "nicctl"


class Neighbour(TypedDict):
    # Its name, or its chassis ID if the name does not tell it from others.
    switch: str
    port: str | None
    chassis: str | None


class Port(TypedDict):
    name: str | None
    # The configured one where that is known, else the running one.
    speed: str | None
    configured_speed: str | None
    running_speed: str | None
    link_up: bool | None
    link_source: Source
    interface: str | None
    # Its interface is in another network namespace.
    held_by_pod: bool
    # Its function is bound to a driver such as vfio-pci.
    lent_to_guest: bool
    switched_off: bool
    in_bond: bool
    # No RDMA port of the card serves it.
    lacks_rdma: bool
    # Whether a RoCE port that is up has a routable address on the host.
    has_address: bool | None
    mtu: int | None
    mac: str | None
    neighbour: Neighbour | None


class PcieLink(TypedDict):
    speed_gts: float
    width: int
    max_speed_gts: float
    max_width: int
    slot_speed_gts: float | None
    slot_width: int | None


class PcieHop(TypedDict):
    """One link between a device and the CPU."""

    speed_gts: float | None
    width: int | None
    # What both its ends can do.
    max_speed_gts: float | None
    max_width: int | None


# What shows that a card does not answer. "" if it does.
Silence = Literal["", "all-ones", "no-device", "nicctl"]


class Card(TypedDict):
    pci_address: str
    pci_functions: list[str]
    # As VENDOR:DEVICE.
    pci_id: str
    slot: str | None
    vendor: str
    model: str | None
    link_layer: str | None
    subsystem_id: str
    sku: str | None
    product_name: str | None
    serial_number: str | None
    firmware_version: str | None
    # As the RDMA driver has it.
    driver_firmware_version: str | None
    profile: str | None
    ports: list[Port] | None
    driver_name: str | None
    driver_version: str | None
    vf_count: int
    rdma_devices: list[str] | None
    rdma_in_pod: bool
    # Whether a job can open each of them.
    has_uverbs: bool | None
    numa_node: int | None
    pcie_link: PcieLink | None
    # Its own link first. Empty if it has none to judge.
    pcie_path: list[PcieHop]
    silence: Silence


class Gpu(TypedDict):
    pci_address: str
    vendor: str
    model: str
    driver_name: str | None
    reads_all_ones: bool
    pcie_path: list[PcieHop]


class Identity(TypedDict):
    names: list[str]
    system_uuid: str | None
    machine_id: str | None
    boot_id: str | None


class Hardware(TypedDict):
    # The machine's model, as its firmware has it. Many machines have none.
    dmi_product_name: str | None
    cpu_count: int | None
    cpu_architecture: str
    memory_gib: int | None
    disk_sizes_gb: list[int] | None
    gpu_vendors: list[str] | None
    gpu_models: list[str] | None


class ReadAt(TypedDict):
    """When each source was read, in seconds since the host's boot."""

    sysfs: float
    # When the question was put, whatever came of it. None while the agent waits for a first reply.
    nicctl: float | None


class Facts(TypedDict):
    # AMD's AI NICs.
    cards: list[Card]
    # On the PCI bus, but silent.
    unresponsive_cards: list[Card]
    # Pensando devices that may or may not be AI NICs.
    unidentified_cards: list[Card]
    unidentified_count: int
    other_rdma_nics: list[Card]
    # Nothing shows that these can do RDMA, but it may be their driver that is gone.
    plain_nics: list[Card]
    # The addresses of the cards that nicctl told of.
    answered_cards: list[str]
    gpus: list[Gpu] | None
    read_at: ReadAt
    virtual_machine: bool
    identity: Identity
    hardware: Hardware
    # The reason for each field that could not be read.
    unknown: dict[str, str]
    warnings: list[str]
    # With this, the rest is as on a host that has no nicctl.
    nicctl_error: str | None


class DiscoveryOptions(TypedDict):
    root: str
    nicctl_path: Optional[str]
    nicctl_timeout: float
    subsystem_ids: dict[str, object]
