"""The code that runs on hosts. It is read on import, which happens once, before Ansible forks its workers."""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "module_utils"
SOURCES = {
    ".".join(("ainic", *path.relative_to(FOLDER).with_suffix("").parts)): path.read_text(encoding="utf-8")
    for path in sorted(FOLDER.rglob("*.py"))
}
# It tells whether a host's agent is of this release.
CODE_DIGEST = hashlib.sha256(json.dumps(SOURCES).encode()).hexdigest()


def _readers() -> str:
    """The argument `code` of read_hardware. An empty source is a package."""
    sources = {name: text for name, text in SOURCES.items() if name.count(".") == 1 or "._sources." in name}
    return base64.b64encode(zlib.compress(json.dumps({**sources, "ainic": "", "ainic._sources": ""}).encode())).decode()


READERS = _readers()
