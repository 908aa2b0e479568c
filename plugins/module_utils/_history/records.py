"""A host's history. Each record is stored as a JSON array, so a new field goes at the end and has a default."""

# _decoding.py evaluates these annotations, and Python 3.9 cannot evaluate `X | None`.
# ruff: noqa: UP045

from __future__ import annotations

from typing import NamedTuple, Optional

from .._model.judging import Requirement


class Stamp(NamedTuple):
    """When the sources were read, in seconds since this boot."""

    boot_id: Optional[str] = None
    sysfs: float = 0
    nicctl: float = 0


class KnownPort(NamedTuple):
    interface: Optional[str] = None
    was_up: bool = False
    best_mbps: int = 0
    # What it last heard.
    switch: Optional[str] = None
    switch_port: Optional[str] = None
    chassis: Optional[str] = None
    # As nicctl last told it.
    configured_speed: Optional[str] = None
    had_address: bool = False
    # Before it was ever seen up.
    was_in_pod: bool = False
    # When it was last up.
    mtu: Optional[int] = None

    @property
    def was_in_use(self) -> bool:
        return self.was_up or self.was_in_pod


class KnownHop(NamedTuple):
    """The best that a PCIe link has been."""

    speed_gts: float = 0
    width: int = 0


class DeadSpare(NamedTuple):
    """A port that went down on a host with links to spare, where no fault may remember that."""

    # On its card.
    number: int
    # As in StandingFault.
    source: str
    began: float


class KnownCard(NamedTuple):
    address: str
    pci_id: str
    slot: Optional[str]
    serial: Optional[str]
    model: Optional[str]
    profile: Optional[str]
    ports: list[KnownPort]
    is_gone: bool = False
    pcie_path: list[KnownHop] = []  # noqa: RUF012
    firmware: Optional[str] = None
    driver_version: Optional[str] = None
    dead_spares: list[DeadSpare] = []  # noqa: RUF012


class KnownGpu(NamedTuple):
    address: str
    model: str
    pcie_path: list[KnownHop]


class LeafGroup(NamedTuple):
    name: str
    # A digest of each switch that a run chose it for. There are none if the agent named it alone.
    switches: list[str]


class StandingFault(NamedTuple):
    kind: str
    # The PCI address of a card or GPU. None if the fault is the whole host's.
    device: Optional[str]
    # Which port or property of the device it is about. None if that is not known.
    part: Optional[str]
    # The source that showed it.
    source: str
    detail: str
    # What the class keys that it spoils were when it was last seen.
    spoiled: dict[str, list[str]]
    # Its start, in seconds since 1970.
    since: int = 0
    # The rest are seconds since boot: its start, the end of a fault that ends by itself, and its first sound reading.
    began: float = 0
    until: Optional[float] = None
    mended: Optional[float] = None


class Episode(NamedTuple):
    """An entry of the log: a time during which the host had faults of one kind."""

    kind: str
    # In seconds since 1970. `until` is None while it lasts.
    since: int
    until: Optional[int]
    # The first device that had it.
    device: Optional[str]
    serial: Optional[str]
    part: Optional[str] = None


class Expectations(NamedTuple):
    owner: str
    fabric: Optional[list[str]]
    cards: Optional[int]
    links: Optional[int]
    ignored_faults: list[str]


# For each class, those of its requirements that a fault can spoil.
Gates = dict[str, list[Requirement]]


class History(NamedTuple):
    stamp: Stamp
    system_uuid: Optional[str]
    product_name: Optional[str]
    # The fabric's.
    cards: list[KnownCard]
    # The most RDMA NICs of each PCI ID that the host has had outside its fabric.
    other_nics: dict[str, int]
    gpus: list[KnownGpu]
    pods_take_ports: bool
    leaf_group: Optional[LeafGroup]
    faults: list[StandingFault]
    log: list[Episode]
    # None while no owner states any.
    expectations: Optional[Expectations]
    # New ones that were held back, and that only a yes can bring into force.
    pinned: Optional[Expectations]
    # By owner. With these, a writer that does not know a class can still tell that a fault rules it out.
    gates: dict[str, Gates]

    @property
    def is_empty(self) -> bool:
        return not (self.cards or self.gpus or self.faults)


NO_HISTORY = History(Stamp(), None, None, [], {}, [], False, None, [], [], None, None, {})
