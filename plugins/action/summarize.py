"""End the run with a summary, and for an audit with the reports."""

from __future__ import annotations

import os

from ..module_utils._rules.removal import first_few
from ..plugin_utils._audit import build_report
from ..plugin_utils._kubespray import hosts_left_out
from ..plugin_utils._report_files import write_reports
from ..plugin_utils._settings import Variables
from ..plugin_utils._spool import Spool
from ..plugin_utils._step import Step
from ..plugin_utils._summary import summarize_audit, summarize_labelling


class ActionModule(Step):
    _requires_connection = False

    def perform(self, task_vars: dict, spool: Spool) -> dict:
        records = [record for record in spool.load_all("host") if not record.get("skipped")]
        records.sort(key=lambda record: record["host"])
        clusters = sorted(spool.load_all("cluster"), key=lambda cluster: cluster["number"])
        spool.clear()
        if task_vars.get("ainic_job") == "audit":
            folder = Variables(self._templar, task_vars).settings("ainic_report_dir")["report_dir"]
            report = build_report(records, clusters)
            result = summarize_audit(
                report, clusters, write_reports(report, os.path.abspath(os.path.expanduser(folder)))
            )
        else:
            result = summarize_labelling(records, clusters, self._task.check_mode)
        left_out = hosts_left_out(task_vars["groups"])
        if left_out:
            result["lines"].append(f"Note on {first_few(left_out)}: in none of Kubespray's groups of Nodes")
        return result
