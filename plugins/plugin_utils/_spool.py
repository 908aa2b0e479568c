"""Where the role's steps leave data for each other.

Variables would do, but Ansible copies and templates those, which is slow for thousands of hosts.
The folder is private to the run, and Ansible removes it at exit. It never holds a credential.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible import constants


class Spool:
    def __init__(self, task: Any) -> None:
        self._folder = Path(constants.DEFAULT_LOCAL_TMP) / f"ainic-{task.get_play()._uuid}"
        self._turn = self._folder.with_suffix(".turn")

    def _path(self, kind: str, name: object) -> Path:
        return self._folder / kind / f"{quote(str(name), safe='')}.json"

    def save(self, kind: str, name: object, data: dict) -> None:
        path = self._path(kind, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Under the free strategy, another host may be reading.
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(data))
        draft.replace(path)

    def load(self, kind: str, name: object) -> dict:
        return dict(json.loads(self._path(kind, name).read_bytes()))

    def load_all(self, kind: str) -> list[dict]:
        try:
            return [json.loads(path.read_bytes()) for path in (self._folder / kind).glob("*.json")]
        except FileNotFoundError:
            return []  # Under the free strategy, another host has just finished the run.

    def once(self, name: str, compute: Callable[[], str]) -> str:
        """Let the first caller compute a text while the others wait for it."""
        self._folder.mkdir(exist_ok=True)
        with (self._folder / name).open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            stored = file.read()
            if not stored:
                stored = json.dumps(compute())
                file.write(stored)
        return str(json.loads(stored))

    def offer_turn(self) -> None:
        self._turn.unlink(missing_ok=True)

    def take_turn(self) -> bool:
        """True for the first caller only."""
        try:
            self._turn.touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
