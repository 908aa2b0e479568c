"""Find each host's Node, and make sure that it is the same machine."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._errors import AinicError
from .._model.facts import Identity
from .._rules.faults import FAMILIES
from .._text import printable, shortened
from .ownership import read_records
from .plan import State
from .status import read_statuses
from .taints import Taint, as_labels

CONDITIONS = [family.condition for family in FAMILIES]
HISTORY_ANNOTATION = "nicfleet/history"
SUSPECT_ANNOTATION = "nicfleet/suspect"
LONGEST_MARK = 300
# What boards report when their maker set no UUID.
PLACEHOLDER_IDS = {"0" * 32, "f" * 32, "03000200040005000006000700080009", "00020003000400050006000700080009"}


class Ids(NamedTuple):
    """Spelled so that they can be compared. An unknown one is empty."""

    system_uuid: str
    machine_id: str
    boot_id: str

    @classmethod
    def of(cls, *ids: str | None) -> Ids:
        plain = ((text or "").strip().lower().replace("-", "") for text in ids)
        return cls(*("" if text in PLACEHOLDER_IDS else text for text in plain))

    @classmethod
    def of_host(cls, host: Identity) -> Ids:
        return cls.of(host["system_uuid"], host["machine_id"], host["boot_id"])

    def contradictions(self, other: Ids) -> list[str]:
        return [kind for kind, ours, theirs in zip(self._fields, self, other) if ours and theirs and ours != theirs]


class Node(NamedTuple):
    name: str
    resource_version: str
    labels: dict[str, str]
    annotations: dict[str, str]
    ids: Ids
    taints: list[Taint]
    # The agent's, by their type.
    conditions: dict[str, dict[str, str]]
    is_ready: bool = True

    @classmethod
    def of(cls, manifest: dict[str, Any]) -> Node:
        metadata, status = manifest["metadata"], manifest.get("status", {})
        info = status.get("nodeInfo", {})
        conditions = {entry["type"]: entry for entry in status.get("conditions", [])}
        return cls(
            metadata["name"],
            metadata["resourceVersion"],
            metadata.get("labels", {}),
            metadata.get("annotations", {}),
            Ids.of(info.get("systemUUID"), info.get("machineID"), info.get("bootID")),
            manifest.get("spec", {}).get("taints", []),
            {name: conditions[name] for name in CONDITIONS if name in conditions},
            conditions.get("Ready", {}).get("status") == "True",
        )

    @property
    def history(self) -> str:
        return self.annotations.get(HISTORY_ANNOTATION, "")

    @property
    def suspect(self) -> str:
        if SUSPECT_ANNOTATION not in self.annotations:
            return ""
        reason = " ".join(self.annotations[SUSPECT_ANNOTATION].split())
        return printable(shortened(reason, LONGEST_MARK)) or "no reason given"

    def state(self) -> State:
        return State(
            {**self.labels, **as_labels(self.taints)},
            read_records(self.annotations),
            self.history,
            of_node=True,
            boot_id=self.ids.boot_id,
            suspect=self.suspect,
            statuses=read_statuses(self.annotations),
        )


def candidate_names(host: Identity) -> list[str]:
    return list(dict.fromkeys(name.lower() for name in host["names"]))


def difference(host: Ids, node: Ids) -> str | None:
    """Say how a host and the Node of its name are known to be different machines."""
    if host.boot_id and host.boot_id == node.boot_id:
        return None
    # Machine IDs are often cloned with the disk image, so they count only where a UUID is missing.
    for kind, ours, theirs in (
        ("system UUID", host.system_uuid, node.system_uuid),
        ("machine ID", host.machine_id, node.machine_id),
    ):
        if ours and theirs:
            return None if ours == theirs else f"its {kind} is {theirs}, and the host's is {ours}"
    return None


def is_witness(host: Identity, node: Node) -> bool:
    """Whether this match shows that it is the host's cluster. One shared UUID or cloned disk image does not."""
    ids = Ids.of_host(host)
    equal = [bool(ours) and ours == theirs for ours, theirs in zip(ids, node.ids)]
    return equal[-1] or all(equal[:-1])


class NodeIndex:
    def __init__(self, nodes: list[Node]) -> None:
        self._by_name = {node.name: node for node in nodes}
        self._by_id: dict[str, list[Node]] = {}
        for node in nodes:
            for value in set(filter(None, node.ids)):
                self._by_id.setdefault(value, []).append(node)

    def find(self, host: Identity) -> Node | None:
        ids = Ids.of_host(host)
        named = next((self._by_name[name] for name in candidate_names(host) if name in self._by_name), None)
        reason = named and difference(ids, named.ids)
        if named and not reason:
            return named
        # A name that belongs to another machine hints at the wrong cluster: a machine ID is too weak to overrule that.
        clues = (ids.boot_id, ids.system_uuid, "" if named else ids.machine_id)
        alike = {node.name: node for clue in clues for node in self._by_id.get(clue, [])}.values()
        # Boards share UUIDs and disk images share machine IDs, so with no name to go by, no ID may differ.
        twins = [node for node in alike if not ids.contradictions(node.ids)]
        if len(twins) == 1:
            return twins[0]
        if named:
            raise AinicError(f"Node {named.name} is another machine: {reason}. Is this the right cluster?")
        if twins:
            raise AinicError(
                f"{len(twins)} Nodes have this host's ID, such as {twins[0].name} and {twins[1].name}. "
                "Set ainic_node_name"
            )
        for node in alike:
            if ids.contradictions(node.ids) == ["boot_id"]:
                raise AinicError(
                    f"Node {node.name} has this host's IDs, but another boot ID. "
                    "If the host has just rebooted, wait for its kubelet, or set ainic_node_name"
                )
        return None
