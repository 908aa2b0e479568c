"""Every discovered label. Publishing, removal, classes and the table in the docs all come from here."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._model import Card, Facts, Port
from .cards import Span, group_by_model, is_lent, speed_in_mbps
from .fabric import Fabric
from .health import FAULTS, OK, Health, cabled_links
from .spelling import as_reported, lower_case

DEFAULT_DOMAIN = "amd.com"
POLLARA, POLLARA_MBPS, FASTEST_CARD_MBPS = "5201", 400_000, 800_000


class Host(NamedTuple):
    facts: Facts
    fabric: Fabric
    health: Health


class Scope(NamedTuple):
    """What an entry speaks of."""

    # The start of its class key. AMD's labels are DOMAIN/nic.NAME, and the others FAMILY.nicfleet/NAME.
    family: str
    # None if not even the list is known.
    items: Callable[[Host], list[Any] | None]
    of_cards: bool = False


AI_NICS = Scope("nic", lambda host: None if host.facts["unidentified_count"] else host.facts["cards"], of_cards=True)
FABRIC_CARDS = Scope("fabric", lambda host: None if host.fabric.unidentified else host.fabric.cards, of_cards=True)
CABLED_PORTS = Scope("fabric", lambda host: None if host.fabric.unidentified else _cabled_ports(host))
GPU_VENDORS = Scope("gpu", lambda host: host.facts["hardware"]["gpu_vendors"])
GPU_MODELS = Scope("gpu", lambda host: host.facts["hardware"]["gpu_models"])
WHOLE_FABRIC = Scope("fabric", lambda host: [] if host.health.state == "" else [host])


class Property(NamedTuple):
    name: str
    meaning: str
    source: str
    # One item's value: None if unknown, "" if absent, a tuple if each port has its own.
    read: Callable[[Any], Any]
    scope: Scope = AI_NICS
    # The entries of the facts' `unknown` that can explain a None.
    facts: tuple[str, ...] = ()
    spell: Callable[[str], str] = as_reported
    # Numbers are combined over the cards. Text must agree, or the label gets the `mixed` value.
    combine: Callable[[list[int]], int] | None = None
    mixed: str | None = None
    unit: str = ""
    # How classes order values that are not numbers: "version" or "speed".
    order: str | None = None
    per_model: bool = True
    # Whether AMD's labeller publishes it in a VM, and whether a guest can read it for a class all the same.
    in_vm: bool = False
    guest_can_read: bool = False
    # Many hosts cannot tell, so that being unknown is no finding.
    optional: bool = False
    # Describes the host's driver, and is published without `nic.` as well.
    of_driver: bool = False
    # What is still known of a number that is unknown.
    span: Callable[[Host], Span] | None = None
    choices: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.scope.family}.{self.name}"

    @property
    def is_amds(self) -> bool:
        return self.scope is AI_NICS

    def is_hidden(self, host: Host) -> bool:
        return self.is_amds and host.facts["virtual_machine"] and not self.in_vm


def _speeds(card: Card) -> tuple[str, ...] | None:
    speeds = tuple(port["speed"] or "" for port in card["ports"] or [])
    return speeds if speeds and all(speeds) else None


def _mbps(card: Card, combine: Callable[[list[int]], int]) -> int | None:
    numbers = [speed_in_mbps(speed) or 0 for speed in _speeds(card) or ()]
    return combine(numbers) if numbers and all(numbers) else None


def _count_span(cards: list[Card], unidentified: int) -> Span:
    return Span(len(cards), len(cards) + unidentified)


def _cabled_ports(host: Host) -> list[Port]:
    links = cabled_links(host.fabric.cards)
    return [link.port for link in links if link.port["speed"] or not link.is_away] or [link.port for link in links]


def _leaf_group(host: Host) -> str | None:
    """Kueue drops a Node that lacks the label, so a silent port makes it unknown rather than change it."""
    neighbours = [link.port["neighbour"] for link in cabled_links(host.fabric.on_the_bus)]
    if host.fabric.unidentified or None in neighbours:
        return None
    return min((neighbour["switch"] for neighbour in neighbours if neighbour), default="")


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
            "`amd`, `nvidia`, `broadcom`, `intel`, or the PCI vendor ID",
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
            "`ethernet` or `infiniband`",
            "sysfs",
            lambda card: card["link_layer"],
            FABRIC_CARDS,
            spell=lower_case,
            mixed=MIXED,
            choices=("ethernet", "infiniband"),
        ),
        Property(
            "port-speed-mbps",
            "Speed of the slowest cabled port",
            "nicctl, else live links",
            lambda port: speed_in_mbps(port["speed"]),
            CABLED_PORTS,
            facts=SPEED_FACTS,
            combine=min,
            unit="Mbit/s",
            span=lambda host: _slowest_span(host.fabric.cards),
        ),
        Property(
            "health",
            "`ok`, or the first [fault](health.md#the-faults)",
            "All of the above",
            lambda host: host.health.state,
            WHOLE_FABRIC,
            choices=(OK, *FAULTS),
        ),
        Property(
            "leaf-group",
            "The first by name of [the host's switches](topology.md)",
            "LLDP",
            _leaf_group,
            WHOLE_FABRIC,
            optional=True,
        ),
        Property(
            "count",
            "GPUs and accelerators, but no VFs or built-in displays",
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
    )
}
HEALTH_LABEL = "fabric.nicfleet/health"
AMD_ENTRIES = [entry for entry in CATALOG.values() if entry.is_amds]


def item_values(entry: Property, items: list[Any]) -> list[Any]:
    """Return each item's value, with text spelled as in a label."""
    values = [_spelled(entry, entry.read(item)) for item in items]
    if not entry.scope.of_cards or entry.combine is sum:
        return values
    # A card that is lent to a guest says nothing about the host's driver, and may hide the rest.
    pairs = zip(items, values)
    own = [value for card, value in pairs if not (is_lent(card) and (entry.of_driver or value is None))]
    return own or ["" if entry.of_driver else None]


def _spelled(entry: Property, value: Any) -> Any:
    if isinstance(value, tuple):
        ports = tuple(_spelled(entry, port) for port in value)
        return None if None in ports else ports
    return (entry.spell(value) or None) if value and isinstance(value, str) else value


def _pattern(entry: Property, domain: str) -> str:
    if not entry.is_amds:
        return re.escape(own_key(entry))
    model = r"([a-z0-9][a-z0-9.-]*\.)?" if entry.per_model else ""
    name = r"port[0-9]*-speed" if entry.name == "port-speed" else re.escape(entry.name)
    return rf"{re.escape(domain)}/(nic\.{model}){'?' if entry.of_driver else ''}{name}"


def own_key(entry: Property) -> str:
    return f"{entry.scope.family}.nicfleet/{entry.name}"


def key_pattern(entries: Iterable[Property], domain: str) -> str:
    """A regular expression for every key that these entries can have."""
    return "|".join(_pattern(entry, domain) for entry in entries)
