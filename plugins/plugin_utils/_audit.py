"""Turn the hosts' records and the clusters' answers into the audit report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..module_utils._errors import names_by_reason
from ..module_utils._rules.nic_labels import disagreements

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


def build_report(records: list[dict], clusters: list[dict]) -> dict:
    """Take records sorted by host. The same fleet always gives the same report."""
    clusters = [cluster for cluster in clusters if not cluster.get("missing")]
    results = {host: {**result, "cluster": _name(c)} for c in clusters for host, result in c["results"].items()}
    findings = [
        {"kind": "cluster-unreadable", "host": None, "detail": f"{_name(cluster)}: {cluster['error']}"}
        for cluster in clusters
        if "error" in cluster
    ]
    classes: dict[str, dict[str, list[str]]] = {}
    for record in records:
        host = record["host"]
        findings += [{"kind": kind, "host": host, "detail": text} for kind, text in _check(record, results.get(host))]
        for name, verdict in record.get("classes", {}).items():
            members = classes.setdefault(name, {state: [] for state in CLASS_STATES.values()})
            members[CLASS_STATES[verdict["member"]]].append(host)
    return {
        "format_version": FORMAT_VERSION,
        "findings": findings,
        "classes": dict(sorted(classes.items())),
        "coverage": {
            "hosts_not_compared": [record["host"] for record in records if record["host"] not in results],
            "hosts_without_node": sorted(host for host, result in results.items() if not result["node"]),
            "nodes_without_host": [
                {"cluster": _name(cluster), "node": node}
                for cluster in clusters
                for node in cluster["unclaimed_nodes"] or []
            ],
        },
        "hosts": [_host(record, results.get(record["host"], {})) for record in records],
    }


def _name(cluster: dict) -> str:
    return str(cluster["server"] or cluster["title"])


def _host(record: dict, result: dict) -> dict:
    facts = record.get("facts", {})
    return {
        "name": record["host"],
        "node": result.get("node"),
        "cluster": result.get("cluster"),
        "error": record.get("error"),
        "virtual_machine": facts.get("virtual_machine"),
        "hardware": facts.get("hardware"),
        "cards": facts.get("cards", []),
        "unknown": facts.get("unknown", {}),
        "labels": record.get("labels", {}),
        "classes": record.get("classes", {}),
    }


def _check(record: dict, result: dict | None) -> Iterator[tuple[str, str]]:
    if "error" in record:
        yield "host-unreadable", record["error"]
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


def _check_links(card: dict) -> Iterator[tuple[str, str]]:
    for port in card["ports"] or []:
        if port["link_up"] is False:
            yield "link-down", f"card {card['pci_address']}, port {port['name']}"
    link = card["pcie_link"]
    if link and (link["speed_gts"] < link["max_speed_gts"] or link["width"] < link["max_width"]):
        speeds = "{speed_gts:g} GT/s x{width}, where it can do {max_speed_gts:g} GT/s x{max_width}".format(**link)
        yield "pcie-degraded", f"card {card['pci_address']} runs at {speeds}"


def _drift(key: str, change: dict) -> str:
    found, wanted = ("absent" if change[side] is None else f'"{change[side]}"' for side in ("before", "after"))
    return f"{key} is {found}, should be {wanted}"
