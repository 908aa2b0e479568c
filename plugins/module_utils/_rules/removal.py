"""The rules on removing labels that hold for every output."""

from __future__ import annotations

from fnmatch import fnmatchcase

from .._errors import AinicError

# Removing a label evicts pods. Past both of these, a mistake is likelier than a plan.
MASS_REMOVAL_NODES = 5
MASS_REMOVAL_SHARE = 1 / 5
SHOWN = 10


def is_kept(key: str, keep: list[str]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in keep)


def first_few(names: list[str], most: int = SHOWN) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def stop_mass_removal(removals: dict[str, list[str]], cluster_size: int) -> None:
    """Take the keys that each Node would lose."""
    losers = sorted(node for node, keys in removals.items() if keys)
    if len(losers) <= max(MASS_REMOVAL_NODES, cluster_size * MASS_REMOVAL_SHARE):
        return
    keys = sorted({key for keys in removals.values() for key in keys})
    raise AinicError(
        f"Stopped: this run would remove labels from {len(losers)} of {cluster_size} Nodes "
        f"({first_few(losers)}). The labels: {first_few(keys, 30)}. "
        "If that is meant, run again with -e ainic_allow_mass_removal=true"
    )
