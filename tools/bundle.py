"""`make bundle`: pack the collection and all that it needs for a controller with no internet."""

from __future__ import annotations

import argparse
import hashlib
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
# The lab's copy, which the tests ran against.
KUBERNETES_CORE = Path(sys.prefix) / "collections/ansible_collections/kubernetes/core"
# pip reads a dependency's conditions for the Python that it runs on, and would miss what only an older one needs.
REQUIREMENTS = ["ansible-core>=2.18", "pip", "typing-extensions", "-r", str(CHECKOUT / "requirements.txt")]


def compatible_platforms(tag: str) -> list[str]:
    """pip does not know that a wheel for an older glibc works on a newer one."""
    linux = re.fullmatch(r"manylinux_2_(\d+)_(.+)", tag)
    if not linux:
        return [tag]
    return [*(f"manylinux_2_{minor}_{linux[2]}" for minor in range(int(linux[1]), 16, -1)), f"manylinux2014_{linux[2]}"]


def add_wheels(folder: Path, python_version: str, tag: str) -> None:
    platforms = [f"--platform={name}" for name in compatible_platforms(tag)]
    download = ["download", "--quiet", "--only-binary=:all:", f"--python-version={python_version}", *platforms]
    subprocess.run([sys.executable, "-m", "pip", *download, "--dest", folder, *REQUIREMENTS], check=True)


def add_collections(folder: Path, scratch: Path) -> str:
    """Return this collection's name and version."""
    build = [f"{sys.prefix}/bin/ansible-galaxy", "collection", "build", str(CHECKOUT), f"--output-path={scratch}"]
    subprocess.run(build, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    (tarball,) = scratch.glob("*.tar.gz")
    with tarfile.open(tarball) as collection:
        collection.extractall(folder / "nicfleet/ainic", filter="data")
    shutil.copytree(KUBERNETES_CORE, folder / "kubernetes/core", ignore=shutil.ignore_patterns("__pycache__"))
    return tarball.name.removesuffix(".tar.gz")


def add_checksums(folder: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder)}\n" for path in files]
    (folder / "SHA256SUMS").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python-version", required=True)
    parser.add_argument("--platform", default=f"manylinux_2_28_{platform.machine()}")
    parser.add_argument("--output", type=Path, default=CHECKOUT / "dist")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "bundle"
        release = add_collections(folder / "ansible_collections", Path(scratch))
        add_wheels(folder / "wheels", options.python_version, options.platform)
        shutil.copy(CHECKOUT / "tools/install_bundle.py", folder / "install.py")
        (folder / "PYTHON_VERSION").write_text(options.python_version)
        add_checksums(folder)
        options.output.mkdir(parents=True, exist_ok=True)
        path = options.output / f"{release}-py{options.python_version}-{options.platform}.tar.gz"
        with tarfile.open(path, "w:gz") as archive:
            archive.add(folder, "nicfleet-ainic")
    print(path)


if __name__ == "__main__":
    main()
