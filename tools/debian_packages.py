"""Unpack Debian packages into a folder, so that the machine stays as it is."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path


def unpack_packages(prefix: Path, packages: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}", f"-oDir::Cache={folder}", "-oAPT::Sandbox::User=root"]
        Path(folder, "partial").mkdir()
        for words in (["update"], ["download", *packages]):
            subprocess.run([*apt, *words], cwd=folder, check=True)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, prefix], check=True)
