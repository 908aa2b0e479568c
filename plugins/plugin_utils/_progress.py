"""One line of progress: redrawn on a terminal, and repeated now and then in a log."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable
from typing import TextIO

REDRAW_SECONDS = 0.2
LOG_SECONDS = 30
ERASE_LINE = "\x1b[K"


class Progress:
    def __init__(
        self, log: Callable[[str], None], terminal: TextIO | None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._log, self._terminal, self._clock = log, terminal, clock
        self._name = ""
        self._total = self._done = 0
        self._started = self._told = clock()
        self._is_drawn = False

    def start(self, name: str, total: int) -> None:
        """`total` is the number of hosts, or 0 for a task that runs once."""
        # The free strategy starts a task anew for each host.
        if name != self._name:
            self._name, self._total, self._done = name, total, 0
            self._started = self._clock()
            self._tell(is_new=True)

    def advance(self) -> None:
        self._done += 1
        self._tell(is_new=False)

    def clear(self) -> None:
        if self._terminal and self._is_drawn:
            self._terminal.write(ERASE_LINE)
            self._terminal.flush()
            self._is_drawn = False

    def _tell(self, is_new: bool) -> None:
        waited = self._clock() - self._told
        if self._terminal and (is_new or waited >= REDRAW_SECONDS):
            # The cursor goes back, so that a warning takes the line's place.
            self._terminal.write(f"{ERASE_LINE}{self._line()[: shutil.get_terminal_size().columns - 1]}\r")
            self._terminal.flush()
            self._is_drawn = True
        elif not self._terminal and waited >= LOG_SECONDS:
            self._log(self._line())
        else:
            return
        self._told = self._clock()

    def _line(self) -> str:
        if not self._total:
            return self._name
        done = min(self._done, self._total)
        line = f"{self._name}: {done} of {self._total} hosts"
        if not 0 < done < self._total:
            return line
        left = (self._clock() - self._started) / done * (self._total - done)
        return f"{line}, about {left:.0f} s left" if left < 100 else f"{line}, about {left / 60:.0f} min left"
