"""Read sysfs and procfs, where any file may vanish or fail."""

from __future__ import annotations

import os

from .._errors import AinicError

PLACEHOLDERS = ("", "n/a", "na", "unknown", "-")
PAGE_BYTES = 4096


def readable(text: str | None) -> str | None:
    """A placeholder, or text that was damaged on its way, would give a wrong label."""
    if text is None or text.strip().lower() in PLACEHOLDERS:
        return None
    return None if "\ufffd" in text.encode(errors="surrogatepass").decode(errors="replace") else text


def read_required(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip()
    except OSError as error:
        raise AinicError(f"Cannot read {path}: {error.strerror}") from error


def read_bytes(path: str, most: int) -> bytes | None:
    """In one system call, as the agent reads a hundred files a second."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, most)
        finally:
            os.close(descriptor)
    except OSError:
        return None


def read_text(path: str) -> str | None:
    """Take a file of at most a page, as those of sysfs are."""
    content = read_bytes(path, PAGE_BYTES)
    return None if content is None else content.decode(errors="replace").strip()


def read_number(path: str) -> int | None:
    """Read a number that is zero or more. The kernel writes -1 for "unknown"."""
    text = read_text(path) or ""
    return int(text) if text.isdecimal() else None


def list_folder(path: str) -> list[str] | None:
    """List a folder that the kernel omits when it would be empty. None if it cannot be read."""
    try:
        return sorted(os.listdir(path))
    except FileNotFoundError:
        return []
    except OSError:
        return None
