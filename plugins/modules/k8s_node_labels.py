#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_node_labels
short_description: Set the labels of many Kubernetes Nodes at once
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - Finds each host's Node, and patches those that differ, several at a time and each in one write.
    Up to five hosts are looked up by name; for more, the Nodes are listed once, in pages.
  - Records the keys that it manages in an annotation of its O(owner), and removes them when they are no longer
    wanted and no other owner holds them. It never removes other labels, and never creates a Node.
  - Holds back a removal that would hit more than a fifth of the Nodes that have the label, writes all else,
    and fails those hosts.
  - Stops before its first write if AMD's labeller or network operator would erase the labels again.
  - A problem with one host does not keep the others from being labelled. The module then fails, with all results.
requirements:
  - Python 3.9 or newer
  - kubernetes 28.1 or newer, but not 36.0.0
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
options:
  hosts:
    description: The hosts, and the labels that their Nodes should have.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The host's name in results, and by default its Node's name.
        type: str
        required: true
      node_names:
        description: Names to try instead, in order, ignoring case. Failing those, the Node is found by the IDs.
        type: list
        elements: str
      labels:
        description: The labels. Values must be text.
        type: dict
        default: {}
      state:
        description: V(absent) removes the annotation and all labels that this module put there.
        type: str
        choices: [present, absent]
        default: present
      keep:
        description: Glob patterns of keys that are not to be removed, because their value is unknown.
        type: list
        elements: str
        default: []
      remove:
        description: Keys to remove even if no earlier run recorded them.
        type: list
        elements: str
        default: []
      catalog_domain:
        description: If set, unwanted NIC labels of the catalog under this domain are removed, whoever wrote them.
        type: str
      kubespray_spellings:
        description: For some keys, a second value that is left as it is if the Node already has it.
        type: dict
        default: {}
      allow_mass_removal:
        description: V(true), or a list of the keys that may leave this Node however many others lose them.
        type: raw
        default: false
      system_uuid:
        description: The host's system UUID. A Node that shows another gets no write.
        type: str
      machine_id:
        description: The host's machine ID. It decides where either side has no system UUID.
        type: str
      boot_id:
        description: The host's boot ID. An equal one always confirms the Node.
        type: str
  owner:
    description:
      - Whose labels these are. Give each task that labels the same Nodes its own.
      - The role's owner is V(default), unless C(ainic_owner) names another.
    type: str
    default: module
    version_added: 2.0.0
  fallback:
    description:
      - A kubeconfig to use if neither the options nor the environment give credentials. It goes before
        C(~/.kube/config), which goes before a pod's service account.
      - It is passed over if it lacks O(context).
    type: dict
    suboptions:
      name:
        description: What to call it in RV(credentials).
        type: str
        required: true
      content:
        description: The kubeconfig's text.
        type: str
        required: true
      addresses:
        description:
          - Where else to look for its server, as C(HOST) or C(HOST:PORT). The first that accepts a connection is used.
          - The certificate is then verified under the name C(kubernetes).
        type: list
        elements: str
        default: []
  request_timeout:
    description: Seconds to wait for an answer, and to keep retrying a request that may succeed later.
    type: float
    default: 30
  survey:
    description: Only compare. Writes nothing, holds nothing back, and returns RV(unclaimed_nodes).
    type: bool
    default: false
notes:
  - With O(kubeconfig), the C(K8S_AUTH_*) variables that name a server, a user or whether to verify are ignored.
  - Give O(kubeconfig) as a path. Ansible masks the strings of a mapping wherever they occur in the result.
attributes:
  check_mode:
    description: Reads and plans, and writes nothing.
    support: full
  diff_mode:
    description: Shows the labels that change.
    support: full
  action_group:
    description: Takes the C(module_defaults) of C(group/nicfleet.ainic.k8s), which also serve kubernetes.core.
    support: full
    membership: [nicfleet.ainic.k8s]
"""

EXAMPLES = r"""
- name: Label two Nodes
  nicfleet.ainic.k8s_node_labels:
    kubeconfig: ~/.kube/training
    hosts:
      - {name: gpu-01, labels: {rack: r1}}
      - {name: gpu-02, labels: {rack: r2}}
  delegate_to: localhost
  run_once: true
"""

RETURN = r"""
hosts:
  description:
    - One result for each host, in the order given.
    - C(held) has the keys whose removal was held back. C(node) is V(null) if none was found.
    - Only O(survey) gives C(changes).
  returned: unless the whole cluster failed
  type: list
  elements: dict
  sample:
    - name: gpu-01
      node: gpu-01
      changed: true
      changes: {rack: {before: null, after: r1}}
      held: []
      notes: []
      error: null
unclaimed_nodes:
  description: With O(survey), the Nodes that belong to none of the hosts.
  returned: unless the whole cluster failed
  type: list
  elements: str
credentials:
  description: Where the credentials came from, or V(null) if there are none.
  returned: once they were looked for
  type: str
  sample: the environment (KUBECONFIG)
server:
  description: The API server.
  returned: once it has answered
  type: str
  sample: https://192.0.2.10:6443
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_SPEC

