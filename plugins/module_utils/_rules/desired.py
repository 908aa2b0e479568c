"""Facts + node_labels + classes = the labels that a host should have."""

from __future__ import annotations

from typing import NamedTuple

from .._errors import names_by_reason
from .classes import class_key, classify
from .nic_labels import nic_labels


class Desired(NamedTuple):
    labels: dict[str, str]
    # The keys that come from the hardware and the classes, as opposed to the inventory alone.
    computed: list[str]
    # Glob patterns of the keys to neither write nor remove.
    keep: list[str]
    # The keys of the classes that the host is not in.
    remove: list[str]
    classes: dict[str, dict]
    unknown: dict[str, str]
    notes: list[str]


def desired_labels(
    facts: dict, node_labels: dict[str, str], classes: dict[str, list[dict]], domain: str, properties: list[str] | None
) -> Desired:
    nic = nic_labels(facts, domain, properties)
    verdicts = classify(classes, facts, node_labels)

    def classes_where(member: bool | None) -> list[str]:
        return [class_key(name) for name, verdict in verdicts.items() if verdict["member"] is member]

    computed = {**nic.labels, **dict.fromkeys(classes_where(True), "true")}
    unknown = names_by_reason(nic.unknown.items())
    notes = [
        *facts["warnings"],
        *(f"Unknown, so left as it is: {', '.join(names)} ({reason})" for reason, names in unknown.items()),
        *(f"{key} is left as it is: a property that it needs is unknown" for key in classes_where(None)),
        *(
            f"The inventory's {key}={node_labels[key]} wins over the discovered {value}"
            for key, value in computed.items()
            if node_labels.get(key, value) != value
        ),
    ]
    return Desired(
        labels={**computed, **node_labels},
        computed=list(computed),
        keep=nic.keep + classes_where(None),
        remove=classes_where(False),
        classes=verdicts,
        unknown=nic.unknown,
        notes=notes,
    )
