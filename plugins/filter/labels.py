"""The label rules, and Kubespray's groups, as filters. Each is documented in a YAML file of its name."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._errors import AinicError
from ..module_utils._history.recall import Past
from ..module_utils._rules.catalog import DEFAULT_DOMAIN
from ..module_utils._rules.classes import class_key
from ..module_utils._rules.desired import policy_of
from ..module_utils._rules.judge import Writer, judge
from ..module_utils._rules.node_labels import MAIN_VARIABLE, merge_layers
from ..plugin_utils._kubespray import cluster_groups, kubespray_groups
from ..plugin_utils._records import HostResult, has_line, host_result, line_of
from ..plugin_utils._settings import plain


def desired_labels(
    facts: Any,
    node_labels: Any = None,
    classes: Any = None,
    domain: str = DEFAULT_DOMAIN,
    properties: list[str] | None = None,
) -> dict[str, Any]:
    if not isinstance(facts, Mapping) or "read_at" not in facts:
        raise AnsibleFilterError("This filter takes ansible_facts.ainic, as nicfleet.ainic.ainic_facts sets it")
    try:
        labels = merge_layers({MAIN_VARIABLE: plain(node_labels)}).labels
        policy = policy_of(domain, properties, plain(classes or {}), labels)
        result = judge(plain(facts), policy, Past(), Writer(), time.time())
    except AinicError as error:
        raise AnsibleFilterError(str(error)) from None
    verdicts = result.assessment["classes"]
    return {
        "labels": result.desired["labels"],
        "keep": result.desired["unknown_globs"],
        "remove": [class_key(name) for name, verdict in verdicts.items() if verdict["member"] is False],
        "classes": verdicts,
        "notes": result.assessment["notes"],
    }


def result_of(lines: str, host: str) -> HostResult:
    return line_of(lines, host) or host_result(None)


def nic_labels(facts: Any, domain: str = DEFAULT_DOMAIN, properties: list[str] | None = None) -> dict[str, str]:
    return dict(
        desired_labels(facts, domain=domain, properties=["nic.*"] if properties is None else properties)["labels"]
    )


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "cluster_groups": cluster_groups,
            "desired_labels": desired_labels,
            "has_line": has_line,
            "kubespray_groups": kubespray_groups,
            "nic_labels": nic_labels,
            "result_of": result_of,
        }
