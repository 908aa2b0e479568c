"""Write a report as files."""

from __future__ import annotations

import csv
import io
import json
import os
from collections.abc import Callable, Mapping

from ...module_utils._atomic import update_file
from ...module_utils._rules.cards import describe_neighbour
from .junit import render_junit
from .model import Report, all_cards, last_heard
from .page import render_page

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


def write_reports(report: Report, folder: str, renderers: Mapping[str, Callable[[Report], str]]) -> list[str]:
    paths = []
    for name, render in renderers.items():
        paths.append(os.path.join(folder, name))
        update_file(paths[-1], render(report).encode(errors="backslashreplace"))
    return paths


def render_json(report: Report) -> str:
    # dumps would hold the millions of pieces of a large fleet all at once.
    content = io.BytesIO()
    text = io.TextIOWrapper(content, "ascii")
    json.dump(report, text, indent=1, sort_keys=True)
    print(file=text, flush=True)
    return content.getvalue().decode()


def render_csv(report: Report) -> str:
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
    return text.getvalue()


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


AUDIT_FILES = {"report.html": render_page, JSON_REPORT: render_json, "cards.csv": render_csv, "junit.xml": render_junit}
# Under names of their own, as the audit's JSON may be the next audit's baseline.
STATUS_FILES = {"status.html": render_page, "status.json": render_json}
