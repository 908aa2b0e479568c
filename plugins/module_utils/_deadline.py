"""Give up on work that has no time-out of its own."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Iterator

from ._errors import AinicError


class _Expired(BaseException):
    """Not an Exception, which a library would catch and retry."""


@contextlib.contextmanager
def time_limit(seconds: float, message: str) -> Iterator[None]:
    def expire(*_signal: object) -> None:
        raise _Expired

    handler = signal.signal(signal.SIGALRM, expire)
    outer_timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    except _Expired:
        raise AinicError(message) from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, *outer_timer)
        signal.signal(signal.SIGALRM, handler)
