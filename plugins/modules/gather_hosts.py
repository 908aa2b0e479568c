#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gather_hosts
short_description: Group the hosts that were read by cluster (internal)
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
  - Waits for the play's last host, stops on a mistake in the classes, and gives one host the turn to go on.
"""

EXAMPLES = r"""
- name: Group the hosts that were read by cluster
  nicfleet.ainic.gather_hosts:
"""
