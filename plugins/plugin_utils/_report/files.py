"""Write a report as files."""

from __future__ import annotations

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from ...module_utils._atomic import replace_file
from ...module_utils._rules.cards import describe_neighbour
from .junit import render_junit
from .model import Report, all_cards, last_heard
from .page import render_page

# It gives the text in pieces.
Renderer = Callable[[Report], Iterable[str]]

JSON_REPORT = "report.json"
LINK_STATES = {True: "up", False: "down", None: "unknown"}
CARD_COLUMNS = (
    "pci_address",
    "sku",
    "product_name",
    "serial_number",
    "firmware_version",
    "profile",
    "driver_name",
    "driver_version",
    "vf_count",
    "numa_node",
)
LINK_COLUMNS = ("speed_gts", "width", "max_speed_gts", "max_width")
PLACE_COLUMNS = ("model", "in_fabric", "slot", "interfaces", "neighbours", "last_neighbours")


def write_reports(report: Report, folder: str, renderers: Mapping[str, Renderer]) -> list[str]:
    paths = []
    for name, render in renderers.items():
        paths.append(os.path.join(folder, name))
        replace_file(paths[-1], (piece.encode(errors="backslashreplace") for piece in render(report)))
    return paths


def render_json(report: Report) -> Iterator[str]:
    """A host at a time, as those of a large fleet take 100 MiB."""
    frame = json.dumps({**report, "hosts": []}, indent=1, sort_keys=True)
    before, _hosts, after = frame.partition('\n "hosts": []')
    yield before + '\n "hosts": ['
    for number, host in enumerate(report["hosts"]):
        text = "\n" + json.dumps(host, indent=1, sort_keys=True)
        yield ("," if number else "") + text.replace("\n", "\n  ")
    yield f"\n ]{after}\n"


def render_csv(report: Report) -> list[str]:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    pcie_columns = [f"pcie_{column}" for column in LINK_COLUMNS]
    writer.writerow(
        ["host", "node", *CARD_COLUMNS, "port_speeds", "links", "rdma_devices", *pcie_columns, *PLACE_COLUMNS]
    )
    for host in report["hosts"]:
        for card in all_cards(host):
            ports = card["ports"] or []
            cells = [
                host["name"],
                host["node"],
                *(card.get(column) for column in CARD_COLUMNS),
                " ".join(port["speed"] or "unknown" for port in ports),
                " ".join(LINK_STATES[port["link_up"]] for port in ports),
                " ".join(card["rdma_devices"] or []),
                *(card["pcie_link"] and card["pcie_link"].get(column) for column in LINK_COLUMNS),
                card["model"],
                card["pci_address"] in host["fabric_cards"],
                card["slot"],
                " ".join(port["interface"] or "unknown" for port in ports),
                "; ".join(map(describe_neighbour, ports)),
                "; ".join(last_heard(host, card)),
            ]
            writer.writerow(map(_as_text, cells))
    return [text.getvalue()]


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


AUDIT_FILES: dict[str, Renderer] = {
    "report.html": render_page,
    JSON_REPORT: render_json,
    "cards.csv": render_csv,
    "junit.xml": render_junit,
}
# Under names of their own, as the audit's JSON may be the next audit's baseline.
STATUS_FILES: dict[str, Renderer] = {"status.html": render_page, "status.json": render_json}
