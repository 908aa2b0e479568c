"""Hold back a removal that looks more like a mistake than a plan, because a lost label evicts pods."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from .._errors import AinicError, excerpt, first_few
from .._model import Batch, Request, Stake
from .plan import Losses, State, find_losses, matches_glob

# A label may leave up to one in this many of the Nodes that have it.
SHARE = 5
# A false one may always leave this many.
FEW_NODES = 5


class Decision(NamedTuple):
    may_go: frozenset[str]
    held: Losses
    pin: frozenset[str]
    stake: Stake

    @property
    def error(self) -> str | None:
        reasons = [
            f"{first_few(sorted(keys))}: {reason}"
            for keys, reason in (
                (
                    self.held.unasked,
                    "no longer asked for. Did the variables load? If these are another inventory's labels, "
                    "give each inventory its own ainic_owner",
                ),
                (self.held.false, "false on many Nodes at once. Check the hosts and the classes"),
            )
            if keys
        ]
        allow = f"To let them go, run with -e ainic_allow_mass_removal={','.join(sorted(self.held.keys))}"
        return f"Held back the removal of {'. And of '.join(reasons)}. {allow}" if reasons else None


class _Tally:
    """How many Nodes have, gain or lose each (owner, key)."""

    def __init__(self, stakes: list[Stake]) -> None:
        def count(field: Literal["has", "gains", "unasked", "false", "lost"]) -> Counter[tuple[str, str]]:
            return Counter((stake["owner"], key) for stake in stakes for key in stake[field])

        self.has, self.gains, self.lost = count("has"), count("gains"), count("lost")
        self.unasked, self.false = count("unasked"), count("false")


def parse_allowed(written: object) -> list[str]:
    """Take ainic_allow_mass_removal: a truth value, a list of keys, or keys with commas between them."""
    text = str(written).strip().lower()
    if text in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        return ["*"] if text in ("true", "yes", "on", "1") else []
    keys = written.strip("[] ").split(",") if isinstance(written, str) else written
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise AinicError(f"ainic_allow_mass_removal is {excerpt(written)}. Write true, false or a list of keys")
    return [key.strip("\"' ") for key in keys]


def decide(cases: list[tuple[State, Request]], batch: Batch) -> list[Decision]:
    """Take one batch of one cluster."""
    losses = [find_losses(*case) for case in cases]
    stakes = [_stake(*case, lost) for case, lost in zip(cases, losses)]
    again = {(stake["owner"], stake["host"]) for stake in stakes}
    earlier = [stake for stake in batch["earlier"] if (stake["owner"], stake["host"]) not in again]
    if not any(stake["unasked"] or stake["false"] for stake in stakes):
        in_batch = in_play = _Tally([])
    else:
        in_batch, in_play = _Tally(stakes), _Tally(earlier + stakes)

    decisions = []
    for (state, request), lost, stake in zip(cases, losses, stakes):
        owner, chosen = request["owner"], request["desired"]["chosen"]
        variables_loaded = any(key in state.labels for key in chosen)
        pinned = state.record_of(owner).pinned
        held = Losses(
            frozenset(
                key
                for key in stake["unasked"]
                if key in pinned or not batch["countable"] or _is_suspect(in_play, (owner, key), variables_loaded)
            ),
            frozenset(key for key in stake["false"] if _is_widespread(in_batch, (owner, key))),
        )
        # What this run writes or removes elsewhere would count in favour of the removal if it were run again.
        pin = frozenset(
            key
            for key in held.unasked
            if in_play.gains[owner, key]
            or in_play.lost[owner, key]
            or (not variables_loaded and any(name in stake["gains"] for name in chosen))
        )
        stake["lost"] = sorted(lost.unasked - held.keys)
        decisions.append(Decision(lost.keys - held.keys, held, pin, stake))
    return decisions


def _is_suspect(tally: _Tally, label: tuple[str, str], variables_loaded: bool) -> bool:
    """Variables that failed to load look just like a label that is no longer asked for, so this rule is tight."""
    losers, holders = tally.unasked[label], tally.has[label]
    if losers == 1 and (variables_loaded or holders > losers + tally.false[label]):
        return False
    return losers * SHARE > holders


def _is_widespread(tally: _Tally, label: tuple[str, str]) -> bool:
    losers = tally.false[label]
    return losers > FEW_NODES and losers * SHARE > tally.has[label] + tally.gains[label]


def _stake(state: State, request: Request, losses: Losses) -> Stake:
    def counted(keys: Iterable[str]) -> list[str]:
        # A taint may be allowed with or without its effect.
        allowed = [form for pattern in request["allowed"] for form in (pattern, f"{pattern}:*")]
        return sorted(key for key in keys if request["state"] == "present" and not matches_glob(key, allowed))

    desired = request["desired"]
    # Only what this owner has counts: other people's labels say nothing about our variables.
    unknown = [key for key in state.record_of(request["owner"]).keys if matches_glob(key, desired["keep"])]
    return {
        "host": request["host"],
        "owner": request["owner"],
        "has": [*(key for key in (*desired["labels"], *unknown) if key in state.labels), *counted(losses.keys)],
        "gains": [key for key in desired["labels"] if key not in state.labels],
        "unasked": counted(losses.unasked),
        "false": counted(losses.false),
        "lost": [],
    }
