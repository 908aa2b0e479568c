"""Once all hosts are read: stop on a mistake, or group the hosts by cluster."""

from __future__ import annotations

from typing import Any

from ..module_utils._cluster.credentials import environment_variables
from ..module_utils._errors import AinicError
from ..module_utils._rules.removal import stop_mass_removal
from ..plugin_utils._addressing import CONTROLLER, cluster_identity
from ..plugin_utils._kubespray import admin_conf_sources
from ..plugin_utils._spool import Spool
from ..plugin_utils._step import Step


class ActionModule(Step):
    _requires_connection = False

    def perform(self, task_vars: dict, spool: Spool) -> dict:
        records = {record["host"]: record for record in spool.load_all("host")}
        complete = self.account_for_all(records, task_vars, spool)
        for record in records.values():
            if "fatal" in record:
                raise AinicError(f"Stopped before writing: {record['fatal']}")
        removals = {host: record["removed"] for host, record in records.items() if "removed" in record}
        stop_mass_removal(removals, len(task_vars["groups"].get("k8s_cluster") or task_vars["ansible_play_hosts_all"]))

        for_kubespray = [record for record in records.values() if record.get("output") == "kubespray"]
        needs = {
            "kubespray": bool(for_kubespray),
            "failure": any("error" in record for record in for_kubespray),
            "removal": any(removals.values()),
        }
        result: dict = {
            "has_turn": complete and spool.take_turn(),
            "no_host_needs": {step: self.runs_in_lockstep() and not needed for step, needed in needs.items()},
            "control_plane": [],
            "clusters": [],
        }
        if result["has_turn"]:
            result.update(group_by_cluster(records, task_vars, spool, self._loader))
        elif not complete:
            # Batch by batch, the stop on mass removal would come too late.
            result["warnings"] = ["nicfleet.ainic waits for the play's last host before it writes to Nodes or sums up"]
        return result

    def account_for_all(self, records: dict[str, dict], task_vars: dict, spool: Spool) -> bool:
        """Add a record for each host that never got as far as read_host. False if some are still to come."""
        everyone, alive = task_vars["ansible_play_hosts_all"], set(task_vars["ansible_play_hosts"])
        past = task_vars["ansible_play_batch"] if self.runs_in_lockstep() else []
        if past and self._task.get_play().order in (None, "inventory"):
            past = everyone[: everyone.index(past[-1]) + 1]
        passed = set(past)
        for host in [*past, *everyone]:
            if host in records:
                continue
            variables = task_vars["hostvars"][host]
            result = variables.get("ainic_host") or {}
            stopped_early = bool(result) and "lockstep" not in result
            if host in alive and not stopped_early and host not in passed:
                return False
            record = {"host": host, "output": variables.get("ainic_output", task_vars.get("ainic_output"))}
            if stopped_early and not result.get("skipped"):
                record["error"] = str(result.get("msg"))
            elif host not in alive:
                record["error"] = "The host failed or was unreachable in an earlier task"
            else:
                record["skipped"] = True
            records[host] = record
            spool.save("host", host, record)
        return True


def group_by_cluster(records: dict[str, dict], task_vars: dict, spool: Spool, loader: Any) -> dict:
    identities: dict[tuple, str] = {}
    clusters: dict[str, dict] = {}
    for host, record in sorted(records.items()):
        # An audit looks for the Node of an unread host too, so as not to list it as having none.
        if "request" in record and ("error" not in record or record["audit"]):
            way = tuple(record["cluster"].values())
            if way not in identities:
                identities[way] = cluster_identity(record["cluster"], loader)
            clusters.setdefault(identities[way], {**record["cluster"], "hosts": []})["hosts"].append(host)

    for number, cluster in enumerate(clusters.values()):
        context = f", context {cluster['context']}" if cluster["context"] else ""
        cluster.update(number=number, title=(cluster["kubeconfig"] or "the inventory's cluster") + context)
        spool.save("cluster", number, cluster)

    sources = admin_conf_sources(task_vars) if any(map(needs_admin_conf, clusters.values())) else []
    return {
        "clusters": [{key: cluster[key] for key in ("number", "title", "api_host")} for cluster in clusters.values()],
        "control_plane": [source for source in sources if not records.get(source["host"], {}).get("unreachable")],
        "has_control_plane": bool(sources),
    }


def needs_admin_conf(cluster: dict) -> bool:
    from_environment = cluster["api_host"] == CONTROLLER and environment_variables()
    return not (cluster["kubeconfig"] or cluster["artifacts"] or from_environment)
