#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: settle_hosts
short_description: Give each host of a batch its outcome (internal)
version_added: 2.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
"""

EXAMPLES = r"""
- name: Give each host of a batch its outcome
  nicfleet.ainic.settle_hosts:
"""
