"""A host's variables, templated, checked against the role's argument spec, and as plain Python values."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, cast

from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load
from ansible.vars.clean import namespace_facts

from ..module_utils._deadline import time_limit
from ..module_utils._errors import AinicError
from ..module_utils._model.facts import DiscoveryOptions
from ..module_utils._rules.class_syntax import parse_classes
from ..module_utils._rules.node_labels import MAIN_VARIABLE, is_layer
from ..module_utils._rules.node_taints import MAIN_VARIABLE as TAINTS_VARIABLE
from ..module_utils._rules.node_taints import merge_taints
from ._ansible import Step, Untyped

PREFIX = "ainic_"
TEMPLATE = re.compile(r"\{[{%#]")
WORD = re.compile(r"\w+")
# Not worth following, or named like facts without being any.
NOT_FACTS = ("hostvars", "groups", "vars", "ansible_host", "ansible_port", "ansible_user")
FACT_SECONDS = 120
EXPECTED_NUMBERS = ("ainic_expected_count", "ainic_expected_links")
ROLE_FOLDER = Path(__file__).parents[2] / "roles/label_nodes"
# Loaded on import, which happens once, before Ansible forks a worker for each host.
OPTIONS = yaml_load((ROLE_FOLDER / "meta/argument_specs.yml").read_bytes())["argument_specs"]["main"]["options"]
DEFAULTS = {name: option.get("default") for name, option in OPTIONS.items()}


class Settings(DiscoveryOptions):
    """The role's options, without their prefix."""

    enabled: bool
    state: Literal["present", "absent"]
    output: Literal["kubernetes", "kubespray", "nfd"]
    owner: str
    label_domain: str
    properties: list[str] | None
    classes: dict[str, object]
    allow_mass_removal: object
    kubeconfig: str | None
    context: str | None
    api_host: str | None
    api_timeout: float
    node_name: str | None
    agent: bool | None
    agent_kubeconfig: str | None
    manage_taints: bool
    expected_count: int | None
    expected_links: int | None
    ignore_faults: object
    accept_hardware: bool
    expected_firmware: object
    known_faults: object
    audit_cluster: bool
    report_dir: str
    baseline: str | None
    fabric: object


def _is_omitted(value: Any) -> bool:
    """This is how ansible-core 2.18 marks `omit`."""
    return isinstance(value, str) and value.startswith("__omit_place_holder__")


def plain(value: Any) -> Any:
    """Strip Ansible's own types, which are slow to copy."""
    if isinstance(value, str) or hasattr(value, "__ENCRYPTED__"):
        return str.__str__(str(value))
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items() if not _is_omitted(item)}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


