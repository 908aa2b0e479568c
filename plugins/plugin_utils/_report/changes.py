"""Tell what changed, with equal changes once and removals first."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ...module_utils._publish.taints import as_written, is_taint
from ...module_utils._rules.classes import CLASS_DOMAIN, class_key
from ...module_utils._rules.misses import why_missed
from .._records import Outcome, assessment_of, reads_of

MOST_LINES = 20
MOST_ROUTINE = 5
MOST_NAMES = 3
# A key with more kinds of change than this, such as a rack's name, takes one line for all.
MOST_VALUES = 3
VARIOUS = "<various>"


class Edit(NamedTuple):
    key: str
    before: str | None
    after: str | None
    # Why a class was left.
    reason: str = ""


class Verbs(NamedTuple):
    add: str
    remove: str
    leave: str


DONE = Verbs("added", "removed", "left")
PLANNED = Verbs("would add", "would remove", "would leave")


def _edits(outcomes: dict[str, Outcome], verbose: bool) -> dict[Edit, list[str]]:
    nodes: dict[Edit, list[str]] = {}
    for host, outcome in outcomes.items():
        result, assessment = outcome["result"], assessment_of(outcome)
        if not result:
            continue
        verdicts = {class_key(name): verdict for name, verdict in assessment["classes"].items()} if assessment else {}
        for key, change in result["changes"].items():
            is_left_class = key in verdicts and change["after"] is None
            edit = Edit(key, change["before"], change["after"], why_missed(verdicts[key]) if is_left_class else "")
            nodes.setdefault(edit, []).append(result["node"] or host)

    def kind(edit: Edit) -> Edit:
        return Edit(edit.key, None if edit.before is None else VARIOUS, None if edit.after is None else VARIOUS)

    variety = Counter(map(kind, nodes))
    merged: dict[Edit, list[str]] = {}
    for edit, names in nodes.items():
        is_varied = variety[kind(edit)] > MOST_VALUES and not (verbose or edit.reason)
        merged.setdefault(kind(edit) if is_varied else edit, []).extend(names)
    return {edit: merged[edit] for edit in sorted(merged, key=_urgency)}


def _urgency(edit: Edit) -> tuple[bool, bool, bool, str]:
    """Removals come first, with the classes ahead, and additions last."""
    return edit.after is not None, edit.before is None, not edit.reason, edit.key


def _who(names: list[str], verbose: bool) -> str:
    if len(names) <= MOST_NAMES:
        return ", ".join(names)
    return f"{len(names)} Nodes ({', '.join(names if verbose else [*names[: MOST_NAMES - 1], '...'])})"


def _line(edit: Edit, who: str, verbs: Verbs) -> str:
    if edit.reason:
        return f"{who} {verbs.leave} {edit.key.partition('/')[2]}: {edit.reason}"
    if edit.before is None or edit.after is None:
        verb, value = (verbs.remove, edit.before) if edit.after is None else (verbs.add, edit.after)
        return f"{who}: {verb} {_item(edit.key, value)}"
    return f"{who}: {'taint ' if is_taint(edit.key) else ''}{edit.key} {edit.before} -> {edit.after}"


def _item(key: str, value: str | None) -> str:
    return f"taint {as_written(key, value)}" if is_taint(key) else f"{key}={value}"


def _is_plain_label(key: str) -> bool:
    return not (is_taint(key) or key.startswith(f"{CLASS_DOMAIN}/"))


def as_summary(outcomes: dict[str, Outcome], check_mode: bool, verbose: bool) -> list[str]:
    verbs = PLANNED if check_mode else DONE
    edits = _edits(outcomes, verbose)
    # A first run adds dozens of labels, and `absent` removes them. They would bury what matters.
    is_removal = all(report["request"]["state"] == "absent" for report in reads_of(outcomes).values())
    routine = [edit for edit in edits if _is_plain_label(edit.key) and (is_removal or edit.before is None)]
    folded = set() if verbose or len(routine) <= MOST_ROUTINE else set(routine)
    lines = [_line(edit, _who(names, verbose), verbs) for edit, names in edits.items() if edit not in folded]
    if folded:
        who = _who(sorted({name for edit in folded for name in edits[edit]}), verbose)
        verb = verbs.remove if is_removal else verbs.add
        lines.append(f"{who}: {verb} labels, of {len({edit.key for edit in folded})} keys in all, which -v shows")
    if verbose or len(lines) <= MOST_LINES:
        return lines
    return [*lines[:MOST_LINES], f"And {len(lines) - MOST_LINES} more changes, which --diff or -v shows"]


def as_diff(outcomes: dict[str, Outcome], verbose: bool) -> dict[str, str]:
    """Every change, under the Nodes that have it."""
    by_nodes: dict[tuple[str, ...], list[str]] = {}
    for edit, names in _edits(outcomes, verbose=True).items():
        lines = by_nodes.setdefault(tuple(names), [f"@@ {_who(names, verbose)} @@"])
        for sign, value in (("-", edit.before), ("+", edit.after)):
            if value is not None:
                lines.append(sign + _item(edit.key, value))
    return {"prepared": "".join(f"{line}\n" for lines in by_nodes.values() for line in lines)}
