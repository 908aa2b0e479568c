"""Read Kubespray's node_taints, and the node_taints__* layers, in every form that inventories have."""

from __future__ import annotations

import json
import re
from typing import Any

from .._errors import AinicError, excerpt
from .node_labels import MAX_TEXT_LENGTH, as_text, check_count, check_value, checked_key, merge, unquoted
from .spelling import suggestion

MAIN_VARIABLE = "node_taints"
EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
# The node controller adds and removes these, and would undo a run.
CONTROLLERS_OWN = re.compile(
    r"node\.kubernetes\.io/(not-ready|unreachable|unschedulable|network-unavailable|.*-pressure)"
)
FORM = "Write a list of key=value:effect, as in [dedicated=gpu:NoSchedule]"


def merge_taints(variables: dict[str, Any]) -> dict[str, str]:
    """Return each value under KEY:EFFECT, which is what tells taints apart."""
    return merge(MAIN_VARIABLE, variables, _pairs)


def _pairs(variable: str, written: Any) -> list[tuple[str, str]]:
    if isinstance(written, str):
        return _pairs_in_text(variable, written.strip())
    if isinstance(written, list) and not any(isinstance(item, list) for item in written):
        check_count(variable, len(written))
        return [pair for item in written for pair in _pairs(variable, item)]
    if not isinstance(written, dict):
        if written is None:
            return []
        raise AinicError(f"{variable} holds {excerpt(written)}. {FORM}")
    if "key" in written and set(written) <= {"key", "value", "effect"}:  # As in a Node's manifest.
        return [_taint(variable, written["key"], written.get("value"), written.get("effect"))]
    check_count(variable, len(written))
    # A space after the colon makes YAML read `a=b: NoSchedule` as a mapping, and some write `a: b:NoSchedule`.
    return [_parse(variable, f"{key}{'=' if ':' in str(rest) else ':'}{rest}") for key, rest in written.items()]


def _pairs_in_text(variable: str, text: str) -> list[tuple[str, str]]:
    if len(text) > MAX_TEXT_LENGTH:
        raise AinicError(f"{variable} is longer than the limit of {MAX_TEXT_LENGTH} characters")
    if text[:1] + text[-1:] in ("[]", "{}"):
        try:
            return _pairs(variable, json.loads(text))
        except (ValueError, RecursionError):
            text = text[1:-1]  # An INI inventory has eaten the quotes.
    return [_parse(variable, unquoted(item)) for item in re.split("[,\n]", text) if item.strip()]


def _parse(variable: str, text: str) -> tuple[str, str]:
    rest, colon, effect = text.rpartition(":")
    if not colon:
        raise AinicError(f"{variable} holds {excerpt(text)}, which has no effect. {FORM}")
    if effect.endswith("-"):
        raise AinicError(f"{variable} holds {excerpt(text)}. To remove a taint, take it out of the list")
    key, _equals, value = rest.partition("=")
    return _taint(variable, unquoted(key), unquoted(value), unquoted(effect))


def _taint(variable: str, key: Any, value: Any, effect: Any) -> tuple[str, str]:
    key = checked_key(variable, key)
    check_value(variable, key, value)
    if effect not in EFFECTS:
        raise AinicError(f"{variable} gives {key} the effect {excerpt(effect)}. {suggestion(effect, EFFECTS)}")
    if CONTROLLERS_OWN.fullmatch(key):
        raise AinicError(f"{variable} holds {key}, which the node controller sets and removes. Take it out")
    return f"{key}:{effect}", as_text(value)
