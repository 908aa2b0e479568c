#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: summarize
short_description: Sum up a batch (internal)
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
"""

EXAMPLES = r"""
- name: Sum up a batch
  nicfleet.ainic.summarize:
"""
