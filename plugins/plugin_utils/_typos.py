"""Name the variables that look like ours, and mean nothing."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection

from ..module_utils._rules.node_labels import MAIN_VARIABLE, is_layer
from ..module_utils._rules.node_taints import MAIN_VARIABLE as TAINTS_VARIABLE
from ._settings import OPTIONS, PREFIX, Variables

# The role leaves these for the user. What its tasks register is found as any other task's result is.
RESULTS = ("ainic_result", "ainic_summary")
LAYERED = (MAIN_VARIABLE, TAINTS_VARIABLE)


def meaningless_variables(variables: Variables, registered: Collection[str]) -> list[str]:
    """A note for each. One that a task has set, or that a template of ours builds on, has a meaning."""
    ours = [name for name in variables.names if _is_read(name)]
    candidates = [name for name in variables.names if _looks_like_ours(name) and name not in (*ours, *RESULTS)]
    candidates = [name for name in candidates if name not in registered]
    used = variables.words_behind(ours) if candidates else set()
    notes = []
    for name in candidates:
        meant = _nearest(name.lower(), variables.names)
        if name not in used and (meant or name.lower().startswith(PREFIX)):
            notes.append(f"{name} is set but means nothing" + (f". Did you mean {meant}?" if meant else ""))
    return notes


def _is_read(name: str) -> bool:
    return name in OPTIONS or any(is_layer(name, main) for main in LAYERED)


def _looks_like_ours(name: str) -> bool:
    return name.lower().startswith((PREFIX, "node_label", "node_taint"))


def _nearest(name: str, defined: Collection[str]) -> str | None:
    if name.startswith(PREFIX):
        # Without the prefix, which would make any two look alike.
        endings = [option.removeprefix(PREFIX) for option in OPTIONS]
        nearest = difflib.get_close_matches(name.removeprefix(PREFIX), endings, 1, cutoff=0.6)
        return PREFIX + nearest[0] if nearest else None
    for main in LAYERED:
        if name.startswith(main):
            return re.sub(f"^{main}_*(?=.)", f"{main}__", name)
    # Other roles have variables that start like these two.
    nearest = difflib.get_close_matches(name, [main for main in LAYERED if main not in defined], 1, cutoff=0.9)
    return nearest[0] if nearest else None
