"""Ask lldpd which switch each interface is cabled to. Its answer is text from the network."""

from __future__ import annotations

import json
from typing import Any

from .._errors import AinicError
from .._model.facts import Neighbour
from .commands import locate, run_together
from .files import readable

LLDP_SECONDS = 3
LONGEST_NAME = 255
# What a switch calls itself until someone names it.
DEFAULT_NAMES = ("sonic", "none", "(none)", "null", "localhost", "cumulus", "switch", "nvos", "os10", "amnesiac")


def read_neighbours(root: str) -> dict[str, Neighbour]:
    """By interface. There are none where lldpd does not run."""
    executable = locate(root, "lldpcli")
    if not executable:
        return {}
    (query,) = run_together([[executable, "-f", "json0", "show", "neighbors"]], LLDP_SECONDS)
    if query.problem and query.finished:
        return {}
    if query.problem:
        raise AinicError(f"`{query.line}` {query.problem}")
    try:
        return parse_neighbours(json.loads(query.stdout.decode(errors="replace")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AinicError(f"`{query.line}` printed no list of neighbours") from None


def parse_neighbours(reply: Any) -> dict[str, Neighbour]:
    heard: dict[str, list[tuple[bool, Neighbour]]] = {}
    for entry in reply["lldp"][0].get("interface", []):
        chassis, port = entry.get("chassis", [{}])[0], entry.get("port", [{}])[0]
        chassis_id = _value(chassis, "id")
        switch = _value(chassis, "name")
        if not switch or switch.lower().partition(".")[0] in DEFAULT_NAMES:
            switch = chassis_id
        enabled = [capability.get("type") for capability in chassis.get("capability", []) if capability.get("enabled")]
        forwards = "Bridge" in enabled or "Router" in enabled
        is_numbered = port.get("id", [{}])[0].get("type") == "mac"
        name = (is_numbered and _value(port, "descr")) or _value(port, "id")
        if switch:
            heard.setdefault(entry["name"], []).append(
                (forwards, {"switch": switch, "port": name, "chassis": chassis_id})
            )
    neighbours = {}
    for interface, entries in heard.items():
        # Guests and other hosts can be heard too. With no single switch among them, the neighbour is unknown.
        switches = [neighbour for forwards, neighbour in entries if forwards] or [entry[1] for entry in entries]
        if len({(neighbour["switch"], neighbour["chassis"]) for neighbour in switches}) == 1:
            neighbours[interface] = switches[0]
    return neighbours


def _value(section: dict[str, Any], field: str) -> str | None:
    text = section.get(field, [{}])[0].get("value")
    return readable(text[:LONGEST_NAME]) if isinstance(text, str) else None
