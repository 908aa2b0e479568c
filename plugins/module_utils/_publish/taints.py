"""Bring taints to the planner, as labels with the key KEY:EFFECT, and back to the Node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._errors import first_few
from .._model.judging import Desired
from .._model.requests import Change, Request

# As in a Node's manifest.
Taint = dict[str, Any]
# As a glob pattern of keys.
ALL_TAINTS = "*:*"


def is_taint(key: str) -> bool:
    return ":" in key


def as_written(key: str, value: str | None) -> str:
    name, _colon, effect = key.partition(":")
    return f"{name}={value}:{effect}" if value else key


def as_labels(taints: list[Taint]) -> dict[str, str]:
    return {_key(taint): taint.get("value", "") for taint in taints}


def with_taints(desired: Desired, request: Request, frozen_at: Mapping[str, str] | None) -> Desired:
    """With `frozen_at`, the Node's labels and taints, it gains no taint and none gets another value."""
    if not request["manage_taints"]:
        return {**desired, "unknown_globs": [*desired["unknown_globs"], ALL_TAINTS]}
    taints = request["taints"]
    if frozen_at is not None:
        taints = {key: frozen_at[key] for key in taints if key in frozen_at}
    return {**desired, "labels": {**desired["labels"], **taints}, "chosen_keys": [*desired["chosen_keys"], *taints]}


def unmanaged_notes(request: Request, taints: list[Taint]) -> list[str]:
    missing = sorted(request["taints"].items() - as_labels(taints).items())
    if request["manage_taints"] or not missing:
        return []
    names = first_few([as_written(*taint) for taint in missing])
    return [f"The Node lacks {names} of node_taints. Set ainic_manage_taints: true to apply it"]


def apply_changes(taints: list[Taint], changes: dict[str, Change]) -> list[Taint]:
    """A patch replaces the whole list, so other people's taints go back as they came."""
    kept = [taint for taint in taints if _key(taint) not in changes]
    for key, change in changes.items():
        if is_taint(key) and change["after"] is not None:
            name, _colon, effect = key.partition(":")
            kept.append({"key": name, "value": change["after"], "effect": effect})
    return kept


def _key(taint: Taint) -> str:
    return f"{taint['key']}:{taint['effect']}"
