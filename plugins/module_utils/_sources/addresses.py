"""Find a RoCE port's address. The kernel keeps each as a GID (global identifier), in a table of the RDMA port."""

from __future__ import annotations

import itertools
import os

from .files import read_text

UNUSED = "0000:0000:0000:0000:0000:0000:0000:0000"
# IPv6's link-local addresses, which every port has, and IPv4's.
NOT_ROUTABLE = ("fe8", "fe9", "fea", "feb", "0000:0000:0000:0000:0000:ffff:a9fe:")
# A whole table is slow to read. The kernel fills it from the start, so this many unused entries in a row end it.
LONGEST_GAP = 16


def has_table(rdma_port: str) -> bool:
    return read_text(f"{rdma_port}/gids/0") is not None


def routable_gid(root: str, rdma_port: str, interface: str) -> str | None:
    """The path of the first that is the host's own."""
    gap = 0
    for index in itertools.count():
        path = f"{rdma_port}/gids/{index}"
        gid = read_text(path) or UNUSED
        gap = gap + 1 if gid == UNUSED else 0
        if gap == LONGEST_GAP:
            break
        if not (gap or gid.startswith(NOT_ROUTABLE)) and _is_of_host(root, interface_of(rdma_port, index), interface):
            return path
    return None


def next_gid(rdma_port: str) -> str:
    """The path of the entry that a new address would get."""
    paths = (f"{rdma_port}/gids/{index}" for index in itertools.count())
    return next(path for path in paths if read_text(path) in (None, UNUSED))


def interface_of(rdma_port: str, index: int = 0) -> str | None:
    return read_text(f"{rdma_port}/gid_attrs/ndevs/{index}")


def _is_of_host(root: str, name: str | None, own: str) -> bool:
    """A bond or VLAN is virtual. A pod's interface is not listed, though one of the host's NICs may have its name."""
    if name is None or name == own:
        return name is not None
    listed = f"{root}/sys/class/net/{name}"
    return os.path.isdir(listed) and not os.path.lexists(f"{listed}/device")
