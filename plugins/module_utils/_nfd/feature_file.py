"""Keep Node Feature Discovery's feature file in step with the host."""

from __future__ import annotations

import json
import sys
from typing import NamedTuple

from .._atomic import read_file, update_file
from .._errors import AinicError
from .._host.discovery import DISCOVERY_ARGUMENTS, discover
from .._rules.desired import desired_labels
from .._rules.removal import is_kept

FEATURE_FILE = "/etc/kubernetes/node-feature-discovery/features.d/nicfleet-ainic"
HEADER = "# Written by nicfleet.ainic, format 1\n"
NFD_SIZE_LIMIT = 64 * 1024


class Refresh(NamedTuple):
    path: str
    before: dict[str, str]
    after: dict[str, str]
    notes: list[str]

    @property
    def removed(self) -> list[str]:
        return sorted(self.before.keys() - self.after.keys())

    @property
    def content(self) -> bytes | None:
        lines = [f"{key}={value}\n" for key, value in sorted(self.after.items())]
        return "".join([HEADER, *lines]).encode() if lines else None


def plan_refresh(config: dict) -> Refresh:
    """Take the options of the nfd_labels module."""
    path = config["root"].rstrip("/") + FEATURE_FILE
    lines = (read_file(path) or b"").decode(errors="replace").splitlines()
    before = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    if config["state"] == "absent":
        return Refresh(path, before, {}, [])

    facts = discover(**{name: config[name] for name in DISCOVERY_ARGUMENTS})
    desired = desired_labels(facts, config["node_labels"], config["classes"], config["domain"], config["properties"])
    after = {key: value for key, value in before.items() if is_kept(key, desired.keep)}
    after.update({key: desired.labels[key] for key in desired.computed})
    refresh = Refresh(path, before, after, desired.notes)
    if len(refresh.content or b"") > NFD_SIZE_LIMIT:
        raise AinicError(f"The labels take more than {NFD_SIZE_LIMIT} bytes, and NFD ignores such a file")
    return refresh


def timer_main(config_json: str) -> None:
    try:
        refresh = plan_refresh(json.loads(config_json))
        update_file(refresh.path, refresh.content)
    except AinicError as error:
        sys.stderr.write(f"{FEATURE_FILE} is left as it is: {error}\n")
        raise SystemExit(1) from None
