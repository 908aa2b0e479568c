"""A host's variables, templated, checked against the role's argument spec, and as plain Python values."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._errors import AinicError
from ..module_utils._rules.class_syntax import ClassError, parse_classes
from ..module_utils._rules.node_labels import LAYER_PREFIX, MAIN_VARIABLE, is_label_variable

PREFIX = "ainic_"
TEMPLATE = re.compile(r"\{[{%].*?[%}]\}")
ANSIBLE_VARIABLE = re.compile(r"\bansible_\w+")
CONNECTION_VARIABLES = ("ansible_host", "ansible_port", "ansible_user")
ROLE_FOLDER = Path(__file__).parents[2] / "roles/label_nodes"
# Loaded on import, which happens once, before Ansible forks a worker for each host.
OPTIONS = yaml.safe_load((ROLE_FOLDER / "meta/argument_specs.yml").read_bytes())["argument_specs"]["main"]["options"]


def _is_omitted(value: Any) -> bool:
    """This is how ansible-core 2.18 marks `omit`."""
    return isinstance(value, str) and value.startswith("__omit_place_holder__")


def plain(value: Any) -> Any:
    """Strip Ansible's own types, which are slow to copy."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items() if not _is_omitted(item)}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, str) or hasattr(value, "__ENCRYPTED__"):
        return str.__str__(str(value))
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


def first_class_mistake(task_vars: dict) -> str:
    """Check the classes that the inventory gives each host of the play. Each host checks those of the play itself."""
    for host in task_vars["ansible_play_hosts"]:
        try:
            classes = plain(task_vars["hostvars"][host].get("ainic_classes"))
            if isinstance(classes, (dict, list)) and "{{" not in repr(classes):
                parse_classes(classes)
        except ClassError as error:
            return str(error)
        except AnsibleError:
            continue  # They use the play's variables, which only the host's own task can see.
    return ""


class Variables:
    def __init__(self, templar: Any, task_vars: dict) -> None:
        self._templar = templar
        self._task_vars = task_vars
        self._has_facts = False

    def get(self, name: str) -> Any:
        if name not in self._task_vars:
            return None
        try:
            # Inside a mapping, every version of Ansible can leave out an `omit`.
            return plain(self._templar.template({name: self._task_vars[name]})).get(name)
        except AnsibleError as error:
            raise AinicError(f"{name} cannot be templated: {error}") from error

    def settings(self, *only: str) -> dict[str, Any]:
        """Return the role's options without their prefix. An empty one has its default."""
        options = {name: OPTIONS[name] for name in only or OPTIONS}
        given = {name: value for name in options if (value := self.get(name)) not in (None, "")}
        kubeconfig = given.get("ainic_kubeconfig", "")
        if not isinstance(kubeconfig, str) or "\n" in kubeconfig or kubeconfig.lstrip().startswith("{"):
            # A path is shown in the output, so this must never pass for one.
            raise AinicError("ainic_kubeconfig must be the path of a file, not its content. The file may be in a vault")
        result = ArgumentSpecValidator(options).validate(given)
        if any("ainic_classes" in message for message in result.error_messages):
            parse_classes(given["ainic_classes"])
        if result.error_messages:
            raise AinicError("; ".join(result.error_messages))
        return {name.removeprefix(PREFIX): value for name, value in result.validated_parameters.items()}

    def label_variables(self) -> dict[str, Any]:
        return {name: self.get(name) for name in self._task_vars if is_label_variable(name)}

    def _untemplated_labels(self) -> str:
        return repr([self._task_vars[name] for name in self._task_vars if is_label_variable(name)])

    def labels_need_facts(self) -> bool:
        """Kubespray has gathered facts when it applies node_labels, so people use them there."""
        used = ANSIBLE_VARIABLE.findall(" ".join(TEMPLATE.findall(self._untemplated_labels())))
        return not self._has_facts and any(name not in CONNECTION_VARIABLES for name in used)

    def add_facts(self, facts: dict) -> None:
        """For this task only. They are fresh, unlike a fact cache, which may be of another cluster's node1."""
        short = {name if name == "ansible_local" else name.removeprefix("ansible_"): facts[name] for name in facts}
        own = {name: value for name, value in facts.items() if name.startswith("ansible_")}
        self._task_vars = {**self._task_vars, **own, "ansible_facts": short}
        self._templar = self._templar.copy_with_new_env(available_variables=self._task_vars)
        self._has_facts = True

    def likely_typos(self) -> list[str]:
        unset = [name for name in (*OPTIONS, MAIN_VARIABLE) if name not in self._task_vars]
        notes = []
        for name in self._task_vars:
            lower = name.lower()
            if not lower.startswith((PREFIX, "node_label")) or name in OPTIONS or is_label_variable(name):
                continue
            if lower.startswith(MAIN_VARIABLE):
                # A variable that node_labels is built from is no typo.
                meant = (
                    [] if name in self._untemplated_labels() else [re.sub("^node_labels_*(?=.)", LAYER_PREFIX, lower)]
                )
            else:
                meant = difflib.get_close_matches(lower, unset, 1, cutoff=0.9)
            notes += [f"{name} is set but means nothing. Did you mean {right}?" for right in meant]
        return notes

    def controller_file(self, path: str) -> str:
        """Find a relative path from the working folder, the inventory or the playbook."""
        bases = [os.getcwd(), self._task_vars.get("inventory_dir") or "", self._task_vars.get("playbook_dir") or ""]
        places = [os.path.realpath(os.path.join(base, os.path.expanduser(path))) for base in bases]
        found = sorted(set(filter(os.path.exists, places)))
        if len(found) > 1:
            raise AinicError(f"{path} could mean {' or '.join(found)}. Give the full path")
        return (found or places)[0]
