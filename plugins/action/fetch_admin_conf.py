"""Read admin.conf from one control plane host. If it cannot, the next is asked."""

from __future__ import annotations

import base64
import json

from ..module_utils._model.requests import Fallback
from ..plugin_utils._ansible import HiddenStep, Untyped
from ..plugin_utils._kubespray import admin_conf_path, api_addresses


class ActionModule(HiddenStep):
    handles_credentials = True

    def perform(self) -> Untyped:
        host = self.task.delegate_to
        path = admin_conf_path(self.variables, host)
        # Kubespray's settings would try a dead host a hundred times.
        reply = self.call("ansible.builtin.slurp", {"src": path}, "-o ConnectionAttempts=1 -o ConnectTimeout=5")
        fallback: Fallback = {
            "name": f"{host}:{path}",
            "content": base64.b64decode(reply["content"]).decode(errors="replace"),
            "addresses": api_addresses(self.variables, host),
            "own_server_first": False,
        }
        return {"fallback": json.dumps(fallback)}

    def after_error(self, message: str) -> Untyped:
        return {"msg": f"{self.task.delegate_to} gave no admin.conf: {message}"}
