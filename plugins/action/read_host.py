"""For each host: read it and compute its labels. It never writes, and a failure is part of its report."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ..module_utils._agent.orders import agent_order, judge_beside_agent
from ..module_utils._errors import AinicError, BatchError
from ..module_utils._model import AgentSettings, Desired, Facts, Identity, Installed, Policy, Request
from ..module_utils._publish.holding import parse_allowed
from ..module_utils._publish.nfd_file import only_measured
from ..module_utils._publish.ownership import check_owner
from ..module_utils._rules.catalog import CATALOG
from ..module_utils._rules.classes import class_key
from ..module_utils._rules.desired import given_labels, policy_of
from ..module_utils._rules.discovered import check_domain, select_properties
from ..module_utils._rules.fabric import parse_fabric
from ..module_utils._rules.node_labels import MAIN_VARIABLE, merge_layers
from ..module_utils._sources.discovery import discovery_options
from ..module_utils._sources.installed import nfd_path
from ..plugin_utils._ansible import Step, Unreachable, Untyped
from ..plugin_utils._code import CODE_DIGEST, READERS
from ..plugin_utils._credentials import cluster_of
from ..plugin_utils._host_work import agent_problem
from ..plugin_utils._kubespray import missing_groups
from ..plugin_utils._records import Evidence, HostReport, HostWork, Read, Target, as_text, failure
from ..plugin_utils._report.findings import parse_expected_firmware
from ..plugin_utils._settings import Settings, Variables

NO_IDENTITY: Identity = {"names": [], "system_uuid": None, "machine_id": None, "boot_id": None}
CANNOT_REMOVE = "Kubespray cannot remove labels. Use ainic_output: kubernetes for ainic_state: absent"


class ActionModule(Step):
    def perform(self) -> Untyped:
        self.result: Untyped = {"in_step": not self.task.get_play().strategy.endswith(("free", "host_pinned"))}
        # Not an argument, which each host's worker would have to start Jinja for.
        self.inventory, self.audit = Variables(self), self.variables["ainic_job"] == "audit"
        target: Target | None = None
        self.class_names: list[str] | None = None
        report: HostReport
        try:
            if not self.inventory.settings("ainic_enabled")["enabled"]:
                return {**self.result, "skipped": True, "msg": "ainic_enabled is false"}
            self.settings = self.checked_settings()
            target = self.target(self.request(given_labels({})), NO_IDENTITY) if self.audit else None
            report = self.label() if self.audit or self.settings["state"] == "present" else self.remove()
        except AinicError as error:
            report = failure(error, target, self.class_names)
        return {**self.result, "report": json.dumps(report)}

    def checked_settings(self) -> Settings:
        unloaded = missing_groups(self.variables["group_names"])
        if unloaded and self.have_variables(unloaded):
            raise AinicError(
                f"The variables of {' and '.join(unloaded)} are not loaded, as Kubespray builds that group at run "
                "time. Import the playbook nicfleet.ainic.kubespray_groups first"
            )
        if "ainic_nfd_timer" in self.variables:
            raise BatchError("ainic_nfd_timer is now ainic_agent. Rename it, or take it out if it is false")
        settings = self.inventory.settings()
        check_domain(settings["label_domain"])
        check_owner(settings["owner"])
        select_properties(settings["properties"])
        return settings

    def label(self) -> Read:
        settings, output = self.settings, self.settings["output"]
        variables = self.inventory.label_variables()
        inventory = merge_layers(variables)
        policy = policy_of(settings["label_domain"], settings["properties"], settings["classes"], inventory.labels)
        policy["fabric"] = parse_fabric(settings["fabric"])
        policy["expected_count"], policy["expected_links"] = settings["expected_count"], settings["expected_links"]
        self.class_names = list(policy["classes"])
        taints = self.inventory.taints(settings["manage_taints"]) if output == "kubernetes" else {}
        expected_firmware = parse_expected_firmware(settings["expected_firmware"]) if self.audit else []
        facts, installed = self.read_facts()
        agent = self.agent_settings(policy)
        judgement, agents_labels = judge_beside_agent(
            facts, agent, installed, None if self.audit else settings["agent"]
        )
        desired: Desired = {**judgement.desired, "spellings": inventory.kubespray_spellings}
        request = self.request(only_measured(desired) if output == "nfd" else desired)
        notes = judgement.notes + self.inventory.likely_typos()
        if request["desired"]["labels"] != desired["labels"]:
            notes.append("node_labels cannot go through NFD; Kubespray's role still applies them")
        problem = agent_problem(facts, installed, settings["agent"])
        notes += self.notes_on_settings(installed, problem)
        if output == "kubespray" and not self.audit:
            self.hand_to_kubespray(desired, variables.get(MAIN_VARIABLE))
        evidence: Evidence = {
            "facts": facts,
            "fabric_cards": [card["pci_address"] for card in judgement.fabric.on_the_bus],
            "unknown": {**judgement.unknown, **judgement.health.unknown},
            "expected_firmware": expected_firmware,
            "agent_problem": problem,
        }
        return {
            "status": "read",
            "output": output,
            "labels": {**request["desired"]["labels"], **agents_labels},
            "classes": judgement.classes,
            "barred_from": [name for name in judgement.classes if class_key(name) in desired["urgent"]],
            "health": judgement.health.state,
            "faults": judgement.health.faults,
            "notes": notes,
            "error": facts["nicctl_error"],
            "target": self.target(request, facts["identity"], taints),
            "host_work": None if self.audit else self.host_work(request, agent, installed),
            "evidence": evidence if self.audit else None,
        }

    def notes_on_settings(self, installed: Installed, problem: str | None) -> Iterator[str]:
        settings, agent = self.settings, installed["agent"]
        if settings["manage_taints"] and settings["output"] != "kubernetes":
            yield f"ainic_manage_taints does nothing with the {settings['output']} output"
        if agent and agent["owner"] != settings["owner"] and settings["agent"] is not None:
            yield f"The agent belongs to the owner {agent['owner']}, and is left as it is"
        # One that has stopped is started or removed by a run that sets ainic_agent.
        if agent and problem and (installed["agent_state"] or settings["agent"] is None):
            yield problem
        if installed["nfd_file"] and settings["output"] != "nfd":
            yield f"The host still has the NFD file {nfd_path('', settings['owner'])}. Delete it if NFD is not to label"

    def remove(self) -> Read:
        """Removing needs no cards, and from a Node not even a host that answers."""
        settings, notes = self.settings, []
        classes = map(class_key, settings["classes"])
        request = self.request(given_labels({}, settings["label_domain"], classes, CATALOG.values()))
        try:
            facts, installed = self.read_identity()
            target = self.target(request, facts["identity"])
            work = self.host_work(request, self.agent_settings(policy_of("", [], {}, {})), installed)
        except Unreachable:
            target, work = self.target(request, NO_IDENTITY), None
            if not target:
                raise
            target["request"]["needs_witness"] = not settings["node_name"]
            notes.append("The host is unreachable, so its Node was found by name alone. An agent on it would stay")
        return {
            "status": "read",
            "output": settings["output"],
            "labels": {},
            "classes": {},
            "barred_from": [],
            "health": None,
            "faults": [],
            "notes": notes,
            "error": CANNOT_REMOVE if settings["output"] == "kubespray" else None,
            "target": target,
            "host_work": work,
            "evidence": None,
        }

    def hand_to_kubespray(self, desired: Desired, own_node_labels: object) -> None:
        if MAIN_VARIABLE in self.task.get_variable_manager().extra_vars:
            raise AinicError("node_labels is an extra variable, which nothing can add to. Name it node_labels__extra")
        # With no view of the Node, an unquoted true must stay what Kubespray has always made of it.
        self.result["node_labels"] = {**desired["labels"], **desired["spellings"]}
        self.result["own_node_labels"] = as_text(own_node_labels)

    def read_facts(self, identity_only: bool = False, become: bool = True) -> tuple[Facts, Installed]:
        request = {
            "options": discovery_options(self.settings),
            "owner": self.settings["owner"],
            "identity_only": identity_only,
        }
        reply = self.call("read_hardware", {"code": READERS, "request": request}, become=become)
        facts = json.loads(reply["ansible_facts"]["ainic"])
        return facts, facts.pop("installed")

    def read_identity(self) -> tuple[Facts, Installed]:
        try:
            return self.read_facts(identity_only=True)
        except AinicError as error:
            if isinstance(error, Unreachable) or self.settings["output"] == "nfd":
                raise
            return self.read_facts(identity_only=True, become=False)  # The boot ID and the machine ID need no root.

    def request(self, desired: Desired) -> Request:
        return {
            "host": self.host,
            "owner": self.settings["owner"],
            "state": "present" if self.audit else self.settings["state"],
            "desired": desired,
            "allowed": parse_allowed(self.settings["allow_mass_removal"]),
        }

    def target(self, request: Request, identity: Identity, taints: dict[str, str] | None = None) -> Target | None:
        if not (self.settings["audit_cluster"] if self.audit else self.settings["output"] == "kubernetes"):
            return None
        names = [*self.node_names(), *identity["names"]]
        return {
            "cluster": cluster_of(self.settings, self.inventory),
            "request": {
                **request,
                "identity": {**identity, "names": names},
                "needs_witness": False,
                "taints": taints or {},
                "manage_taints": self.settings["manage_taints"] and self.settings["output"] == "kubernetes",
            },
        }

    def node_names(self) -> list[str]:
        try:
            override = self.inventory.get("kube_override_hostname")
        except AinicError:
            override = None  # It is often built from facts, for which the host's own names stand in.
        return [str(name) for name in (self.settings["node_name"], override, self.host) if name]

    def agent_settings(self, policy: Policy) -> AgentSettings:
        kubeconfig = self.settings["agent_kubeconfig"]
        if kubeconfig and (not kubeconfig.startswith("/") or "\n" in kubeconfig):
            raise AinicError("ainic_agent_kubeconfig must be the full path of a file on the host")
        return {
            "owner": self.settings["owner"],
            "output": "nfd" if self.settings["output"] == "nfd" else "node",
            "discovery": discovery_options(self.settings),
            "policy": policy,
            "kubeconfig": kubeconfig,
            "node_names": self.node_names(),
            "code_digest": CODE_DIGEST,
        }

    def host_work(self, request: Request, agent: AgentSettings, installed: Installed) -> HostWork | None:
        is_absent = request["state"] == "absent"
        order = agent_order(agent, installed, False if is_absent else self.settings["agent"])
        writes_file = self.settings["output"] == "nfd" or (is_absent and bool(installed["nfd_file"]))
        if not (order or writes_file):
            return None
        request = {**request, "desired": only_measured(request["desired"])}
        return {
            "request": request,
            "root": self.settings["root"],
            "installed": installed,
            "writes_file": writes_file,
            "agent": order,
        }
