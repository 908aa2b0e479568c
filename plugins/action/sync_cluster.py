"""For each cluster: run k8s_node_labels on its hosts, and leave the outcome for the summary."""

from __future__ import annotations

import base64
import os
import sys
from pathlib import Path

from ansible.errors import AnsibleError

from ..plugin_utils._addressing import CONTROLLER
from ..plugin_utils._kubespray import api_addresses
from ..plugin_utils._spool import Spool
from ..plugin_utils._step import Step


class ActionModule(Step):
    _VALID_ARGS = frozenset({"cluster"})

    def perform(self, task_vars: dict, spool: Spool) -> dict:
        cluster = spool.load("cluster", self._task.args["cluster"])
        records = [spool.load("host", host) for host in cluster["hosts"]]
        audit = records[0]["audit"]
        reply: dict
        try:
            options = {
                "hosts": [record["request"] for record in records],
                "kubeconfig": self.kubeconfig(cluster),
                "context": cluster["context"],
                "fallback": None if cluster["kubeconfig"] else self.fallback(cluster, task_vars),
                "request_timeout": max(record["api_timeout"] for record in records),
                "survey": audit,
            }
        except AnsibleError as error:
            reply = {"failed": True, "msg": f"The kubeconfig is unusable: {error.message.splitlines()[0]}"}
        else:
            if cluster["api_host"] == CONTROLLER:
                self.run_as_the_controller(task_vars)
            # Otherwise the module's arguments, with the credential among them, would pass through a file.
            self._connection.always_pipeline_modules = True
            reply = self.call("k8s_node_labels", options, task_vars)

        cluster.update({key: reply.get(key) for key in ("credentials", "server", "unclaimed_nodes")})
        # By position, because Ansible may have masked a name that resembles a secret.
        cluster["results"] = dict(zip(cluster["hosts"], reply.get("hosts", [])))
        if "hosts" not in reply:
            cluster["error"] = reply["msg"]
        if "credentials" in reply and not reply["credentials"]:
            problem = admin_conf_problem(task_vars)
            cluster["error"] += f"{problem and f', and {problem}'}. Set ainic_kubeconfig"
            cluster["missing"] = not problem
        spool.save("cluster", cluster["number"], cluster)
        # The task never fails: other clusters must have their turn, and the summary tells each error once.
        return {"changed": bool(reply.get("changed")), "diff": [] if audit else reply.get("diff", [])}

    def kubeconfig(self, cluster: dict) -> str | None:
        path = cluster["kubeconfig"]
        if path and cluster["api_host"] == CONTROLLER:
            if not os.path.isfile(path):
                raise AnsibleError(f"there is no file {path}")
            return str(self._loader.get_real_file(path))  # It may be encrypted with Ansible Vault.
        return str(path) if path else None

    def fallback(self, cluster: dict, task_vars: dict) -> dict | None:
        if cluster["artifacts"]:
            content = Path(self._loader.get_real_file(cluster["artifacts"])).read_text(errors="replace")
            return {"name": cluster["artifacts"], "content": content}
        for reply in task_vars["ainic_admin_conf"].get("results", []):
            if "content" in reply:
                source = reply["ainic_source"]
                return {
                    "name": f"{source['host']}:{source['path']}",
                    "content": base64.b64decode(reply["content"]).decode(errors="replace"),
                    "addresses": api_addresses(task_vars, source["host"]),
                }
        return None

    def run_as_the_controller(self, task_vars: dict) -> None:
        """The hosts' ansible_become and ansible_python_interpreter would follow the task to localhost."""
        self._connection.become = None
        task_vars["ansible_delegated_vars"][CONTROLLER]["ansible_python_interpreter"] = sys.executable
        # A local module starts in the playbook's folder, where a relative KUBECONFIG would mean something else.
        self._loader.set_basedir(os.getcwd())


def admin_conf_problem(task_vars: dict) -> str:
    """Say why the control plane gave no admin.conf, unless it is plain that there is none."""
    replies = task_vars["ainic_admin_conf"].get("results", [])
    not_there = replies and all("not found" in str(reply.get("msg", "")).lower() for reply in replies)
    if not_there or not task_vars["ainic_run"]["has_control_plane"]:
        return ""
    return "no control plane host could be reached and asked for admin.conf as root"
