"""What Kubernetes accepts in a label, and how device text is made to fit."""

from __future__ import annotations

import difflib
import functools
import hashlib
import re
from collections.abc import Iterable

MAX_LENGTH = 63
HASH_LENGTH = 8
CACHED_TEXTS = 256
NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")
DOMAIN = re.compile(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*")
NOT_AS_REPORTED = re.compile("[^A-Za-z0-9.-]")
NOT_LOWER_CASE = re.compile("[^a-z0-9.-]")
NAME_RULE = "at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit"


def is_domain(text: str) -> bool:
    return len(text) <= 253 and DOMAIN.fullmatch(text) is not None


def is_key(text: str) -> bool:
    domain, slash, name = text.rpartition("/")
    return NAME.fullmatch(name) is not None and (not slash or is_domain(domain))


def is_value(text: str) -> bool:
    return not text or NAME.fullmatch(text) is not None


# Each class asks about each card, and cards are mostly alike.
@functools.lru_cache(CACHED_TEXTS)
def as_reported(text: str) -> str:
    return _fit(NOT_AS_REPORTED.sub("_", text), text, MAX_LENGTH)


@functools.lru_cache(CACHED_TEXTS)
def lower_case(text: str, limit: int = MAX_LENGTH) -> str:
    return _fit(NOT_LOWER_CASE.sub("", text.lower().replace(" ", "-").replace("_", "-")), text, limit)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:HASH_LENGTH]


def _fit(spelled: str, original: str, limit: int) -> str:
    """The hash keeps long texts apart. The facts and the reports have the original."""
    spelled = spelled.strip("._-")
    if len(spelled) <= limit:
        return spelled
    return f"{spelled[: limit - HASH_LENGTH - 1].rstrip('._-')}-{short_hash(original)}"


def suggestion(word: object, choices: Iterable[str]) -> str:
    """Name the nearest choice, for an error message."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(word)[:100].lower(), by_lower_case, n=1, cutoff=0.4)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]}?"
    return f"Use one of {', '.join(by_lower_case.values())}."
