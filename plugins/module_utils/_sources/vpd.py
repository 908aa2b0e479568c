"""Parse PCI Vital Product Data (VPD), the nameplate that a card carries."""

from __future__ import annotations

import functools
import os
from typing import NamedTuple

IDENTIFIER_TAG = 0x82
READ_ONLY_TAG = 0x90
SWITCH_MANAGER = b"SMDL=SW_MNG"
CACHED_CARDS = 64


class Nameplate(NamedTuple):
    # The SKU is the maker's part number.
    sku: str | None = None
    product_name: str | None = None
    serial_number: str | None = None


def read_vpd(path: str) -> Nameplate:
    identifier, read_only = _sections(path)
    found = _keywords(read_only or b"")
    raw = (found.get(b"PN"), identifier, found.get(b"SN"))
    return Nameplate(*(None if text is None else text.decode(errors="replace").strip("\0 ") for text in raw))


def manages_switches(path: str) -> bool | None:
    """Whether it is the NIC through which NVSwitches are managed. None if its VPD cannot be read."""
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return _manages_switches(path, stat.st_ino, stat.st_mtime_ns)


# The agent asks at each scan of the bus. A card that is replaced gets a new file.
@functools.lru_cache(CACHED_CARDS)
def _manages_switches(path: str, *_file_identity: int) -> bool | None:
    _identifier, read_only = _sections(path)
    return None if read_only is None else SWITCH_MANAGER in read_only


def _sections(path: str) -> tuple[bytes | None, bytes | None]:
    """The identifier and the read-only section. VPD comes off the card a word at a time, so no more is read."""
    bodies: dict[int, bytes] = {}
    try:
        with open(path, "rb", buffering=0) as file:
            for expected_tag in (IDENTIFIER_TAG, READ_ONLY_TAG):
                header = file.read(3)
                if len(header) < 3 or header[0] != expected_tag:
                    break
                length = int.from_bytes(header[1:], "little")
                body = file.read(length)
                if len(body) < length:
                    break
                bodies[expected_tag] = body
    except OSError:
        return None, None
    return bodies.get(IDENTIFIER_TAG), bodies.get(READ_ONLY_TAG)


def _keywords(body: bytes) -> dict[bytes, bytes]:
    found = {}
    while len(body) >= 3 and len(body) >= 3 + body[2]:
        end = 3 + body[2]
        found[body[:2]] = body[3:end]
        body = body[end:]
    return found
