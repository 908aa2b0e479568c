"""For the fleet's status: make the reports and the summary from what the clusters have answered."""

from __future__ import annotations

import time

from ..module_utils._errors import AinicError
from ..module_utils._text import printable
from ..plugin_utils._ansible import HiddenStep, Untyped
from ..plugin_utils._records import answers_of
from ..plugin_utils._report.files import STATUS_FILES, write_reports
from ..plugin_utils._report.fleet import build_status
from ..plugin_utils._report.summary import describe_cluster, summarize_status


class ActionModule(HiddenStep):
    _requires_connection = False

    def perform(self) -> Untyped:
        folder = self.earlier("ainic_batch")["folder"]
        clusters = [describe_cluster(group["cluster"], result) for group, result in answers_of(self)]
        report = build_status(clusters, time.time())
        lines = summarize_status(report, clusters, self.variables["ansible_verbosity"] > 0)
        if not (report["hosts"] or report["findings"]):
            lines.append("FAILED: No Node has a history or a health label. Is this the right cluster?")
        if "ansible_limit" in self.variables:
            lines.append("Note: --limit chooses the clusters, and all their Nodes are shown")
        try:
            lines += [f"Report: {path}" for path in write_reports(report, folder, STATUS_FILES)]
        except AinicError as error:
            return {"lines": list(map(printable, [*lines, f"FAILED: {error}"])), "is_sound": False}
        return {"lines": list(map(printable, lines)), "is_sound": bool(report["hosts"]) and not report["findings"]}

    def after_error(self, message: str) -> Untyped:
        return {"lines": [printable(f"FAILED: {message}")], "is_sound": False}
