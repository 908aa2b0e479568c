#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sync_cluster
short_description: Compare one cluster with its hosts (internal)
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
  - Runs M(nicfleet.ainic.k8s_node_labels) for the hosts of one cluster.
options:
  cluster:
    description: The number that M(nicfleet.ainic.gather_hosts) gave the cluster.
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Compare one cluster with its hosts
  nicfleet.ainic.sync_cluster:
    cluster: 0
"""
