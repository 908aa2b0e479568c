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
  - systemd, for O(agent)
extends_documentation_fragment:
  - nicfleet.ainic.discovery
options:
  state:
    description: V(absent) removes the file and the agent, and does not read the cards.
    type: str
    choices: [present, absent]
    default: present
  agent:
    description:
      - V(true) installs the agent, which keeps the file true with the same code and options. V(false) removes it.
      - If this is not set, an agent that keeps the file gets the new options, and one replaces the timer of 1.0.0.
      - An agent that the role installed to patch the Node is left alone, unless this is V(true).
    type: bool
    version_added: 2.0.0
  accept_hardware:
    description: Forget the cards and the standing faults of the history in the file, and judge the host as new.
    type: bool
    default: false
    version_added: 3.0.0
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
    agent: true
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

import time
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._agent.files import VERSION, as_installed
from ..module_utils._agent.host_job import has_changed, update_host
from ..module_utils._agent.orders import agent_order, agent_stays, handover_for, refuse_older_agent
from ..module_utils._errors import AinicError
from ..module_utils._model.installed import AgentSettings
from ..module_utils._model.requests import Brief, HostJob
from ..module_utils._packing import pack
from ..module_utils._publish.batch import Case
from ..module_utils._publish.nfd_file import parse_nfd_files
from ..module_utils._rules.catalog import DEFAULT_DOMAIN
from ..module_utils._rules.desired import given_labels, plain_request, policy_of
from ..module_utils._rules.node_labels import MAIN_VARIABLE, merge_layers
from ..module_utils._sources.discovery import DISCOVERY_ARGUMENTS, discover, discovery_options
from ..module_utils._sources.installed import DEFAULT_OWNER, read_installed

ARGUMENTS = {
    **DISCOVERY_ARGUMENTS,
    "state": {"choices": ["present", "absent"], "default": "present"},
    "agent": {"type": "bool"},
    "accept_hardware": {"type": "bool", "default": False},
    "hold_removals": {"type": "bool", "default": False},
    "domain": {"default": DEFAULT_DOMAIN},
    "properties": {"type": "list", "elements": "str"},
    "classes": {"type": "dict", "default": {}},
    "node_labels": {"type": "dict", "default": {}},
}


def agent_settings(params: dict[str, Any]) -> AgentSettings:
    node_labels = merge_layers({MAIN_VARIABLE: params["node_labels"]}).labels
    return {
        "version": VERSION,
        "owner": DEFAULT_OWNER,
        "output": "nfd",
        "discovery": discovery_options(params),
        "policy": policy_of(params["domain"], params["properties"], params["classes"], node_labels),
        "kubeconfig": None,
        "node_names": [],
        "code_digest": "",
    }


def plan_job(params: dict[str, Any]) -> tuple[Case, HostJob, str | None]:
    """Also return why nicctl failed, if it did."""
    is_absent, settings = params["state"] == "absent", agent_settings(params)
    facts = None if is_absent else discover(settings["discovery"])
    installed = as_installed(read_installed(params["root"]))
    wanted = False if is_absent else params["agent"]
    keeps_node = installed["agent"] and installed["agent"]["output"] == "node"
    order = None if keeps_node and not wanted else agent_order(settings, installed, wanted)
    request = plain_request(DEFAULT_OWNER, given_labels({}), is_absent)
    brief: Brief | None = None
    if facts:
        refuse_older_agent(installed, DEFAULT_OWNER)
        brief = {
            "facts": facts,
            "policy": settings["policy"],
            "accepts_hardware": params["accept_hardware"],
            "for_audit": False,
            "spellings": {},
            "output": "nfd",
            "installed": installed,
            "agent_stays": agent_stays(order, installed),
        }
        request["brief"] = pack(brief)
    case = Case.of(request, parse_nfd_files(installed["nfd_files"], DEFAULT_OWNER), time.time())
    case.allow_all()
    # An agent that patches the Node goes by the role's orders.
    handover = handover_for(brief, DEFAULT_OWNER, case.draft.history) if brief and order and not keeps_node else None
    job: HostJob = {
        "root": params["root"],
        "request": request,
        "nfd_terms": case.terms,
        "agent": order,
        "handover": handover,
    }
    return case, job, facts["nicctl_error"] if facts else None


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    try:
        case, job, nicctl_error = plan_job(module.params)
    except AinicError as error:
        module.fail_json(msg=str(error))
    removed = sorted(case.draft.losses.keys)
    assessment = case.draft.assessment
    result = {"labels": case.plan.applied_to(case.state).labels, "removed": removed, "changed": False}
    result["notes"] = assessment["notes"] if assessment else []
    failure = case.result(None)["error"] or nicctl_error
    if not (module.params["hold_removals"] and removed):
        update = update_host(module, job)
        result["changed"] = has_changed(update)
        failure = update["error"] or failure
        if module._diff:
            result["diff"] = {"before": case.state.labels, "after": result["labels"]}
    if failure:
        module.fail_json(msg=failure, **result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
