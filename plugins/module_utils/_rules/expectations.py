"""What the inventory expects of a host, and whose expectations are in force."""

from __future__ import annotations

import re

from .._errors import AinicError, excerpt
from .._history.records import Expectations
from .._model.judging import Policy
from .fabric import PCI_ID
from .faults import FAULTS, SUSPECT
from .spelling import suggestion
from .typed_list import typed_list

PCI_ADDRESS = re.compile(r"([0-9a-f]{4,8}:)?([0-9a-f]{2}:[0-9a-f]{2})(\.[0-7])?")
FABRIC_FORM = (
    'Write a PCI ID such as "15b3:1021", or an address such as "0000:41:00.0". '
    "Use quotes, or YAML may take it for a number"
)
VARIABLES = ("ainic_fabric", "ainic_expected_count", "ainic_expected_links", "ainic_ignore_faults")


def parse_fabric(written: object) -> list[str] | None:
    """Take ainic_fabric, and spell each entry as sysfs does."""
    if written is None:
        return None
    parsed = []
    for entry in " ".join(typed_list("ainic_fabric", written, FABRIC_FORM)).split():
        text = entry.strip("\"'").lower()
        if pci_id := PCI_ID.fullmatch(text):
            parsed.append(f"{pci_id[1]}:{pci_id[2]}")
        elif address := as_pci_address(text):
            parsed.append(address)
        else:
            raise AinicError(f"ainic_fabric holds {excerpt(entry)}. {FABRIC_FORM}")
    return parsed


def as_pci_address(text: str) -> str | None:
    """Spell it as sysfs does, if it is one."""
    address = PCI_ADDRESS.fullmatch(text)
    return f"{address[1] or '0000:'}{address[2]}{address[3] or '.0'}" if address else None


def parse_ignored_faults(written: object) -> list[str]:
    kinds = typed_list("ainic_ignore_faults", written, "Write a list of faults, as in [pcie-degraded]")
    for kind in kinds:
        if kind.lower() == SUSPECT:
            raise AinicError("ainic_ignore_faults cannot hold suspect. To release a Node, remove its annotation")
        if kind.lower() not in FAULTS:
            raise AinicError(f"ainic_ignore_faults has no fault {excerpt(kind)}. {suggestion(kind, FAULTS)}")
    return [kind.lower() for kind in kinds]


def stated_in(policy: Policy, owner: str) -> Expectations | None:
    """The order of a list means nothing, so it makes no new value."""
    fabric = None if policy["fabric"] is None else sorted(set(policy["fabric"]))
    ignored = sorted(set(policy["ignored_faults"]))
    stated = Expectations(owner, fabric, policy["expected_count"], policy["expected_links"], ignored)
    return stated if _by_variable(stated) else None


def stating(policy: Policy, expectations: Expectations | None) -> Policy:
    _owner, fabric, cards, links, ignored = expectations or Expectations("", None, None, None, [])
    return {**policy, "fabric": fabric, "expected_count": cards, "expected_links": links, "ignored_faults": ignored}


def restated(in_force: Expectations | None, stated: Expectations | None, owner: str) -> Expectations | None:
    """Expectations are their first owner's to change or withdraw."""
    if in_force is None or in_force.owner == owner:
        return stated
    theirs = _by_variable(in_force)
    if stated and any(theirs.get(name) != value for name, value in _by_variable(stated).items()):
        raise AinicError(
            f"The owner {owner} expects {describe(stated)}, but the owner {in_force.owner} expects "
            f"{describe(in_force)}. Make them agree, or take them out on one side"
        )
    return in_force


def describe(expectations: Expectations | None) -> str:
    values = _by_variable(expectations) if expectations else {}
    return " and ".join(f"{name}={value}" for name, value in values.items()).replace("'", "") or "nothing"


def _by_variable(expectations: Expectations) -> dict[str, object]:
    values = (expectations.fabric, expectations.cards, expectations.links, expectations.ignored_faults or None)
    return {name: value for name, value in zip(VARIABLES, values) if value is not None}
