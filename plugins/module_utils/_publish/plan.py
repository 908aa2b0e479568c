"""Work out how a set of labels, on a Node or in a file, becomes what one owner asks for.

A taint is planned as a label with the key KEY:EFFECT, which no real label can have.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from .._errors import AinicError
from .._history.orders import without_owner
from .._history.storing import format_history, readable_history
from .._model.judging import Assessment, Desired, Limit
from .._model.requests import Change, Request
from .ownership import Record
from .taints import is_taint

KUBELET_FACTS = ("kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch")
# The kubelet and kubeadm set these. An owner records one only if it put the label there itself.
NEVER_ADOPTED = {
    *KUBELET_FACTS,
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node.kubernetes.io/exclude-from-external-load-balancers",
    "node.kubernetes.io/instance-type",
    "node-role.kubernetes.io/control-plane:NoSchedule",
    "node-role.kubernetes.io/master:NoSchedule",
}


class State(NamedTuple):
    labels: dict[str, str]
    records: dict[str, Record]
    # As text, which is empty if there is none.
    history: str = ""
    of_node: bool = False
    # The host's current boot, if the place tells.
    boot_id: str | None = None
    # With NFD, those that have a file.
    file_owners: frozenset[str] = frozenset()
    # Why a person has marked the Node. It is "" if there is no mark, and None for a writer that cannot see it.
    suspect: str | None = None
    # By owner. See status.py.
    statuses: Mapping[str, str] = {}

    def record_of(self, owner: str) -> Record:
        return self.records.get(owner, Record())

    def other_owners(self, key: str, owner: str) -> list[str]:
        return sorted(name for name, record in self.records.items() if name != owner and key in record.keys)


class Losses(NamedTuple):
    """Keys to remove, by the reason."""

    unasked: frozenset[str] = frozenset()
    false: frozenset[str] = frozenset()
    # Never held back: lost to a fault, or no more than a change of value.
    urgent: frozenset[str] = frozenset()

    @property
    def keys(self) -> frozenset[str]:
        return self.unasked | self.false | self.urgent


class Plan(NamedTuple):
    changes: dict[str, Change]
    # Only those that change.
    records: dict[str, Record]
    notes: list[str]
    # None leaves it alone, and an empty text removes it.
    history: str | None = None
    # What the judge made of the host, unless the labels were given.
    assessment: Assessment | None = None
    # Only those that change. An empty text removes one.
    statuses: Mapping[str, str] = {}
    # For other owners' files: the keys that are false, not merely no longer asked for, and the true values.
    disproved: frozenset[str] = frozenset()
    measured: Mapping[str, str] = {}
    # Why it has no more than the host's faults.
    refusal: str | None = None

    @property
    def writes(self) -> bool:
        return bool(self.changes or self.records or self.statuses) or self.history is not None

    def applied_to(self, state: State) -> State:
        labels = {**state.labels, **{key: change["after"] for key, change in self.changes.items()}}
        return state._replace(
            labels={key: value for key, value in labels.items() if value is not None},
            records={owner: record for owner, record in {**state.records, **self.records}.items() if record.keys},
            history=state.history if self.history is None else self.history,
            statuses={**state.statuses, **self.statuses},
        )


NO_PLAN = Plan({}, {}, [])


def matches_glob(key: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns)


def _matches(key: str, expressions: list[str]) -> bool:
    return any(re.fullmatch(expression, key) for expression in expressions)


def find_losses(state: State, request: Request) -> Losses:
    desired, present = request["desired"], request["state"] == "present"
    own = state.record_of(request["owner"])
    ours = own.keys if present else own.written
    unasked: set[str] = set()
    false: set[str] = set()
    contradicted: set[str] = set()
    for key in state.labels.keys() - desired["labels"].keys():
        if matches_glob(key, desired["unknown_globs"]):
            if key in desired["limits"] and not _allows(desired["limits"][key], state.labels[key]):
                contradicted.add(key)
            continue
        answered = key not in NEVER_ADOPTED and _matches(key, desired["answered_regexes"])
        is_ours = key in ours or answered or _matches(key, desired["unasked_regexes"])
        if answered and present:
            false.add(key)
        elif is_ours and not state.other_owners(key, request["owner"]):
            unasked.add(key)
    urgent = contradicted | false.intersection(desired["urgent_keys"])
    # A taint that gets another effect gets another name.
    gained = {key.partition(":")[0] for key in desired["labels"].keys() - state.labels.keys() if is_taint(key)}
    urgent.update(key for key in unasked if is_taint(key) and key.partition(":")[0] in gained)
    return Losses(frozenset(unasked - urgent), frozenset(false - urgent), frozenset(urgent))


def _allows(limit: Limit, value: str) -> bool:
    span = limit["span"]
    return value in limit["values"] or (bool(span) and value.isdecimal() and span[0] <= int(value) <= span[1])


def make_plan(state: State, request: Request, may_go: frozenset[str], pin: frozenset[str] = frozenset()) -> Plan:
    """Of the keys that find_losses names, only those of `may_go` are removed. The rest stay in their records."""
    owner, desired = request["owner"], request["desired"]
    wanted, notes = _wanted(state, request)
    by_reason = find_losses(state, request)
    losses = by_reason.keys
    after: dict[str, str | None] = {key: value for key, value in wanted.items() if state.labels.get(key) != value}
    _refuse_to_take_turns(state, request, after)
    after.update(dict.fromkeys(losses & may_go))

    own, held = state.record_of(owner), losses - may_go
    corrections = {key: value for key, value in desired["if_held"].items() if key in held}
    corrected = {key: value for key, value in corrections.items() if state.labels[key] != value}
    untouched = state.labels.keys() - wanted.keys() - losses
    staying = held | {key for key in untouched if matches_glob(key, desired["unknown_globs"])}
    written_by_any = {key for record in state.records.values() for key in record.written}
    taken_over = {*after, *desired["measured_keys"]} - NEVER_ADOPTED
    written = {key for key in wanted if key in written_by_any or key not in state.labels or key in taken_over}
    overwritten = after.keys() & state.labels.keys()
    records = {name: record.without(overwritten) for name, record in state.records.items()}
    records[owner] = Record(
        frozenset(written | (staying & own.written)),
        frozenset((wanted.keys() - written - NEVER_ADOPTED) | (staying & own.adopted)),
        frozenset((own.pinned | pin) & staying & own.keys),
    )
    after.update(corrected)
    ruled_out = frozenset(desired["urgent_keys"]).difference(wanted)
    return Plan(
        {key: {"before": state.labels.get(key), "after": after[key]} for key in sorted(after)},
        {name: record for name, record in records.items() if record != state.record_of(name)},
        notes,
        _next_history(state, request, after, records),
        statuses={owner: ""} if request["state"] == "absent" and state.statuses.get(owner) else {},
        disproved=((by_reason.false | by_reason.urgent) & may_go) | ruled_out,
        measured={**{key: wanted[key] for key in discovered_keys(desired) & wanted.keys()}, **corrections},
    )


def discovered_keys(desired: Desired) -> set[str]:
    """Those whose value is the hardware's, and so the same for every owner. The inventory may override one."""
    return set(desired["measured_keys"]).difference(desired["chosen_keys"])


