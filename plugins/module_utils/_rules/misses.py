"""Say in words why a host is not in a class."""

from __future__ import annotations

from .._model.judging import Unmet, Verdict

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


def why_missed(verdict: Verdict) -> str:
    """The requirements that are certainly missed or, if there are none, those that are unknown."""
    certain = [unmet for unmet in verdict["unmet"] if unmet["met"] is False]
    return "; ".join(map(_explain, certain or verdict["unmet"]))


def _explain(unmet: Unmet) -> str:
    found = " and ".join(value or "unknown" for value in unmet["found"]) or "absent"
    needs = f"{NEEDS[unmet['operator']]} {' or '.join(unmet['values'])}".strip()
    return f"{unmet['key']} is {found}, and it needs {needs}"
