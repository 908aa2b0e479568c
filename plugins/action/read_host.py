"""For each host: read it, compute its labels, and leave a record for the later steps."""

from __future__ import annotations

import json

from ..module_utils._errors import AinicError
from ..module_utils._host.discovery import DISCOVERY_ARGUMENTS
from ..module_utils._rules.class_syntax import ClassError, parse_classes
from ..module_utils._rules.classes import class_key
from ..module_utils._rules.desired import Desired, desired_labels
from ..module_utils._rules.nic_labels import check_domain, select_properties
from ..module_utils._rules.node_labels import MAIN_VARIABLE, InventoryLabels, merge_layers
from ..plugin_utils._addressing import add_identity, cluster_of, node_request
from ..plugin_utils._kubespray import check_group_vars_loaded
from ..plugin_utils._settings import Variables, first_class_mistake, plain
from ..plugin_utils._spool import Spool
from ..plugin_utils._step import Step


class ActionModule(Step):
    _VALID_ARGS = frozenset({"job"})

    def perform(self, task_vars: dict, spool: Spool) -> dict:
        self.task_vars, self.spool = task_vars, spool
        self.variables = Variables(self._templar, task_vars)
        self.job = self._task.args["job"]
        self.record = {"host": task_vars["inventory_hostname"], "audit": self.job == "audit"}
        self.result: dict = {"lockstep": self.runs_in_lockstep()}
        try:
            if self.variables.settings("ainic_enabled")["enabled"]:
                self.read()
            else:
                self.record["skipped"] = True
                self.result.update(skipped=True, msg="ainic_enabled is false")
        except ClassError as error:
            self.record["fatal"] = str(error)
            self.result.update(skipped=True, msg="The next task reports a mistake in ainic_classes")
        except AinicError as error:
            self.record["error"] = str(error)
            self.result.update(failed=True, msg=str(error))
        if self.job != "remove":
            spool.offer_turn()
        spool.save("host", self.record["host"], self.record)
        return self.result

    def read(self) -> None:
        # First, because the output decides what a failure means for the other hosts.
        self.record.update(self.variables.settings("ainic_output"))
        check_group_vars_loaded(self.task_vars)
        settings = self.settings = self.variables.settings()
        check_domain(settings["label_domain"])
        properties = [entry.name for entry in select_properties(settings["properties"])]
        self.record["notes"] = self.variables.likely_typos()
        if self.record["audit"]:
            self.record["expected_count"] = settings["expected_count"]
            if settings["audit_cluster"]:
                self.address_node()
            self.read_for_audit(properties)
        elif settings["output"] == "nfd":
            self.write_nfd(properties)
        elif settings["output"] == "kubespray":
            self.hand_to_kubespray(properties)
        else:
            self.address_node()
            self.read_for_cluster(properties)

    def read_for_cluster(self, properties: list[str]) -> None:
        if self.settings["state"] == "present":
            self.request_labels(*self.compute(properties))
            return
        self.record["request"]["remove"] = [class_key(name) for name in self.settings["classes"]]
        options = {"root": self.settings["root"], "identity_only": True}
        reply = self.call("ainic_facts", options, self.task_vars)
        if reply.get("unreachable"):
            self.record["notes"].append("The host is unreachable, so its Node was found by name alone")
            return
        if reply.get("failed"):
            self._connection.become = None  # The boot ID and the machine ID need no root.
            reply = self.run_on_host("ainic_facts", options)
        add_identity(self.record["request"], reply["ansible_facts"]["ainic"]["identity"])

    def read_for_audit(self, properties: list[str]) -> None:
        facts, inventory, desired = self.compute(properties)
        if self.settings["output"] == "nfd":
            desired = desired._replace(labels={key: desired.labels[key] for key in desired.computed})
        self.record.update(facts=facts, labels=desired.labels, classes=desired.classes, unknown=desired.unknown)
        if "request" in self.record:
            self.request_labels(facts, inventory, desired)

    def hand_to_kubespray(self, properties: list[str]) -> None:
        if self.settings["state"] == "absent":
            raise AinicError("Kubespray cannot remove labels. Use ainic_output: kubernetes for ainic_state: absent")
        if MAIN_VARIABLE in self._task.get_variable_manager().extra_vars:
            raise AinicError("node_labels is an extra variable, which nothing can add to. Name it node_labels__extra")
        _facts, inventory, desired = self.compute(properties)
        # With no view of the Node, an unquoted true must stay what Kubespray has always made of it.
        self.result.update(
            node_labels={**desired.labels, **inventory.kubespray_spellings},
            own_node_labels=self.label_variables().get(MAIN_VARIABLE),
        )

    def write_nfd(self, properties: list[str]) -> None:
        present = self.settings["state"] == "present"
        options = {
            **self.discovery_options(),
            "state": self.settings["state"],
            "timer": self.settings["nfd_timer"],
            "domain": self.settings["label_domain"],
            "properties": properties,
            "classes": parse_classes(self.settings["classes"]) if present else {},
            "node_labels": merge_layers(self.label_variables()).labels if present else {},
        }
        # A mistake in any host's classes must stop the run before this write.
        mistake = self.spool.once("classes", lambda: first_class_mistake(self.task_vars))
        if mistake:
            raise ClassError(mistake)
        guarded = present and not self.settings["allow_mass_removal"] and self.job != "remove"
        reply = self.run_on_host("nfd_labels", {**options, "hold_removals": guarded})
        held = reply["removed"] if guarded else []
        self.record.update(changed=reply["changed"] or bool(held), removed=held)
        self.record["notes"] += reply["notes"]
        if options["node_labels"].keys() - reply["labels"].keys():
            self.record["notes"].append("node_labels cannot go through NFD; Kubespray's role still applies them")
        self.result.update(changed=reply["changed"], diff=reply.get("diff", []))
        if held:
            self.result["holds_removals"] = True

    def compute(self, properties: list[str]) -> tuple[dict, InventoryLabels, Desired]:
        classes = parse_classes(self.settings["classes"])
        inventory = merge_layers(self.label_variables())
        reply = self.run_on_host("ainic_facts", {**self.discovery_options(), "as_json": True})
        facts = json.loads(reply["ansible_facts"]["ainic"])
        desired = desired_labels(facts, inventory.labels, classes, self.settings["label_domain"], properties)
        self.record["notes"] += desired.notes
        return facts, inventory, desired

    def label_variables(self) -> dict:
        if self.variables.labels_need_facts():
            self.variables.add_facts(self.run_on_host("ansible.builtin.setup", {})["ansible_facts"])
        variables = self.variables.label_variables()
        # What an earlier pass of this role handed to Kubespray must not pass for the inventory's own.
        earlier = plain(self.task_vars.get("ainic_host", {}))
        if "own_node_labels" in earlier:
            self.result.update(own_node_labels=earlier["own_node_labels"])
            variables[MAIN_VARIABLE] = earlier["own_node_labels"]
        return variables

    def discovery_options(self) -> dict:
        return {name: self.settings[name] for name in DISCOVERY_ARGUMENTS if self.settings[name] is not None}

    def run_on_host(self, module: str, options: dict) -> dict:
        reply = self.call(module, options, self.task_vars)
        if reply.get("failed"):
            self.record["unreachable"] = reply.get("unreachable", False)
            raise AinicError(reply["msg"])
        return reply

    def address_node(self) -> None:
        self.record.update(
            cluster=cluster_of(self.settings, self.variables),
            request=node_request(self.record["host"], self.settings, self.variables),
            api_timeout=self.settings["api_timeout"],
        )

    def request_labels(self, facts: dict, inventory: InventoryLabels, desired: Desired) -> None:
        add_identity(self.record["request"], facts["identity"])
        self.record["request"].update(
            labels=desired.labels,
            keep=desired.keep,
            remove=desired.remove,
            kubespray_spellings=inventory.kubespray_spellings,
        )
