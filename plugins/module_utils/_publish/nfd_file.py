"""Node Feature Discovery's feature file, as a set of labels that the planner can work on."""

from __future__ import annotations

import os

from .._atomic import locked, update_file
from .._errors import AinicError
from .._model.judging import Desired
from .._sources.installed import nfd_path, read_nfd_files
from .ownership import Record
from .plan import Plan, State
from .stores import Conflict

HEADER = "# Written by nicfleet.ainic, format 1\n"
PINNED = "# pinned "
HISTORY = "# history "
NFD_SIZE_LIMIT = 64 * 1024


def parse_nfd_files(files: dict[str, str], owner: str) -> State:
    """The owner's labels, and the history that any owner wrote last."""
    lines = files.get(owner, "").splitlines()
    labels = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    pinned = frozenset(_comments(PINNED, files.get(owner, "")))
    histories = ["", *(history for text in files.values() for history in _comments(HISTORY, text))]
    records = {owner: Record(frozenset(labels), pinned=pinned)}
    return State(labels, records, histories[-1], file_owners=frozenset(files), suspect="")


def _comments(start: str, text: str) -> list[str]:
    return [line[len(start) :] for line in text.splitlines() if line.startswith(start)]


def format_nfd_file(state: State, owner: str) -> str:
    """An empty text stands for no file."""
    lines = [f"{PINNED}{key}\n" for key in sorted(state.record_of(owner).pinned)]
    lines += [f"{key}={value}\n" for key, value in sorted(state.labels.items())]
    lines += [f"{HISTORY}{state.history}\n"] if state.history else []
    text = "".join([HEADER, *lines]) if lines else ""
    if len(text) > NFD_SIZE_LIMIT:
        raise AinicError(f"The labels take more than {NFD_SIZE_LIMIT} bytes, and NFD ignores such a file")
    return text


def only_measured(desired: Desired) -> Desired:
    """NFD drops or renames many keys, so the inventory's own labels do not go through it."""
    return {**desired, "labels": {key: desired["labels"][key] for key in desired["measured_keys"]}, "spellings": {}}


def _corrected(other: State, plan: Plan) -> State:
    """Of several files with one key NFD takes the last, so another owner's must not go on saying ok."""
    labels = {key: plan.measured.get(key, value) for key, value in other.labels.items() if key not in plan.disproved}
    return other._replace(labels=labels)


class FileStore:
    def __init__(self, root: str, owner: str, boot_id: str | None, really: bool = True) -> None:
        """`boot_id` is the host's own, which a Node would show."""
        self._root, self._owner, self._really = root, owner, really
        self._boot_id = (boot_id or "").replace("-", "")
        self.state: State | None = None

    def read(self) -> State:
        self.state = self._stored()
        return self.state

    def write(self, plan: Plan) -> None:
        if not (self.state and plan.writes):
            return
        after = plan.applied_to(self.state)
        others = after.file_owners - {self._owner}
        # An owner that has no labels needs a file only if no other has one for the history.
        own = after._replace(history="") if others and not after.labels else after
        contents = {self._owner: format_nfd_file(own, self._owner)}
        if not self._really:
            return
        # So that a run and the agent do not write between the other's last look and its write.
        with locked(os.path.dirname(nfd_path(self._root, self._owner))):
            if self._stored() != self.state:
                raise Conflict("the feature file")
            # Each file has the history, so that it stays whichever owner goes.
            files = read_nfd_files(self._root)
            for owner in sorted(others):
                theirs = _corrected(parse_nfd_files(files, owner), plan)
                contents[owner] = format_nfd_file(theirs._replace(history=after.history), owner)
            for owner, content in contents.items():
                update_file(nfd_path(self._root, owner), content.encode() or None)
            self.read()

    def _stored(self) -> State:
        return parse_nfd_files(read_nfd_files(self._root), self._owner)._replace(boot_id=self._boot_id)
