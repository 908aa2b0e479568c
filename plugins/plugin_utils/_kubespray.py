"""What a Kubespray inventory means without Kubespray's roles at hand."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._errors import AinicError
from ._settings import Variables

OLD_GROUP_NAMES = {
    "kube_control_plane": "kube-master",
    "kube_node": "kube-node",
    "calico_rr": "calico-rr",
    "no_floating": "no-floating",
    "k8s_cluster": "k8s-cluster",
}
CLUSTER_PARTS = ("k8s_cluster", "kube_control_plane", "kube_node", "calico_rr")
CONTROL_PLANE_ADDRESSES = ("access_ip", "ip", "access_ip6", "ip6", "ansible_host", "inventory_hostname")


def _members(groups: Mapping, *names: str) -> dict[str, None]:
    """The hosts of these groups under either name, in the inventory's order."""
    spellings = [spelling for name in names for spelling in (name, OLD_GROUP_NAMES[name])]
    return dict.fromkeys(host for spelling in spellings for host in groups.get(spelling, []))


def cluster_groups(groups: Mapping) -> list[str]:
    return [name for part in CLUSTER_PARTS for name in (part, OLD_GROUP_NAMES[part]) if name in groups] or ["all"]


def _missing_groups(group_names: Collection[str]) -> list[str]:
    """The groups that Kubespray would add a host of these groups to."""
    meant = {new for new, old in OLD_GROUP_NAMES.items() if new in group_names or old in group_names}
    if meant.intersection(CLUSTER_PARTS):
        meant.add("k8s_cluster")
    return sorted(meant.difference(group_names))


def kubespray_groups(groups: Mapping, hosts: list[str]) -> dict[str, list[str]]:
    # A control plane host may be asked for admin.conf even from outside --limit.
    group_names: dict[str, list[str]] = {host: [] for host in (*hosts, *_members(groups, "kube_control_plane"))}
    for group in (*OLD_GROUP_NAMES, *OLD_GROUP_NAMES.values()):
        for host in group_names.keys() & set(groups.get(group, [])):
            group_names[host].append(group)
    return {host: missing for host, names in group_names.items() if (missing := _missing_groups(names))}


def check_group_vars_loaded(task_vars: dict) -> None:
    """node_labels that did not load would pass for labels to remove."""
    folders = [Path(task_vars[name], "group_vars") for name in ("inventory_dir", "playbook_dir") if task_vars.get(name)]
    for group in _missing_groups(task_vars["group_names"]):
        if any(path.stem == group for folder in folders for path in folder.glob(f"{group}*")):
            raise AinicError(
                f"group_vars/{group} is not loaded, as Kubespray builds that group at run time. "
                "Import the playbook nicfleet.ainic.kubespray_groups first"
            )


def hosts_left_out(groups: Mapping) -> list[str]:
    """Hosts with no part in a Kubespray cluster, which often means a mistyped group."""
    placed = {host for group in (*cluster_groups(groups), "etcd", "bastion") for host in groups.get(group, [])}
    return [host for host in groups["all"] if host not in placed and host not in ("bastion", "localhost")]


def artifacts_kubeconfig(variables: Variables) -> str | None:
    inventory = variables.get("inventory_dir")
    folder = variables.get("artifacts_dir") or (inventory and f"{inventory}/artifacts")
    return os.path.realpath(f"{folder}/admin.conf") if folder and os.path.isfile(f"{folder}/admin.conf") else None


def admin_conf_sources(task_vars: dict) -> list[dict]:
    hostvars = task_vars["hostvars"]
    return [
        {"host": host, "path": f"{_lookup(hostvars[host], 'kube_config_dir') or '/etc/kubernetes'}/admin.conf"}
        for host in _members(task_vars["groups"], "kube_control_plane")
    ]


def api_addresses(task_vars: dict, first: str) -> list[str]:
    """Where the API server may be seen from outside. Without a port, admin.conf's own applies."""
    addresses = []
    for host in dict.fromkeys([first, *_members(task_vars["groups"], "kube_control_plane")]):
        variables = task_vars["hostvars"][host]
        port = _lookup(variables, "kube_apiserver_port")
        balancer = _lookup(variables, "loadbalancer_apiserver")
        if isinstance(balancer, Mapping) and balancer.get("address"):
            addresses.append(_address(balancer["address"], balancer.get("port") or port))
            port = port or 6443  # admin.conf may hold the balancer's port.
        addresses += [_address(ip, port) for name in CONTROL_PLANE_ADDRESSES if (ip := _lookup(variables, name))]
    return list(dict.fromkeys(addresses))


def _address(host: str, port: object) -> str:
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


def _lookup(variables: Mapping, name: str) -> Any:
    try:
        value = variables.get(name)
    except AnsibleError:
        return None  # It builds on Kubespray's role defaults or on facts.
    return value if isinstance(value, (str, int, Mapping)) and "{{" not in str(value) else None
