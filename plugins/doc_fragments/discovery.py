# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  nicctl_path:
    description:
      - The C(nicctl) executable. By default it is looked for on E(PATH) and in C(/usr/sbin).
      - Without it, all is read from sysfs, with a warning.
    type: path
  nicctl_timeout:
    description: Seconds that the C(nicctl) queries, which run side by side, may take together.
    type: float
    default: 20
  subsystem_ids:
    description:
      - PCI subsystem device IDs to add to the built-in table, as four hex digits in quotes.
      - Each maps to C(sku) and C(product_name) for an AI NIC, or to V(dpu).
    type: dict
    default: {}
  root:
    description: The folder that holds the host's C(sys), C(proc), C(etc) and C(usr).
    type: path
    default: /
"""
