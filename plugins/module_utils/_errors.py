"""The one error that every entry point catches, and the making of its messages."""

from __future__ import annotations

from collections.abc import Iterable


class AinicError(Exception):
    """A problem whose message tells a user what is wrong."""


class BatchError(AinicError):
    """A mistake that stops every host of the batch before anything is written."""


def names_by_reason(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Group (name, reason) pairs, so that each reason is told once."""
    names: dict[str, list[str]] = {}
    for name, reason in pairs:
        names.setdefault(reason, []).append(name)
    return names


def excerpt(text: object, limit: int = 300) -> str:
    """Quote foreign text for a message: short, on one line, without control characters."""
    quoted = repr(text)
    return quoted if len(quoted) <= limit else quoted[:limit] + "..."


def first_few(names: list[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
