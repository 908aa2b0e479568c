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
  - Records the keys that it manages in the annotation C(nicfleet/managed-labels), and removes them when they are
    no longer wanted. It never removes other labels, and never creates a Node.
  - Stops before its first write if it would remove labels from more than 5 Nodes and more than a fifth of the cluster,
    or if AMD's labeller or network operator would erase the labels again.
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
        description: Do not count this Node towards the stop on mass removal.
        type: bool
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
    description: Only compare. Writes nothing, skips both stops, and returns RV(unclaimed_nodes).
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
    - C(node) is V(null) if none was found. Only O(survey) gives C(changes).
  returned: unless the whole cluster failed
  type: list
  elements: dict
  sample:
    - name: gpu-01
      node: gpu-01
      changed: true
      changes: {rack: {before: null, after: r1}}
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

from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.core import AnsibleK8SModule

from ..module_utils._cluster.api import Api
from ..module_utils._cluster.credentials import NoCredentials, choose
from ..module_utils._cluster.sync import sync
from ..module_utils._errors import AinicError

HOST_OPTIONS = {
    "name": {"required": True},
    "node_names": {"type": "list", "elements": "str"},
    "labels": {"type": "dict", "default": {}},
    "state": {"choices": ["present", "absent"], "default": "present"},
    "keep": {"type": "list", "elements": "str", "default": []},
    "remove": {"type": "list", "elements": "str", "default": []},
    "catalog_domain": {},
    "kubespray_spellings": {"type": "dict", "default": {}},
    "allow_mass_removal": {"type": "bool", "default": False},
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
    "fallback": {"type": "dict", "options": FALLBACK_OPTIONS},
    "request_timeout": {"type": "float", "default": 30},
    "survey": {"type": "bool", "default": False},
}


def label_diff(result: dict) -> dict:
    diff = {}
    for side in ("before", "after"):
        diff[f"{side}_header"] = f"Node {result['node']}"
        diff[side] = "".join(f"{key}={c[side]}\n" for key, c in result["changes"].items() if c[side] is not None)
    return diff


def main() -> None:
    module = AnsibleK8SModule(argument_spec=ARGUMENTS, supports_check_mode=True, check_k8s=False, check_pyyaml=False)
    params = module.params
    # Ansible takes longer to carry thousands of labels back than the server takes to write them.
    result: dict = {"invocation": {}}
    try:
        if params["fallback"]:
            module.requires("kubernetes")  # It brings the YAML parser.
        if params["request_timeout"] <= 0:
            raise AinicError("The API time-out must be above 0 seconds")
        credentials = choose(params)
        module.requires("kubernetes", "28.1.0")
        result["credentials"] = credentials.source
        api = Api(module, credentials, params["request_timeout"])
        result["server"] = api.server
        hosts, result["unclaimed_nodes"] = sync(api, params["hosts"], not module.check_mode, params["survey"])
    except NoCredentials as error:
        module.fail_json(msg=str(error), credentials=None)
    except AinicError as error:
        module.fail_json(msg=str(error), **result)

    result.update(hosts=hosts, changed=not params["survey"] and any(host["changed"] for host in hosts))
    if module._diff:
        result["diff"] = [label_diff(host) for host in hosts if host["changes"]]
    if not params["survey"]:
        for host in hosts:
            del host["changes"]
    failures = [f"{host['name']}: {host['error']}" for host in hosts if host["error"]]
    if failures:
        module.fail_json(msg=f"{len(failures)} of {len(hosts)} hosts failed. {' | '.join(failures[:5])}", **result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
