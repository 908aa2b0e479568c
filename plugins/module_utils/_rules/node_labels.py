"""Read Kubespray's node_labels, and the node_labels__* layers, in every form that inventories have."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .._errors import AinicError, excerpt
from .spelling import NAME_RULE, is_key, is_value

MAIN_VARIABLE = "node_labels"
MAX_LABELS = 500
MAX_TEXT_LENGTH = 2**18


class InventoryLabels(NamedTuple):
    labels: dict[str, str]
    # What Kubespray writes for the unquoted true, false and null among them.
    kubespray_spellings: dict[str, str]


def is_layer(name: str, main: str = MAIN_VARIABLE) -> bool:
    return name == main or name.startswith(f"{main}__")


def merge_layers(variables: dict[str, Any]) -> InventoryLabels:
    merged = merge(MAIN_VARIABLE, variables, _checked_pairs)
    return InventoryLabels(
        {key: as_text(value) for key, value in merged.items()},
        {key: str(value) for key, value in merged.items() if value is None or isinstance(value, bool)},
    )


def merge(name: str, variables: dict[str, Any], parse: Callable[[str, Any], list[tuple[str, Any]]]) -> dict[str, Any]:
    """Merge the layers beneath the variable of this name."""
    main = _without_repeats(name, parse(name, variables.get(name)))
    merged: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for layer in sorted(set(variables) - {name}):
        for key, value in _without_repeats(layer, parse(layer, variables[layer])).items():
            if key in merged and key not in main and as_text(merged[key]) != as_text(value):
                raise AinicError(
                    f"{origins[key]} and {layer} disagree on {key}: {as_text(merged[key])!r} and {as_text(value)!r}. "
                    f"Make them agree, or settle it in {name}"
                )
            merged[key], origins[key] = value, layer
    merged.update(main)
    check_count(f"{name} with its layers", len(merged))
    return merged


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def check_count(variable: str, count: int) -> None:
    if count > MAX_LABELS:
        raise AinicError(f"{variable} holds {count} entries; the limit is {MAX_LABELS}")


def _checked_pairs(variable: str, written: Any) -> list[tuple[str, Any]]:
    pairs = _pairs(variable, written)
    check_count(variable, len(pairs))
    pairs = [(checked_key(variable, key), value) for key, value in pairs]
    for key, value in pairs:
        check_value(variable, key, value)
    return pairs


def _pairs(variable: str, written: Any) -> list[tuple[Any, Any]]:
    if written is None:
        return []
    if isinstance(written, dict):
        return list(written.items())
    if isinstance(written, str):
        return _pairs_in_text(variable, written.strip())
    if isinstance(written, list) and all(isinstance(item, (str, dict)) for item in written):
        check_count(variable, len(written))
        # Read as labels named "key" and "value", this would pass without a word.
        if any(isinstance(item, dict) and len(item) > 1 and "value" in item for item in written):
            raise AinicError(f"{variable} is a list of key and value fields. Write a mapping, as in {{rack: r1}}")
        return [pair for item in written for pair in _pairs(variable, item)]
    raise AinicError(f"{variable} is {excerpt(written)}. Write a mapping, as in {{rack: r1}}, or a list of key=value")


def _pairs_in_text(variable: str, text: str) -> list[tuple[Any, Any]]:
    if len(text) > MAX_TEXT_LENGTH:
        raise AinicError(f"{variable} is longer than the limit of {MAX_TEXT_LENGTH} characters")
    bracketed = text[:1] + text[-1:] in ("{}", "[]")
    if bracketed:
        try:
            parsed = json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(variable, pairs))
        except (ValueError, RecursionError):
            text = text[1:-1]  # An INI inventory has eaten the quotes.
        else:
            return _pairs(variable, parsed)
    return [_pair(variable, item, bracketed) for item in re.split("[,\n]", text) if item.strip()]


def _without_repeats(variable: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if as_text(mapping.setdefault(key, value)) != as_text(value):
            raise AinicError(f"{variable} sets {excerpt(key)} twice, to different values. Keep one")
    return mapping


def _pair(variable: str, item: str, was_json: bool) -> tuple[str, str | None]:
    # Neither separator can be part of a legal key or value, so nothing here is ambiguous.
    parts = re.split("[=:]", unquoted(item), maxsplit=1)
    if len(parts) < 2:
        raise AinicError(f"{variable} holds {excerpt(item.strip())}, which is not key=value. For no value, write key=")
    key, value = parts
    return unquoted(key), None if was_json and value.strip() == "null" else unquoted(value)


def unquoted(text: str) -> str:
    quoted = re.fullmatch(r"""(["'])([^"']*)\1""", text.strip())
    return quoted[2] if quoted else text.strip()


def checked_key(variable: str, key: Any) -> str:
    if isinstance(key, bool) or not isinstance(key, (str, int)):
        raise AinicError(f"{variable} has a key that YAML read as {excerpt(key)}. Put it in quotes")
    if not is_key(str(key)):
        raise AinicError(
            f"{variable} has the illegal key {excerpt(key)}. Use {NAME_RULE}, after an optional lower-case domain and /"
        )
    return str(key)


def check_value(variable: str, key: str, value: Any) -> None:
    if isinstance(value, (dict, list)):
        raise AinicError(f"{variable} gives {key} a nested value. Give it one piece of text")
    if not isinstance(value, (str, int, type(None))):
        raise AinicError(
            f"{variable} gives {key} the unquoted value {value}, which may not be what was typed "
            "(YAML turns 1.10 into 1.1). Put it in quotes"
        )
    if not is_value(as_text(value)):
        raise AinicError(f"{variable} gives {key} the illegal value {excerpt(value)}. Use {NAME_RULE}")
