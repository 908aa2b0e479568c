"""Find each host's Node, and make sure that it is the same machine."""

from __future__ import annotations

from typing import NamedTuple

from .._errors import AinicError

# What boards report when their maker set no UUID.
PLACEHOLDER_IDS = {"0" * 32, "f" * 32, "03000200040005000006000700080009", "00020003000400050006000700080009"}


class Identity(NamedTuple):
    system_uuid: str
    machine_id: str
    boot_id: str

    @classmethod
    def of(cls, *ids: str | None) -> Identity:
        plain = ((text or "").strip().lower().replace("-", "") for text in ids)
        return cls(*("" if text in PLACEHOLDER_IDS else text for text in plain))


class Node(NamedTuple):
    name: str
    resource_version: str
    labels: dict[str, str]
    annotations: dict[str, str]
    identity: Identity

    @classmethod
    def of(cls, manifest: dict) -> Node:
        metadata, info = manifest["metadata"], manifest.get("status", {}).get("nodeInfo", {})
        return cls(
            metadata["name"],
            metadata["resourceVersion"],
            metadata.get("labels", {}),
            metadata.get("annotations", {}),
            Identity.of(info.get("systemUUID"), info.get("machineID"), info.get("bootID")),
        )


def host_identity(host: dict) -> Identity:
    return Identity.of(host["system_uuid"], host["machine_id"], host["boot_id"])


def candidate_names(host: dict) -> list[str]:
    return list(dict.fromkeys(name.lower() for name in host["node_names"] or [host["name"]]))


def difference(host: Identity, node: Identity) -> str | None:
    """Say how the two are known to be different machines."""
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


def check_same_machine(host: dict, node: Node) -> None:
    reason = difference(host_identity(host), node.identity)
    if reason:
        raise AinicError(f"Node {node.name} is another machine: {reason}. Is this the right cluster?")


class NodeIndex:
    def __init__(self, nodes: list[Node]) -> None:
        self._by_name = {node.name: node for node in nodes}
        self._by_uuid: dict[str, list[Node]] = {}
        self._by_machine_id: dict[str, list[Node]] = {}
        self._by_machine_id_without_uuid: dict[str, list[Node]] = {}
        for node in nodes:
            self._by_uuid.setdefault(node.identity.system_uuid, []).append(node)
            self._by_machine_id.setdefault(node.identity.machine_id, []).append(node)
            if not node.identity.system_uuid:
                self._by_machine_id_without_uuid.setdefault(node.identity.machine_id, []).append(node)

    def find(self, host: dict) -> Node | None:
        identity = host_identity(host)
        named = [self._by_name[name] for name in candidate_names(host) if name in self._by_name]
        if named and not difference(identity, named[0].identity):
            return named[0]
        twins = self._by_uuid.get(identity.system_uuid, []) if identity.system_uuid else []
        # A name that belongs to another machine hints at the wrong cluster: a machine ID is too weak to overrule that.
        if not twins and not named and identity.machine_id:
            index = self._by_machine_id_without_uuid if identity.system_uuid else self._by_machine_id
            twins = index.get(identity.machine_id, [])
        if len(twins) == 1:
            return twins[0]
        if named:
            check_same_machine(host, named[0])
        if twins:
            raise AinicError(
                f"{len(twins)} Nodes have this host's ID, such as {twins[0].name} and {twins[1].name}. "
                "Set ainic_node_name"
            )
        return None
