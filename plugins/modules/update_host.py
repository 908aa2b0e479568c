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
  job:
    description: What to do, as JSON.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Write what is kept on a host
  nicfleet.ainic.update_host:
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._agent.host_job import update_host


def main() -> None:
    module = AnsibleModule(argument_spec={"job": {"required": True}}, supports_check_mode=True)
    module.exit_json(update=json.dumps(update_host(module, json.loads(module.params["job"]))))


if __name__ == "__main__":
    main()
