"""Every use of Ansible's private attributes. Those without a comment are what any action plugin is built on."""

from __future__ import annotations

import contextlib
import gc
import os
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.inventory.group import Group
from ansible.plugins.action import ActionBase
from ansible.vars.plugins import get_vars_from_inventory_sources

from ..module_utils._errors import AinicError, excerpt
from ._kubespray import Groups, bastion_arguments

# What Ansible hands over and takes back: variables, and the arguments and results of tasks.
Untyped = dict[str, Any]
SSH_CHATTER = ("debug", "Shared connection to", "Connection to", "Warning: Permanently added")
NOT_FROM_THE_START = (
    "The hosts were not read, so nothing was done. The role cannot begin at a later task, as with --start-at-task"
)


class HostFailure(AinicError):
    """A module could not run, or has failed."""


class Unreachable(HostFailure):
    pass


class Step(ActionBase):
    """One of the role's tasks."""

    def perform(self) -> Untyped:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Untyped | None = None) -> Untyped:
        super().run(tmp, task_vars)
        self.task, self.loader, self.variables = self._task, self._loader, task_vars or {}
        self.host: str = self.variables["inventory_hostname"]
        # This process ends with its task. A collection would only copy the pages that it shares with Ansible's.
        gc.disable()
        try:
            return self.perform()
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @property
    def play_id(self) -> str:
        # Nothing public tells two plays apart and stays the same across the batches of one.
        return str(self.task.get_play()._uuid).replace("-", "")

    def registered(self, host: str) -> Mapping[str, Any]:
        """What tasks have left on a host. hostvars would work out all its other variables too."""
        return self.task.get_variable_manager()._nonpersistent_fact_cache.get(host, {})

    def earlier(self, name: str) -> Untyped:
        """The result of an earlier step. It is not taken from the variables, where -e could replace it."""
        result = self.registered(self.host).get(name)
        if not result:
            raise AinicError(NOT_FROM_THE_START)
        if "error" in result:
            raise AinicError(result["error"])
        return dict(result)

    def batch_hosts(self) -> list[str]:
        if not self.task.run_once:
            return [self.host]
        # A host whose connection variables are broken has left the play before its task could report.
        dropped = set(self.variables["ansible_play_hosts_all"]).difference(self.variables["ansible_play_hosts"])
        return sorted(dropped.union(self.variables["ansible_play_batch"]))

    def variables_of(self, host: str) -> Untyped:
        """As that host would have them in this play. hostvars lacks the play's, and templates more slowly."""
        manager = self.task.get_variable_manager()
        # Without the two lists, it would work out the play's hosts again for each host.
        hosts = {"_hosts": [self.host], "_hosts_all": [self.host]}
        return dict(manager.get_vars(play=self.task.get_play(), host=manager._inventory.get_host(host), **hosts))

    def template(self, value: Any) -> Any:
        return self._templar.copy_with_new_env(available_variables=self.variables).template(value)

    def call(
        self, module: str, arguments: Mapping[str, object], ssh_arguments: str = "", become: bool = True
    ) -> Untyped:
        """Run a module, by default one of ours. However it fails, the error has one line."""
        name = module if "." in module else f"nicfleet.ainic.{module}"
        if not become:
            self._connection.become = None  # The keyword would lose against the inventory's ansible_become.
        try:
            self._prepare_ssh(ssh_arguments)
            given = {key: value for key, value in arguments.items() if value is not None}
            result = dict(self._execute_module(name, given, task_vars=self.variables))
        except AnsibleConnectionFailure as error:
            # Without the address, so that the summary can put hosts with one cause on one line.
            raise Unreachable(f"Unreachable: {excerpt(_cause(error).rpartition(': ')[2])}") from None
        except AnsibleError as error:
            raise HostFailure(excerpt(_cause(error))) from None
        if result.get("failed") and "module_stderr" in result:
            cause = _cause(f"{result.get('module_stdout', '')}\n{result['module_stderr']}")
            hint = " (it needs Python 3.9 or newer)" if "python" in cause.lower() or "SyntaxError" in cause else ""
            raise HostFailure(f"Could not run {module}{hint}: {excerpt(cause)}")
        if result.get("failed"):
            raise HostFailure(result["msg"])
        return result

    def _prepare_ssh(self, first: str) -> None:
        connection = self._connection
        if connection.transport == "ssh":
            # The first value of an option wins, so these go before the user's.
            connection.set_option("ssh_args", f"{first} {connection.get_option('ssh_args') or ''}")
            extra = bastion_arguments(self.variables, self.task.delegate_to, connection.get_option)
            connection.set_option("ssh_common_args", f"{connection.get_option('ssh_common_args') or ''} {extra}")

    def keep_arguments_off_disk(self) -> None:
        self._connection.always_pipeline_modules = True

    def adopt_environment(self) -> None:
        """Give this worker the play's `environment`, as a module would get it."""
        environment: Untyped = {}
        self._compute_environment_string(environment)
        os.environ.update({str(name): str(value) for name, value in environment.items()})

    def have_variables(self, group_names: list[str]) -> bool:
        """Whether these groups would bring variables. Only the inventory itself knows those of an empty group."""
        known = self.variables["hostvars"]._inventory.groups
        groups = [known.get(name) or Group(name) for name in group_names]
        places = [*self.variables["ansible_inventory_sources"], self.variables["playbook_dir"]]
        return any(group.vars for group in groups) or bool(
            get_vars_from_inventory_sources(self.loader, places, groups, "task")
        )


