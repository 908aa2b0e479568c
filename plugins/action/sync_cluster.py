"""For each cluster: compare the Nodes with their hosts, and patch them if this call may write."""

from __future__ import annotations

import json
from pathlib import Path

from ..module_utils._model.requests import ClusterJob, ClusterResult, Fallback, Mode, NodeRequest
from ..module_utils._packing import pack, unpack
from ..module_utils._publish.credentials import NO_CREDENTIALS
from ..module_utils._publish.kubernetes_core import run_job
from ..module_utils._publish.sync import empty_result
from ..module_utils._rules.desired import given_labels, plain_request
from ..plugin_utils._ansible import HiddenStep, Untyped
from ..plugin_utils._credentials import CONTROLLER, open_kubeconfig
from ..plugin_utils._kubespray import api_addresses
from ..plugin_utils._records import Cluster, ClusterGroup, HostReport, Target, batch_of


class ActionModule(HiddenStep):
    _VALID_ARGS = frozenset({"group"})
    handles_credentials = True

    def perform(self) -> Untyped:
        result = self.sync(json.loads(self.task.args["group"]))
        if result["error"] == NO_CREDENTIALS:
            problems = [reply["msg"] for reply in self.admin_conf_replies() if "msg" in reply]
            result["error"] = ". ".join([NO_CREDENTIALS, *problems[:1], "Set ainic_kubeconfig"])
        # The task never fails or changes: that is for each host to do.
        return {"result": pack(result)}

    def after_error(self, message: str) -> Untyped:
        return {"result": pack(empty_result(message))}

    def sync(self, group: ClusterGroup) -> ClusterResult:
        batch = self.earlier("ainic_batch")
        reports: dict[str, HostReport] = unpack(batch["reports"])
        # The fleet's status has read no host.
        read = [host for host in group["hosts"] if host in reports]
        targets = {host: target for host in read if (target := reports[host]["target"])}
        cluster, is_local = group["cluster"], group["cluster"]["api_host"] == CONTROLLER
        path = cluster["kubeconfig"]
        job: ClusterJob = {
            "options": {
                "kubeconfig": open_kubeconfig(self, path) if path and is_local else path,
                "context": cluster["context"],
            },
            "fallback": None if path else self.fallback(cluster),
            "timeout": cluster["timeout"],
            "mode": self.mode(batch["is_audit"]),
            "requests": [node_request(host, reports[host], target) for host, target in targets.items()],
            "batch": batch_of(self, group["key"]),
        }
        if is_local:
            # In this process, so that no credential is copied and the client is imported once for all batches.
            self.adopt_environment()
            return run_job(job)
        self.keep_arguments_off_disk()
        result: ClusterResult = json.loads(self.call("sync_cluster", {"job": json.dumps(job)})["result"])
        return result

    def mode(self, is_audit: bool) -> Mode:
        if is_audit:
            return "compare"
        return "check" if self.task.check_mode else "write"

    def fallback(self, cluster: Cluster) -> Fallback | None:
        if not cluster["artifacts"]:
            fetched = [reply["fallback"] for reply in self.admin_conf_replies() if "fallback" in reply]
            return json.loads(fetched[0]) if fetched else None
        opened = open_kubeconfig(self, cluster["artifacts"])
        return {
            "name": cluster["artifacts"],
            "content": Path(opened).read_text(errors="replace") if isinstance(opened, str) else json.dumps(opened),
            "addresses": api_addresses(self.variables),
            "own_server_first": True,
        }

    def admin_conf_replies(self) -> list[Untyped]:
        return list(self.variables["ainic_admin_conf"].get("results", []))


def node_request(host: str, report: HostReport, target: Target) -> NodeRequest:
    """A host that an audit could not read asks for nothing. It only claims its Node."""
    request = report["request"] if report["status"] == "read" else plain_request("", given_labels({}))
    return {
        **request,
        "host": host,
        "identity": target["identity"],
        "needs_witness": target["needs_witness"],
        "conditions": target["conditions"],
    }
