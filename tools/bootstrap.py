"""Install py-rattler, which installs all the rest, into .lab/bootstrap."""

from __future__ import annotations

import importlib.util
import subprocess
import sys
import tempfile
import venv

with tempfile.TemporaryDirectory() as folder:
    python = sys.executable
    if not importlib.util.find_spec("pip"):
        venv.create(folder, with_pip=True)
        python = f"{folder}/bin/python"
    install = ["install", "--quiet", "--target", ".lab/bootstrap", "py-rattler~=0.30.0"]
    subprocess.run([python, "-m", "pip", *install], check=True)
