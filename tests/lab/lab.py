"""Start the whole lab in a temporary folder, and end it again."""

import contextlib
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .cluster import Cluster
from .controller import Controller, install_collection
from .processes import QUICK_PYTHON
from .sshd import Sshd


@dataclass
class Lab:
    folder: Path
    collections: Path
    sshd: Sshd
    cluster: Cluster
    # For every Python, on the controller and on the hosts.
    env: dict[str, str]

    def controller(self):
        controller = Controller(Path(tempfile.mkdtemp(dir=self.folder, prefix="run")), self.collections, self.sshd)
        controller.env.update(self.env)
        return controller


def install_quick_python(folder):
    folder.mkdir()
    shutil.copy(QUICK_PYTHON, folder / "sitecustomize.py")
    return {"PYTHONPATH": str(folder)}


@contextlib.contextmanager
def start_lab(quick_python=False):
    # In /tmp whatever TMPDIR says, because the path of an SSH control socket must be short.
    with tempfile.TemporaryDirectory(prefix="ainic-", dir="/tmp") as name:
        folder = Path(name)
        collections = install_collection(folder / "collections")
        env = install_quick_python(folder / "python") if quick_python else {}
        with Sshd(folder / "ssh", env) as sshd, Cluster(folder / "cluster") as cluster:
            yield Lab(folder, collections, sshd, cluster, env)
