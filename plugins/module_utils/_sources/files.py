"""Read sysfs and procfs, where any file may vanish or fail."""

from __future__ import annotations

import os

from .._errors import AinicError

PLACEHOLDERS = ("", "n/a", "na", "unknown", "-")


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


def read_text(path: str) -> str | None:
    try:
        return read_required(path)
    except AinicError:
        return None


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
