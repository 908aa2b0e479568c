"""Parse PCI Vital Product Data (VPD), the nameplate that a card carries."""

from __future__ import annotations

from typing import NamedTuple

IDENTIFIER_TAG = 0x82
READ_ONLY_TAG = 0x90
KEYWORDS = {b"PN": "sku", b"SN": "serial_number"}


class Nameplate(NamedTuple):
    # The SKU is the maker's part number.
    sku: str | None = None
    product_name: str | None = None
    serial_number: str | None = None


def read_vpd(path: str) -> Nameplate:
    found: dict[str, bytes] = {}
    try:
        # VPD comes off the card a word at a time, so read only up to the fields that matter.
        with open(path, "rb", buffering=0) as file:
            for expected_tag in (IDENTIFIER_TAG, READ_ONLY_TAG):
                header = file.read(3)
                if len(header) < 3 or header[0] != expected_tag:
                    break
                length = int.from_bytes(header[1:], "little")
                body = file.read(length)
                if len(body) < length:
                    break
                found.update({"product_name": body} if expected_tag == IDENTIFIER_TAG else _keywords(body))
    except OSError:
        return Nameplate()
    return Nameplate(**{field: raw.decode(errors="replace").strip("\0 ") for field, raw in found.items()})


def _keywords(body: bytes) -> dict[str, bytes]:
    found = {}
    while len(body) >= 3 and len(body) >= 3 + body[2]:
        end = 3 + body[2]
        if body[:2] in KEYWORDS:
            found[KEYWORDS[body[:2]]] = body[3:end]
        body = body[end:]
    return found
