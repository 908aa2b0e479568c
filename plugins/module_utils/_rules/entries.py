"""What an entry of the catalog is: what it speaks of, how its values are read, and which keys it can have."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._model.facts import Facts, Port
from .cards import Span, is_lent
from .fabric import Fabric
from .faults import NO_DEVICES, Health
from .spelling import as_reported
from .survey import Link


class Host(NamedTuple):
    facts: Facts
    fabric: Fabric
    # The cabled ones.
    links: list[Link]
    health: Health
    gpu_health: Health
    # None if it is unknown, and "" if the host has none.
    leaf_group: str | None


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
MTU_PORTS = Scope("fabric", lambda host: None if host.fabric.unidentified else _ports_with_mtu(host))
ALL_GPUS = Scope("gpu", lambda host: [] if host.gpu_health.state == NO_DEVICES else [host])
WHOLE_FABRIC = Scope("fabric", lambda host: [] if host.health.state == NO_DEVICES else [host])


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


def _cabled_ports(host: Host) -> list[Port]:
    links = host.links
    return [link.port for link in links if link.port["speed"] or not link.is_away] or [link.port for link in links]


def _ports_with_mtu(host: Host) -> list[Port]:
    """Only Ethernet has interfaces. If none of them shows its MTU, as when pods hold them all, that is unknown."""
    ports = [link.port for link in host.links if link.card["link_layer"] in ("ethernet", None)]
    return [port for port in ports if port["mtu"]] or ports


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
