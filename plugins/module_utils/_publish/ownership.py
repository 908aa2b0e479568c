"""Each owner's record of its keys, which is kept in an annotation of the Node."""

from __future__ import annotations

import json
from typing import NamedTuple

from .._errors import AinicError, excerpt
from .._sources.installed import DEFAULT_OWNER, OWNER, owner_suffix

ANNOTATION = "nicfleet/managed-labels"
ANNOTATION_VERSION = 1


class Record(NamedTuple):
    written: frozenset[str] = frozenset()
    # Already there with the right value. They go when the inventory drops them, but `absent` leaves them.
    adopted: frozenset[str] = frozenset()
    # Held back by a run whose other writes would let a second run remove them. See holding.py.
    pinned: frozenset[str] = frozenset()

    @property
    def keys(self) -> frozenset[str]:
        return self.written | self.adopted

    def without(self, keys: set[str]) -> Record:
        return Record(*(field - keys for field in self))


def check_owner(owner: str) -> None:
    if not OWNER.fullmatch(owner):
        raise AinicError(f"The owner {excerpt(owner)} is not a name of up to 40 lower-case letters, digits or '-'")


def by_owner(annotations: dict[str, str], stem: str) -> dict[str, str]:
    """The default owner's annotation is named by the stem alone, and another's is STEM.OWNER."""
    return {
        name[len(stem) + 1 :] or DEFAULT_OWNER: text
        for name, text in annotations.items()
        if name == stem or name.startswith(f"{stem}.")
    }


def read_records(annotations: dict[str, str]) -> dict[str, Record]:
    texts = by_owner(annotations, ANNOTATION)
    return {owner: _parse(ANNOTATION + owner_suffix(owner), text) for owner, text in texts.items()}


def as_annotations(records: dict[str, Record]) -> dict[str, str | None]:
    """None removes the annotation of an empty record."""
    return {ANNOTATION + owner_suffix(owner): _format(record) for owner, record in records.items()}


def _parse(name: str, text: str) -> Record:
    try:
        stored = json.loads(text)
        fields = [stored["written"], stored["adopted"], stored.get("pinned", [])]
        if stored["version"] == ANNOTATION_VERSION and all(isinstance(keys, list) for keys in fields):
            return Record(*(frozenset(map(str, keys)) for keys in fields))
    except (ValueError, LookupError, TypeError):
        pass
    raise AinicError(
        f"The Node's annotation {name} is damaged or from a later release. "
        f"Upgrade the collection, or remove it: kubectl annotate node NODE {name}-"
    )


def _format(record: Record) -> str | None:
    if not record.keys:
        return None
    stored = {"version": ANNOTATION_VERSION, "written": sorted(record.written), "adopted": sorted(record.adopted)}
    return json.dumps({**stored, **({"pinned": sorted(record.pinned)} if record.pinned else {})}, separators=(",", ":"))
