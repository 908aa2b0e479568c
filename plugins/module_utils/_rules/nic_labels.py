"""Turn a host's cards into labels."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._errors import AinicError, excerpt
from .._model import Card, Facts
from .catalog import CATALOG, Property, card_values
from .spelling import MAX_LENGTH, is_domain, lower_case, short_hash, suggestion

ANY_DIGIT = "[0-9]"


class NicLabels(NamedTuple):
    labels: dict[str, str]
    # Glob patterns of the keys to neither write nor remove. They hold under any domain.
    keep: list[str]
    # The reason for each unknown property.
    unknown: dict[str, str]


def select_properties(names: list[str] | None) -> list[Property]:
    if names is None:
        return list(CATALOG.values())
    wanted = [str(name).strip().removeprefix("nic.") for name in names]
    for name in wanted:
        if name not in CATALOG:
            raise AinicError(f"ainic_properties has no property {excerpt(name)}. {suggestion(name, CATALOG)}")
    return [entry for entry in CATALOG.values() if entry.name in wanted]


def check_domain(domain: str) -> None:
    if not is_domain(domain):
        raise AinicError(f"ainic_label_domain {excerpt(domain)} is not a lower-case DNS name such as nic.example.com")


def group_by_model(cards: list[Card]) -> dict[str, list[Card]]:
    """Group cards by the SKU as keys spell it, at full length."""
    models: dict[str, list[Card]] = {}
    for card in cards:
        sku = card["sku"] or ""
        models.setdefault(lower_case(sku, limit=2 * len(sku)) or short_hash(sku), []).append(card)
    return dict(sorted(models.items()))


def nic_labels(facts: Facts, domain: str, properties: list[str] | None) -> NicLabels:
    check_domain(domain)
    entries = [entry for entry in select_properties(properties) if entry.in_vm or not facts["virtual_machine"]]
    cards = facts["cards"]
    result = NicLabels({}, [], {})
    # Without the list of cards, or the model of each, not even the keys are known.
    blind = facts["unknown"].get("cards") or (len(cards) > 1 and facts["unknown"].get("sku"))
    if blind:
        for entry in entries:
            result.keep.extend(f"*/{name}" for name in _any_model_names(entry))
            result.unknown[entry.name] = blind
        return result

    models = group_by_model(cards)
    for entry in entries if cards else []:
        for model, group, prefix in _scopes(entry, cards, models):
            values = _summarise(entry, card_values(entry, group))
            if values is None:
                result.keep.extend(f"*/{name}" for name in _unknown_names(entry, prefix, model))
                result.unknown[entry.name] = _why_unknown(entry, facts)
            else:
                result.labels.update({f"{domain}/{_name(prefix, model, name)}": text for name, text in values.items()})
    return NicLabels(dict(sorted(result.labels.items())), sorted(set(result.keep)), result.unknown)


def disagreements(cards: list[Card]) -> list[tuple[str, str, list[Any]]]:
    """Return the model, the property and each card's value wherever cards of one model differ."""
    found = []
    for model, group in group_by_model(cards).items():
        for entry in CATALOG.values():
            values = card_values(entry, group)
            if entry.mixed and _summarise(entry, values) == {entry.name: entry.mixed}:
                found.append((model, entry.name, values))
    return found


class Scope(NamedTuple):
    """The cards that one label speaks of."""

    model: str
    cards: list[Card]
    prefix: str = "nic."


def _scopes(entry: Property, cards: list[Card], models: dict[str, list[Card]]) -> list[Scope]:
    by_model = entry.per_model and len(models) > 1
    scopes = [Scope(model, group) for model, group in models.items()] if by_model else []
    if not by_model or entry.name == "count":
        scopes.append(Scope("", cards))
    if entry.of_driver:
        scopes.append(Scope("", cards, prefix=""))
    return scopes


def _summarise(entry: Property, values: list[Any]) -> dict[str, str] | None:
    """Return the label values by property name, or None if they are unknown."""
    if None in values:
        return None
    if entry.combine:
        return {entry.name: str(entry.combine(values))}
    distinct = {port for value in values for port in value} if isinstance(values[0], tuple) else set(values)
    if len(distinct) == 1:
        (text,) = distinct
        return {entry.name: text} if text else {}
    if len(set(values)) == 1:
        return {f"port{index}-speed": speed for index, speed in enumerate(values[0])}
    return {entry.name: entry.mixed} if entry.mixed else None


def _name(prefix: str, model: str, name: str) -> str:
    if not model:
        return prefix + name
    # The SKU is what gets cut, so that the key still matches the catalog and can be removed.
    room = MAX_LENGTH - len(f"{prefix}.{name}".replace(ANY_DIGIT, "0"))
    return f"{prefix}{lower_case(model, room)}.{name}"


def _name_forms(entry: Property) -> list[str]:
    return [entry.name, f"port{ANY_DIGIT}-speed"] if entry.name == "port-speed" else [entry.name]


def _unknown_names(entry: Property, prefix: str, model: str) -> list[str]:
    return [_name(prefix, model, form) for form in _name_forms(entry)]


def _any_model_names(entry: Property) -> list[str]:
    prefixes = ["nic.", "nic.*.", *([""] if entry.of_driver else [])]
    return [prefix + form for prefix in prefixes for form in _name_forms(entry)]


def _why_unknown(entry: Property, facts: Facts) -> str:
    for field in entry.facts:
        if field in facts["unknown"]:
            return facts["unknown"][field]
    return "the cards give no single usable value"
