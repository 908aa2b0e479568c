"""For each host, if any needs it: fail last, so that the others were labelled and the summary is out."""

from __future__ import annotations

from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._records import HostResult, line_of


class ActionModule(Step):
    _requires_connection = False

    def perform(self) -> Untyped:
        result: HostResult | None = line_of(self.variables["ainic_outcomes"]["failures"], self.host)
        if not result:
            return {"skipped": True}
        return {"unreachable" if result["unreachable"] else "failed": True, "msg": result["error"]}
