"""Work out the one patch that gives a Node its labels."""

from __future__ import annotations

import json
from typing import NamedTuple

from .._errors import AinicError
from .._rules.catalog import is_catalog_key
from .._rules.removal import is_kept
from .matching import Node

ANNOTATION = "nicfleet/managed-labels"
ANNOTATION_VERSION = 1
KUBELET_FACTS = ("kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch")
NEVER_REMOVED = {
    *KUBELET_FACTS,
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node.kubernetes.io/exclude-from-external-load-balancers",
    "node.kubernetes.io/instance-type",
}


class Record(NamedTuple):
    """The keys that earlier runs manage."""

    written: frozenset[str] = frozenset()
    # Already there with the right value. They go when the inventory drops them, but `absent` leaves them.
    adopted: frozenset[str] = frozenset()


class Plan(NamedTuple):
    node: Node
    # The labels to set; None removes one.
    labels: dict[str, str | None]
    annotations: dict[str, str | None]
    notes: list[str]

    @property
    def changes_node(self) -> bool:
        return bool(self.labels or self.annotations)

    @property
    def removed(self) -> list[str]:
        return [key for key, value in self.labels.items() if value is None]

    def as_patch(self) -> dict:
        # With the version, the server refuses the patch if the Node is no longer the one it was planned for.
        version = self.node.resource_version
        return {"metadata": {"resourceVersion": version, "labels": self.labels, "annotations": self.annotations}}


def plan_node(node: Node, host: dict) -> Plan:
    record = _read_record(node)
    absent = host["state"] == "absent"
    wanted, notes = ({}, []) if absent else _wanted(node, host)

    def is_discovered(key: str) -> bool:
        return key in host["remove"] or is_catalog_key(key, host["catalog_domain"])

    ours = record.written if absent else record.written | record.adopted
    unwanted = {key for key in node.labels.keys() - wanted.keys() - NEVER_REMOVED if key in ours or is_discovered(key)}
    kept = set() if absent else {key for key in unwanted if is_kept(key, host["keep"])}

    labels: dict[str, str | None] = {key: value for key, value in wanted.items() if node.labels.get(key) != value}
    managed = wanted.keys() - NEVER_REMOVED
    written = {key for key in managed if key in labels or key in record.written or is_discovered(key)}
    updated = Record(
        frozenset(written | (kept & record.written)), frozenset(managed - written | (kept & record.adopted))
    )
    labels.update(dict.fromkeys(unwanted - kept))
    annotations = {} if updated == record else {ANNOTATION: _write_record(updated)}
    return Plan(node, dict(sorted(labels.items())), annotations, notes)


def _wanted(node: Node, host: dict) -> tuple[dict[str, str], list[str]]:
    wanted, notes = dict(host["labels"]), []
    for key in KUBELET_FACTS:
        if key in wanted and wanted[key] != node.labels.get(key):
            raise AinicError(f"{key} is the kubelet's, and differs on the Node. Take it out of node_labels")
    for key, spelling in host["kubespray_spellings"].items():
        if node.labels.get(key) == spelling:
            wanted[key] = spelling
            notes.append(f'{key} keeps Kubespray\'s spelling {spelling}. Quote it in the inventory: "{spelling}"')
    return wanted, notes


def _read_record(node: Node) -> Record:
    if ANNOTATION not in node.annotations:
        return Record()
    try:
        stored = json.loads(node.annotations[ANNOTATION])
        if stored["version"] == ANNOTATION_VERSION and all(isinstance(stored[name], list) for name in Record._fields):
            return Record(frozenset(stored["written"]), frozenset(stored["adopted"]))
    except (ValueError, LookupError, TypeError):
        pass
    raise AinicError(
        f"The Node's annotation {ANNOTATION} is damaged or from a later release. "
        f"Upgrade the collection, or remove it: kubectl annotate node NODE {ANNOTATION}-"
    )


def _write_record(record: Record) -> str | None:
    if record == Record():
        return None
    stored = {"version": ANNOTATION_VERSION, "written": sorted(record.written), "adopted": sorted(record.adopted)}
    return json.dumps(stored, separators=(",", ":"))
