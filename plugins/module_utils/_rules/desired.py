"""Facts + node_labels + classes = the labels that a host should have."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .._errors import names_by_reason
from .._model import Desired, Facts, Policy, Verdict
from .catalog import CATALOG, key_pattern
from .classes import class_key, classify
from .nic_labels import nic_labels, select_properties


class Judgement(NamedTuple):
    desired: Desired
    classes: dict[str, Verdict]
    # The reason for each unknown property.
    unknown: dict[str, str]
    notes: list[str]


def given_labels(labels: dict[str, str], domain: str | None = None, false: Iterable[str] = ()) -> Desired:
    """Just these labels. Others of the catalog under this domain are false, as are the keys of `false`."""
    catalog = [key_pattern(CATALOG.values(), domain)] if domain else []
    measured = [key for key in labels if any(re.fullmatch(pattern, key) for pattern in catalog)]
    return {
        "labels": labels,
        "measured": measured,
        "chosen": [key for key in labels if key not in measured],
        "keep": [],
        "answered": [*catalog, *map(re.escape, false)],
        "unasked": [],
        "spellings": {},
    }


def judge(facts: Facts, policy: Policy) -> Judgement:
    node_labels, domain = policy["node_labels"], policy["domain"]
    nic = nic_labels(facts, domain, policy["properties"])
    verdicts = classify(policy["classes"], facts, node_labels)

    def classes_where(member: bool | None) -> list[str]:
        return [class_key(name) for name, verdict in verdicts.items() if verdict["member"] is member]

    measured = {**nic.labels, **dict.fromkeys(classes_where(True), "true")}
    unknown = names_by_reason(nic.unknown.items())
    notes = [
        *facts["warnings"],
        *(f"Unknown, so left as it is: {', '.join(names)} ({reason})" for reason, names in unknown.items()),
        *(f"{key} is left as it is: a property that it needs is unknown" for key in classes_where(None)),
        *(
            f"The inventory's {key}={node_labels[key]} wins over the discovered {value}"
            for key, value in measured.items()
            if node_labels.get(key, value) != value
        ),
    ]
    selected = select_properties(policy["properties"])
    desired: Desired = {
        "labels": {**measured, **node_labels},
        "measured": list(measured),
        "chosen": [*node_labels, *classes_where(True), *classes_where(None)],
        "keep": nic.keep + classes_where(None),
        "answered": [key_pattern(selected, domain), *map(re.escape, classes_where(False))],
        "unasked": [key_pattern([entry for entry in CATALOG.values() if entry not in selected], domain)],
        "spellings": {},
    }
    return Judgement(desired, verdicts, nic.unknown, notes)
