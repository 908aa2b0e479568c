#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: read_host
short_description: Read one host (internal)
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
options:
  audit:
    description: Whether this call of the role is an audit, which never writes.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Read one host
  nicfleet.ainic.read_host:
"""
