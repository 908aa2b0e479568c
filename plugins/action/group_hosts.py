"""Once for a batch: collect the hosts' reports, and group them by cluster."""

from __future__ import annotations

import json

from ..module_utils._errors import AinicError
from ..module_utils._publish.credentials import reaches_fallback
from ..plugin_utils._ansible import NOT_FROM_THE_START, HiddenStep, Untyped
from ..plugin_utils._credentials import CONTROLLER, cluster_identity
from ..plugin_utils._kubespray import control_plane
from ..plugin_utils._records import Cluster, ClusterGroup, HostReport, as_text, failure, line_of


class ActionModule(HiddenStep):
    _requires_connection = False
    handles_credentials = True

    def perform(self) -> Untyped:
        readings = {host: self.registered(host).get("ainic_host") or {} for host in self.batch_hosts()}
        jobs = {reading["job"] for reading in readings.values() if "job" in reading}
        if not jobs:
            raise AinicError(NOT_FROM_THE_START)
        reports, earlier_results = self.collect(readings)
        mistakes = [report for report in reports.values() if report["status"] == "failed" and report["kind"] == "batch"]
        if mistakes:
            reports = dict.fromkeys(reports, failure(f"Stopped before writing: {mistakes[0]['error']}"))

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
            "is_audit": "audit" in jobs,
            "reports": json.dumps(reports),
            "earlier_results": json.dumps(earlier_results),
            "clusters": [{"api_host": g["cluster"]["api_host"], "group": as_text(g)} for g in groups.values()],
            "control_plane": [host for host in control_plane(self.variables["groups"]) if wanted and host not in dead],
        }

    def after_error(self, message: str) -> Untyped:
        return {"error": message, "clusters": [], "control_plane": []}

    def collect(self, readings: dict[str, Untyped]) -> tuple[dict[str, HostReport], dict[str, object]]:
        """Return the reports, and the ainic_result that each other host has from an earlier call."""
        reports, earlier_results = {}, {}
        for host, reading in readings.items():
            if "report" in reading:
                reports[host] = json.loads(reading["report"])
            elif reading.get("failed"):
                reports[host] = failure(reading["msg"])
            elif "ainic_outcomes" in self.registered(host):
                earlier_results[host] = line_of(self.registered(host)["ainic_outcomes"]["by_host"], host)
        return reports, earlier_results


def needs_admin_conf(cluster: Cluster) -> bool:
    return not cluster["artifacts"] and reaches_fallback(bool(cluster["kubeconfig"]), cluster["api_host"] == CONTROLLER)
