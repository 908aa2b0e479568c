"""A connection that answers every module with one recorded reply, for fleets too large to simulate over SSH."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: replay
short_description: Answer every module with the file in REPLAY_FILE
description: The text HOSTNAME in the file becomes the host's name.
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(ConnectionBase):
    transport = "replay"
    has_pipelining = True

    def exec_command(self, cmd: str, in_data: Any = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        reply = Path(os.environ["REPLAY_FILE"]).read_text()
        return 0, reply.replace("HOSTNAME", self._play_context.remote_addr).encode(), b""

    def _connect(self) -> Connection:
        return self

    def put_file(self, in_path: str, out_path: str) -> None:
        raise NotImplementedError("replay needs pipelining")

    fetch_file = put_file

    def close(self) -> None:
        pass
