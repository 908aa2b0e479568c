# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: node_groups
short_description: Prepare a Kubespray inventory, and name the hosts that are Nodes (internal)
version_added: 2.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - The C(hosts) of the collection's playbooks. It may change in any release, so import one of those instead.
  - Adds the hosts to the groups that Kubespray builds at run time, such as C(k8s_cluster).
  - Lets the play load the C(group_vars) and C(host_vars) beside the playbook that imports it.
  - Fails if the run has no host to work on.
options:
  only_chosen:
    description: Name only the hosts that the play before has chosen.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Visit every Node
  hosts: "{{ query('nicfleet.ainic.node_groups') }}"
"""

RETURN = r"""
_raw:
  description: Host patterns.
  type: list
  elements: str
"""

import re

from ansible import context
from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..module_utils._errors import AinicError
from ..plugin_utils._ansible import Untyped, keep_in_groups, load_variables_beside_playbook
from ..plugin_utils._kubespray import cluster_groups, is_stray, kubespray_groups
from ..plugin_utils._settings import plain

ONLY_LISTING = ("syntax", "listhosts", "listtasks", "listtags")
NO_HOST = "!all"
NO_NODES = (
    "No host of this run is in a group of Nodes. Check -i, --limit and the groups' names. "
    "ansible-core 2.18 skips .ini files in a folder, so name such a file itself after -i"
)


def as_pattern(host: str) -> str:
    """Ansible would split a name at a colon or a comma, even in a regular expression."""
    if re.fullmatch(r"[\w.-]+", host):
        return host
    return "~" + "".join(f"\\U{ord(character):08x}" for character in host) + "$"


class LookupModule(LookupBase):
    def run(self, terms: list[object], variables: Untyped, only_chosen: bool = False) -> list[str]:
        groups = plain(variables["groups"])
        if any(map(context.CLIARGS.get, ONLY_LISTING)):
            return cluster_groups(groups)
        # Ansible sets hostvars when the first play with a host starts. A run with no such play would succeed.
        if not groups["all"] or "hostvars" not in variables:
            raise AnsibleError(NO_NODES)
        keep_in_groups(variables, lambda current: kubespray_groups(current, current["all"]))
        try:
            load_variables_beside_playbook(variables)
        except AinicError as error:
            raise AnsibleError(str(error)) from None
        # There is no choice if the play before was skipped, as for --start-at-task. Then every host must notice that.
        chosen = variables["hostvars"]["localhost"].get("ainic_chosen_hosts") if only_chosen else None
        if chosen is not None:
            return list(map(as_pattern, chosen)) or [NO_HOST]
        return [*cluster_groups(groups), *(f"!{host}" for host in groups["ungrouped"] if is_stray(variables, host))]
