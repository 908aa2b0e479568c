#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nfd_labels
short_description: Publish a host's AI NIC labels through Node Feature Discovery
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - Reads the host as M(nicfleet.ainic.ainic_facts) does, and writes its NIC and class labels atomically to
    C(/etc/kubernetes/node-feature-discovery/features.d/nicfleet-ainic).
  - The label of an unknown property stays as it is. If the host cannot be read, so does the whole file.
  - If C(nicctl) fails, the labels are written as on a host without it, and the module then fails.
requirements:
  - Python 3.9 or newer
  - root
  - systemd, for O(timer)
extends_documentation_fragment:
  - nicfleet.ainic.discovery
options:
  state:
    description: V(absent) removes the file and the timer, and does not read the cards.
    type: str
    choices: [present, absent]
    default: present
  timer:
    description: Whether a systemd timer refreshes the file every minute, with the same code and options.
    type: bool
    default: false
  hold_removals:
    description: Change nothing if a label would be removed, so that the caller can first count RV(removed).
    type: bool
    default: false
  domain:
    description: The domain of the NIC labels.
    type: str
    default: amd.com
  properties:
    description: The catalog properties to publish. By default, all.
    type: list
    elements: str
  classes:
    description: Classes, written as for the role's C(ainic_classes).
    type: dict
    default: {}
  node_labels:
    description: The inventory's labels. They serve C(label.) requirements and override discovered values; no more.
    type: dict
    default: {}
attributes:
  check_mode:
    description: Reads the host and reports what would change.
    support: full
  diff_mode:
    description: Shows the labels before and after.
    support: full
"""

EXAMPLES = r"""
- name: Keep the NIC labels current through NFD
  nicfleet.ainic.nfd_labels:
    timer: true
  become: true
"""

RETURN = r"""
labels:
  description: The labels in the file.
  returned: success
  type: dict
  sample: {amd.com/nic.count: "8"}
removed:
  description: The keys that were, or would be, taken out of the file.
  returned: success
  type: list
  elements: str
notes:
  description: What was unknown or overridden.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import AinicError
from ..module_utils._publish.nfd_refresh import HostSettings, plan_refresh
from ..module_utils._publish.timer import update_timer
from ..module_utils._rules.catalog import DEFAULT_DOMAIN
from ..module_utils._rules.class_syntax import parse_classes
from ..module_utils._rules.node_labels import MAIN_VARIABLE, merge_layers
from ..module_utils._sources.discovery import DISCOVERY_ARGUMENTS, discovery_options
from ..module_utils._sources.installed import DEFAULT_OWNER

ARGUMENTS = {
    **DISCOVERY_ARGUMENTS,
    "state": {"choices": ["present", "absent"], "default": "present"},
    "timer": {"type": "bool", "default": False},
    "hold_removals": {"type": "bool", "default": False},
    "domain": {"default": DEFAULT_DOMAIN},
    "properties": {"type": "list", "elements": "str"},
    "classes": {"type": "dict", "default": {}},
    "node_labels": {"type": "dict", "default": {}},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    params = module.params
    try:
        settings: HostSettings = {
            "owner": DEFAULT_OWNER,
            "discovery": discovery_options(params),
            "policy": {
                "domain": params["domain"],
                "properties": params["properties"],
                "classes": parse_classes(params["classes"]),
                "node_labels": merge_layers({MAIN_VARIABLE: params["node_labels"]}).labels,
                "expected_count": None,
                "expected_links": None,
            },
        }
        refresh = plan_refresh(settings, params["state"])
        removed = sorted(refresh.before.labels.keys() - refresh.after.labels.keys())
        held = params["hold_removals"] and bool(removed)
        write = not (module.check_mode or held)
        # The timer comes first, or a refresh with its old options could undo this one.
        timer_differs = update_timer(module, settings, params["timer"] and params["state"] == "present", write)
        file_differs = refresh.write(settings, write)
    except AinicError as error:
        module.fail_json(msg=str(error))
    result = {"changed": (timer_differs or file_differs) and not held, "removed": removed, "notes": refresh.notes}
    if module._diff and not held:
        result["diff"] = {"before": refresh.before.labels, "after": refresh.after.labels}
    if refresh.nicctl_error:
        module.fail_json(msg=refresh.nicctl_error, labels=refresh.after.labels, **result)
    module.exit_json(labels=refresh.after.labels, **result)


if __name__ == "__main__":
    main()