def full_path(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


class _NotLiteral(Exception):
    pass


def _literal(value: Any) -> Any:
    """As `plain`, for a value that holds no template and no secret."""
    if isinstance(value, str) and not TEMPLATE.search(value) and not _is_omitted(value):
        return str.__str__(value)
    if isinstance(value, dict):
        return {_literal(key): _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    if value is None or isinstance(value, (int, float)):
        return plain(value)
    raise _NotLiteral


def _is_right(name: str, value: Any) -> bool:
    """Ansible's validator copies all that it is given, so it gets only what needs it."""
    option = OPTIONS[name]
    # A list's elements have a type too.
    has_its_type = type(value).__name__ == option["type"] and option["type"] != "list"
    return has_its_type and ("choices" not in option or value in option["choices"])


def _converted(given: Untyped) -> Untyped:
    result = ArgumentSpecValidator({name: OPTIONS[name] for name in given}).validate(given) if given else None
    if result and result.error_messages:
        if any("ainic_classes" in message for message in result.error_messages):
            parse_classes(given["ainic_classes"])
        raise AinicError("; ".join(result.error_messages))
    return dict(result.validated_parameters) if result else {}


class Variables:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._has_facts = False

    @property
    def names(self) -> Collection[str]:
        return self._step.variables.keys()

    def get(self, name: str) -> Any:
        if name not in self._step.variables:
            return None
        value = self._step.variables[name]
        # Most values are literal, and each worker would have to set up Jinja to find that out.
        with contextlib.suppress(_NotLiteral):
            return _literal(value)
        try:
            # Inside a mapping, every version of Ansible can leave out an `omit`.
            return plain(self._step.template({name: value})).get(name)
        except AnsibleError as error:
            raise AinicError(f"{name} cannot be templated: {error}") from error

    def settings(self, *only: str) -> Settings:
        """An empty option has its default, and so have all but `only`, if that is given."""
        if not only:
            self._gather_facts_for(OPTIONS)
        given = {name: value for name in only or OPTIONS if (value := self.get(name)) not in (None, "")}
        kubeconfig = given.get("ainic_kubeconfig", "")
        if not isinstance(kubeconfig, str) or "\n" in kubeconfig or kubeconfig.lstrip().startswith("{"):
            # A path is shown in the output, so this must never pass for one.
            raise AinicError("ainic_kubeconfig must be the path of a file, not its content. The file may be in a vault")
        doubtful = {name: value for name, value in given.items() if not _is_right(name, value)}
        values = {**DEFAULTS, **given, **_converted(doubtful)}
        for name in EXPECTED_NUMBERS:
            # To Ansible, true is the number 1.
            if name in given and (isinstance(given[name], bool) or values[name] < 1):
                raise AinicError(f"{name} is {given[name]}. Write a number from 1 up, or null to go by the history")
        return cast("Settings", {name.removeprefix(PREFIX): value for name, value in values.items()})

    def label_variables(self) -> Untyped:
        names = list(filter(is_layer, self._step.variables))
        self._gather_facts_for(names)
        found = {name: self.get(name) for name in names}
        # What an earlier call handed to Kubespray must not pass for the inventory's own.
        if "ainic_own_node_labels" in self._step.variables:
            found[MAIN_VARIABLE] = json.loads(self._step.variables["ainic_own_node_labels"])
        return found

    def taints(self, managed: bool) -> dict[str, str]:
        names = [name for name in self._step.variables if is_layer(name, TAINTS_VARIABLE)]
        try:
            self._gather_facts_for(names if managed else ())
            return merge_taints({name: self.get(name) for name in names})
        except AinicError:
            if managed:
                raise
            return {}  # They serve only a note, which is not worth a failed host.

    def words_behind(self, names: Iterable[str]) -> set[str]:
        """The words in these variables' templates, and in those of the variables that they name."""
        words: set[str] = set()
        pending = list(names)
        for name in pending:
            value = None if name in NOT_FACTS or name.startswith("ansible_") else self._step.variables.get(name)
            text = "" if value is None else repr(value)
            fresh = set(WORD.findall(text)) - words if TEMPLATE.search(text) else set()
            words |= fresh
            pending += fresh
        return words

    def _gather_facts_for(self, names: Iterable[str]) -> None:
        """Kubespray has gathered facts when it applies node_labels, so people use them there.

        They are for this task only, and fresh, unlike a fact cache, which may be of another cluster's node1.
        """
        words = set() if self._has_facts else self.words_behind(names).difference(NOT_FACTS)
        if not any(word.startswith("ansible_") for word in words):
            return
        with time_limit(FACT_SECONDS, f"Gathering the facts for the inventory's templates took over {FACT_SECONDS} s"):
            found = self._step.call("ansible.builtin.setup", {"gather_subset": ["all"]})["ansible_facts"]
        facts = {name: value for name, value in found.items() if name.startswith("ansible_")}
        facts["ansible_facts"] = namespace_facts(found)["ansible_facts"]
        self._step.variables = {**self._step.variables, **facts}
        self._step.task.get_variable_manager().set_nonpersistent_facts(self._step.host, facts)
        self._has_facts = True
