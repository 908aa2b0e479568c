"""Run ansible-playbook as a user would, with the collection installed from its tarball."""

import contextlib
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from .processes import CHECKOUT, HOST_PYTHON, SERVERS
from .sshd import USER

BIN = Path(sys.executable).parent
DEPENDENCIES = BIN.parent / "collections"
LABEL = "nicfleet.ainic.label_nics"
AUDIT = "nicfleet.ainic.audit_nics"
STATUS = "nicfleet.ainic.fleet_status"
WITH_CALLBACK = {"ANSIBLE_STDOUT_CALLBACK": "nicfleet.ainic.summary"}
ROLE = "nicfleet.ainic.label_nodes"


def play(**keywords):
    """A playbook of one's own, which runs the role unless it has tasks."""
    return [{"hosts": "all", "gather_facts": False, **({} if "tasks" in keywords else {"roles": [ROLE]}), **keywords}]


def galaxy(home, *arguments):
    env = {"HOME": str(home), "PATH": f"{BIN}:{SERVERS}/bin:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
    command = [BIN / "ansible-galaxy", "collection", *map(str, arguments)]
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def build_collection(folder):
    folder.mkdir(parents=True, exist_ok=True)
    galaxy(folder, "build", CHECKOUT, "--force", "--output-path", folder)
    return next(folder.glob("nicfleet-ainic-*.tar.gz"))


def install_collection(folder):
    galaxy(folder, "install", build_collection(folder), "--no-deps", "-p", folder)
    return folder


@dataclass
class Run:
    status: int
    output: str

    @property
    def summary(self):
        """The lines of the last summary."""
        block = self.output.rpartition("Show the summary]")[2]
        start = re.search(r'"msg": (\[)', block)
        assert start, self.output
        return json.JSONDecoder().raw_decode(block, start.start(1))[0]

    @property
    def cluster_line(self):
        return next(line for line in self.summary if line.startswith(("Cluster", "FAILED Cluster")))

    @property
    def recap(self):
        """For each host, which of the counts that matter are above 0."""
        rows = re.findall(r"^(\S+) +: (ok=.*)", self.output.rpartition("PLAY RECAP")[2], re.MULTILINE)
        counts = r"(changed|unreachable|failed|ignored)=[1-9]"
        return {host: " ".join(re.findall(counts, row)) or "clean" for host, row in rows}

    def failure_of(self, host):
        lines = [line for line in self.summary if re.match(rf"FAILED (\S+, )*{re.escape(host)}[,: ]", line)]
        assert len(lines) == 1, self.summary
        return lines[0]


class Controller:
    def __init__(self, folder, collections, sshd):
        self.folder = folder
        self.sshd = sshd
        self.collection = collections / "ansible_collections/nicfleet/ainic"
        self.inventory = folder / "inventory"
        self.home = folder / "home"
        for path in (self.inventory, self.home, folder / "tmp"):
            path.mkdir(parents=True, exist_ok=True)
        (folder / "ansible.cfg").touch()
        self.program = BIN / "ansible-playbook"
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{BIN}:{SERVERS}/bin:/usr/bin:/bin",
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_CONFIG": str(folder / "ansible.cfg"),
            "ANSIBLE_COLLECTIONS_PATH": f"{collections}:{DEPENDENCIES}",
            "ANSIBLE_FORKS": "16",
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_REMOTE_USER": USER,
            "ANSIBLE_SSH_COMMON_ARGS": f"-F {sshd.client_config}",
            "ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=30m",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(sshd.sockets),
            "ANSIBLE_PYTHON_INTERPRETER": str(HOST_PYTHON),
            "ANSIBLE_REMOTE_TMP": str(folder / "tmp/remote"),
            # The lab's user stands in for root, and Ansible needs no sudo to become who it is.
            "ANSIBLE_BECOME_USER": USER,
        }

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))
        return file

    def read_json(self, path):
        return json.loads((self.folder / path).read_text())

    def files_containing(self, text, below=""):
        """Search the controller's HOME and temporary files, and the simulated hosts."""
        found = []
        for path in (self.folder / below).rglob("*"):
            with contextlib.suppress(OSError):
                if text.encode() in path.read_bytes():
                    found.append(path)
        return found

    def fact_cache(self):
        """The environment for Kubespray's fact cache."""
        return {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": self.folder / "facts"}

    def without_python_client(self):
        """The environment for a controller that cannot import `kubernetes`."""
        return {"PYTHONPATH": self.write("no-client/kubernetes.py", "raise ImportError").parent}

    def encrypt(self, text, password_file):
        command = [BIN / "ansible-vault", "encrypt", "--vault-password-file", password_file, "--output", "-"]
        return subprocess.run(command, input=text, env=self.env, capture_output=True, text=True, check=True).stdout

    def merged_kubeconfig(self, **clusters):
        parts = [
            yaml.safe_load(cluster.write_kubeconfig(self.folder / "part", context=name).read_text())
            for name, cluster in clusters.items()
        ]
        lists = {field: [part[field][0] for part in parts] for field in ("clusters", "users", "contexts")}
        return self.write("merged.conf", {**parts[0], **lists})

    def build(self, hosts):
        return [host.build(self.folder / "hosts" / host.name) for host in hosts]

    def set_inventory(self, hosts, **variables):
        entries = {host.name: {"ainic_root": str(host.root), **host.variables} for host in hosts}
        self.write("inventory/hosts.yml", {"all": {"vars": variables, "children": {"kube_node": {"hosts": entries}}}})

    def start(self, *arguments, playbook=LABEL, env=None, inventory=None, **options):
        if not isinstance(playbook, (str, Path)):
            playbook = self.write("playbook.yml", playbook)
        inventory = inventory or next(self.inventory.glob("hosts.*"))
        return subprocess.Popen(
            [self.program, "-i", inventory, playbook, *map(str, arguments)],
            env={**self.env, **{name: str(value) for name, value in (env or {}).items()}},
            cwd=self.folder,
            **{
                "stdin": subprocess.DEVNULL,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.STDOUT,
                "text": True,
                **options,
            },
        )

    @staticmethod
    def finish(process, fails=False):
        try:
            run = Run(0, process.communicate(timeout=300)[0])
        finally:
            process.kill()
        run.status = process.returncode
        assert bool(run.status) == fails, run.output
        assert "DEPRECATION" not in run.output, run.output
        assert "Traceback (most" not in run.output or "-vvv" in process.args, run.output
        return run

    def run(self, *arguments, fails=False, **options):
        return self.finish(self.start(*arguments, **options), fails)
