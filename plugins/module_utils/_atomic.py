"""Replace a file in one step, or lock a folder, with or without Ansible at hand."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterable, Iterator

from ._errors import AinicError


def read_file(path: str, most_mib: int | None = None) -> bytes | None:
    try:
        with open(path, "rb") as file:
            content = file.read(-1 if most_mib is None else most_mib * 2**20 + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise AinicError(f"Cannot read {path}: {error.strerror}") from error
    if most_mib is not None and len(content) > most_mib * 2**20:
        raise AinicError(f"{path} is larger than the limit of {most_mib} MiB")
    return content


def update_file(path: str, content: bytes | None, write: bool = True) -> bool:
    """Give the file this content, or remove it for None. Return whether it differed."""
    if read_file(path) == content:
        return False
    if write and content is None:
        with _writing(path):
            os.unlink(path)
    elif write and content is not None:
        replace_file(path, [content])
    return True


@contextlib.contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AinicError(f"Cannot write {path}: {error.strerror}") from error


@contextlib.contextmanager
def _readable_by_all() -> Iterator[None]:
    """NFD's worker does not run as root, and hardened hosts have a umask that would lock it out."""
    umask = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(umask)


def make_folder(path: str) -> None:
    with _writing(path), _readable_by_all():
        os.makedirs(path, exist_ok=True)


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """Wait until no one else holds the folder's lock. A process that dies gives it up."""
    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def replace_file(path: str, pieces: Iterable[bytes]) -> None:
    folder, name = os.path.split(path)
    make_folder(folder)
    # NFD and systemd ignore dot-files.
    draft = os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        with _writing(path), _readable_by_all():
            with open(draft, "wb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
