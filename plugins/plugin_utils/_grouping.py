"""Tell the tasks of ask_clusters.yml which clusters there are, and who may have their credentials."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ..module_utils._publish.credentials import reaches_fallback
from ._ansible import Step, Untyped
from ._credentials import CONTROLLER, cluster_identity
from ._kubespray import control_plane
from ._records import Cluster, ClusterGroup, as_text

NO_CLUSTERS: Untyped = {"clusters": [], "control_plane": []}


def clusters_to_ask(step: Step, by_host: Mapping[str, Cluster], unreachable: Collection[str] = ()) -> Untyped:
    """Kubeconfigs on the controller that name one server make one batch, with the first host's credentials."""
    identities: dict[str, str] = {}
    groups: dict[str, ClusterGroup] = {}
    for host, cluster in by_host.items():
        if repr(cluster) not in identities:
            identities[repr(cluster)] = cluster_identity(step, cluster)
        key = identities[repr(cluster)]
        group = groups.setdefault(key, {"key": key, "cluster": cluster.copy(), "hosts": []})
        group["hosts"].append(host)
        group["cluster"]["timeout"] = max(group["cluster"]["timeout"], cluster["timeout"])

    step.adopt_environment()
    wanted = any(_needs_admin_conf(group["cluster"]) for group in groups.values())
    sources = control_plane(step.variables["groups"]) if wanted else []
    return {
        "clusters": [{"api_host": group["cluster"]["api_host"], "group": as_text(group)} for group in groups.values()],
        "control_plane": [host for host in sources if host not in unreachable],
    }


def _needs_admin_conf(cluster: Cluster) -> bool:
    return not cluster["artifacts"] and reaches_fallback(bool(cluster["kubeconfig"]), cluster["api_host"] == CONTROLLER)
