"""Install the bundle and run it. The test starts this in a new network namespace."""

import fcntl
import json
import shutil
import socket
import struct
import subprocess
import sys
import tarfile
import venv

from .controller import DEPENDENCIES
from .expected import pollara_labels
from .hosts import Host, cards
from .lab import start_lab

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def install(bundle, target, env):
    return subprocess.run(
        [sys.executable, bundle / "install.py", target], env=env, capture_output=True, text=True, check=False
    )


def versions(environment):
    (packages,) = environment.glob("lib/*/site-packages")
    manifest = json.loads((packages / "ansible_collections/kubernetes/core/MANIFEST.json").read_text())
    return [path.name for path in packages.glob("ansible_core-*")], manifest["collection_info"]["version"]


def main(archive, own_wheels):
    assert [name for _index, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))

    with start_lab() as lab:
        controller = lab.controller()
        del controller.env["ANSIBLE_COLLECTIONS_PATH"]
        with tarfile.open(archive) as file:
            file.extractall(controller.folder / "unpacked", filter="data")
        (bundle,) = (controller.folder / "unpacked").iterdir()

        # An environment that, like Kubespray's, already has an older ansible-core and kubernetes.core.
        existing = controller.folder / "existing"
        venv.create(existing, with_pip=True)
        pip = [existing / "bin/python", "-m", "pip", "--isolated", "--quiet"]
        subprocess.run([*pip, "install", "--no-index", "--find-links", own_wheels, "ansible-core"], check=True)
        shutil.copytree(DEPENDENCIES, next(existing.glob("lib/*/site-packages")), dirs_exist_ok=True)
        own_versions = versions(existing)

        hosts = controller.build([Host("node1", cards(8))])
        controller.set_inventory(hosts, ainic_kubeconfig=str(lab.cluster.kubeconfig))
        for target in (controller.folder / "new", existing):
            done = install(bundle, target, controller.env)
            assert done.returncode == 0, done.stdout + done.stderr
            lab.cluster.delete_nodes()
            lab.cluster.join(hosts)
            controller.program = target / "bin/ansible-playbook"
            print(controller.run().summary[0])
            assert lab.cluster.labels("node1") == pollara_labels(8)
        assert versions(existing) == own_versions != versions(controller.folder / "new")

        next((bundle / "wheels").iterdir()).write_text("damaged")
        assert "checksum" in install(bundle, controller.folder / "refused", controller.env).stderr
        assert not (controller.folder / "refused").exists()


if __name__ == "__main__":
    main(*sys.argv[1:])
