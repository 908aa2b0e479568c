"""Facts + node_labels + classes = the labels that a host should have."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from .._errors import names_by_reason
from .._model import Desired, Facts, Policy, Verdict
from .catalog import CATALOG
from .class_syntax import parse_classes
from .classes import class_key, classify
from .discovered import discovered_labels, select_properties
from .entries import Host, Property, key_pattern
from .fabric import Fabric, fabric_of
from .health import Health, assess

COUNTS = ("nic.count", "nic.port-count", "nic.bandwidth-mbps", "fabric.count")
DRIVER = ("nic.driver-name", "nic.driver-version", "nic.rdma")
HEALTH_KEYS = ("fabric.health", "fabric.links-up")
# The class keys that each fault can spoil, besides those of health itself.
SPOILED_BY = {
    "card-unresponsive": COUNTS,
    "too-few-cards": COUNTS,
    "no-driver": DRIVER,
    "no-rdma": ("nic.rdma",),
}


class Judgement(NamedTuple):
    desired: Desired
    classes: dict[str, Verdict]
    fabric: Fabric
    health: Health
    # The reason for each unknown property.
    unknown: dict[str, str]
    notes: list[str]


def policy_of(domain: str, properties: list[str] | None, classes: object, node_labels: dict[str, str]) -> Policy:
    """With the fabric worked out, and nothing expected of it."""
    return {
        "domain": domain,
        "properties": properties,
        "classes": parse_classes(classes),
        "node_labels": node_labels,
        "fabric": None,
        "expected_count": None,
        "expected_links": None,
    }


def given_labels(
    labels: dict[str, str], domain: str = "", false: Iterable[str] = (), entries: Iterable[Property] = ()
) -> Desired:
    """Just these labels. Others that these entries can have under this domain are false, as are the keys of `false`."""
    catalog = key_pattern(entries, domain)
    measured = [key for key in labels if re.fullmatch(catalog, key)]
    return {
        "labels": labels,
        "measured": measured,
        "chosen": [key for key in labels if key not in measured],
        "keep": [],
        "limits": {},
        "urgent": [],
        "answered": [catalog, *map(re.escape, false)],
        "unasked": [],
        "spellings": {},
    }


def judge(facts: Facts, policy: Policy, health: Health | None = None) -> Judgement:
    """The agent has a health of its own to give, as it remembers the last minutes."""
    node_labels, domain = policy["node_labels"], policy["domain"]
    host = Host(facts, fabric_of(facts, policy["fabric"]), health or assess(facts, policy))
    selected = select_properties(policy["properties"])
    discovered = discovered_labels(host, domain, selected)
    verdicts = classify(policy["classes"], host, node_labels)

    def classes_where(member: bool | None) -> list[str]:
        return [class_key(name) for name, verdict in verdicts.items() if verdict["member"] is member]

    measured = {**discovered.labels, **dict.fromkeys(classes_where(True), "true")}
    unknown = names_by_reason(discovered.unknown.items())
    notes = [
        *facts["warnings"],
        *filter(None, [host.fabric.note]),
        *(f"Unknown, so left as it is: {', '.join(names)} ({reason})" for reason, names in unknown.items()),
        *(f"{key} is left as it is: a property that it needs is unknown" for key in classes_where(None)),
        *(
            f"The inventory's {key}={node_labels[key]} wins over the discovered {value}"
            for key, value in measured.items()
            if node_labels.get(key, value) != value
        ),
    ]
    desired: Desired = {
        "labels": {**measured, **node_labels},
        "measured": list(measured),
        "chosen": [*node_labels, *classes_where(True), *classes_where(None)],
        "keep": discovered.keep + classes_where(None),
        "limits": discovered.limits,
        "urgent": [class_key(name) for name, verdict in verdicts.items() if _is_lost_to_fault(verdict, host.health)],
        "answered": [key_pattern(selected, domain), *map(re.escape, classes_where(False))],
        "unasked": [key_pattern([entry for entry in CATALOG.values() if entry not in selected], domain)],
        "spellings": {},
    }
    return Judgement(desired, verdicts, host.fabric, host.health, discovered.unknown, notes)


def leaving_alone(desired: Desired, keys: Collection[str]) -> Desired:
    """These keys are someone else's to write and to remove."""
    return {
        **desired,
        "labels": {key: value for key, value in desired["labels"].items() if key not in keys},
        "measured": [key for key in desired["measured"] if key not in keys],
        "keep": [*desired["keep"], *keys],
        "limits": {key: limit for key, limit in desired["limits"].items() if key not in keys},
    }


def _is_lost_to_fault(verdict: Verdict, health: Health) -> bool:
    spoiled = {key for fault in health.faults for key in (*HEALTH_KEYS, *SPOILED_BY.get(fault["kind"], ()))}
    return any(unmet["met"] is False and unmet["key"] in spoiled for unmet in verdict["unmet"])
