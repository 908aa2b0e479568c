"""For each cluster: compare the Nodes with their hosts, and patch them if this call may write."""

from __future__ import annotations

import json
from pathlib import Path

from ..module_utils._errors import AinicError
from ..module_utils._model import ClusterJob, ClusterResult, Fallback
from ..module_utils._publish.credentials import NO_CREDENTIALS
from ..module_utils._publish.kubernetes_core import run_job
from ..module_utils._publish.sync import empty_result
from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._credentials import CONTROLLER, open_kubeconfig
from ..plugin_utils._kubespray import api_addresses
from ..plugin_utils._records import Cluster, ClusterGroup, HostReport, batch_of


class ActionModule(Step):
    _VALID_ARGS = frozenset({"group", "write"})

    def perform(self) -> Untyped:
        try:
            result = self.sync(json.loads(self.task.args["group"]))
        except AinicError as error:
            result = empty_result(str(error))
        if result["error"] == NO_CREDENTIALS:
            problems = [reply["msg"] for reply in self.admin_conf_replies() if "msg" in reply]
            result["error"] = ". ".join([NO_CREDENTIALS, *problems[:1], "Set ainic_kubeconfig"])
        # The task never fails or changes: that is for each host to do.
        return {"result": json.dumps(result)}

    def sync(self, group: ClusterGroup) -> ClusterResult:
        reports: dict[str, HostReport] = json.loads(self.variables["ainic_batch"]["reports"])
        targets = [target for host in group["hosts"] if (target := reports[host]["target"])]
        cluster, is_local = group["cluster"], group["cluster"]["api_host"] == CONTROLLER
        path = cluster["kubeconfig"]
        job: ClusterJob = {
            "options": {
                "kubeconfig": open_kubeconfig(self, path) if path and is_local else path,
                "context": cluster["context"],
            },
            "fallback": None if path else self.fallback(cluster),
            "timeout": max(target["cluster"]["timeout"] for target in targets),
            "mode": "compare" if not self.task.args["write"] else "check" if self.task.check_mode else "write",
            "requests": [target["request"] for target in targets],
            "batch": batch_of(self, group["key"]),
        }
        if is_local:
            # In this process, so that no credential is copied and the client is imported once for all batches.
            self.adopt_environment()
            return run_job(job)
        self.keep_arguments_off_disk()
        result: ClusterResult = json.loads(self.call("sync_cluster", {"job": json.dumps(job)})["result"])
        return result

    def fallback(self, cluster: Cluster) -> Fallback | None:
        if not cluster["artifacts"]:
            return next((json.loads(r["fallback"]) for r in self.admin_conf_replies() if "fallback" in r), None)
        opened = open_kubeconfig(self, cluster["artifacts"])
        return {
            "name": cluster["artifacts"],
            "content": Path(opened).read_text(errors="replace") if isinstance(opened, str) else json.dumps(opened),
            "addresses": api_addresses(self.variables),
            "own_server_first": True,
        }

    def admin_conf_replies(self) -> list[Untyped]:
        return list(self.variables["ainic_admin_conf"].get("results", []))
