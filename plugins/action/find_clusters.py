"""For the fleet's status: find the inventory's clusters, with no task on any host."""

from __future__ import annotations

from ..module_utils._errors import AinicError
from ..module_utils._packing import pack
from ..plugin_utils._ansible import HiddenStep, Untyped, load_variables_beside_playbook
from ..plugin_utils._credentials import cluster_of
from ..plugin_utils._grouping import NO_CLUSTERS, clusters_to_ask
from ..plugin_utils._kubespray import cluster_groups
from ..plugin_utils._records import Cluster
from ..plugin_utils._settings import Variables, full_path

NEEDED = ("enabled", "kubeconfig", "context", "api_host", "api_timeout", "report_dir")


class ActionModule(HiddenStep):
    _requires_connection = False
    handles_credentials = True

    def perform(self) -> Untyped:
        load_variables_beside_playbook(self.variables)
        own = self.variables
        by_host: dict[str, Cluster] = {}
        folders = []
        for host in self.hosts():
            self.variables = self.variables_of(host)
            variables = Variables(self)
            try:
                settings = variables.settings(*(f"ainic_{name}" for name in NEEDED))
                if settings["enabled"]:
                    by_host[host] = cluster_of(settings, variables)
                    folders.append(settings["report_dir"])
            except AinicError as error:
                raise AinicError(f"{host}: {error}") from None
        if not by_host:
            raise AinicError("ainic_enabled is false for every host, so there is no cluster to ask")
        self.variables = own
        clusters = clusters_to_ask(self, by_host)
        return {"is_audit": True, "reports": pack({}), "folder": full_path(folders[0]), **clusters}

    def after_error(self, message: str) -> Untyped:
        return {"error": message, **NO_CLUSTERS}

    def hosts(self) -> list[str]:
        """With no inventory, the controller's own variables and environment name the cluster."""
        groups = self.variables["groups"]
        members = dict.fromkeys(host for name in cluster_groups(groups) for host in groups[name])
        if "ansible_limit" not in self.variables or not members:
            return list(members) or [self.host]
        chosen = [host for host in self.variables["ansible_play_hosts_all"] if host in members]
        if not chosen:
            raise AinicError("--limit leaves no host that is in a group of Nodes, so no cluster is chosen")
        return chosen
