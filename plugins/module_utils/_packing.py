"""Records as short text. The controller holds thousands, and each fork of Ansible pays for their size."""

from __future__ import annotations

import base64
import json
import sys
import zlib
from collections.abc import Mapping
from typing import Any

# The best of zlib's fast levels.
EFFORT = 3
# A fleet's text is compressed this many characters at a time, to spare a second copy of it.
PIECE = 2**20


def pack(record: Mapping[str, object]) -> str:
    text = json.dumps(record)
    compressor = zlib.compressobj(EFFORT)
    pieces = [compressor.compress(text[start : start + PIECE].encode()) for start in range(0, len(text), PIECE)]
    return base64.b64encode(b"".join([*pieces, compressor.flush()])).decode()


def unpack(packed: str, to_keep: bool = False) -> Any:
    """Records that are to be kept share their equal texts, which saves memory in a fleet's report."""
    return json.loads(zlib.decompress(base64.b64decode(packed)), object_hook=_sharing_texts if to_keep else None)


def _sharing_texts(record: dict[str, Any]) -> dict[str, Any]:
    return {sys.intern(key): sys.intern(value) if isinstance(value, str) else value for key, value in record.items()}
