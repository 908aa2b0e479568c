"""For each host that went wrong: fail last, so that the others were labelled and the summary is out."""

from __future__ import annotations

from ..plugin_utils._ansible import Step, Untyped
from ..plugin_utils._records import HostResult, line_of


class ActionModule(Step):
    _requires_connection = False

    def perform(self) -> Untyped:
        result: HostResult = line_of(self.earlier("ainic_outcomes")["failures"], self.host)
        return {"unreachable" if result["unreachable"] else "failed": True, "msg": result["error"]}
