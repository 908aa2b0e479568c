#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ainic_facts
short_description: Read a host's AI NICs, other RDMA NICs and GPUs
version_added: 1.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - Reads sysfs and AMD's C(nicctl), checks one against the other, and tells AI NICs from DPUs.
  - Reads other vendors' RDMA NICs from sysfs, and each port's neighbour from C(lldpcli) where lldpd runs.
  - Also returns the host's IDs, CPUs, memory, disks and GPUs, so that no C(setup) is needed.
  - C(nicctl) is never run in a VM, nor on a host that has only DPUs or no Pensando device.
  - A value that could not be read is V(null), and RV(ansible_facts.ainic.unknown) says why.
  - Fails, with the command and its output, if C(nicctl) fails, hangs, prints no JSON or omits every card.
requirements:
  - Python 3.9 or newer
  - root, for C(nicctl), the cards' VPD and the system UUID
extends_documentation_fragment:
  - nicfleet.ainic.discovery
options:
  identity_only:
    description: Return only RV(ansible_facts.ainic.identity), and leave the cards alone.
    type: bool
    default: false
  as_json:
    description: Return the facts as JSON text, which Ansible carries faster, and give no warnings.
    type: bool
    default: false
  for_role:
    description:
      - For the role C(nicfleet.ainic.label_nodes). What it adds may change in any release.
      - Also return what the collection keeps on the host, and go on without C(nicctl) if that fails.
    type: bool
    default: false
    version_added: 3.0.0
attributes:
  check_mode:
    description: Changes nothing in any mode.
    support: full
"""

EXAMPLES = r"""
- name: Read the AI NICs
  nicfleet.ainic.ainic_facts:
  become: true

