"""Say in words why a host is not in a class."""

from __future__ import annotations

import re

from .._model.judging import Unmet, Verdict
from .classes import BETWEEN
from .faults import GPUS, SUSPECT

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


def is_partly_unknown(verdict: Verdict) -> bool:
    found = [value for unmet in verdict["unmet"] for value in unmet["found"]]
    return any(value is None or value.startswith(f"{BETWEEN} ") for value in found)


def requirements_in(reason: str) -> set[str]:
    """What a reason asks for, without what was found."""
    return {re.sub(" is .*, and it needs ", " ", part) for part in reason.split("; ") if part}


def _explain(unmet: Unmet) -> str:
    # The mark rules out what asks for the GPUs' health too, although their label does not show it.
    if unmet["key"] == GPUS.key and unmet["found"] == [SUSPECT]:
        return "the Node is marked suspect"
    found = " and ".join(value or "unknown" for value in unmet["found"]) or "absent"
    needs = f"{NEEDS[unmet['operator']]} {' or '.join(unmet['values'])}".strip()
    return f"{unmet['key']} is {found}, and it needs {needs}"
