"""A simulated host that can run the agent: with a kubelet's credentials, and a stand-in for systemctl."""

import base64
import contextlib
import os
import signal

from . import certificates, systemctl
from .processes import HOST_PYTHON, wait_for

KUBELET_CONF = """\
apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: {authority}
    server: {server}
  name: default-cluster
contexts:
- context:
    cluster: default-cluster
    namespace: default
    user: default-auth
  name: default-context
current-context: default-context
kind: Config
preferences: {{}}
users:
- name: default-auth
  user:
    client-certificate: {pem}
    client-key: {pem}
"""


class AgentHost:
    def __init__(self, host, cluster, kubeconfig="etc/kubernetes/kubelet.conf", server=None):
        self.host, self.cluster = host, cluster
        self.pem = host.root / "var/lib/kubelet/pki/kubelet-client-current.pem"
        self.rotate_certificate()
        authority = base64.b64encode((cluster.folder / "ca.crt").read_bytes()).decode()
        host.write(kubeconfig, KUBELET_CONF.format(authority=authority, server=server or cluster.url, pem=self.pem))
        script = f'#!/bin/sh\nexec {HOST_PYTHON} -I -S {systemctl.__file__} {host.root} "$@"'
        host.write("bin/systemctl", script).chmod(0o755)
        python = host.write("bin/python", f'#!/bin/sh\nPATH={host.root}/bin:$PATH exec {HOST_PYTHON} "$@"')
        python.chmod(0o755)
        host.variables["ansible_python_interpreter"] = str(python)

    def rotate_certificate(self, trusted=True):
        folder, name = self.pem.parent, f"system:node:{self.host.name}"
        folder.mkdir(parents=True, exist_ok=True)
        authority = self.cluster.authority if trusted else None
        certificates.issue(folder, name, authority, group="system:nodes")
        self.replace(self.pem, "".join((folder / f"{name}.{kind}").read_text() for kind in ("crt", "key")))

    @staticmethod
    def replace(path, text):
        draft = path.with_name(".draft")
        draft.write_text(text)
        draft.replace(path)

    @property
    def pid(self):
        return systemctl.pid_of(self.host.root)

    @property
    def journal(self):
        return (self.host.root / "journal").read_text()

    def kill(self):
        systemctl.kill(self.host.root)

    def stop(self):
        systemctl.stop(self.host.root)

    def start(self):
        return systemctl.start(self.host.root)

    @contextlib.contextmanager
    def changing(self):
        """Rebuild the hardware after the block. The agent is paused, so that it sees no half-built host."""
        pid = self.pid
        os.kill(pid, signal.SIGSTOP)
        try:
            yield self.host
            self.host.build()
        finally:
            os.kill(pid, signal.SIGCONT)

    def settle(self):
        """Wait for the end of a tick that began after this call."""
        for _tick in range(2):
            self._await_end_of_tick()

    def _await_end_of_tick(self):
        """Only there is the state touched. Within a tick it may be replaced."""
        state = self.host.root / "run/nicfleet-ainic/state.json"
        wait_for(state.exists, "the agent's state", 30)
        seen = [state.stat()]

        def is_touched():
            seen.append(state.stat())
            before, now = seen[-2:]
            return now.st_ino == before.st_ino and now.st_mtime_ns != before.st_mtime_ns

        wait_for(is_touched, "a tick", 30)

    def pass_time(self, seconds):
        self.host.uptime += seconds
        self.replace(self.host.root / "proc/uptime", f"{self.host.uptime} 0")

    def logs(self, text):
        wait_for(lambda: text in self.journal, f"{text!r} in the journal", 30)

    def becomes(self, labels, read=None):
        read = read or (lambda: self.cluster.labels(self.host.name))
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: read() == labels, "the labels", 30)
        assert read() == labels, self.journal