- name: Show the firmware of each card
  ansible.builtin.debug:
    msg: "{{ ansible_facts.ainic.cards | map(attribute='firmware_version') }}"
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: success
  type: complex
  contains:
    ainic:
      description: The host and its cards. Text is as the device gave it.
      type: complex
      contains:
        cards:
          description:
            - The AI NICs, in the order of their PCI addresses. In a VM, each function is a card.
            - C(profile) and C(driver_name) are empty if the card has none.
            - A port's C(speed) is its C(configured_speed), which only C(nicctl) knows, or else its C(running_speed).
            - C(link_source) is V(nicctl) where that, and not the kernel, gave C(link_up).
            - C(held_by_pod) says that the interface is in a pod, and C(switched_off) that it was set down.
            - C(lent_to_guest) says that the port's function is bound to a driver such as vfio-pci.
            - C(lacks_rdma) says that no RDMA port of a card with several functions serves the port.
            - C(has_address) says whether a RoCE port that is up has a routable address on the host, its bond or a VLAN.
            - C(rdma_devices) is V(null) while C(rdma_in_pod). C(has_uverbs) says whether a job can open them.
            - C(pcie_path) has the card's link and then each further one up to the CPU, with what both its ends can do.
              It is empty for a card that has no link of its own or sleeps.
            - C(silence) is empty, or says what shows that the card does not answer, as V(all-ones) in its PCI
              configuration, V(no-device) below its driver (none, or a detached one), or V(nicctl).
          type: list
          elements: dict
          sample:
            - pci_address: "0000:41:00.0"
              pci_functions: ["0000:44:00.0"]
              pci_id: "1dd8:1002"
              slot: "3"
              vendor: amd
              model: POLLARA-1Q400P
              link_layer: ethernet
              subsystem_id: "5201"
              sku: POLLARA-1Q400P
              product_name: POLLARA 1x400G QSFP112
              serial_number: SIM00000001
              firmware_version: 1.117.5-a-56
              driver_firmware_version: 1.117.5-a-56
              profile: pf1_vf1
              ports:
                - name: eth1/1
                  speed: 400G
                  configured_speed: 400G
                  running_speed: 400G
                  link_up: true
                  link_source: sysfs
                  interface: benic1
                  held_by_pod: false
                  lent_to_guest: false
                  switched_off: false
                  in_bond: false
                  lacks_rdma: false
                  has_address: true
                  mtu: 9000
                  mac: "02:00:00:00:00:01"
                  neighbour: {switch: leaf1, port: swp3, chassis: "02:00:00:00:01:01"}
              driver_name: ionic
              driver_version: 25.06.4.001
              vf_count: 1
              rdma_devices: [ionic_0]
              rdma_in_pod: false
              has_uverbs: true
              numa_node: 0
              silence: ""
              pcie_path: [{speed_gts: 32.0, width: 16, max_speed_gts: 32.0, max_width: 16}]
              pcie_link:
                {speed_gts: 32.0, width: 16, max_speed_gts: 32.0, max_width: 16, slot_speed_gts: 32.0, slot_width: 16}
        unresponsive_cards:
          description: The AI NICs that have a C(silence), as far as sysfs knows them.
          type: list
          elements: dict
        other_rdma_nics:
          description: Every other RDMA NIC but the bridge to an HGX board's NVSwitches, with the fields of C(cards).
          type: list
          elements: dict
        plain_nics:
          description: The NICs of which nothing shows that they can do RDMA, with the fields of C(cards).
          type: list
          elements: dict
          version_added: 3.0.0
        gpus:
          description: The GPUs. One that C(reads_all_ones) has fallen off the bus, and is not in C(hardware).
          type: list
          elements: dict
          version_added: 3.0.0
          sample:
            - pci_address: "0000:05:00.0"
              vendor: amd
              model: mi300x
              driver_name: amdgpu
              reads_all_ones: false
              pcie_path: [{speed_gts: 32.0, width: 16, max_speed_gts: 32.0, max_width: 16}]
        answered_cards:
          description: The PCI addresses of the cards that C(nicctl) told of.
          type: list
          elements: str
          version_added: 3.0.0
        read_at:
          description: When C(sysfs) was read and C(nicctl) was asked, in seconds since the host's boot.
          type: dict
          version_added: 3.0.0
        unidentified_cards:
          description: The Pensando devices that may or may not be AI NICs, in the form of the cards.
          type: list
          elements: dict
          version_added: 3.0.0
        unidentified_count:
          description: How many of those there are.
          type: int
        nicctl_error:
          description: V(null) unless O(for_role) is set, as this module otherwise fails if C(nicctl) does.
          type: str
        virtual_machine:
          description: Whether the host is a guest.
          type: bool
        identity:
          description: The host's own C(names), and its C(system_uuid), C(machine_id) and C(boot_id).
          type: dict
        hardware:
          description: What the machine is, besides its NICs. C(memory_gib) is rounded up to what is installed.
          type: dict
          sample:
            dmi_product_name: AS -8125GS-TNMR2
            cpu_count: 256
            cpu_architecture: x86_64
            memory_gib: 1024
            disk_sizes_gb: [3840, 3840]
            gpu_vendors: [amd, amd]
            gpu_models: [mi300x, mi300x]
        unknown:
          description:
            - The reason for each field that could not be read.
            - With the key C(cards), the host has a Pensando device of unknown kind and the list may be incomplete.
          type: dict
          sample: {profile: nicctl is not installed}
        warnings:
          description: What was odd, but did not stop the reading.
          type: list
          elements: str
"""

import json
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._errors import AinicError
from ..module_utils._sources.discovery import DISCOVERY_ARGUMENTS, discover, discovery_options
from ..module_utils._sources.installed import read_installed
from ..module_utils._sources.machine import read_identity

ARGUMENTS = {
    **DISCOVERY_ARGUMENTS,
    "identity_only": {"type": "bool", "default": False},
    "as_json": {"type": "bool", "default": False},
    "for_role": {"type": "bool", "default": False},
}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    options = discovery_options(module.params)
    try:
        only_identity = module.params["identity_only"]
        facts: dict[str, Any] = {"identity": read_identity(options["root"])} if only_identity else {**discover(options)}
        if module.params["for_role"]:
            # After the cards, so that it holds all that the agent had seen before them.
            facts["installed"] = read_installed(options["root"])
    except AinicError as error:
        module.fail_json(msg=str(error))
    if facts.get("nicctl_error") and not module.params["for_role"]:
        module.fail_json(msg=facts["nicctl_error"])
    if module.params["as_json"]:
        module.exit_json(ansible_facts={"ainic": json.dumps(facts)})
    for warning in facts.get("warnings", []):
        module.warn(warning)
    for field, reason in facts.get("unknown", {}).items():
        module.warn(f"{field} is unknown: {reason}")
    module.exit_json(ansible_facts={"ainic": facts})


if __name__ == "__main__":
    main()
