#!/usr/bin/python
# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: read_hardware
short_description: Run the readers of ainic_facts for the role (internal)
version_added: 2.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - A step of the role C(nicfleet.ainic.label_nodes). It may change in any release, so call the role instead.
  - It is a JSONARGS module that gets the readers as an argument. Ansible's usual wrapper would have each host
    compile Ansible's own library first, which takes longer than reading the cards.
options:
  code:
    description: The sources by module name, as compressed JSON in base64.
    type: str
    required: true
  request:
    description: The arguments of C(read_for_role).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Read the hardware
  nicfleet.ainic.read_hardware:
"""

import sys

# This runs as root, and must import nothing from the working folder or from beside the script.
if __name__ == "__main__" and not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
    del sys.path[0]

import binascii
import importlib
import json
import zlib
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""


class Importer:
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, *_place: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=not self.sources[name]) if name in self.sources else None

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__], module.__name__, "exec"), vars(module))


def main() -> None:
    if sys.version_info < (3, 9):  # noqa: UP036
        raise SystemExit(f"{sys.executable} is Python {sys.version.split()[0]}")
    arguments = json.loads(ARGUMENTS)
    sys.meta_path.insert(0, Importer(json.loads(zlib.decompress(binascii.a2b_base64(arguments["code"])))))
    reply = importlib.import_module("ainic._sources.host").read_for_role(**arguments["request"])
    sys.stdout.write(json.dumps(reply) + "\n")


if __name__ == "__main__":
    main()
