"""Once for a batch: collect the hosts' reports, and group them by cluster."""

from __future__ import annotations

import json

from ..module_utils._errors import AinicError
from ..module_utils._packing import pack
from ..plugin_utils._ansible import NOT_FROM_THE_START, HiddenStep, Untyped
from ..plugin_utils._grouping import NO_CLUSTERS, clusters_to_ask
from ..plugin_utils._records import HostReport, failure, line_of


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
            stopped: HostReport = {**failure(f"Stopped before writing: {mistakes[0]['error']}"), "kind": "batch"}
            reports = dict.fromkeys(reports, stopped)

        clusters = {host: report["target"]["cluster"] for host, report in reports.items() if report["target"]}
        unreachable = {
            host for host, report in reports.items() if report["status"] == "failed" and report["kind"] == "unreachable"
        }
        return {
            "is_audit": "audit" in jobs,
            "reports": pack(reports),
            "earlier_results": json.dumps(earlier_results),
            **clusters_to_ask(self, clusters, unreachable),
        }

    def after_error(self, message: str) -> Untyped:
        return {"error": message, **NO_CLUSTERS}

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
