"""What the role's action plugins share."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._errors import AinicError, excerpt
from ._spool import Spool


class Step(ActionBase):
    def perform(self, task_vars: dict, spool: Spool) -> dict:
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: dict | None = None) -> dict:
        super().run(tmp, task_vars)
        try:
            return self.perform(task_vars or {}, Spool(self._task))
        except AinicError as error:
            return {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def call(self, module: str, arguments: dict, task_vars: dict) -> dict:
        """Run a module, by default one of ours. However it fails, the result has `failed` and one line in `msg`."""
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            result = dict(
                self._execute_module(
                    module if "." in module else f"nicfleet.ainic.{module}", given, task_vars=task_vars
                )
            )
        except AnsibleConnectionFailure as error:
            # Without the address, so that the summary can put hosts with one cause on one line.
            cause = _last_line(error).rpartition(": ")[2]
            return {"failed": True, "unreachable": True, "msg": f"Unreachable: {excerpt(cause)}"}
        except AnsibleError as error:
            return {"failed": True, "msg": excerpt(_last_line(error))}
        if result.get("failed") and "module_stderr" in result:
            output = f"{result.get('module_stdout', '')}\n{result['module_stderr']}"
            result["msg"] = f"Could not run {module} (it needs Python 3.9 or newer): {excerpt(_last_line(output))}"
        return result

    def runs_in_lockstep(self) -> bool:
        return not self._task.get_play().strategy.endswith(("free", "host_pinned"))


def _last_line(text: object) -> str:
    """The cause comes last, after any traceback or SSH debug output."""
    chatter = ("debug", "Shared connection to", "Connection to", "Warning: Permanently added")
    lines = [line.strip() for line in str(text).splitlines() if line.strip() and not line.startswith(chatter)]
    return lines[-1] if lines else "no output"
