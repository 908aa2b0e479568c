#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: update_host
short_description: Write what is kept on a host (internal)
version_added: 2.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
options:
  settings:
    description: The host's settings, as JSON.
    type: str
    required: true
  nfd_file:
    description: The feature file's text. An empty one removes it.
    type: str
    required: true
  timer:
    description: Whether the timer is wanted.
    type: bool
    required: true
"""

EXAMPLES = r"""
- name: Write what is kept on a host
  nicfleet.ainic.update_host:
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._atomic import update_file
from ..module_utils._errors import AinicError
from ..module_utils._publish.nfd_refresh import HostSettings
from ..module_utils._publish.timer import update_timer
from ..module_utils._sources.installed import nfd_path

ARGUMENTS = {
    "settings": {"required": True},
    "nfd_file": {"required": True},
    "timer": {"type": "bool", "required": True},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    settings: HostSettings = json.loads(module.params["settings"])
    path, write = nfd_path(settings["discovery"]["root"], settings["owner"]), not module.check_mode
    try:
        # The timer comes first, or a refresh with its old options could undo this one.
        timer_differs = update_timer(module, settings, module.params["timer"], write)
        file_differs = update_file(path, module.params["nfd_file"].encode() or None, write)
    except AinicError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=timer_differs or file_differs)


if __name__ == "__main__":
    main()
