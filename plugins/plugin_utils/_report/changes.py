"""Tell what changed, with equal changes once and removals first."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple, TypeVar

from ...module_utils._model.judging import Unmet, Verdict
from ...module_utils._publish.taints import as_written, is_taint
from ...module_utils._rules.classes import CLASS_DOMAIN
from .._records import Outcome, assessment_of

T = TypeVar("T")

MOST_LINES = 20
MOST_ADDITIONS = 5
MOST_NAMES = 3
# A key with more kinds of change than this, such as a rack's name, takes one line for all.
MOST_VALUES = 3
VARIOUS = "<various>"
NEEDS = {
    "Gt": "more than",
    "Lt": "less than",
    "Gte": "at least",
    "Lte": "at most",
    "In": "",
    "NotIn": "other than",
    "Exists": "one",
    "DoesNotExist": "none",
}


class Edit(NamedTuple):
    key: str
    before: str | None
    after: str | None
    # Why a class was left.
    reason: str = ""


def _edits(outcomes: dict[str, Outcome], verbose: bool) -> dict[Edit, list[str]]:
    nodes: dict[Edit, list[str]] = {}
    for host, outcome in outcomes.items():
        result, assessment = outcome["result"], assessment_of(outcome)
        for key, change in result["changes"].items() if result else ():
            verdict = assessment["classes"].get(key.removeprefix(f"{CLASS_DOMAIN}/")) if assessment else None
            edit = Edit(key, change["before"], change["after"], why_missed(verdict) if verdict and "/" in key else "")
            nodes.setdefault(edit, []).append((result and result["node"]) or host)

    def kind(edit: Edit) -> Edit:
        return Edit(edit.key, None if edit.before is None else VARIOUS, None if edit.after is None else VARIOUS)

    variety = Counter(map(kind, nodes))
    merged: dict[Edit, list[str]] = {}
    for edit, names in nodes.items():
        is_varied = variety[kind(edit)] > MOST_VALUES and not (verbose or edit.reason)
        merged.setdefault(kind(edit) if is_varied else edit, []).extend(names)
    order = sorted(merged, key=lambda edit: (edit.after is not None, edit.before is None, not edit.reason, edit.key))
    return {edit: merged[edit] for edit in order}


def why_missed(verdict: Verdict) -> str:
    return "; ".join(_explain(unmet) for unmet in verdict["unmet"] if unmet["met"] is False)


def _explain(unmet: Unmet) -> str:
    found = " and ".join(value or "unknown" for value in unmet["found"]) or "absent"
    needs = f"{NEEDS[unmet['operator']]} {' or '.join(unmet['values'])}".strip()
    return f"{unmet['key']} is {found}, and it needs {needs}"


def _who(names: list[str], verbose: bool) -> str:
    if len(names) <= MOST_NAMES:
        return ", ".join(names)
    return f"{len(names)} Nodes ({', '.join(names if verbose else [*names[: MOST_NAMES - 1], '...'])})"


def _line(edit: Edit, who: str) -> str:
    if edit.reason:
        return f"{who} left {edit.key.partition('/')[2]}: {edit.reason}"
    if edit.before is None or edit.after is None:
        verb, value = ("removed", edit.before) if edit.after is None else ("added", edit.after)
        return f"{who}: {verb} {_item(edit.key, value)}"
    return f"{who}: {'taint ' if is_taint(edit.key) else ''}{edit.key} {edit.before} -> {edit.after}"


def _item(key: str, value: str | None) -> str:
    return f"taint {as_written(key, value)}" if is_taint(key) else f"{key}={value}"


def _capped(lines: list[T], verbose: bool) -> tuple[list[T], list[str]]:
    if verbose or len(lines) <= MOST_LINES:
        return lines, []
    return lines[:MOST_LINES], [f"And {len(lines) - MOST_LINES} more changes, which -v shows"]


def as_summary(outcomes: dict[str, Outcome], verbose: bool) -> list[str]:
    edits = _edits(outcomes, verbose)
    # A first run adds dozens of labels, which would bury what matters.
    added = [edit for edit in edits if edit.before is None and not edit.key.startswith(f"{CLASS_DOMAIN}/")]
    added = [edit for edit in added if not is_taint(edit.key)]
    folded = set() if verbose or len(added) <= MOST_ADDITIONS else set(added)
    lines = [_line(edit, _who(names, verbose)) for edit, names in edits.items() if edit not in folded]
    if folded:
        who = _who(sorted({name for edit in folded for name in edits[edit]}), verbose)
        lines.append(f"{who}: added labels, of {len({edit.key for edit in folded})} keys in all, which -v shows")
    lines, rest = _capped(lines, verbose)
    return lines + rest


def as_diff(outcomes: dict[str, Outcome], verbose: bool) -> dict[str, str]:
    edits, rest = _capped(list(_edits(outcomes, verbose).items()), verbose)
    lines, last = [], None
    for edit, names in edits:
        who = _who(names, verbose)
        lines += [f"@@ {who} @@"] if who != last else []
        lines += [
            sign + _item(edit.key, value) for sign, value in zip("-+", (edit.before, edit.after)) if value is not None
        ]
        last = who
    return {"prepared": "\n".join([*lines, *rest, ""])}
