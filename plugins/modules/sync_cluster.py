#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sync_cluster
short_description: Compare one cluster's Nodes with their hosts, and patch them (internal)
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
options:
  job:
    description: For C(ainic_api_host), the job as JSON. The role gives the action C(group) instead.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Compare one cluster's Nodes with their hosts, and patch them
  nicfleet.ainic.sync_cluster:
    job: "{{ job }}"
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._publish.kubernetes_core import run_job


def main() -> None:
    module = AnsibleModule(argument_spec={"job": {"required": True, "no_log": True}}, supports_check_mode=True)
    module.exit_json(result=json.dumps(run_job(json.loads(module.params["job"]))))


if __name__ == "__main__":
    main()
