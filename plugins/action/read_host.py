"""For each host: read it and compute its labels. It never writes, and a failure is part of its report."""

from __future__ import annotations

import json
from typing import Any

from ..module_utils._errors import AinicError
from ..module_utils._model import Facts, Identity, Installed, Policy, Request
from ..module_utils._publish.holding import parse_allowed
from ..module_utils._publish.nfd_file import only_measured
from ..module_utils._publish.ownership import check_owner
from ..module_utils._rules.class_syntax import ClassError, parse_classes
from ..module_utils._rules.classes import class_key
from ..module_utils._rules.desired import given_labels, judge
from ..module_utils._rules.nic_labels import check_domain, select_properties
from ..module_utils._rules.node_labels import MAIN_VARIABLE, merge_layers
from ..module_utils._sources.discovery import discovery_options
from ..plugin_utils._ansible import Step, Unreachable, Untyped
from ..plugin_utils._credentials import cluster_of
from ..plugin_utils._kubespray import missing_groups
from ..plugin_utils._records import HostReport, Read, Target, as_text, failure
from ..plugin_utils._settings import Variables


class ActionModule(Step):
    _VALID_ARGS = frozenset({"audit"})

    def perform(self) -> Untyped:
        self.result: Untyped = {"in_step": not self.task.get_play().strategy.endswith(("free", "host_pinned"))}
        self.inventory, self.audit = Variables(self), self.task.args["audit"]
        self.target: Target | None = None
        report: HostReport
        try:
            if not self.inventory.settings("ainic_enabled")["enabled"]:
                return {**self.result, "skipped": True, "msg": "ainic_enabled is false"}
            report = self.read()
        except AinicError as error:
            report = failure(error)
            report["kind"] = "unreachable" if isinstance(error, Unreachable) else report["kind"]
            report["kind"] = "classes" if isinstance(error, ClassError) else report["kind"]
            report["target"] = self.target if self.audit else None
        return {**self.result, "report": json.dumps(report)}

    def read(self) -> Read:
        unloaded = missing_groups(self.variables["group_names"])
        if unloaded and self.have_variables(unloaded):
            raise AinicError(
                f"The variables of {' and '.join(unloaded)} are not loaded, as Kubespray builds that group at run "
                "time. Import the playbook nicfleet.ainic.kubespray_groups first"
            )
        settings = self.settings = self.inventory.settings()
        check_domain(settings["label_domain"])
        check_owner(settings["owner"])
        select_properties(settings["properties"])
        output, present = settings["output"], self.audit or settings["state"] == "present"
        request: Request = {
            "host": self.host,
            "owner": settings["owner"],
            "state": "present" if present else "absent",
            "desired": given_labels({}, settings["label_domain"], map(class_key, settings["classes"])),
            "allowed": parse_allowed(settings["allow_mass_removal"]),
        }
        if settings["audit_cluster"] if self.audit else output == "kubernetes":
            self.target = self.address_node(request)
        report: Read = {
            "status": "read",
            "output": output,
            "labels": {},
            "classes": {},
            "notes": self.inventory.likely_typos(),
            "target": self.target,
            "host_work": None,
            "evidence": None,
        }
        policy: Policy = {
            "domain": settings["label_domain"],
            "properties": settings["properties"],
            "classes": {},
            "node_labels": {},
        }
        identity, installed = self.label(report, request, policy) if present else self.identify(report)
        if self.target:
            names = self.target["request"]["identity"]["names"] + identity["names"]
            self.target["request"].update({"identity": {**identity, "names": names}, "desired": request["desired"]})
        if output == "nfd" and not self.audit:
            report["host_work"] = {
                "request": request,
                "settings": {"owner": settings["owner"], "discovery": discovery_options(settings), "policy": policy},
                "nfd_file": installed["nfd_file"],
                "wants_timer": present and settings["nfd_timer"],
                "has_timer": installed["timer"],
            }
        return report

    def label(self, report: Read, request: Request, policy: Policy) -> tuple[Identity, Installed]:
        policy["classes"] = parse_classes(self.settings["classes"])
        variables = self.inventory.label_variables()
        # What an earlier call handed to Kubespray must not pass for the inventory's own.
        if "ainic_own_node_labels" in self.variables:
            variables[MAIN_VARIABLE] = json.loads(self.variables["ainic_own_node_labels"])
        inventory = merge_layers(variables)
        policy["node_labels"] = inventory.labels
        reply = self.read_facts()
        facts: Facts = reply
        judgement = judge(facts, policy)
        desired = request["desired"] = {**judgement.desired, "spellings": inventory.kubespray_spellings}
        if report["output"] == "nfd":
            request["desired"] = only_measured(desired)
            if desired["labels"] != request["desired"]["labels"]:
                report["notes"].append("node_labels cannot go through NFD; Kubespray's role still applies them")
        report.update({"labels": request["desired"]["labels"], "classes": judgement.classes})
        report["notes"] += judgement.notes
        if self.audit:
            expected_count = self.settings["expected_count"]
            report["evidence"] = {"facts": facts, "unknown": judgement.unknown, "expected_count": expected_count}
        elif report["output"] == "kubespray":
            if MAIN_VARIABLE in self.task.get_variable_manager().extra_vars:
                raise AinicError(
                    "node_labels is an extra variable, so nothing can add to it. Name it node_labels__extra"
                )
            # With no view of the Node, an unquoted true must stay what Kubespray has always made of it.
            self.result["node_labels"] = {**desired["labels"], **inventory.kubespray_spellings}
            self.result["own_node_labels"] = as_text(variables.get(MAIN_VARIABLE))
        return facts["identity"], reply["installed"]

    def identify(self, report: Read) -> tuple[Identity, Installed]:
        """Removing needs no cards, and from a Node not even a host that answers."""
        if report["output"] == "kubespray":
            raise AinicError("Kubespray cannot remove labels. Use ainic_output: kubernetes for ainic_state: absent")
        try:
            reply = self.read_facts(identity_only=True)
        except Unreachable:
            if not self.target:
                raise
            report["notes"].append("The host is unreachable, so its Node was found by name alone")
            self.target["request"]["needs_witness"] = not self.settings["node_name"]
            return self.target["request"]["identity"], {"nfd_file": "", "timer": False}
        except AinicError:
            reply = self.read_facts(identity_only=True, become=False)  # The boot ID and the machine ID need no root.
        return reply["identity"], reply["installed"]

    def read_facts(self, identity_only: bool = False, become: bool = True) -> Any:
        options = {"identity_only": identity_only, "installed_by": self.settings["owner"], "as_json": True}
        reply = self.call("ainic_facts", {**discovery_options(self.settings), **options}, become=become)
        return json.loads(reply["ansible_facts"]["ainic"])

    def address_node(self, request: Request) -> Target:
        try:
            override = self.inventory.get("kube_override_hostname")
        except AinicError:
            override = None  # It is often built from facts, for which the host's own names stand in.
        names = [str(name) for name in (self.settings["node_name"], override, self.host) if name]
        identity: Identity = {"names": names, "system_uuid": None, "machine_id": None, "boot_id": None}
        cluster = cluster_of(self.settings, self.inventory)
        return {"cluster": cluster, "request": {**request, "identity": identity, "needs_witness": False}}
