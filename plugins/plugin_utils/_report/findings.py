"""What an audit holds against one host."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._errors import names_by_reason
from ...module_utils._model.judging import Fault
from ...module_utils._model.requests import Change
from ...module_utils._publish.taints import is_taint
from ...module_utils._rules.cards import is_lent
from ...module_utils._rules.catalog import CATALOG, SPEED_FACTS
from ...module_utils._rules.faults import FAULTS, fault, shown_as
from ...module_utils._rules.spelling import lower_case
from ...module_utils._rules.typed_list import typed_list
from .._records import Outcome, assessment_of
from .model import AuditedHost, fabric_cards

FINDING_KINDS = {
    "cluster-unreadable": "A cluster could not be read",
    "host-unreadable": "A host could not be read",
    "node-unusable": "A host could not be compared with its Node",
    **{shown_as(name): kind.text for name, kind in FAULTS.items()},
    "miscabled": "A cable goes to the wrong switch",
    "card-gone": "A card of the baseline is gone",
    "agent-stopped": "The agent is not keeping the labels true",
    "firmware-unexpected": "A card runs other firmware than expected",
    "firmware-mismatch": "nicctl and the driver disagree on the firmware",
    "label-drift": "Labels or taints differ from what they should be",
    "unknown-property": "A property could not be read",
}
# A dead link is why these are unknown, and has a finding of its own.
NEED_A_LINK = {key.removeprefix("nic.") for key, entry in CATALOG.items() if entry.facts == SPEED_FACTS}


def parse_expected_firmware(written: object) -> list[str]:
    advice = "Write a version in quotes, or a list of them (YAML turns 1.10 into 1.1)"
    return list(filter(None, map(lower_case, typed_list("ainic_expected_firmware", written, advice))))


def findings_of(outcome: Outcome, host: AuditedHost) -> Iterator[Fault]:
    report, result = outcome["report"], outcome["result"]
    if report["error"]:
        yield fault("host-unreadable", None, report["error"])
    if report["status"] == "failed" or not report["evidence"]:
        return
    evidence, assessment = report["evidence"], report["assessment"]
    expected, unknown = evidence["expected_firmware"], dict(assessment["unknown"] if assessment else {})
    faults = assessment["faults"] + assessment["gpu_faults"] if assessment else []
    cards = [card for card in fabric_cards(host) if not card["silence"]]
    yield from faults
    if evidence["agent_problem"]:
        yield fault("agent-stopped", None, evidence["agent_problem"])
    for card in cards:
        running, loaded = card["firmware_version"], card["driver_firmware_version"]
        if running and expected and lower_case(running) not in expected:
            yield fault("firmware-unexpected", card, f"runs {running}, not {' or '.join(expected)}")
        if loaded and loaded != running:
            yield fault("firmware-mismatch", card, f"nicctl reports {running}, and the RDMA driver {loaded}")
        if expected and not (running or is_lent(card)):
            unknown.setdefault("firmware-version", "a card does not show its firmware")
    if any(found["kind"] in ("link-down", "port-disabled") for found in faults):
        unknown = {name: reason for name, reason in unknown.items() if name not in NEED_A_LINK}
    # A failed nicctl is the cause of what is unknown, and one finding is enough.
    for reason, names in names_by_reason(() if report["error"] else unknown.items()).items():
        yield fault("unknown-property", None, f"{', '.join(names)}: {reason}")

    if result and result["error"]:
        yield fault("node-unusable", None, result["error"])
    elif result and result["changes"]:
        yield fault("label-drift", None, "; ".join(_drift(*change) for change in result["changes"].items()))


def notes_on(outcome: Outcome) -> list[Fault]:
    """What is worth knowing, and fails nothing."""
    assessment = assessment_of(outcome)
    return assessment["wiring_notes"] + assessment["ignored_faults"] if assessment else []


def _drift(key: str, change: Change) -> str:
    found, wanted = ("absent" if text is None else f'"{text}"' for text in (change["before"], change["after"]))
    return f"{'the taint ' if is_taint(key) else ''}{key} is {found}, should be {wanted}"
