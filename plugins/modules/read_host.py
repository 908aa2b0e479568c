#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: read_host
short_description: Read one host and compute its labels (internal)
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
  - Runs M(nicfleet.ainic.ainic_facts), or M(nicfleet.ainic.nfd_labels), with the host's variables.
options:
  job:
    description: V(audit) keeps what the report needs. V(remove) writes an NFD file that V(label) held back.
    type: str
    choices: [label, audit, remove]
    required: true
"""

EXAMPLES = r"""
- name: Read one host and compute its labels
  nicfleet.ainic.read_host:
    job: label
"""
