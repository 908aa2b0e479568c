"""Send systemd a message, as in sd_notify(3). It imports little, so that a message can go out before the rest loads."""

from __future__ import annotations

import contextlib
import os
import socket

IS_ALIVE = "WATCHDOG=1"
# The unit gives a stop only seconds, which a slow API server would use up.
NEEDS_TIME = "EXTEND_TIMEOUT_USEC=30000000"


def notify(message: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if address:
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
            # A leading @ stands for the abstract namespace.
            line.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
