"""Turn what a host has into the labels of the catalog."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._errors import AinicError, excerpt
from .._model.judging import Limit
from .cards import group_by_model
from .catalog import CATALOG
from .entries import Host, Property, item_values, own_key
from .spelling import MAX_LENGTH, is_domain, lower_case, suggestion

ANY_DIGIT = "[0-9]"


class Discovered(NamedTuple):
    labels: dict[str, str]
    # Glob patterns of the keys to neither write nor remove. They hold under any domain.
    keep: list[str]
    limits: dict[str, Limit]
    # The reason for each unknown property.
    unknown: dict[str, str]


class Group(NamedTuple):
    """The items that one label speaks of."""

    items: list[Any]
    model: str = ""
    prefix: str = "nic."


def select_properties(names: list[str] | None) -> list[Property]:
    if names is None:
        return list(CATALOG.values())
    patterns = [name if "." in name else f"nic.{name}" for name in (str(name).strip() for name in names)]
    for pattern in patterns:
        if not any(fnmatchcase(key, pattern) for key in CATALOG):
            name = pattern.removeprefix("nic.")
            choices = [key.removeprefix("nic.") for key in CATALOG]
            raise AinicError(f"ainic_properties has no property {excerpt(name)}. {suggestion(name, choices)}")
    return [entry for key, entry in CATALOG.items() if any(fnmatchcase(key, pattern) for pattern in patterns)]


def check_domain(domain: str) -> None:
    if not is_domain(domain):
        raise AinicError(f"ainic_label_domain {excerpt(domain)} is not a lower-case DNS name such as nic.example.com")


def discovered_labels(host: Host, domain: str, entries: list[Property]) -> Discovered:
    check_domain(domain)
    result = Discovered({}, [], {}, {})
    cards = host.facts["cards"]
    # Without the model of each card, not even the keys are known.
    models = None if len(cards) > 1 and not all(card["model"] for card in cards) else group_by_model(cards)
    for entry in entries:
        items = [] if entry.is_hidden(host) else entry.scope.items(host)
        needs_models = bool(items) and entry.is_amds and entry.per_model
        if items is None or (needs_models and models is None):
            result.keep.extend(all_keys(entry))
            result.unknown[_title(entry)] = _why_unknown(entry, host, "cards", "sku")
        if items is None and entry.span:
            result.limits[_key(entry, domain, Group([]), entry.name)] = {"values": [], "span": [*entry.span(host)]}
        if items:
            for group in _groups(entry, items, models):
                _add_label(result, host, entry, group, domain)
    return result._replace(labels=dict(sorted(result.labels.items())), keep=sorted(set(result.keep)))


def _add_label(result: Discovered, host: Host, entry: Property, group: Group, domain: str) -> None:
    values = item_values(entry, group.items)
    if entry.of_driver:
        values = [value for value in values if value != ""] or [""]  # A card with no driver is for health to tell.
    texts = _summarise(entry, values)
    if texts is not None:
        result.labels.update({_key(entry, domain, group, name): text for name, text in texts.items()})
        return
    result.keep.extend(_key(entry, "*", group, form) for form in _name_forms(entry))
    if not entry.optional:
        result.unknown[_title(entry)] = _why_unknown(entry, host)
    known = [value for value in values if value is not None]
    key = _key(entry, domain, group, entry.name)
    if entry.span:
        result.limits[key] = {"values": [], "span": [*entry.span(host)]}
    elif known and not entry.combine:
        possible = {*(_summarise(entry, known) or {}).values(), entry.mixed}
        result.limits[key] = {"values": sorted(filter(None, possible)), "span": []}


def _groups(entry: Property, items: list[Any], models: dict[str, list[Any]] | None) -> list[Group]:
    by_model = entry.is_amds and entry.per_model and (models is None or len(models) > 1)
    groups = [Group(cards, model) for model, cards in (models or {}).items()] if by_model else []
    if not by_model or entry.name == "count":
        groups.append(Group(items))
    if entry.of_driver:
        groups.append(Group(items, prefix=""))
    return groups


def _summarise(entry: Property, values: list[Any]) -> dict[str, str] | None:
    """Return the label values by property name, or None if they are unknown."""
    known = set(values) - {None}
    if len(known) > 1 and not entry.combine:
        speeds = {port for value in known if isinstance(value, tuple) for port in value}
        if len(speeds) != 1:
            return {entry.name: entry.mixed} if entry.mixed else None
    if None in values:
        return None
    if entry.combine:
        return {entry.name: str(entry.combine(values))}
    first = values[0]
    if not isinstance(first, tuple):
        return {entry.name: first} if first else {}
    if len(set(first)) == 1:
        return {entry.name: first[0]}
    return {f"port{index}-speed": speed for index, speed in enumerate(first)}


def _key(entry: Property, domain: str, group: Group, name: str) -> str:
    if not entry.is_amds:
        return own_key(entry)
    if not group.model:
        return f"{domain}/{group.prefix}{name}"
    # The SKU is what gets cut, so that the key still matches the catalog and can be removed.
    room = MAX_LENGTH - len(f"{group.prefix}.{name}".replace(ANY_DIGIT, "0"))
    return f"{domain}/{group.prefix}{lower_case(group.model, room)}.{name}"


def _name_forms(entry: Property) -> list[str]:
    return [entry.name, f"port{ANY_DIGIT}-speed"] if entry.name == "port-speed" else [entry.name]


def all_keys(entry: Property) -> list[str]:
    """As glob patterns."""
    prefixes = ["nic.", "nic.*.", *([""] if entry.of_driver else [])]
    return [_key(entry, "*", Group([], prefix=prefix), form) for prefix in prefixes for form in _name_forms(entry)]


def _title(entry: Property) -> str:
    return entry.key.removeprefix("nic.")


def _why_unknown(entry: Property, host: Host, *first: str) -> str:
    reasons = [
        host.health.unknown.get(entry.key),
        host.gpu_health.unknown.get(entry.key),
        *map(host.facts["unknown"].get, (*first, *entry.facts)),
    ]
    return next(filter(None, reasons), "not every card shows it")
