"""Every discovered label. Publishing, removal, classes and the table in the docs all come from here."""

from __future__ import annotations

from collections.abc import Callable

from .._model.facts import Card, Port
from .cards import Span, group_by_model, speed_in_mbps
from .entries import (
    ALL_GPUS,
    CABLED_PORTS,
    FABRIC_CARDS,
    GPU_MODELS,
    GPU_VENDORS,
    MTU_PORTS,
    WHOLE_FABRIC,
    Host,
    Property,
)
from .faults import FABRIC, GPUS, states_of
from .spelling import lower_case

DEFAULT_DOMAIN = "amd.com"
POLLARA, POLLARA_MBPS, FASTEST_CARD_MBPS = "5201", 400_000, 800_000


def _speeds(card: Card) -> tuple[str, ...] | None:
    speeds = tuple(port["speed"] or "" for port in card["ports"] or [])
    return speeds if speeds and all(speeds) else None


def _mbps(card: Card, combine: Callable[[list[int]], int]) -> int | None:
    numbers = [speed_in_mbps(speed) or 0 for speed in _speeds(card) or ()]
    return combine(numbers) if numbers and all(numbers) else None


def _count_span(cards: list[Card], unidentified: int) -> Span:
    return Span(len(cards), len(cards) + unidentified)


def _running_mbps(port: Port) -> int | None:
    """A link that is down goes by its configured speed, so that its label outlasts the fault."""
    return speed_in_mbps(port["running_speed"] or port["speed"])


def _port_speeds(cards: list[Card]) -> list[int | None]:
    return [speed_in_mbps(port["speed"]) for card in cards for port in card["ports"] or []]


def _slowest_span(cards: list[Card]) -> Span:
    return Span(1, min(filter(None, _port_speeds(cards)), default=FASTEST_CARD_MBPS))


def _bandwidth_span(host: Host) -> Span:
    """A port that cannot be read is taken to be no faster than the fastest of its model that can."""
    least, most = 0, host.facts["unidentified_count"] * FASTEST_CARD_MBPS
    for cards in group_by_model(host.facts["cards"]).values():
        speeds = _port_speeds(cards) + [None for card in cards if not card["ports"]]
        known = list(filter(None, speeds))
        ceiling = max(known, default=POLLARA_MBPS if cards[0]["subsystem_id"] == POLLARA else FASTEST_CARD_MBPS)
        least, most = least + sum(known), most + sum(known) + speeds.count(None) * ceiling
    return Span(least, most)


SPEED_FACTS = ("port_speed", "ports")
GPU_FACTS = ("gpu_vendors",)
MIXED = "mixed"

