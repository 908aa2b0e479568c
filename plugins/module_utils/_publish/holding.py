"""Tell a removal that looks more like a mistake than a plan, because a lost label evicts pods."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from .._errors import first_few
from .._model.requests import Request, Stake
from .._rules.catalog import HEALTH_LABEL
from .._rules.classes import CLASS_DOMAIN
from .._rules.faults import FAMILIES, OK
from .._rules.typed_list import typed_list
from .plan import Losses, State, matches_glob

# A label may leave up to one in this many of the Nodes that have it.
SHARE = 5
# A false one may always leave this many.
FEW_NODES = 5
YES = ("true", "yes", "on", "1")
NO = ("false", "no", "off", "0")

Field = Literal["has", "gains", "unasked", "false", "lost", "fit", "at_risk"]


class Tally:
    """How many Nodes have, gain or lose each key of an owner."""

    def __init__(self, stakes: list[Stake]) -> None:
        self._stakes = stakes
        self._counts: dict[Field, Counter[tuple[str, str]]] = {}

    def count(self, field: Field, owner: str, key: str) -> int:
        # Only on demand, as most runs remove nothing.
        if field not in self._counts:
            self._counts[field] = Counter((stake["owner"], key) for stake in self._stakes for key in stake[field])
        return self._counts[field][owner, key]

    def looks_like_a_slip(self, owner: str, key: str, variables_loaded: bool) -> bool:
        """Variables that failed to load look just like a label that is no longer asked for, so this rule is tight.

        `variables_loaded` says that the Node keeps another label or class of the inventory.
        """
        losers = self.count("unasked", owner, key)
        holders = self.count("has", owner, key)
        others_keep_it = holders > losers + self.count("false", owner, key)
        if losers == 1 and (variables_loaded or others_keep_it):
            return False
        return losers * SHARE > holders

    def is_widely_false(self, owner: str, key: str) -> bool:
        holders = self.count("has", owner, key) + self.count("gains", owner, key)
        return _is_many(self.count("false", owner, key), holders)

    def is_widely_at_risk(self, owner: str, key: str) -> bool:
        return _is_many(self.count("at_risk", owner, key), self.count("fit", owner, key))


def _is_many(losers: int, holders: int) -> bool:
    return losers > FEW_NODES and losers * SHARE > holders


def parse_allowed(written: object) -> list[str]:
    """Take ainic_allow_mass_removal: a truth value or a list of keys."""
    text = str(written).strip().lower()
    if text in YES + NO:
        return ["*"] if text in YES else []
    return typed_list("ainic_allow_mass_removal", written, "Write true, false or a list of keys")


def stake_of(state: State, request: Request, losses: Losses) -> Stake:
    def counted(keys: Iterable[str]) -> list[str]:
        # A taint may be allowed with or without its effect.
        allowed = [form for pattern in request["allowed"] for form in (pattern, f"{pattern}:*")]
        return sorted(key for key in keys if request["state"] == "present" and not matches_glob(key, allowed))

    desired = request["desired"]
    # Only what this owner has counts: other people's labels say nothing about our variables.
    not_wanted = state.record_of(request["owner"]).keys - desired["labels"].keys()
    unknown = [key for key in not_wanted if matches_glob(key, desired["unknown_globs"])]
    classes = [key for key in state.labels if key.startswith(f"{CLASS_DOMAIN}/")]
    return {
        "host": request["host"],
        "owner": request["owner"],
        "has": [*(key for key in (*desired["labels"], *unknown) if key in state.labels), *counted(losses.keys)],
        "gains": [key for key in desired["labels"] if key not in state.labels],
        "unasked": counted(losses.unasked),
        "false": counted(losses.false),
        "lost": [],
        "fit": [*classes, *(family.label for family in FAMILIES if state.labels.get(family.label) == OK)],
        "at_risk": [],
    }


def explain_holds(unasked: list[str], false: list[str], expectations: str | None) -> str | None:
    """`expectations` describes new ones that are held back for what they would cost."""
    reasons = []
    if unasked:
        reasons.append(
            f"{first_few(unasked)}: no longer asked for. Did the variables load? "
            "If these are another inventory's labels, give each inventory its own ainic_owner"
        )
    if false:
        reasons.append(f"{first_few(false)}: false on many Nodes at once. Check the hosts and the classes")
    if expectations:
        reasons.append(
            f"ok or a class from many Nodes at once, as the inventory now expects {expectations}. "
            "The old expectations stay in force. Check the new ones"
        )
    keys = ",".join(sorted({*unasked, *false, *([HEALTH_LABEL] if expectations else [])}))
    allow = f"To let them go, run with -e ainic_allow_mass_removal={keys}"
    return f"Held back the removal of {'. And of '.join(reasons)}. {allow}" if reasons else None
