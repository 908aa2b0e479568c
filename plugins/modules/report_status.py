#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: report_status
short_description: Report on the fleet from its Nodes (internal)
version_added: 3.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the playbook C(nicfleet.ainic.fleet_status). It may change in any release, so run that instead.
"""

EXAMPLES = r"""
- name: Report on the fleet from its Nodes
  nicfleet.ainic.report_status:
"""
