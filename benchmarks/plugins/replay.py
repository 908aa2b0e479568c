"""A connection that answers every module with a recorded reply, for fleets too large to simulate over SSH."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: replay
short_description: Answer every module with a file of the folder REPLAY_FOLDER
description:
  - The files are numbered from 0, and the hosts node0, node1 and so on take them in turn.
  - The text HOSTNAME in a file becomes the host's name, and RACKNAME that of its rack.
extends_documentation_fragment: [connection_pipelining]
"""
RACK_SIZE = 32


class Connection(ConnectionBase):
    transport = "replay"
    has_pipelining = True

    def exec_command(self, cmd: str, in_data: Any = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        name, folder = self._play_context.remote_addr, os.environ["REPLAY_FOLDER"]
        number = int(name.removeprefix("node"))
        reply = Path(folder, str(number % len(os.listdir(folder)))).read_text()
        return 0, reply.replace("HOSTNAME", name).replace("RACKNAME", f"rack{number // RACK_SIZE}").encode(), b""

    def _connect(self) -> Connection:
        return self

    def put_file(self, in_path: str, out_path: str) -> None:
        raise NotImplementedError("replay needs pipelining")

    fetch_file = put_file

    def close(self) -> None:
        pass
