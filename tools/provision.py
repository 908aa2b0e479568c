"""Install one of the lab's environments below .lab/: python -m tools.provision NAME. Only `machine` needs root."""

from __future__ import annotations

import asyncio
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import rattler

from tools import guest_image
from tools.debian_packages import unpack_packages

CHECKOUT = Path(__file__).resolve().parent.parent

CONDA_PACKAGES = {
    # Python 3.9 is what the simulated hosts run.
    "servers": [
        "etcd",
        "kubernetes-server 1.34.*",
        "kubernetes-client 1.34.*",
        "openssh",
        "nss_wrapper",
        "git",
        "python 3.9.*",
    ],
    "browser": ["firefox", "geckodriver", "gtk3", "alsa-lib", "dbus", "xorg-libxtst", "nss"],
    "oldest": ["python 3.11.*", "pip"],
    "newest": ["python 3.15.*", "pip"],
}

# conda-forge does not have these.
DEBIAN_PACKAGES = ["sudo", "systemd", "libsystemd-shared"]

TEST_PACKAGES = ["pytest~=9.2", "pytest-xdist~=3.9", "hypothesis~=6.179"]
LINT_PACKAGES = ["ruff~=0.17.0", "mypy~=2.5", "types-PyYAML", "ansible-lint~=27.1.0"]
PIP_PACKAGES = {
    # From 2.18.20, Ansible warns about its own check of any role's arguments.
    "oldest": ["ansible-core==2.18.19", "kubernetes==28.1.0", "PySocks", *TEST_PACKAGES],
    # With a later cryptography, every command of ansible-core warns about its own use of DSA.
    "newest": [
        "ansible-core~=2.22.0",
        "cryptography<51",
        "kubernetes~=37.0",
        "selenium~=4.35",
        *TEST_PACKAGES,
        *LINT_PACKAGES,
    ],
}

# These releases of the `ansible` package hold kubernetes.core 5.4.1 and 6.6.0.
ANSIBLE_RELEASE = {"oldest": "11.13.0", "newest": "15.1.0"}


async def install_conda_packages(prefix: Path, specs: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


def install_controller(prefix: Path, name: str) -> None:
    pip = [str(prefix / "bin/python"), "-m", "pip", "--quiet"]
    subprocess.run([*pip, "install", "--root-user-action=ignore", *PIP_PACKAGES[name]], check=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*pip, "download", "--no-deps", "-d", folder, f"ansible=={ANSIBLE_RELEASE[name]}"], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            members = [member for member in wheel.namelist() if member.startswith("ansible_collections/kubernetes/")]
            wheel.extractall(prefix / "collections", members)


def main(name: str) -> None:
    prefix = CHECKOUT / ".lab" / name
    print(f"Installing .lab/{name}", flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    if name == "debian":
        unpack_packages(prefix, DEBIAN_PACKAGES)
    elif name == "machine":
        guest_image.build(prefix)
    else:
        asyncio.run(install_conda_packages(prefix, CONDA_PACKAGES[name]))
    if name in PIP_PACKAGES:
        install_controller(prefix, name)


if __name__ == "__main__":
    main(sys.argv[1])