def _next_history(state: State, request: Request, changing: Iterable[str], records: dict[str, Record]) -> str | None:
    desired = request["desired"]
    if request["state"] == "absent":
        history = _left_for_others(state, request["owner"], records)
    else:
        # Its stamp keeps an older reading from undoing what this one writes.
        shows_the_reading = any(_is_measured(key, desired) for key in changing)
        history = desired["history"] if desired["history_is_news"] or shows_the_reading else None
    return None if history == state.history else history


def _is_measured(key: str, desired: Desired) -> bool:
    return key in desired["measured_keys"] or _matches(key, desired["answered_regexes"])


def _left_for_others(state: State, owner: str, records: dict[str, Record]) -> str | None:
    """The history goes with the last owner."""
    if not (any(record.keys for record in records.values()) or state.file_owners - {owner}):
        return ""
    history = readable_history(state.history)
    left = history and without_owner(history, owner)
    return format_history(left) if left and left != history else None


def _wanted(state: State, request: Request) -> tuple[dict[str, str], list[str]]:
    wanted, notes = dict(request["desired"]["labels"]), []
    for key in KUBELET_FACTS:
        if key in wanted and wanted[key] != state.labels.get(key):
            raise AinicError(f"{key} is the kubelet's, and differs on the Node. Take it out of node_labels")
    for key, spelling in request["desired"]["spellings"].items():
        if key in wanted and state.labels.get(key) == spelling:
            wanted[key] = spelling
            notes.append(f'{key} keeps Kubespray\'s spelling {spelling}. Quote it in the inventory: "{spelling}"')
    return wanted, notes


def _refuse_to_take_turns(state: State, request: Request, changing: Iterable[str]) -> None:
    owner = request["owner"]
    for key in changing:
        others = state.other_owners(key, owner)
        if not others or key not in state.labels:
            continue
        if key not in state.record_of(owner).keys and key not in discovered_keys(request["desired"]):
            raise AinicError(
                f"{key} has another value, which belongs to the owner {' and '.join(others)}. "
                "Change it there, or take it out on one side"
            )