from ..module_utils._errors import AinicError
from ..module_utils._model.requests import ClusterJob, Fallback, Mode, NodeRequest, NodeResult
from ..module_utils._publish.holding import parse_allowed
from ..module_utils._publish.kubernetes_core import run_job
from ..module_utils._publish.ownership import check_owner
from ..module_utils._rules.catalog import AMD_ENTRIES
from ..module_utils._rules.desired import given_labels

HOST_OPTIONS = {
    "name": {"required": True},
    "node_names": {"type": "list", "elements": "str"},
    "labels": {"type": "dict", "default": {}},
    "state": {"choices": ["present", "absent"], "default": "present"},
    "keep": {"type": "list", "elements": "str", "default": []},
    "remove": {"type": "list", "elements": "str", "default": []},
    "catalog_domain": {},
    "kubespray_spellings": {"type": "dict", "default": {}},
    "allow_mass_removal": {"type": "raw", "default": False},
    "system_uuid": {},
    "machine_id": {},
    "boot_id": {},
}
FALLBACK_OPTIONS = {
    "name": {"required": True},
    "content": {"required": True, "no_log": True},
    "addresses": {"type": "list", "elements": "str", "default": []},
}
ARGUMENTS = {
    **AUTH_ARG_SPEC,
    "hosts": {"type": "list", "elements": "dict", "required": True, "options": HOST_OPTIONS},
    "owner": {"default": "module"},
    "fallback": {"type": "dict", "options": FALLBACK_OPTIONS},
    "request_timeout": {"type": "float", "default": 30},
    "survey": {"type": "bool", "default": False},
}
RESULT_FIELDS = ("node", "changed", "held", "notes", "error")


def as_request(host: dict[str, Any], owner: str) -> NodeRequest:
    labels = host["labels"] if host["state"] == "present" else {}
    domain = host["catalog_domain"] or ""
    desired = given_labels(labels, domain, host["remove"], AMD_ENTRIES if domain else ())
    desired["unknown_globs"] = host["keep"] if host["state"] == "present" else []
    desired["spellings"] = host["kubespray_spellings"]
    return {
        "host": host["name"],
        "owner": owner,
        "state": host["state"],
        "desired": desired,
        "brief": None,
        "allowed": parse_allowed(host["allow_mass_removal"]),
        "identity": {
            "names": host["node_names"] or [host["name"]],
            "system_uuid": host["system_uuid"],
            "machine_id": host["machine_id"],
            "boot_id": host["boot_id"],
        },
        "needs_witness": False,
        "conditions": "left",
        "taints": {},
        "manage_taints": False,
    }


def label_diff(result: NodeResult) -> dict[str, str]:
    changes = result["changes"].items()
    return {
        **dict.fromkeys(("before_header", "after_header"), f"Node {result['node']}"),
        "before": "".join(f"{key}={change['before']}\n" for key, change in changes if change["before"] is not None),
        "after": "".join(f"{key}={change['after']}\n" for key, change in changes if change["after"] is not None),
    }


def mode_of(module: AnsibleModule) -> Mode:
    if module.params["survey"]:
        return "compare"
    return "check" if module.check_mode else "write"


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    params = module.params
    fallback: Fallback | None = params["fallback"]
    try:
        check_owner(params["owner"])
        job: ClusterJob = {
            "options": {name: params[name] for name in AUTH_ARG_SPEC},
            "fallback": {**fallback, "own_server_first": False} if fallback else None,
            "timeout": params["request_timeout"],
            "mode": mode_of(module),
            "requests": [as_request(host, params["owner"]) for host in params["hosts"]],
            "batch": {"countable": True, "earlier": [], "witnessed": False, "inventory_size": 0},
        }
    except AinicError as error:
        module.fail_json(msg=str(error))
    cluster = run_job(job)
    # Ansible takes longer to carry thousands of labels back than the server takes to write them.
    reply: dict[str, Any] = {"invocation": {}, "credentials": cluster["credentials"], "server": cluster["server"]}
    if cluster["error"]:
        module.fail_json(msg=cluster["error"], **reply)

    results = [(host["name"], cluster["results"][host["name"]]) for host in params["hosts"]]
    shown = (*RESULT_FIELDS, "changes") if params["survey"] else RESULT_FIELDS
    reply["hosts"] = [
        {"name": name, **{field: value for field, value in result.items() if field in shown}}
        for name, result in results
    ]
    reply["unclaimed_nodes"] = [node["name"] for node in cluster["unclaimed_nodes"]]
    reply["changed"] = not params["survey"] and any(result["changed"] for _name, result in results)
    if module._diff:
        reply["diff"] = [label_diff(result) for _name, result in results if result["changes"]]
    failures = [f"{name}: {result['error']}" for name, result in results if result["error"]]
    if failures:
        module.fail_json(msg=f"{len(failures)} of {len(results)} hosts failed. {' | '.join(failures[:5])}", **reply)
    module.exit_json(**reply)


if __name__ == "__main__":
    main()
