"""Read in a child process, because no signal frees a process that waits for a hung device."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
from collections.abc import Callable
from typing import TypeVar

from .._deadline import time_limit
from .._errors import AinicError

T = TypeVar("T")


def read_in_child(read: Callable[[], T], seconds: float) -> T:
    ours, theirs = os.pipe()
    child = os.fork()
    if not child:
        try:
            _answer(read, theirs)
        finally:
            os._exit(0)
    os.close(theirs)
    message = f"Reading /sys and /proc did not finish in {seconds:g} seconds. A device or its driver may hang"
    try:
        with open(ours, "rb") as pipe, time_limit(seconds, message):
            answer: T | Exception = pickle.load(pipe)
    except EOFError:
        raise AinicError("The process that reads /sys and /proc was killed") from None
    finally:
        with contextlib.suppress(OSError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, os.WNOHANG)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer(read: Callable[[], object], pipe: int) -> None:
    # A child that is stuck must not hold the SSH session open.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    try:
        answer = read()
    except Exception as error:
        answer = error
    with open(pipe, "wb") as file:
        pickle.dump(answer, file)