CATALOG = {
    entry.key: entry
    for entry in (
        Property(
            "count",
            "Cards. VFs and further ports are not cards",
            "PCI bus and nicctl",
            lambda card: 1,
            combine=sum,
            unit="cards",
            span=lambda host: _count_span(host.facts["cards"], host.facts["unidentified_count"]),
        ),
        Property(
            "product-name",
            "Product name",
            "nicctl, else VPD, else subsystem ID",
            lambda card: card["product_name"],
            facts=("product_name",),
            in_vm=True,
        ),
        Property(
            "port-count",
            "Ports, summed over the cards",
            "nicctl, else PCI functions",
            lambda card: len(card["ports"] or []) or None,
            facts=("ports",),
            combine=sum,
            unit="ports",
        ),
        Property(
            "port-speed",
            "Configured speed, whatever the link's state",
            "nicctl, else live links",
            _speeds,
            facts=SPEED_FACTS,
            mixed="misconfig-mixed-speeds",
            order="speed",
            guest_can_read=True,
        ),
        Property(
            "firmware-version",
            "Running firmware",
            "nicctl, else RDMA device",
            lambda card: card["firmware_version"],
            facts=("firmware_version",),
            spell=lower_case,
            mixed="misconfig-mixed-firmware",
            guest_can_read=True,
            order="version",
        ),
        Property(
            "profile",
            "The card's active profile",
            "nicctl",
            lambda card: card["profile"],
            facts=("profile",),
            mixed="misconfig-mixed-profiles",
        ),
        Property(
            "driver-name",
            "Kernel driver",
            "sysfs",
            lambda card: card["driver_name"],
            facts=("driver_name",),
            spell=lower_case,
            in_vm=True,
            of_driver=True,
        ),
        Property(
            "driver-version",
            "Driver version; the kernel release for the in-tree driver",
            "sysfs",
            lambda card: card["driver_version"],
            facts=("driver_version",),
            spell=lower_case,
            order="version",
            in_vm=True,
            of_driver=True,
        ),
        Property(
            "port-speed-mbps",
            "Configured speed of the host's slowest port",
            "nicctl, else live links",
            lambda card: _mbps(card, min),
            facts=SPEED_FACTS,
            combine=min,
            span=lambda host: _slowest_span(host.facts["cards"]),
            guest_can_read=True,
            unit="Mbit/s",
            per_model=False,
        ),
        Property(
            "bandwidth-mbps",
            "Sum of the host's configured speeds",
            "nicctl, else live links",
            lambda card: _mbps(card, sum),
            facts=SPEED_FACTS,
            combine=sum,
            span=_bandwidth_span,
            unit="Mbit/s",
            per_model=False,
        ),
        Property(
            "vf-count",
            "Virtual functions that the host's cards have enabled",
            "PCI bus",
            lambda card: card["vf_count"],
            combine=sum,
            unit="VFs",
            per_model=False,
        ),
        Property(
            "count",
            "Cards of [the fabric](hardware.md#which-cards-make-the-fabric)",
            "PCI bus",
            lambda card: 1,
            FABRIC_CARDS,
            combine=sum,
            unit="cards",
            span=lambda host: _count_span(host.fabric.cards, host.fabric.unidentified),
        ),
        Property(
            "vendor",
            "`amd`, `nvidia`, `broadcom`, `intel`, `amazon`, or the PCI vendor ID",
            "PCI bus",
            lambda card: card["vendor"],
            FABRIC_CARDS,
            spell=lower_case,
            mixed=MIXED,
        ),
        Property(
            "model",
            "Such as `pollara-1q400p`, `connectx-7` or `bcm57608`, else the PCI ID, as in `8086-1592`",
            "SKU or PCI ID",
            lambda card: card["model"],
            FABRIC_CARDS,
            facts=("sku",),
            spell=lower_case,
            mixed=MIXED,
        ),
        Property(
            "firmware-version",
            "Running firmware",
            "nicctl, else RDMA device",
            lambda card: card["firmware_version"],
            FABRIC_CARDS,
            facts=("firmware_version",),
            spell=lower_case,
            mixed="misconfig-mixed-firmware",
            order="version",
        ),
        Property(
            "link-layer",
            "`ethernet` or `infiniband`. EFA has none",
            "sysfs",
            lambda card: card["link_layer"],
            FABRIC_CARDS,
            spell=lower_case,
            mixed=MIXED,
            choices=("ethernet", "infiniband"),
        ),
        Property(
            "port-speed-mbps",
            "Speed at which the slowest cabled port runs",
            "Live links, else nicctl",
            _running_mbps,
            CABLED_PORTS,
            facts=SPEED_FACTS,
            combine=min,
            unit="Mbit/s",
            span=lambda host: _slowest_span(host.fabric.cards),
        ),
        Property(
            "mtu",
            "The smallest MTU of the cabled Ethernet interfaces",
            "sysfs",
            lambda port: port["mtu"],
            MTU_PORTS,
            combine=min,
            unit="bytes",
            optional=True,
        ),
        Property(
            "health",
            "`ok`, or the first [fault](health.md#the-faults)",
            "All of the above",
            lambda host: host.health.state,
            WHOLE_FABRIC,
            spell=lower_case,
            choices=states_of(FABRIC),
        ),
        Property(
            "leaf-group",
            "The group of [the host's switches](topology.md)",
            "LLDP",
            lambda host: host.leaf_group,
            WHOLE_FABRIC,
            optional=True,
        ),
        Property(
            "count",
            "GPUs and accelerators that answer, but no VFs or built-in displays",
            "PCI bus",
            lambda vendor: 1,
            GPU_VENDORS,
            facts=GPU_FACTS,
            combine=sum,
            unit="GPUs",
        ),
        Property(
            "vendor",
            "`amd`, `nvidia` or `intel`",
            "PCI bus",
            str,
            GPU_VENDORS,
            facts=GPU_FACTS,
            spell=lower_case,
            mixed=MIXED,
            choices=("amd", "nvidia", "intel"),
        ),
        Property(
            "model",
            "Such as `mi300x` or `h100`, else the PCI ID",
            "PCI bus",
            str,
            GPU_MODELS,
            facts=GPU_FACTS,
            spell=lower_case,
            mixed=MIXED,
        ),
        Property(
            "health",
            "`ok`, or the first [fault of a GPU](health.md#gpus)",
            "PCI bus",
            lambda host: host.gpu_health.state,
            ALL_GPUS,
            facts=GPU_FACTS,
            spell=lower_case,
            choices=states_of(GPUS),
        ),
    )
}
HEALTH_LABEL = FABRIC.label
AMD_ENTRIES = [entry for entry in CATALOG.values() if entry.is_amds]
