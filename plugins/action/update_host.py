"""For each host, if any needs it: write what is kept on the host, and report a change under the host's own name."""

from __future__ import annotations

import json

from ..module_utils._errors import AinicError
from ..module_utils._model import HostUpdate
from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._records import line_of


class ActionModule(Step):
    def perform(self) -> Untyped:
        update = line_of(self.variables["ainic_settled"]["updates"], self.host) or {"skipped": True}
        if "job" not in update:
            return dict(update)
        job = update.pop("job")
        done: HostUpdate
        try:
            done = json.loads(self.call("update_host", {"job": json.dumps(job)})["update"])
        except AinicError as error:
            # The host fails after the summary, like any other.
            done = {"file_changed": False, "agent_changed": False, "error": str(error)}
        node_changed = update.get("changed", False) and not job["nfd_changes"]
        changed = node_changed or done["file_changed"] or done["agent_changed"]
        return {**update, "changed": changed, "done": json.dumps(done)}
