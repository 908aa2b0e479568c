"""Read ainic_known_faults as people and YAML write it."""

from __future__ import annotations

import contextlib
import datetime
import re
from collections.abc import Collection
from typing import TypedDict

import yaml

from ..module_utils._errors import AinicError, excerpt
from ..module_utils._rules.expectations import as_pci_address
from ..module_utils._rules.spelling import suggestion

VARIABLE = "ainic_known_faults"
FIELDS = ("card", "kind", "until", "reason")
EXAMPLE = "[{card: SERIAL, until: 2030-01-31, reason: A spare is on order}]"
# After all punctuation has become a space.
DATE_FORMS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %m %Y", "%m %d %Y")
MOST_ENTRIES = 1000


class KnownFault(TypedDict):
    # A serial, a PCI address or an interface.
    card: str | None
    kind: str | None
    # The last day, as YYYY-MM-DD.
    until: str
    reason: str


def parse_known_faults(written: object, kinds: Collection[str]) -> list[KnownFault]:
    if isinstance(written, str):
        # From -e or an INI file. This loader leaves every value text.
        with contextlib.suppress(yaml.YAMLError, RecursionError):
            written = yaml.load(written, yaml.BaseLoader)
    entries = [written] if isinstance(written, dict) and written else written or []
    if not isinstance(entries, list):
        raise AinicError(f"{VARIABLE} is {excerpt(written)}. Write a list, as in {EXAMPLE}")
    if len(entries) > MOST_ENTRIES:
        raise AinicError(f"{VARIABLE} has more than {MOST_ENTRIES} entries. Give each host its own, in host_vars")
    parsed = []
    for number, entry in enumerate(entries, 1):
        try:
            parsed.append(_parse_entry(entry, kinds))
        except AinicError as error:
            raise AinicError(f"Entry {number} of {VARIABLE} {error}") from None
    return parsed


def _parse_entry(entry: object, kinds: Collection[str]) -> KnownFault:
    if not isinstance(entry, dict):
        raise AinicError(f"is {excerpt(entry)}. Write it as in {EXAMPLE}")
    fields = {}
    for name, value in entry.items():
        if str(name).strip().lower() not in FIELDS:
            raise AinicError(f"has the field {excerpt(name)}. Its fields are {', '.join(FIELDS)}")
        if isinstance(value, (list, dict)):
            raise AinicError(f"has several values for {name}. Write an entry for each")
        if value is not None and str(value).strip():
            fields[str(name).strip().lower()] = value
    if "card" not in fields and "kind" not in fields:
        raise AinicError("names no fault. Add card, kind or both")
    if "until" not in fields:
        raise AinicError("has no last day. Add one, as in until: 2030-01-31")
    if "reason" not in fields:
        raise AinicError("has no reason. Add one, as in reason: A spare is on order")
    return {
        "card": _card(fields["card"]) if "card" in fields else None,
        "kind": _kind(fields["kind"], kinds) if "kind" in fields else None,
        "until": _date(fields["until"]).isoformat(),
        "reason": " ".join(str(fields["reason"]).split()),
    }


def _card(written: object) -> str:
    if not isinstance(written, str):
        raise AinicError(f"has the card {excerpt(written)}, which YAML has not left as you wrote it. Put it in quotes")
    return as_pci_address(written.strip().lower()) or written.strip()


def _kind(written: object, kinds: Collection[str]) -> str:
    kind = re.sub("[ _]", "-", str(written).strip().lower())
    if kind not in kinds:
        raise AinicError(f"has the kind {excerpt(written)}, which no host can have. {suggestion(kind, kinds)}")
    return kind


def _date(written: object) -> datetime.date:
    text = str(written).strip()
    with contextlib.suppress(ValueError):
        return datetime.datetime.fromisoformat(text).date()
    words = " ".join(re.findall(r"\w+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text[:100])))
    meanings = set()
    for form in DATE_FORMS:
        with contextlib.suppress(ValueError):
            meanings.add(datetime.datetime.strptime(words, form).date())
    if len(meanings) == 1:
        return meanings.pop()
    if meanings:
        raise AinicError(f"ends on {excerpt(text)}. Write {' or '.join(map(str, sorted(meanings)))}, whichever it is")
    raise AinicError(f"ends on {excerpt(text)}, which is no date. Write it as in 2030-01-31")
