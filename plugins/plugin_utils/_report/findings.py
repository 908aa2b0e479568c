"""What an audit holds against one host."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._errors import AinicError, excerpt, names_by_reason
from ...module_utils._model import Card, Change, Fault
from ...module_utils._publish.taints import is_taint
from ...module_utils._rules.cards import is_lent
from ...module_utils._rules.catalog import CATALOG, SPEED_FACTS
from ...module_utils._rules.health import FAULTS, describe_pcie, fault, is_capped_by_slot
from ...module_utils._rules.spelling import lower_case
from .._records import Outcome

FINDING_KINDS = {
    "cluster-unreadable": "A cluster could not be read",
    "host-unreadable": "A host could not be read",
    "node-unusable": "A host could not be compared with its Node",
    **FAULTS,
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
    versions = written.strip("[] ").split(",") if isinstance(written, str) else [] if written is None else written
    if not isinstance(versions, list) or not all(isinstance(version, str) for version in versions):
        raise AinicError(
            f"ainic_expected_firmware is {excerpt(written)}. Write a version in quotes, or a list of them "
            "(YAML turns 1.10 into 1.1)"
        )
    return list(filter(None, map(lower_case, versions)))


def findings_of(outcome: Outcome) -> Iterator[Fault]:
    report, result = outcome["report"], outcome["result"]
    if report["error"]:
        yield fault("host-unreadable", None, report["error"])
    if report["status"] == "failed" or not report["evidence"]:
        return
    evidence = report["evidence"]
    facts, expected, unknown = evidence["facts"], evidence["expected_firmware"], dict(evidence["unknown"])
    cards = [
        card for card in facts["cards"] + facts["other_rdma_nics"] if card["pci_address"] in evidence["fabric_cards"]
    ]
    yield from report["faults"]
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
    if any(found["kind"] == "link-down" for found in report["faults"]):
        unknown = {name: reason for name, reason in unknown.items() if name not in NEED_A_LINK}
    # A failed nicctl is the cause of what is unknown, and one finding is enough.
    for reason, names in names_by_reason(() if report["error"] else unknown.items()).items():
        yield fault("unknown-property", None, f"{', '.join(names)}: {reason}")

    if result and result["error"]:
        yield fault("node-unusable", None, result["error"])
    elif result and result["changes"]:
        yield fault("label-drift", None, "; ".join(_drift(*change) for change in result["changes"].items()))


def notes_on(cards: list[Card]) -> list[Fault]:
    """What is worth knowing, and fails nothing."""
    return [fault("slot-caps-card", card, describe_pcie(card)) for card in cards if is_capped_by_slot(card)]


def _drift(key: str, change: Change) -> str:
    found, wanted = ("absent" if text is None else f'"{text}"' for text in (change["before"], change["after"]))
    return f"{'the taint ' if is_taint(key) else ''}{key} is {found}, should be {wanted}"
