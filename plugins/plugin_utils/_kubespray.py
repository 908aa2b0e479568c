"""What a Kubespray inventory means without Kubespray's roles at hand."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

Groups = Mapping[str, list[str]]

OLD_GROUP_NAMES = {
    "kube_control_plane": "kube-master",
    "kube_node": "kube-node",
    "calico_rr": "calico-rr",
    "no_floating": "no-floating",
    "k8s_cluster": "k8s-cluster",
}
CLUSTER_PARTS = ("k8s_cluster", "kube_control_plane", "kube_node", "calico_rr")
CONTROL_PLANE_ADDRESSES = ("access_ip", "ip", "access_ip6", "ip6", "ansible_host", "inventory_hostname")
BASTION = "bastion"


def _members(groups: Groups, *names: str) -> dict[str, None]:
    """The hosts of these groups under either name, in the inventory's order."""
    spellings = [spelling for name in names for spelling in (name, OLD_GROUP_NAMES[name])]
    return dict.fromkeys(host for spelling in spellings for host in groups.get(spelling, []))


def cluster_groups(groups: Groups) -> list[str]:
    return [name for part in CLUSTER_PARTS for name in (part, OLD_GROUP_NAMES[part]) if name in groups] or ["all"]


def missing_groups(group_names: Collection[str]) -> list[str]:
    """The groups that Kubespray would add a host of these groups to."""
    meant = {new for new, old in OLD_GROUP_NAMES.items() if new in group_names or old in group_names}
    if meant.intersection(CLUSTER_PARTS):
        meant.add("k8s_cluster")
    return sorted(meant.difference(group_names))


def kubespray_groups(groups: Groups, hosts: list[str]) -> dict[str, list[str]]:
    group_names: dict[str, list[str]] = {host: [] for host in (*hosts, *_members(groups, "kube_control_plane"))}
    for group in (*OLD_GROUP_NAMES, *OLD_GROUP_NAMES.values()):
        for host in group_names.keys() & set(groups.get(group, [])):
            group_names[host].append(group)
    return {host: missing for host, names in group_names.items() if (missing := missing_groups(names))}


def is_stray(variables: Mapping[str, Any], host: str) -> bool:
    """With -i FOLDER, Ansible takes each secret in Kubespray's credentials/ for the name of a host."""
    may_be_secret = len(host) >= 15 and host.isalnum()
    return may_be_secret and Path(variables["hostvars"][host].get("inventory_file") or "").parent.name == "credentials"


def hosts_left_out(variables: Mapping[str, Any]) -> list[str]:
    """Hosts with no part in a Kubespray cluster, which often means a mistyped group."""
    groups = variables["groups"]
    placed = {host for group in (*cluster_groups(groups), "etcd", BASTION) for host in groups.get(group, [])}
    placed.update((BASTION, "localhost"))
    return [host for host in groups["all"] if host not in placed and not is_stray(variables, host)]


def bastion_arguments(variables: Mapping[str, Any], delegate: str | None, option: Callable[[str], Any]) -> str:
    """Send SSH through the host named bastion, unless the inventory or the SSH arguments choose the way."""
    if BASTION not in variables["groups"]["all"] or (delegate or variables["inventory_hostname"]) == BASTION:
        return ""
    own = variables["hostvars"][delegate] if delegate else variables
    given = " ".join(option(name) or "" for name in ("ssh_args", "ssh_common_args", "ssh_extra_args"))
    if "ansible_ssh_common_args" in own or re.search(r"(?i:ProxyCommand|ProxyJump)|(^|\s)-J", given):
        return ""
    bastion = variables["hostvars"][BASTION]
    command = [option("ssh_executable"), *shlex.split(option("ssh_common_args") or "")]
    for flag, value in (
        ("-p", _lookup(bastion, "ansible_port")),
        ("-l", _lookup(bastion, "ansible_user") or option("remote_user")),
        ("-i", _lookup(bastion, "ansible_ssh_private_key_file") or option("private_key_file")),
        ("-o", None if option("host_key_checking") else "StrictHostKeyChecking=no"),
    ):
        command += [flag, str(value)] if value else []
    address = shlex.quote(str(_lookup(bastion, "ansible_host") or BASTION))
    return "-o " + shlex.quote(f"ProxyCommand={shlex.join(command).replace('%', '%%')} -W '[%h]:%p' -- {address}")


def control_plane(groups: Groups) -> list[str]:
    return list(_members(groups, "kube_control_plane"))


def admin_conf_path(variables: Mapping[str, Any], host: str) -> str:
    return f"{_lookup(variables['hostvars'][host], 'kube_config_dir') or '/etc/kubernetes'}/admin.conf"


def api_addresses(task_vars: Mapping[str, Any], *first: str) -> list[str]:
    """Where the API server may be seen from outside. Without a port, admin.conf's own applies."""
    addresses = []
    for host in dict.fromkeys([*first, *control_plane(task_vars["groups"])]):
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


def _lookup(variables: Mapping[str, Any], name: str) -> Any:
    try:
        value = variables.get(name)
    except AnsibleError:
        return None  # It builds on Kubespray's role defaults or on facts.
    return value if isinstance(value, (str, int, Mapping)) and "{{" not in str(value) else None
