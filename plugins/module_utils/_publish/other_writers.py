"""Look for AMD's labeller and network operator, which erase labels under amd.com/nic."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._errors import AinicError, first_few
from .api import Api, ApiError, Manifest
from .matching import Node

# The labeller's patterns are not anchored, so it also erases under a domain such as lab.amd.com.
ERASED_BY_LABELLER = re.compile(r"amd\.com/(nic|driver-)")
ERASED_BY_OPERATOR = re.compile(r"^(beta\.)?amd\.com/nic")
LABELLER_IMAGE = "k8s-network-node-labeller"
# The operator also cleans the Nodes that match the rest of its selector but lack these two.
NFD_KEYS = ("feature.node.kubernetes.io/amd-nic", "feature.node.kubernetes.io/amd-vnic")


class Writer(NamedTuple):
    title: str
    erases: re.Pattern[str]
    selector: dict[str, str]
    affinity_terms: list[Manifest]

    def selects(self, name: str, labels: dict[str, str]) -> bool:
        return self.selector.items() <= labels.items() and any(
            all(_matches(rule, labels) for rule in term.get("matchExpressions", []))
            and all(_matches(rule, {"metadata.name": name}) for rule in term.get("matchFields", []))
            for term in self.affinity_terms or [{}]
        )


def stop_if_erased(api: Api, wanted: list[tuple[Node, dict[str, str]]]) -> None:
    """Take each Node with the labels that it is to have."""
    exposed = [(node, labels) for node, labels in wanted if any(map(ERASED_BY_LABELLER.search, labels))]
    if not exposed:
        return
    threats = []
    for writer in _find_writers(api):
        names = sorted(
            node.name
            for node, labels in exposed
            if any(map(writer.erases.search, labels)) and writer.selects(node.name, {**node.labels, **labels})
        )
        if names:
            threats.append(f"{writer.title} would erase the amd.com/nic labels of {first_few(names)}")
    if threats:
        raise AinicError(
            f"Stopped before writing: {'; '.join(threats)}. "
            "Remove it, or set ainic_label_domain to a domain of your own that does not end in amd.com"
        )


def _find_writers(api: Api) -> list[Writer]:
    writers: list[Writer] = []
    for path, reduce in (("/apis/apps/v1/daemonsets", _labeller), ("/apis/amd.com/v1alpha1/networkconfigs", _operator)):
        try:
            writers.extend(filter(None, api.list_all(path, reduce)))
        except ApiError as error:
            if error.status not in (403, 404):
                raise
    return writers


def _title(kind: str, manifest: Manifest) -> str:
    return f"{kind} {manifest['metadata'].get('namespace', '')}/{manifest['metadata']['name']}"


def _labeller(daemonset: Manifest) -> Writer | None:
    pod = daemonset["spec"]["template"]["spec"]
    if not any(LABELLER_IMAGE in container.get("image", "") for container in pod["containers"]):
        return None
    required = pod.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution", {})
    terms = required.get("nodeSelectorTerms", [])
    return Writer(_title("DaemonSet", daemonset), ERASED_BY_LABELLER, pod.get("nodeSelector", {}), terms)


def _operator(config: Manifest) -> Writer | None:
    selector = config.get("spec", {}).get("selector") or {}
    selector = {key: value for key, value in selector.items() if key not in NFD_KEYS}
    return Writer(_title("NetworkConfig", config), ERASED_BY_OPERATOR, selector, [])


def _matches(rule: Manifest, labels: dict[str, str]) -> bool:
    value = labels.get(rule["key"])
    if rule["operator"] in ("In", "NotIn"):
        return (value in rule["values"]) == (rule["operator"] == "In")
    # Gt and Lt count as Exists: when in doubt, stop.
    return (value is None) == (rule["operator"] == "DoesNotExist")
