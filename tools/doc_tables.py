"""`make docs`: fill the tables of labels and variables from the catalog and the role's argument spec."""

from __future__ import annotations

import json
import re
from pathlib import Path

from plugins.module_utils._rules.catalog import CATALOG
from plugins.module_utils._rules.entries import own_key
from plugins.plugin_utils._settings import OPTIONS

DOCS = Path(__file__).resolve().parent.parent / "docs"
START = "<!-- `make docs` writes this table. -->\n"


def label_rows() -> list[list[str]]:
    rows = [["Key", "Meaning", "Unit", "Source", "Per model", "In a VM"]]
    for entry in CATALOG.values():
        keys = f"`amd.com/nic.{entry.name}`" + (f", `amd.com/{entry.name}`" if entry.of_driver else "")
        flags = ["yes" if flag else "no" for flag in (entry.per_model, entry.in_vm)]
        if not entry.is_amds:
            keys, flags = f"`{own_key(entry)}`", ["no", "yes"]
        rows.append([keys, entry.meaning, entry.unit, entry.source, *flags])
    return rows


def variable_rows() -> list[list[str]]:
    rows = [["Variable", "Default", "Meaning"]]
    for name, option in OPTIONS.items():
        default = f"`{json.dumps(option['default'])}`".replace('"', "") if "default" in option else ""
        meaning = re.sub(r"\b[CV]\(([^)]*)\)", r"`\1`", option["description"])
        choices = ", ".join(f"`{choice}`" for choice in option.get("choices", []))
        rows.append([f"`{name}`", default, meaning + (f" One of {choices}." if choices else "")])
    return rows


def rendered_pages() -> dict[Path, str]:
    pages = {}
    for path, (header, *rows) in {DOCS / "labels.md": label_rows(), DOCS / "variables.md": variable_rows()}.items():
        table = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
        before, after = path.read_text().split(START)
        pages[path] = before + START + table + re.sub(r"\A(\|.*\n)*", "", after)
    return pages


if __name__ == "__main__":
    for page, text in rendered_pages().items():
        page.write_text(text)
