"""End the run with a summary, and for an audit with the reports."""

from __future__ import annotations

import os

from ..plugin_utils._audit import build_report
from ..plugin_utils._report_files import write_reports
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
        if not any(record.get("audit") for record in records):
            return summarize_labelling(records, clusters, self._task.check_mode)
        report = build_report(records, clusters)
        folder = next((record["report_dir"] for record in records if "report_dir" in record), None)
        paths = write_reports(report, os.path.abspath(os.path.expanduser(folder))) if folder else []
        return summarize_audit(report, clusters, paths)
