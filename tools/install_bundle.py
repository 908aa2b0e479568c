"""Install nicfleet.ainic from this folder, with no network, into a new or an existing virtual environment."""

from __future__ import annotations

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
OLDEST_KUBERNETES_CORE = (5, 4)


def verify_checksums() -> None:
    for line in (BUNDLE / "SHA256SUMS").read_text().splitlines():
        checksum, name = line.split("  ", 1)
        if not (BUNDLE / name).is_file() or hashlib.sha256((BUNDLE / name).read_bytes()).hexdigest() != checksum:
            sys.exit(f"{name} does not match its checksum. Copy the bundle again.")


def ask(python: Path | str, expression: str) -> str:
    return subprocess.check_output([python, "-I", "-c", f"import sysconfig; print({expression})"], text=True).strip()


def has_usable_kubernetes_core(collections: Path) -> bool:
    manifest = collections / "kubernetes/core/MANIFEST.json"
    if not manifest.exists():
        return False
    version = json.loads(manifest.read_text())["collection_info"]["version"]
    return tuple(map(int, version.split(".")[:2])) >= OLDEST_KUBERNETES_CORE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="the virtual environment's folder; it is made if need be")
    environment = parser.parse_args().environment.resolve()
    verify_checksums()

    python = environment / "bin/python"
    needed = ".".join((BUNDLE / "PYTHON_VERSION").read_text().split(".")[:2])
    found = ask(python if python.exists() else sys.executable, "sysconfig.get_python_version()")
    if found != needed:
        sys.exit(f"This bundle is for Python {needed}, not {found}. Build one with PYTHON_VERSION={found}.")
    if not python.exists():
        venv.create(environment, symlinks=True)

    # pip runs from its wheel, as not every Python has one. It leaves a package that is already there as it is.
    pip = [str(python), "-I", f"{next((BUNDLE / 'wheels').glob('pip-*.whl'))}/pip", "--isolated", "install", "--quiet"]
    requirements = ["ansible-core", "-r", str(BUNDLE / "ansible_collections/nicfleet/ainic/requirements.txt")]
    if subprocess.call([*pip, "--no-index", "--find-links", str(BUNDLE / "wheels"), *requirements]):
        sys.exit("pip could not install the wheels. Was the bundle built for this platform?")

    collections = Path(ask(python, "sysconfig.get_path('purelib')")) / "ansible_collections"
    for name in ["nicfleet/ainic", *([] if has_usable_kubernetes_core(collections) else ["kubernetes/core"])]:
        shutil.rmtree(collections / name, ignore_errors=True)
        shutil.copytree(BUNDLE / "ansible_collections" / name, collections / name)
    print(f"Installed. Run: {environment}/bin/ansible-playbook -i INVENTORY nicfleet.ainic.label_nics")


if __name__ == "__main__":
    main()
