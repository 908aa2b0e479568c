"""For each host, if any needs it: write what is kept on the host, and report a change under the host's own name."""

from __future__ import annotations

from ..module_utils._errors import AinicError
from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._records import line_of


class ActionModule(Step):
    def perform(self) -> Untyped:
        update = line_of(self.variables["ainic_settled"]["updates"], self.host) or {"skipped": True}
        if "arguments" in update:
            try:
                changed = self.call("update_host", update.pop("arguments"))["changed"]
            except AinicError as error:
                return {"error": str(error)}  # The host fails after the summary, like any other.
            update["changed"] = changed or update.get("changed", False)
        return dict(update)
