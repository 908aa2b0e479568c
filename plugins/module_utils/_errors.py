"""The one error that every entry point catches."""

from __future__ import annotations


class AinicError(Exception):
    """A problem whose message tells a user what is wrong."""


def excerpt(text: object, limit: int = 300) -> str:
    """Quote foreign text for a message: short, on one line, without control characters."""
    quoted = repr(text)
    return quoted if len(quoted) <= limit else quoted[:limit] + "..."
