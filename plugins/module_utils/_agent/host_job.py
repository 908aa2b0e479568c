"""Write the NFD file and the handover, and see to the agent. This runs on the host, inside a module."""

from __future__ import annotations

import contextlib
import json
import time
from typing import Any

from .._atomic import update_file
from .._errors import AinicError
from .._model.requests import HostJob, HostUpdate, NodeResult, Request, Terms
from .._publish.batch import Case
from .._publish.nfd_file import FileStore
from .._publish.stores import publish
from .._sources.installed import HANDOVER_FILE
from .._sources.machine import read_identity
from .install import Installer


def update_host(module: Any, job: HostJob) -> HostUpdate:
    root, write = job["root"].rstrip("/"), not module.check_mode
    update: HostUpdate = {"nfd_result": None, "agent_changed": False, "error": None}
    try:
        installer = Installer(module, root, job["agent"], job["request"]) if job["agent"] else None
        # An agent with the old settings could undo the change of the file, so none runs meanwhile.
        with installer.updating() if installer and installer.changed and write else contextlib.nullcontext():
            if job["nfd_terms"]:
                update["nfd_result"] = _update_nfd_file(root, job["request"], job["nfd_terms"], write)
            if job["handover"] and write:
                update_file(root + HANDOVER_FILE, json.dumps(job["handover"]).encode())
        if installer:
            update["agent_changed"] = installer.changed
            installer.check_node()
    except AinicError as failure:
        update["error"] = str(failure)
    return update


def has_changed(update: HostUpdate) -> bool:
    file_changed = bool(update["nfd_result"] and update["nfd_result"]["changed"])
    return file_changed or update["agent_changed"]


def _update_nfd_file(root: str, request: Request, terms: Terms, write: bool) -> NodeResult:
    """It is judged and planned again, as an agent or another run may have written it since it was read."""
    store = FileStore(root, request["owner"], read_identity(root)["boot_id"], write)
    case = Case.of(request, store.read(), time.time(), terms)
    case.plan = publish(store, case.plan_for, case.draft.plan(case.state, terms))
    return case.result(None)
