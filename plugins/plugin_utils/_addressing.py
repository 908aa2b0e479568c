"""Which cluster and which Node a host's variables point to."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleError

from ..module_utils._errors import AinicError
from ._kubespray import artifacts_kubeconfig
from ._settings import Variables

CONTROLLER = "localhost"


def cluster_of(settings: dict, variables: Variables) -> dict:
    api_host, kubeconfig = settings["api_host"] or CONTROLLER, settings["kubeconfig"]
    return {
        "kubeconfig": variables.controller_file(kubeconfig) if kubeconfig and api_host == CONTROLLER else kubeconfig,
        "context": settings["context"],
        "api_host": api_host,
        "artifacts": None if kubeconfig else artifacts_kubeconfig(variables),
    }


def cluster_identity(cluster: dict, loader: Any) -> str:
    """The same for two ways to name one server, which as two batches could dodge the stop on mass removal."""
    if cluster["kubeconfig"] and cluster["api_host"] == CONTROLLER:
        try:
            config = yaml.safe_load(Path(loader.get_real_file(cluster["kubeconfig"])).read_bytes())
            contexts, servers = ({entry["name"]: entry for entry in config[key]} for key in ("contexts", "clusters"))
            context = contexts[cluster["context"] or config["current-context"]]["context"]
            return json.dumps(servers[context["cluster"]]["cluster"], sort_keys=True)
        except (AnsibleError, OSError, yaml.YAMLError, LookupError, TypeError):
            pass  # The module will say what is wrong with it.
    return json.dumps(cluster)


def node_request(host: str, settings: dict, variables: Variables) -> dict:
    """Begin the host's entry for k8s_node_labels."""
    try:
        override = variables.get("kube_override_hostname")
    except AinicError:
        override = None  # It is often built from facts, for which the host's own names stand in.
    return {
        "name": host,
        "node_names": [str(name) for name in (settings["node_name"], override, host) if name],
        "state": settings["state"],
        "catalog_domain": settings["label_domain"],
        "allow_mass_removal": settings["allow_mass_removal"],
    }


def add_identity(request: dict, identity: dict) -> None:
    request["node_names"] += identity["names"]
    request.update({name: identity[name] for name in ("system_uuid", "machine_id", "boot_id") if identity[name]})