class HiddenStep(Step):
    """A step under no_log. Ansible would hide why it failed, so it hands its error on to the summary instead."""

    # The text of an unexpected error could then quote one.
    handles_credentials = False

    def after_error(self, message: str) -> Untyped:
        """A result that the later tasks can go on with."""
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Untyped | None = None) -> Untyped:
        try:
            return super().run(tmp, task_vars)
        except AinicError as error:
            return self.after_error(str(error))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            text = "" if self.handles_credentials else f": {excerpt(str(error))}"
            where = f"{os.path.basename(place.filename)}, line {place.lineno}"
            return self.after_error(f"Unexpected {type(error).__name__} in {place.name} ({where}){text}")


def keep_in_groups(variables: Untyped, missing_groups: Callable[[Groups], dict[str, list[str]]]) -> None:
    """Add hosts to the groups that the function names for each, now and after each `meta: refresh_inventory`.

    group_by would do both, but checks the whole inventory for each host: a minute for 5,000 of them.
    """
    inventory = variables["hostvars"]._inventory

    def add() -> None:
        for host, groups in missing_groups(inventory.get_groups_dict()).items():
            for group in groups:
                inventory.groups[inventory.add_group(group)].add_host(inventory.get_host(host))
        inventory.reconcile_inventory()

    def refresh_and_add() -> None:
        type(inventory).refresh_inventory(inventory)
        add()

    add()
    inventory.refresh_inventory = refresh_and_add


def load_variables_beside_playbook(variables: Untyped) -> None:
    """For this play. Ansible would look for group_vars only beside the file that holds it, which is ours."""
    playbooks = [Path(name).absolute() for name in context.CLIARGS.get("args", []) if Path(name).is_file()]
    beside = [playbook.with_name(name) for playbook in playbooks for name in ("group_vars", "host_vars")]
    folders = sorted({str(path.parent) for path in beside if path.is_dir()})
    if len(folders) > 1:
        raise AinicError(f"{' and '.join(folders)} both hold variables. Run one playbook at a time")
    if folders:
        variables["hostvars"]._loader.set_basedir(folders[0])


def batch_size(play: Any) -> int:
    """While a batch of `serial` runs, the inventory shows only its hosts."""
    return len(play.get_variable_manager()._inventory.get_hosts(play.hosts))


def task_and_values(result: Any) -> tuple[Any, Untyped]:
    """Of the result that a callback gets. ansible-core 2.18 has no public names for them."""
    return (result.task, result.result) if hasattr(result, "task") else (result._task, result._result)


def load_fields_of_results() -> None:
    """Fill a cache that saves each worker a tenth of its time. It changes no result, so a release may lack it."""
    with contextlib.suppress(Exception):
        from ansible._internal._task import UnifiedTaskResult

        for is_modules in (True, False):
            UnifiedTaskResult.get_result_key_to_resolved_field_mapping(source_is_module=is_modules)


def _cause(text: object) -> str:
    """It comes last, after any traceback or SSH debug output. sudo may take two lines for it."""
    lines = [line.strip() for line in str(text).splitlines() if line.strip() and not line.startswith(SSH_CHATTER)]
    count = 1 if "Traceback" in str(text) or isinstance(text, Exception) else 2
    return " ".join(lines[-count:]) or "no output"
