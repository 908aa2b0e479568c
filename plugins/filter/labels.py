"""The label rules, and Kubespray's groups, as filters. Each is documented in a YAML file of its name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._errors import AinicError
from ..module_utils._rules import desired
from ..module_utils._rules.catalog import DEFAULT_DOMAIN
from ..module_utils._rules.class_syntax import parse_classes
from ..module_utils._rules.node_labels import MAIN_VARIABLE, merge_layers
from ..plugin_utils._kubespray import cluster_groups, kubespray_groups
from ..plugin_utils._settings import plain


def desired_labels(
    facts: Any,
    node_labels: Any = None,
    classes: Any = None,
    domain: str = DEFAULT_DOMAIN,
    properties: list[str] | None = None,
) -> dict:
    facts = plain(facts)
    if not isinstance(facts, dict) or "cards" not in facts:
        raise AnsibleFilterError("This filter takes ansible_facts.ainic, as nicfleet.ainic.ainic_facts sets it")
    try:
        inventory = merge_layers({MAIN_VARIABLE: plain(node_labels)})
        result = desired.desired_labels(
            facts, inventory.labels, parse_classes(plain(classes or {})), domain, properties
        )
    except AinicError as error:
        raise AnsibleFilterError(str(error)) from None
    return {field: getattr(result, field) for field in ("labels", "keep", "remove", "classes", "notes")}


def nic_labels(facts: Any, domain: str = DEFAULT_DOMAIN, properties: list[str] | None = None) -> dict[str, str]:
    return dict(desired_labels(facts, domain=domain, properties=properties)["labels"])


class FilterModule:
    def filters(self) -> dict[str, Callable]:
        return {
            "cluster_groups": cluster_groups,
            "desired_labels": desired_labels,
            "kubespray_groups": kubespray_groups,
            "nic_labels": nic_labels,
        }
