"""Read a list in any form that inventories and `-e` give it."""

from __future__ import annotations

import re

from .._errors import AinicError, excerpt


def typed_list(variable: str, written: object, advice: str) -> list[str]:
    """Take a list, or text with commas between its entries and perhaps with brackets and quotes."""
    if written is None:
        return []
    entries = re.split("[,\n]", written.strip().strip("[]")) if isinstance(written, str) else written
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise AinicError(f"{variable} is {excerpt(written)}. {advice}")
    return [text for entry in entries if (text := entry.strip("\"' \t\r"))]
