"""What tells whether a host's agent is of this release. It is worked out once, before Ansible forks its workers."""

from __future__ import annotations

import hashlib
from pathlib import Path

SOURCES = sorted((Path(__file__).parents[1] / "module_utils").rglob("*.py"))
CODE_DIGEST = hashlib.sha256(b"\0".join(path.read_bytes() for path in SOURCES)).hexdigest()
