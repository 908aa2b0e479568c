"""Replace a file in one step, or lock a folder, with or without Ansible at hand."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator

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
    if write:
        try:
            if content is None:
                os.unlink(path)
            else:
                _replace(path, content)
        except OSError as error:
            raise AinicError(f"Cannot write {path}: {error.strerror}") from error
    return True


@contextlib.contextmanager
def _readable_by_all() -> Iterator[None]:
    """NFD's worker does not run as root, and hardened hosts have a umask that would lock it out."""
    umask = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(umask)


def make_folder(path: str) -> None:
    try:
        with _readable_by_all():
            os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise AinicError(f"Cannot write {path}: {error.strerror}") from error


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


def _replace(path: str, content: bytes) -> None:
    folder, name = os.path.split(path)
    make_folder(folder)
    # NFD and systemd ignore dot-files.
    draft = os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        with _readable_by_all(), open(draft, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
