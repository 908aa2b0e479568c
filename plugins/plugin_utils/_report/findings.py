"""What an audit holds against one host."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._errors import names_by_reason
from ...module_utils._history.places import fault_at
from ...module_utils._history.records import History
from ...module_utils._model.judging import Fault
from ...module_utils._model.requests import Change
from ...module_utils._publish.taints import is_taint
from ...module_utils._rules.cards import is_lent
from ...module_utils._rules.catalog import CATALOG, SPEED_FACTS
from ...module_utils._rules.faults import FAULTS, NO_LINK, SUSPECT, shown_as
from ...module_utils._rules.spelling import lower_case
from ...module_utils._rules.typed_list import typed_list
from ...module_utils._text import utc_time
from .._records import Outcome, assessment_of, evidence_of
from .model import AuditedHost, Finding, as_finding, card_finding, fabric_cards, host_finding, place_of_card

FINDING_KINDS = {
    "cluster-unreadable": "A cluster could not be read",
    "inventory-mistake": "A host's variables are wrong",
    "host-unreadable": "A host could not be read",
    "node-unusable": "A host could not be compared with its Node",
    **{shown_as(name): kind.text for name, kind in FAULTS.items()},
    "unlike-peers": "A host has less than its peers",
    "miscabled": "A cable goes to the wrong switch",
    "card-gone": "A card of the baseline is gone",
    "agent-stopped": "The agent is not running",
    "agent-failing": "The agent runs, but cannot do all its work",
    "firmware-unexpected": "A card runs other firmware than expected",
    "firmware-mismatch": "nicctl and the driver disagree on the firmware",
    "label-drift": "Labels or taints differ from what they should be",
    "unknown-property": "A property could not be read",
}
HOST_KINDS = [kind for kind in FINDING_KINDS if kind != "cluster-unreadable"]
NOTE_KINDS = {
    "unlike-peers": "A host differs from its peers",
    "slot-caps-card": "A slot holds its card back",
    "board-caps-link": "A PCIe link further up holds a card back",
    "known-fault-expired": "An entry of ainic_known_faults has expired",
    "known-fault-unused": "An entry of ainic_known_faults matches nothing",
    "unknown-variable": "A variable means nothing",
}
# A dead link is why these are unknown, and has a finding of its own.
NEED_A_LINK = {key.removeprefix("nic.") for key, entry in CATALOG.items() if entry.facts == SPEED_FACTS}


def parse_expected_firmware(written: object) -> list[str]:
    advice = "Write a version in quotes, or a list of them (YAML turns 1.10 into 1.1)"
    return list(filter(None, map(lower_case, typed_list("ainic_expected_firmware", written, advice))))


def findings_of(outcome: Outcome, host: AuditedHost, history: History) -> Iterator[Finding]:
    name, report, result = host["name"], outcome["report"], outcome["result"]
    if report["error"]:
        is_mistake = report["status"] == "failed" and report["kind"] in ("inventory", "batch")
        yield host_finding(name, "inventory-mistake" if is_mistake else "host-unreadable", report["error"])
    evidence = evidence_of(outcome)
    assessment = assessment_of(outcome)
    faults = assessment["faults"] + assessment["gpu_faults"] if assessment else []
    if result and result["suspect"] and not any(fault["kind"] == SUSPECT for fault in faults):
        yield unheeded_mark(name, result["suspect"])
    if not evidence:
        return
    expected, unknown = evidence["expected_firmware"], dict(assessment["unknown"] if assessment else {})
    starts = {(shown_as(fault.kind), fault.device): utc_time(fault.since) for fault in history.faults}
    for fault in faults:
        yield as_finding(name, _with_place(fault, host), starts.get((fault["kind"], fault["card"])))
    if evidence["agent_problem"]:
        kind = "agent-failing" if evidence["agent_runs"] else "agent-stopped"
        yield host_finding(name, kind, evidence["agent_problem"])
    for card in fabric_cards(host):
        if card["silence"]:
            continue
        running, loaded = card["firmware_version"], card["driver_firmware_version"]
        if running and expected and lower_case(running) not in expected:
            yield card_finding(name, "firmware-unexpected", card, f"runs {running}, not {' or '.join(expected)}")
        if loaded and loaded != running:
            what = f"nicctl reports {running}, and the RDMA driver {loaded}"
            yield card_finding(name, "firmware-mismatch", card, what)
        if expected and not (running or is_lent(card)):
            unknown.setdefault("firmware-version", "a card does not show its firmware")
    if any(found["kind"] in NO_LINK for found in faults):
        unknown = {key: reason for key, reason in unknown.items() if key not in NEED_A_LINK}
    # A failed nicctl is the cause of what is unknown, and one finding is enough.
    if not report["error"]:
        for reason, keys in names_by_reason(unknown.items()).items():
            yield host_finding(name, "unknown-property", f"{', '.join(keys)}: {reason}")

    if result and result["error"]:
        yield host_finding(name, "node-unusable", result["error"])
    elif result and result["changes"]:
        drifts = [_drift(key, change, host) for key, change in result["changes"].items()]
        yield host_finding(name, "label-drift", "; ".join(drifts))


def unheeded_mark(host: str, text: str) -> Finding:
    """As with the NFD output, or on a host that does not answer."""
    return host_finding(host, SUSPECT, f"{text}. Unless an agent or a run acts on the mark, the Node keeps its classes")


def _with_place(fault: Fault, host: AuditedHost) -> Fault:
    """The history does not learn of cards while it is unsure which make the fabric."""
    card = next((card for card in fabric_cards(host) if card["pci_address"] == fault["card"]), None)
    if card is None or fault["serial"] or fault["interface"]:
        return fault
    return fault_at(fault["kind"], fault["card"], fault["detail"], place_of_card(card))


def notes_on(outcome: Outcome, name: str) -> list[Finding]:
    """What is worth knowing, and fails nothing."""
    evidence = evidence_of(outcome)
    assessment = assessment_of(outcome)
    notes = [host_finding(name, "unknown-variable", typo) for typo in evidence["typos"]] if evidence else []
    if assessment:
        notes += [as_finding(name, note) for note in assessment["wiring_notes"] + assessment["ignored_faults"]]
    return notes


def _drift(key: str, change: Change, host: AuditedHost) -> str:
    found, wanted = ("nothing" if text is None else text or '""' for text in (change["before"], change["after"]))
    if is_taint(key):
        return f"the taint {key}: the Node says {found}, the inventory has {wanted}"
    source = "the inventory" if key in host["inventory_keys"] else "the host"
    return f"{key}: the Node says {found}, {source} has {wanted}"
