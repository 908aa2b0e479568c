"""All that the role reads of a host, in its one module call."""

from __future__ import annotations

import json

from .._errors import AinicError
from .._model import DiscoveryOptions
from .discovery import discover
from .installed import read_installed
from .machine import read_identity


def read_for_role(options: DiscoveryOptions, owner: str, identity_only: bool) -> dict[str, object]:
    """Return a module's result, in the shape of ainic_facts with `as_json`."""
    try:
        facts = {"identity": read_identity(options["root"])} if identity_only else {**discover(options)}
        return {"ansible_facts": {"ainic": json.dumps({**facts, "installed": read_installed(options["root"], owner)})}}
    except AinicError as error:
        return {"failed": True, "msg": str(error)}
