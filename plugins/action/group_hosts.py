"""Once for a batch: collect the hosts' reports, and group them by cluster."""

from __future__ import annotations

import json

from ..module_utils._publish.credentials import reaches_fallback
from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._credentials import CONTROLLER, cluster_identity
from ..plugin_utils._kubespray import control_plane
from ..plugin_utils._records import Cluster, ClusterGroup, HostReport, as_text, failure, line_of


class ActionModule(Step):
    _requires_connection = False

    def perform(self) -> Untyped:
        reports, earlier_results = self.collect()
        failed = [report for report in reports.values() if report["status"] == "failed"]
        for mistake in [report for report in failed if report["kind"] == "batch"][:1]:
            reports = dict.fromkeys(reports, failure(f"Stopped before writing: {mistake['error']}"))

        identities: dict[str, str] = {}
        groups: dict[str, ClusterGroup] = {}
        for host, report in reports.items():
            if report["target"]:
                cluster = report["target"]["cluster"]
                if repr(cluster) not in identities:
                    identities[repr(cluster)] = cluster_identity(self, cluster)
                key = identities[repr(cluster)]
                groups.setdefault(key, {"key": key, "cluster": cluster, "hosts": []})["hosts"].append(host)

        self.adopt_environment()
        dead = {
            host for host, report in reports.items() if report["status"] == "failed" and report["kind"] == "unreachable"
        }
        wanted = any(needs_admin_conf(group["cluster"]) for group in groups.values())
        return {
            "reports": json.dumps(reports),
            "earlier_results": json.dumps(earlier_results),
            "clusters": [{"api_host": g["cluster"]["api_host"], "group": as_text(g)} for g in groups.values()],
            "control_plane": [host for host in control_plane(self.variables["groups"]) if wanted and host not in dead],
        }

    def collect(self) -> tuple[dict[str, HostReport], dict[str, object]]:
        """Return the reports, and the ainic_result that each other host has from an earlier call."""
        hosts = [self.host]
        if self.task.run_once:
            # A host whose connection variables are broken has left the play before its task could report.
            dropped = set(self.variables["ansible_play_hosts_all"]).difference(self.variables["ansible_play_hosts"])
            hosts = sorted(dropped.union(self.variables["ansible_play_batch"]))
        reports, earlier_results = {}, {}
        for host in hosts:
            variables = self.registered(host)
            registered = variables.get("ainic_host") or {}
            if "report" in registered:
                reports[host] = json.loads(registered["report"])
            elif registered.get("failed"):
                reports[host] = failure(registered["msg"])
            elif "ainic_outcomes" in variables:
                earlier_results[host] = line_of(variables["ainic_outcomes"]["by_host"], host)
        return reports, earlier_results


def needs_admin_conf(cluster: Cluster) -> bool:
    return not cluster["artifacts"] and reaches_fallback(bool(cluster["kubeconfig"]), cluster["api_host"] == CONTROLLER)
