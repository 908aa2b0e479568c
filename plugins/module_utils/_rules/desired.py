"""A judged host + node_labels + classes = the labels that it should have."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from .._errors import names_by_reason
from .._model.judging import Desired, Policy, Unmet, Verdict
from .._model.requests import Request
from .catalog import CATALOG
from .class_syntax import parse_classes
from .classes import class_key, classify
from .discovered import all_keys, discovered_labels, select_properties
from .entries import Host, Property, key_pattern
from .faults import FABRIC, FAMILIES, GPUS, OK, Family


class Labelling(NamedTuple):
    desired: Desired
    # What the place of the labels will show, as far as it is this owner's.
    labels: dict[str, str]
    classes: dict[str, Verdict]
    # The health of each family, as in Health.
    states: dict[Family, str | None]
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
        "ignored_faults": [],
    }


def given_labels(
    labels: dict[str, str], domain: str = "", false: Iterable[str] = (), entries: Iterable[Property] = ()
) -> Desired:
    """Just these labels. Others that these entries can have under this domain are false, as are the keys of `false`."""
    catalog = key_pattern(entries, domain)
    measured = [key for key in labels if re.fullmatch(catalog, key)]
    return {
        "labels": labels,
        "measured_keys": measured,
        "chosen_keys": [key for key in labels if key not in measured],
        "unknown_globs": [],
        "limits": {},
        "urgent_keys": [],
        "answered_regexes": [catalog, *map(re.escape, false)],
        "unasked_regexes": [],
        "spellings": {},
        "if_held": {},
        "history": None,
        "history_is_news": False,
    }


def plain_request(owner: str, desired: Desired, is_absent: bool = False) -> Request:
    """One that is planned alone, and so needs neither a host's name nor a permission."""
    return {
        "host": "",
        "owner": owner,
        "state": "absent" if is_absent else "present",
        "desired": desired,
        "brief": None,
        "allowed": [],
        "taints": {},
        "manage_taints": False,
    }


def all_labels(host: Host, policy: Policy, ruled_out: dict[str, list[Unmet]], held: Mapping[str, str]) -> Labelling:
    """`ruled_out` has the classes that a fault forbids, and `held` the labels whose removal is held back."""
    node_labels, domain = policy["node_labels"], policy["domain"]
    selected = select_properties(policy["properties"])
    left_out = [entry for entry in CATALOG.values() if entry not in selected]
    discovered = discovered_labels(host, domain, selected)
    verdicts = classify(policy["classes"], host, {**held, **node_labels})
    for name in verdicts.keys() & ruled_out.keys():
        if verdicts[name]["member"] is not False:
            verdicts[name] = {"member": False, "unmet": ruled_out[name]}

    def classes_where(member: bool | None) -> list[str]:
        return [class_key(name) for name, verdict in verdicts.items() if verdict["member"] is member]

    measured = {**discovered.labels, **dict.fromkeys(classes_where(True), "true")}
    unknown = names_by_reason(discovered.unknown.items())
    notes = [
        *(f"Unknown, so left as it is: {', '.join(names)} ({reason})" for reason, names in unknown.items()),
        *(f"{key} is left as it is: a property that it needs is unknown" for key in classes_where(None)),
        *(
            f"The inventory's {key}={node_labels[key]} wins over the discovered {value}"
            for key, value in measured.items()
            if node_labels.get(key, value) != value
        ),
    ]
    urgent = list(map(class_key, ruled_out))
    desired: Desired = {
        **given_labels({**measured, **node_labels}),
        "measured_keys": list(measured),
        "chosen_keys": [*node_labels, *classes_where(True), *classes_where(None)],
        "unknown_globs": discovered.keep + classes_where(None),
        # While health is unknown its label stays, but not as the name of a fault that has been seen to end.
        "limits": {**discovered.limits, **{family.label: {"values": [OK], "span": []} for family in FAMILIES}},
        "urgent_keys": urgent,
        "answered_regexes": [key_pattern(selected, domain), *map(re.escape, {*classes_where(False), *urgent})],
        "unasked_regexes": [key_pattern(left_out, domain)],
        "if_held": discovered_labels(host, domain, left_out).labels if held else {},
    }
    states = {FABRIC: host.health.state, GPUS: host.gpu_health.state}
    return Labelling(desired, desired["labels"], verdicts, states, discovered.unknown, notes)


def faults_alone(
    faults: Mapping[Family, str], policy: Policy, ruled_out: dict[str, list[Unmet]], published: Mapping[str, str]
) -> Labelling:
    """Show each family's first fault, take the classes that are ruled out, and leave all else as it is."""
    node_labels, domain = policy["node_labels"], policy["domain"]
    selected = select_properties(policy["properties"])
    health = {family.label: fault for family, fault in faults.items()}
    measured = {family.label: fault for family, fault in faults.items() if CATALOG[family.key] in selected}
    verdicts: dict[str, Verdict] = {
        name: {"member": class_key(name) in published and name not in ruled_out, "unmet": ruled_out.get(name, [])}
        for name in policy["classes"]
    }
    staying = [class_key(name) for name in verdicts if name not in ruled_out]
    urgent = list(map(class_key, ruled_out))
    desired: Desired = {
        **given_labels({**measured, **node_labels}, false=urgent),
        "measured_keys": list(measured),
        "chosen_keys": [*node_labels, *staying],
        "unknown_globs": [*(pattern for entry in selected for pattern in all_keys(entry)), *staying],
        "urgent_keys": urgent,
        "unasked_regexes": [key_pattern([entry for entry in CATALOG.values() if entry not in selected], domain)],
        "if_held": health,
    }
    catalog = re.compile(key_pattern(selected, domain))
    shown = {key: value for key, value in published.items() if key in staying or catalog.fullmatch(key)}
    states = {family: faults.get(family) or published.get(family.label) for family in FAMILIES}
    return Labelling(desired, {**shown, **desired["labels"]}, verdicts, states, {}, [])


def leaving_alone(desired: Desired, keys: Collection[str]) -> Desired:
    """These keys are someone else's to write and to remove."""
    return {
        **desired,
        "labels": {key: value for key, value in desired["labels"].items() if key not in keys},
        "measured_keys": [key for key in desired["measured_keys"] if key not in keys],
        "unknown_globs": [*desired["unknown_globs"], *keys],
        "limits": {key: limit for key, limit in desired["limits"].items() if key not in keys},
    }
