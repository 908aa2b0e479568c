"""For each host that needs it: write what is kept on the host, and report a change under the host's own name."""

from __future__ import annotations

import json

from ..module_utils._agent.host_job import has_changed
from ..module_utils._errors import AinicError
from ..module_utils._model.requests import HostUpdate
from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._host_work import failed_update
from ..plugin_utils._records import line_of


class ActionModule(Step):
    def perform(self) -> Untyped:
        update = dict(line_of(self.earlier("ainic_settled")["updates"], self.host) or {})
        if "job" not in update:
            return update
        job = update.pop("job")
        done: HostUpdate
        try:
            done = json.loads(self.call("update_host", {"job": json.dumps(job)})["update"])
        except AinicError as error:
            # The host fails after the summary, like any other.
            done = failed_update(str(error))
        return {**update, "changed": update.get("changed", False) or has_changed(done), "done": json.dumps(done)}
