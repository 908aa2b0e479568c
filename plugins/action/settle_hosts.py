"""Once for a batch: give each host its outcome, and say which must still be updated."""

from __future__ import annotations

import json
import uuid

from ..module_utils._errors import AinicError
from ..module_utils._model.requests import ClusterResult, HostJob
from ..module_utils._packing import pack, unpack
from ..plugin_utils._ansible import HiddenStep, Untyped
from ..plugin_utils._host_work import add_assessments, plan_hosts
from ..plugin_utils._records import (
    MEMO_PREFIX,
    ClusterGroup,
    ClusterOutcome,
    Memo,
    Outcome,
    answers_of,
    as_lines,
    as_text,
    batch_of,
    memos_of,
)
from ..plugin_utils._report.baseline import read_baseline
from ..plugin_utils._report.changes import as_diff
from ..plugin_utils._report.files import JSON_REPORT
from ..plugin_utils._report.summary import describe_cluster
from ..plugin_utils._settings import Variables, full_path

ON_HOSTS = "hosts"


class ActionModule(HiddenStep):
    _requires_connection = False

    def perform(self) -> Untyped:
        batch = self.earlier("ainic_batch")
        reports = unpack(batch["reports"])
        outcomes: dict[str, Outcome] = {h: {"report": reports[h], "result": None, "cluster": None} for h in reports}
        self.memo: Memo = {"stakes": {}, "witnessed": [], "audited": {}, "audited_clusters": [], "baseline": None}
        clusters = [self.settle_cluster(group, result, outcomes) for group, result in answers_of(self)]
        jobs: dict[str, HostJob] = {}
        if not batch["is_audit"]:
            jobs, self.memo["stakes"][ON_HOSTS] = plan_hosts(outcomes, batch_of(self, ON_HOSTS))
        add_assessments(outcomes)
        baseline_error = ""
        if batch["is_audit"]:
            self.memo["audited"] = outcomes
            self.memo["audited_clusters"] = [{**cluster, "digests": []} for cluster in clusters]
            if not any(memo["baseline"] for memo in memos_of(self)):
                try:
                    self.memo["baseline"] = self.baseline()
                except AinicError as error:
                    baseline_error = str(error)
        updates = {} if batch["is_audit"] else self.updates(outcomes, jobs)
        has_more = (
            not self.task.run_once or self.variables["ansible_play_batch"] != self.variables["ansible_play_hosts"]
        )
        return {
            "outcomes": pack(outcomes),
            "clusters": json.dumps(clusters),
            "baseline": as_text([self.memo["baseline"], baseline_error]),
            "updates": as_lines(updates),
            "hosts_to_update": list(updates),
            "updated_on_host": json.dumps([host for host, update in updates.items() if "job" in update]),
            "memo_name": f"{MEMO_PREFIX}{self.play_id}_{uuid.uuid4().hex}",
            "memo": as_text(self.memo) if has_more else "",
            # A task that no host needs is skipped once, rather than for each host.
            "skip_update": bool(self.task.run_once) and not updates,
        }

    def after_error(self, message: str) -> Untyped:
        return {
            "error": message,
            "updates": as_lines({}),
            "hosts_to_update": [],
            "memo": "",
            "skip_update": bool(self.task.run_once),
        }

    def updates(self, outcomes: dict[str, Outcome], jobs: dict[str, HostJob]) -> dict[str, Untyped]:
        """What update_host is to do and to report. Whether a file has changed is known only after its job."""
        results = {host: result for host, outcome in outcomes.items() if (result := outcome["result"])}
        updates: dict[str, Untyped] = {
            host: {"changed": bool(result["node"])} for host, result in results.items() if result["changed"]
        }
        if updates and self.task.diff:
            updates[next(iter(updates))]["diff"] = as_diff(outcomes, verbose=self.variables["ansible_verbosity"] > 0)
        for host, job in jobs.items():
            updates.setdefault(host, {})["job"] = job
        return updates

    def baseline(self) -> str | None:
        settings = Variables(self).settings("ainic_baseline", "ainic_report_dir")
        if not settings["baseline"]:
            return None
        return json.dumps(
            read_baseline(full_path(settings["baseline"]), f"{full_path(settings['report_dir'])}/{JSON_REPORT}")
        )

    def settle_cluster(
        self, group: ClusterGroup, result: ClusterResult, outcomes: dict[str, Outcome]
    ) -> ClusterOutcome:
        cluster = describe_cluster(group["cluster"], result)
        self.memo["stakes"][group["key"]] = result["stakes"]
        self.memo["witnessed"] += [group["key"]] if result["witnessed"] else []
        for host in group["hosts"]:
            outcomes[host]["cluster"] = cluster["name"]
            outcomes[host]["result"] = result["results"].get(host)
        return cluster
