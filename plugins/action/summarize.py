"""Once for a batch: make the summary, each host's ainic_result and, for an audit, the reports."""

from __future__ import annotations

import json

from ..module_utils._errors import AinicError, first_few, names_by_reason
from ..module_utils._packing import unpack
from ..module_utils._text import printable
from ..plugin_utils._ansible import HiddenStep, Untyped
from ..plugin_utils._host_work import add_update, failed_update
from ..plugin_utils._kubespray import hosts_left_out
from ..plugin_utils._records import ClusterOutcome, Outcome, as_lines, errors_of, host_result, memos_of, reads_of
from ..plugin_utils._report.audit import build_report
from ..plugin_utils._report.baseline import from_json
from ..plugin_utils._report.files import AUDIT_FILES, write_reports
from ..plugin_utils._report.model import Report
from ..plugin_utils._report.summary import summarize_audit, summarize_error, summarize_labelling
from ..plugin_utils._settings import Variables, full_path


class ActionModule(HiddenStep):
    _requires_connection = False

    def perform(self) -> Untyped:
        batch = self.earlier("ainic_batch")
        settled = self.earlier("ainic_settled")
        outcomes: dict[str, Outcome] = unpack(settled["outcomes"], to_keep=True)
        clusters: list[ClusterOutcome] = json.loads(settled["clusters"])
        for host in json.loads(settled["updated_on_host"]):
            update = self.registered(host)["ainic_update"]
            # Ansible itself may have ended the task, as after a time-out.
            done = json.loads(update["done"]) if "done" in update else failed_update(update["msg"])
            add_update(outcomes[host], done, self.task.check_mode)
        errors = errors_of(outcomes, clusters)
        verbose = self.variables["ansible_verbosity"] > 0
        if batch["is_audit"]:
            summary, errors = self.report(outcomes, clusters, errors, verbose)
        else:
            summary = dict(summarize_labelling(outcomes, clusters, self.task.check_mode, verbose))
        left_out = hosts_left_out(self.variables)
        if left_out:
            summary["lines"].append(f"Note on {first_few(left_out)}: in none of Kubespray's groups of Nodes")
        summary["lines"] = list(map(printable, summary["lines"]))
        results = {host: host_result(outcome, errors.get(host)) for host, outcome in outcomes.items()}
        for_kubespray = {
            host: results[host]
            for host, report in reads_of(outcomes).items()
            if report["output"] == "kubespray" and report["assessment"] and not batch["is_audit"]
        }
        return {
            "summary": summary,
            "by_host": as_lines({**json.loads(batch["earlier_results"]), **results}),
            "failures": as_lines({host: results[host] for host in errors}),
            "hosts_to_fail": self.hosts_to_fail(errors),
            "for_kubespray": as_lines(for_kubespray),
            "skip_kubespray": bool(self.task.run_once) and not for_kubespray,
            "skip_failure": bool(self.task.run_once) and not errors,
        }

    def after_error(self, message: str) -> Untyped:
        """Every host of the batch fails."""
        hosts = self.variables["ansible_play_batch"] if self.task.run_once else [self.host]
        results = as_lines(dict.fromkeys(hosts, host_result(None, message)))
        return {
            "summary": summarize_error(hosts, message),
            "by_host": results,
            "failures": results,
            "hosts_to_fail": hosts,
            "for_kubespray": as_lines({}),
            "skip_kubespray": bool(self.task.run_once),
            "skip_failure": False,
        }

    def hosts_to_fail(self, errors: dict[str, str]) -> list[str]:
        """With one that does not, because Ansible ends a playbook when all the hosts of a play have failed."""
        failing = [host for host in self.variables["ansible_play_batch"] if host in errors]
        others = [host for host in self.variables["ansible_play_hosts_all"] if host not in errors]
        if not failing:
            return []
        # That setting stops only the hosts that are in the play.
        return failing + (others if self.task.any_errors_fatal else others[:1])

    def missed_by_earlier_batches(self, report: Report, outcomes: dict[str, Outcome]) -> list[str]:
        """Some findings show only beside later hosts. The last batch fails for them, or the play would pass."""
        remaining = self.variables["ansible_play_hosts"]
        if not self.task.run_once or self.variables["ansible_play_batch"][-1] != remaining[-1]:
            return []
        found = {finding["host"] for finding in report["findings"]}
        return [host for host in remaining if host in found and host not in outcomes]

    def report(
        self, outcomes: dict[str, Outcome], clusters: list[ClusterOutcome], errors: dict[str, str], verbose: bool
    ) -> tuple[Untyped, dict[str, str]]:
        """The reports hold every host that the play has audited so far. Return the summary, and who fails and why."""
        memos = memos_of(self)
        audited = {host: outcome for memo in memos for host, outcome in memo["audited"].items()}
        baseline, baseline_error = json.loads(self.earlier("ainic_settled")["baseline"])
        baseline = next((memo["baseline"] for memo in memos if memo["baseline"]), baseline)
        all_clusters = [*(cluster for memo in memos for cluster in memo["audited_clusters"]), *clusters]
        report = build_report({**audited, **outcomes}, all_clusters, from_json(baseline) if baseline else None)
        kinds = names_by_reason(
            (f["kind"], f["host"]) for f in report["findings"] if f["host"] and f["host"] in outcomes
        )
        found = {host: f"The audit found {', '.join(dict.fromkeys(kinds[host]))}" for host in kinds}
        # A host's own error is a finding too, unless ainic_known_faults has made it a note.
        unreadable = {cluster["name"] for cluster in clusters if cluster["error"]}
        errors = {host: errors[host] for host in errors if host in found or outcomes[host]["cluster"] in unreadable}
        errors = {**found, **errors}
        if missed := self.missed_by_earlier_batches(report, outcomes):
            errors.setdefault(self.host, f"The audit found something on {first_few(missed)}, whose batch had passed")
        failure = []
        try:
            if baseline_error:  # It may be the very file that would be replaced.
                raise AinicError(f"{baseline_error}. No report is written")
            folder = Variables(self).settings("ainic_report_dir")["report_dir"]
            paths = write_reports(report, full_path(folder), AUDIT_FILES)
        except AinicError as error:
            paths, errors, failure = [], dict.fromkeys(outcomes, str(error)), [f"FAILED: {error}"]
        summary = summarize_audit(report, clusters, paths, verbose)
        summary["lines"] += failure
        return dict(summary), errors
