"""Turn the hosts' records and the clusters' answers into the audit report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from ...module_utils._errors import names_by_reason
from ...module_utils._model import Card, Change, Hardware, Verdict
from ...module_utils._rules.nic_labels import disagreements
from .._records import ClusterOutcome, Outcome

FORMAT_VERSION = 1
FINDING_KINDS = {
    "cluster-unreadable": "A cluster could not be read",
    "host-unreadable": "A host could not be read",
    "node-unusable": "A host could not be compared with its Node",
    "too-few-cards": "Fewer cards than expected",
    "link-down": "A link is down",
    "pcie-degraded": "A PCIe link is below its maximum",
    "cards-disagree": "Cards of one model disagree",
    "label-drift": "Labels differ from what they should be",
    "unknown-property": "A property could not be read",
}
CLASS_STATES = {True: "members", False: "missed", None: "unknown"}
# Unknown never passes an audit, and these are audited although no label shows them.
AUDITED_FACTS = ("cards", "port_link_up", "pcie_link")


class Finding(TypedDict):
    kind: str
    host: str | None
    detail: str


class Coverage(TypedDict):
    hosts_not_compared: list[str]
    hosts_without_node: list[str]
    nodes_without_host: list[dict[str, str]]


class AuditedHost(TypedDict):
    name: str
    node: str | None
    cluster: str | None
    error: str | None
    virtual_machine: bool | None
    hardware: Hardware | None
    cards: list[Card]
    unknown: dict[str, str]
    labels: dict[str, str]
    classes: dict[str, Verdict]


class Report(TypedDict):
    format_version: int
    findings: list[Finding]
    classes: dict[str, dict[str, list[str]]]
    coverage: Coverage
    hosts: list[AuditedHost]


def build_report(outcomes: dict[str, Outcome], clusters: list[ClusterOutcome]) -> Report:
    """The same fleet always gives the same report, in however many batches it was read."""
    outcomes = dict(sorted(outcomes.items()))
    hosts = [_host(name, outcome) for name, outcome in outcomes.items()]
    problems = sorted({f"{cluster['name']}: {cluster['error']}" for cluster in clusters if cluster["error"]})
    findings: list[Finding] = [{"kind": "cluster-unreadable", "host": None, "detail": text} for text in problems]
    for name, outcome in outcomes.items():
        findings += [{"kind": kind, "host": name, "detail": text} for kind, text in _check(outcome)]
    classes: dict[str, dict[str, list[str]]] = {}
    for host in hosts:
        for name, verdict in host["classes"].items():
            members = classes.setdefault(name, {state: [] for state in CLASS_STATES.values()})
            members[CLASS_STATES[verdict["member"]]].append(host["name"])
    unclaimed = {(cluster["name"], node) for cluster in clusters for node in cluster["unclaimed_nodes"]}
    unclaimed -= {(host["cluster"], host["node"]) for host in hosts}
    return {
        "format_version": FORMAT_VERSION,
        "findings": findings,
        "classes": dict(sorted(classes.items())),
        "coverage": {
            "hosts_not_compared": [host["name"] for host in hosts if not host["cluster"]],
            "hosts_without_node": [host["name"] for host in hosts if host["cluster"] and not host["node"]],
            "nodes_without_host": [{"cluster": cluster, "node": node} for cluster, node in sorted(unclaimed)],
        },
        "hosts": hosts,
    }


def _host(name: str, outcome: Outcome) -> AuditedHost:
    report, result = outcome["report"], outcome["result"]
    read = report if report["status"] == "read" else None
    facts = read["evidence"]["facts"] if read and read["evidence"] else None
    return {
        "name": name,
        "node": result["node"] if result else None,
        "cluster": outcome["cluster"] if result else None,
        "error": report["error"] if report["status"] == "failed" else None,
        "virtual_machine": facts["virtual_machine"] if facts else None,
        "hardware": facts["hardware"] if facts else None,
        "cards": facts["cards"] if facts else [],
        "unknown": facts["unknown"] if facts else {},
        "labels": read["labels"] if read else {},
        "classes": read["classes"] if read else {},
    }


def _check(outcome: Outcome) -> Iterator[tuple[str, str]]:
    report, result = outcome["report"], outcome["result"]
    if report["status"] == "failed":
        yield "host-unreadable", report["error"]
        return
    record = report["evidence"]
    if not record:
        return
    cards, unknown = record["facts"]["cards"], record["facts"]["unknown"]
    if len(cards) < (record["expected_count"] or 0) and "cards" not in unknown:
        yield "too-few-cards", f"{len(cards)} of {record['expected_count']} cards"
    for card in cards:
        yield from _check_links(card)
    for model, name, values in disagreements(cards):
        tally = Counter("+".join(value) if isinstance(value, tuple) else value or "none" for value in values)
        yield "cards-disagree", f"{model} {name}: " + ", ".join(f"{v} on {n}" for v, n in sorted(tally.items()))

    reasons = {**record["unknown"], **{name: unknown[name] for name in AUDITED_FACTS if name in unknown}}
    for reason, names in names_by_reason(reasons.items()).items():
        yield "unknown-property", f"{', '.join(names)}: {reason}"

    if result and result["error"]:
        yield "node-unusable", result["error"]
    elif result and result["changes"]:
        yield "label-drift", "; ".join(_drift(*change) for change in result["changes"].items())


def _check_links(card: Card) -> Iterator[tuple[str, str]]:
    for port in card["ports"] or []:
        if port["link_up"] is False:
            yield "link-down", f"card {card['pci_address']}, port {port['name']}"
    link = card["pcie_link"]
    if link and (link["speed_gts"] < link["max_speed_gts"] or link["width"] < link["max_width"]):
        speeds = "{speed_gts:g} GT/s x{width}, where it can do {max_speed_gts:g} GT/s x{max_width}".format(**link)
        yield "pcie-degraded", f"card {card['pci_address']} runs at {speeds}"


def _drift(key: str, change: Change) -> str:
    found, wanted = ("absent" if text is None else f'"{text}"' for text in (change["before"], change["after"]))
    return f"{key} is {found}, should be {wanted}"
