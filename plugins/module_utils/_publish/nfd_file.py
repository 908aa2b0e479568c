"""Node Feature Discovery's feature file, as a set of labels that the planner can work on."""

from __future__ import annotations

from .._atomic import update_file
from .._errors import AinicError
from .._model import Desired
from .._sources.installed import nfd_path, read_nfd_file
from .ownership import Record
from .plan import State

HEADER = "# Written by nicfleet.ainic, format 1\n"
PINNED = "# pinned "
NFD_SIZE_LIMIT = 64 * 1024


def parse_nfd_file(text: str, owner: str) -> State:
    lines = text.splitlines()
    labels = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    pinned = frozenset(line[len(PINNED) :] for line in lines if line.startswith(PINNED))
    return State(labels, {owner: Record(frozenset(labels), pinned=pinned)})


def format_nfd_file(state: State, owner: str) -> str:
    """An empty text stands for no file."""
    lines = [f"{PINNED}{key}\n" for key in sorted(state.record_of(owner).pinned)]
    lines += [f"{key}={value}\n" for key, value in sorted(state.labels.items())]
    text = "".join([HEADER, *lines]) if lines else ""
    if len(text) > NFD_SIZE_LIMIT:
        raise AinicError(f"The labels take more than {NFD_SIZE_LIMIT} bytes, and NFD ignores such a file")
    return text


def read_nfd_state(root: str, owner: str) -> State:
    return parse_nfd_file(read_nfd_file(root, owner), owner)


def write_nfd_state(root: str, owner: str, state: State, really: bool = True) -> bool:
    return update_file(nfd_path(root, owner), format_nfd_file(state, owner).encode() or None, really)


def only_measured(desired: Desired) -> Desired:
    """NFD drops or renames many keys, so the inventory's own labels do not go through it."""
    return {**desired, "labels": {key: desired["labels"][key] for key in desired["measured"]}, "spellings": {}}
