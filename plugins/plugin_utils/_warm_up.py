"""Ansible forks a worker for each host, and each would load the same things. What is loaded before, they inherit."""

from __future__ import annotations

import contextlib

from ansible.plugins.loader import become_loader, connection_loader, shell_loader

from ._ansible import load_fields_of_results

USUAL_PLUGINS = ((connection_loader, "ssh"), (become_loader, "sudo"), (shell_loader, "sh"))


def warm_up() -> None:
    for loader, name in USUAL_PLUGINS:
        loader.get(name, class_only=True)
    # ansible-core 2.18 has none of these.
    with contextlib.suppress(ImportError):
        from ansible.module_utils.common.json import Direction, get_module_decoder, get_module_encoder

        get_module_encoder("legacy", Direction.CONTROLLER_TO_MODULE)
        get_module_decoder("legacy", Direction.MODULE_TO_CONTROLLER)
    load_fields_of_results()
