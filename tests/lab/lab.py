"""Start the whole lab in a temporary folder, and end it again."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .cluster import Cluster
from .controller import Controller, install_collection
from .sshd import Sshd


@dataclass
class Lab:
    folder: Path
    collections: Path
    sshd: Sshd
    cluster: Cluster

    def controller(self):
        return Controller(Path(tempfile.mkdtemp(dir=self.folder, prefix="run")), self.collections, self.sshd)


@contextlib.contextmanager
def start_lab():
    # In /tmp whatever TMPDIR says, because the path of an SSH control socket must be short.
    with tempfile.TemporaryDirectory(prefix="ainic-", dir="/tmp") as name:
        folder = Path(name)
        collections = install_collection(folder / "collections")
        with Sshd(folder / "ssh") as sshd, Cluster(folder / "cluster") as cluster:
            yield Lab(folder, collections, sshd, cluster)
