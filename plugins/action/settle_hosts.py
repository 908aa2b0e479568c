"""Once for a batch: give each host its outcome, and say which must still be updated."""

from __future__ import annotations

import json
import uuid

from ..module_utils._errors import AinicError
from ..module_utils._model import ClusterResult
from ..module_utils._publish.sync import empty_result
from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._host_work import plan_hosts
from ..plugin_utils._records import (
    MEMO_PREFIX,
    ClusterGroup,
    ClusterOutcome,
    Memo,
    Outcome,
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


class ActionModule(Step):
    _requires_connection = False
    _VALID_ARGS = frozenset({"write"})

    def perform(self) -> Untyped:
        reports = json.loads(self.variables["ainic_batch"]["reports"])
        outcomes: dict[str, Outcome] = {h: {"report": reports[h], "result": None, "cluster": None} for h in reports}
        self.memo: Memo = {"stakes": {}, "witnessed": [], "audited": {}, "audited_clusters": [], "baseline": None}
        clusters = [self.settle_cluster(reply, outcomes) for reply in self.variables["ainic_synced"].get("results", [])]
        updates: dict[str, Untyped] = {}
        baseline_error = ""
        if self.task.args["write"]:
            jobs, self.memo["stakes"][ON_HOSTS] = plan_hosts(outcomes, batch_of(self, ON_HOSTS))
            changed = [host for host, outcome in outcomes.items() if outcome["result"] and outcome["result"]["changed"]]
            updates = {host: {"changed": True} for host in changed}
            for host in changed[:1] if self.task.diff else []:
                updates[host]["diff"] = as_diff(outcomes, self.variables["ansible_verbosity"] > 0)
            for host, job in jobs.items():
                updates.setdefault(host, {})["job"] = job
        else:
            self.memo.update({"audited": outcomes, "audited_clusters": clusters})
            if not any(memo["baseline"] for memo in memos_of(self)):
                try:
                    self.memo["baseline"] = self.baseline()
                except AinicError as error:
                    baseline_error = str(error)
        has_more = (
            not self.task.run_once or self.variables["ansible_play_batch"] != self.variables["ansible_play_hosts"]
        )
        return {
            "outcomes": json.dumps(outcomes),
            "clusters": json.dumps(clusters),
            "baseline": as_text([self.memo["baseline"], baseline_error]),
            "updates": as_lines(updates),
            "updated_on_host": json.dumps([host for host, update in updates.items() if "job" in update]),
            "memo_name": f"{MEMO_PREFIX}{self.play_id}_{uuid.uuid4().hex}",
            "memo": as_text(self.memo) if has_more else "",
            # A task that no host needs is skipped once, rather than for each host.
            "skip_update": bool(self.task.run_once) and not updates,
        }

    def baseline(self) -> str | None:
        settings = Variables(self).settings("ainic_baseline", "ainic_report_dir")
        if not settings["baseline"]:
            return None
        return json.dumps(
            read_baseline(full_path(settings["baseline"]), f"{full_path(settings['report_dir'])}/{JSON_REPORT}")
        )

    def settle_cluster(self, reply: Untyped, outcomes: dict[str, Outcome]) -> ClusterOutcome:
        group: ClusterGroup = json.loads(reply["ainic_cluster"]["group"])
        result: ClusterResult = json.loads(reply["result"]) if "result" in reply else empty_result(reply["msg"])
        cluster = describe_cluster(group["cluster"], result)
        self.memo["stakes"][group["key"]] = result["stakes"]
        self.memo["witnessed"] += [group["key"]] if result["witnessed"] else []
        for host in group["hosts"]:
            outcomes[host]["cluster"] = cluster["name"]
            outcomes[host]["result"] = result["results"].get(host)
        return cluster
