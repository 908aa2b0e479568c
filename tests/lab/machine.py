"""A Debian guest with a real kernel, systemd, sshd, sudo and kubelet, which has joined the lab's cluster."""

import base64
import contextlib
import io
import json
import subprocess
import tarfile
import time

from . import certificates
from .agents import KUBELET_CONF
from .cluster import NODES
from .processes import QUICK_PYTHON, SERVERS, wait_for
from .qemu import IMAGE, NICS, PATIENCE, Qemu

NAME = "gpu-1"
KUBELET_PEM = "/var/lib/kubelet/pki/kubelet-client-current.pem"
SERVICE = "nicfleet-ainic.service"
STATE = "/run/nicfleet-ainic/state.json"
HEALTH, TRAINING = "fabric.nicfleet/health", "class.nicfleet/training"
FIT = ("ok", True, "True")
READ_FACTS = """
import json
from ainic._sources.discovery import discover
print(json.dumps(discover({"root": "/", "nicctl_path": None, "nicctl_timeout": 20, "subsystem_ids": {}})))
"""


class Machine:
    def __init__(self, folder, cluster):
        self.folder, self.cluster = folder, cluster
        self.ssh_config = folder / "ssh_config"

    def __enter__(self):
        folder = self.folder
        folder.mkdir()
        self.qemu = Qemu(folder, self.cluster.port)
        (folder / "known_hosts").write_text(f"{NAME} {(IMAGE / 'host_key.pub').read_text()}")
        self.ssh_config.write_text(
            f"Host *\nHostName 127.0.0.1\nPort {self.qemu.ssh_port}\nIdentityFile {IMAGE}/key\nIdentitiesOnly yes\n"
            f"HostKeyAlias {NAME}\nUserKnownHostsFile {folder}/known_hosts\nBatchMode yes\n"
            f"ControlMaster auto\nControlPath {folder}/%r\nControlPersist 30m\nConnectTimeout 30\n"
        )
        try:
            self._await_boot()
            self.write("/etc/python3.11/sitecustomize.py", QUICK_PYTHON.read_text())
            self._join()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error):
        self._close_connections()
        self.qemu.stop()

    def _ssh(self, *words, user="root", stdin=b""):
        command = [SERVERS / "bin/ssh", "-F", self.ssh_config, f"{user}@{NAME}", *words]
        env = {"HOME": str(self.folder)}
        return subprocess.run(command, input=stdin, env=env, capture_output=True, timeout=PATIENCE, check=False)

    def _close_connections(self):
        for user in ("root", "ops"):
            self._ssh("-O", "exit", user=user)

    def run(self, script, stdin=b""):
        """Run shell code as root, and return its output."""
        done = self._ssh(f"set -e; {script}", stdin=stdin)
        assert done.returncode == 0, (script, done.stdout, done.stderr)
        return done.stdout.decode().strip()

    def succeeds(self, script):
        return self._ssh(script).returncode == 0

    def write(self, path, content):
        self.run(f"mkdir -p $(dirname {path}); cat > {path}", content.encode())

    def wait(self, condition, what):
        """Not as often as `wait_for`, as each look may cost the guest's one slow CPU."""

        def holds():
            time.sleep(0.25)
            return condition()

        return wait_for(holds, what, PATIENCE)

    def _await_boot(self):
        try:
            self.wait(lambda: self.succeeds("true"), "the boot")
        except TimeoutError as error:
            error.add_note(self.qemu.console.read_text(errors="replace")[-3000:])
            raise
        self.await_links()

    def await_links(self):
        """Until each port is up under its final name, and has its address."""
        script = "ip -brief -4 address show to 192.0.2.0/24 | grep -c '^ens. *UP ' || true"
        self.wait(lambda: self.run(script) == str(len(NICS)), "the links")

    def _join(self):
        user = f"system:node:{NAME}"
        certificates.issue(self.folder, user, self.cluster.authority, group="system:nodes")
        self.write(KUBELET_PEM, "".join((self.folder / f"{user}.{kind}").read_text() for kind in ("crt", "key")))
        authority = base64.b64encode((self.cluster.folder / "ca.crt").read_bytes()).decode()
        kubeconfig = KUBELET_CONF.format(authority=authority, server="https://kubernetes:6443", pem=KUBELET_PEM)
        self.write("/etc/kubernetes/kubelet.conf", kubeconfig)
        self.run("systemctl start kubelet")
        self._await_kubelet()

    def _await_kubelet(self):
        boot_id = self.boot_id
        self.wait(lambda: boot_id.encode() in self.cluster.send("GET", f"{NODES}/{NAME}").data, "the kubelet")

    def install_readers(self, collections):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as files:
            files.add(collections / "ansible_collections/nicfleet/ainic/plugins/module_utils", "ainic")
        self.run("tar -x", archive.getvalue())

    def facts(self):
        return json.loads(self.run("python3 -S", READ_FACTS.encode()))

    def reboot(self):
        self.succeeds("systemctl reboot")
        self._close_connections()
        # A login during the shutdown could hold it up, and would leave a connection that nothing ends.
        self.qemu.await_reset()
        self._await_boot()
        self._await_kubelet()

    @property
    def boot_id(self):
        return self.run("cat /proc/sys/kernel/random/boot_id")

    @property
    def labels(self):
        return self.cluster.metadata(NAME)["labels"]

    @property
    def history(self):
        return json.loads(self.cluster.metadata(NAME)["annotations"]["nicfleet/history"])

    @property
    def condition(self):
        return self.cluster.conditions(NAME).get("FabricHealthy", {})

    @property
    def verdict(self):
        """The health label, whether the Node is in the class, and the condition's status."""
        labels = self.labels
        return labels.get(HEALTH), TRAINING in labels, self.condition.get("status")

    @property
    def logged_faults(self):
        return [entry[0] for entry in self.history["log"]]

    @property
    def is_fit(self):
        return self.verdict == FIT

    def becomes_fit(self):
        self.becomes(FIT, lambda: self.verdict)

    def becomes_faulty(self, fault):
        self.becomes((fault, False, "False"), lambda: self.verdict)

    def await_tick(self):
        """Until the agent has looked at the host twice more."""
        for _tick in range(2):
            self.run("touch /run/lab-mark")
            self.wait(lambda: self.succeeds(f"test {STATE} -nt /run/lab-mark"), "a tick")

    def unit(self, setting):
        return self.run(f"systemctl show --value -p {setting} {SERVICE}")

    def becomes(self, expected, read):
        with contextlib.suppress(TimeoutError):
            self.wait(lambda: read() == expected, expected)
        assert read() == expected, self.run(f"journalctl -u {SERVICE} -n 40 --no-pager")
