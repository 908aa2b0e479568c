"""Other ways to install. All other tests use the tarball."""

import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.lab.controller import BIN, DEPENDENCIES, galaxy
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.processes import CHECKOUT, SERVERS


def test_the_tarball_holds_what_runs_and_its_documentation(controller):
    assert sorted(path.name for path in controller.collection.iterdir() if path.is_dir()) == [
        *("deploy", "docs", "inventory.example", "meta", "playbooks", "plugins", "roles")
    ]
    names = {
        "module": ["ainic_facts", "k8s_node_labels", "nfd_labels"],
        "filter": ["nic_labels", "desired_labels", "cluster_groups", "kubespray_groups"],
        "role": ["label_nodes"],
    }
    for kind, plugins in names.items():
        command = [BIN / "ansible-doc", "-t", kind, *(f"nicfleet.ainic.{name}" for name in plugins)]
        done = subprocess.run(
            command, env=controller.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
        )
        assert done.stdout.count("type: ") > len(plugins)
        assert "nicfleet" not in done.stderr


def test_it_installs_from_a_git_url(fleet, controller, cluster):
    repository = controller.folder / "repository"
    shutil.copytree(CHECKOUT, repository, ignore=shutil.ignore_patterns(".*", "dist", "__pycache__"))
    git = [SERVERS / "bin/git", "-C", repository, "-c", "user.name=lab", "-c", "user.email=lab@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "lab"]):
        subprocess.run([*git, *arguments], env=controller.env, check=True, capture_output=True)
    galaxy(controller.home, "install", f"git+file://{repository}", "--no-deps", "-p", controller.folder / "from-git")
    fleet(Host("node1", cards(1)))
    controller.run(env={"ANSIBLE_COLLECTIONS_PATH": f"{controller.folder}/from-git:{DEPENDENCIES}"})
    assert cluster.labels("node1") == pollara_labels(1)


@pytest.mark.matrix
def test_the_bundle_installs_and_labels_with_only_loopback(tmp_path):
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    # Only these two steps need the package index.
    build = [
        CHECKOUT / ".lab/newest/bin/python",
        "-m",
        "tools.bundle",
        "--python-version",
        python,
        "--output",
        tmp_path,
    ]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    own_core = f"ansible-core=={version('ansible-core')}"
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "-d", tmp_path / "own", own_core], check=True)

    # As nobody, because an sshd that takes itself for root needs rights that the namespace lacks.
    namespace = ["unshare", "--map-user=65534", "--map-group=65534", "--keep-caps", "--net"]
    command = [*namespace, sys.executable, "-m", "tests.lab.offline", next(tmp_path.glob("*.tar.gz")), tmp_path / "own"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("Nodes: 1 changed") == 2
