"""For each host: check its variables and read it. It never writes, and a failure is part of its report."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ..module_utils._agent.files import VERSION, as_installed
from ..module_utils._agent.orders import agent_order, agent_stays, fate_of_conditions, refuse_older_agent
from ..module_utils._errors import AinicError, BatchError
from ..module_utils._model.facts import Facts, Identity
from ..module_utils._model.installed import AgentSettings, Installed, Output
from ..module_utils._model.judging import Policy
from ..module_utils._model.requests import AgentOrder, Brief, ConditionsFate, Request
from ..module_utils._packing import pack
from ..module_utils._publish.holding import parse_allowed
from ..module_utils._publish.ownership import check_owner
from ..module_utils._rules.catalog import CATALOG
from ..module_utils._rules.classes import class_key
from ..module_utils._rules.desired import given_labels, plain_request, policy_of
from ..module_utils._rules.discovered import check_domain, select_properties
from ..module_utils._rules.expectations import parse_fabric, parse_ignored_faults
from ..module_utils._rules.node_labels import MAIN_VARIABLE, merge_layers
from ..module_utils._sources.discovery import discovery_options
from ..module_utils._sources.installed import nfd_path
from ..module_utils._sources.pci import known_models
from ..plugin_utils._ansible import HostFailure, Step, Unreachable, Untyped
from ..plugin_utils._code import CODE_DIGEST
from ..plugin_utils._credentials import cluster_of
from ..plugin_utils._host_work import agent_problem
from ..plugin_utils._known_faults import KnownFault, parse_known_faults
from ..plugin_utils._kubespray import missing_groups
from ..plugin_utils._records import Evidence, Failed, HostReport, HostWork, Read, Target, as_text, failure
from ..plugin_utils._report.findings import HOST_KINDS, parse_expected_firmware
from ..plugin_utils._settings import Settings, Variables
from ..plugin_utils._typos import meaningless_variables
from ..plugin_utils._warm_up import warm_up

NO_IDENTITY: Identity = {"names": [], "system_uuid": None, "machine_id": None, "boot_id": None}
CANNOT_REMOVE = "Kubespray cannot remove labels. Use ainic_output: kubernetes for ainic_state: absent"
# Where each output keeps the labels and the history.
PLACES: dict[str, Output | None] = {"kubernetes": "node", "nfd": "nfd", "kubespray": None}

# Ansible imports this file in its main process.
warm_up()


class ActionModule(Step):
    _VALID_ARGS = frozenset({"audit"})

    def perform(self) -> Untyped:
        # An argument, which no variable can overrule. The later steps take it from this result.
        self.audit = bool(self.task.args.get("audit"))
        self.result: Untyped = {
            "job": "audit" if self.audit else "label",
            "in_step": not self.task.get_play().strategy.endswith(("free", "host_pinned")),
        }
        self.inventory = Variables(self)
        target: Target | None = None
        self.class_names: list[str] | None = None
        self.known_faults: list[KnownFault] = []
        report: HostReport
        try:
            if not self.inventory.settings("ainic_enabled")["enabled"]:
                return {**self.result, "msg": "ainic_enabled is false"}
            self.settings = self.checked_settings()
            target = self.target(NO_IDENTITY) if self.audit else None
            report = self.label() if self.audit or self.settings["state"] == "present" else self.remove()
        except AinicError as error:
            report = self.failure(error, target)
        return {**self.result, "report": json.dumps(report)}

    def failure(self, error: AinicError, target: Target | None) -> Failed:
        report = failure(error)
        if report["kind"] == "error" and not isinstance(error, HostFailure):
            report["kind"] = "inventory"
        return {**report, "target": target, "class_names": self.class_names, "known_faults": self.known_faults}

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
        known_models(settings["subsystem_ids"])
        return settings

    def policy(self, node_labels: dict[str, str]) -> Policy:
        settings = self.settings
        return {
            **policy_of(settings["label_domain"], settings["properties"], settings["classes"], node_labels),
            "fabric": parse_fabric(settings["fabric"]),
            "expected_count": settings["expected_count"],
            "expected_links": settings["expected_links"],
            "ignored_faults": parse_ignored_faults(settings["ignore_faults"]),
        }

    def label(self) -> Read:
        settings, output = self.settings, self.settings["output"]
        variables = self.inventory.label_variables()
        inventory = merge_layers(variables)
        policy = self.policy(inventory.labels)
        self.class_names = list(policy["classes"])
        request = self.request(plain_request(settings["owner"], given_labels({})))
        request["taints"] = self.inventory.taints(settings["manage_taints"]) if output == "kubernetes" else {}
        expected_firmware = parse_expected_firmware(settings["expected_firmware"]) if self.audit else []
        if self.audit:
            self.known_faults = parse_known_faults(settings["known_faults"], HOST_KINDS)
        agent = self.agent_settings(policy)
        if output == "kubespray" and not self.audit:
            self.prepare_for_kubespray(inventory.kubespray_spellings, variables.get(MAIN_VARIABLE))

        facts, installed = self.read_facts()
        order = None
        if not self.audit:
            refuse_older_agent(installed, settings["owner"])
            order = agent_order(agent, installed, settings["agent"])
        brief: Brief = {
            "facts": facts,
            "policy": policy,
            "accepts_hardware": settings["accept_hardware"],
            "spellings": inventory.kubespray_spellings,
            "output": PLACES[output],
            "installed": installed,
            "agent_stays": agent_stays(order, installed),
            "for_audit": self.audit,
        }
        request["brief"] = pack(brief)
        problem = agent_problem(facts, installed, settings["agent"])
        typos = meaningless_variables(self.inventory, self.registered(self.host))
        evidence: Evidence = {
            "expected_firmware": expected_firmware,
            "agent_problem": problem,
            "agent_runs": installed["agent_state"] is not None,
            "history": None,
            "typos": typos,
        }
        notes = [*typos, *self.notes_on_settings(installed, problem)]
        if output == "nfd" and inventory.labels:
            notes.append("node_labels cannot go through NFD; Kubespray's role still applies them")
        has_work = not self.audit and (brief["agent_stays"] or order or output == "nfd")
        return {
            "status": "read",
            "output": output,
            "request": request,
            "assessment": None,
            "notes": notes,
            "error": facts["nicctl_error"],
            "target": self.target(facts["identity"], "left" if self.audit else fate_of_conditions(order, installed)),
            "host_work": self.host_work(installed, order, writes_file=output == "nfd") if has_work else None,
            "evidence": evidence if self.audit else None,
            "known_faults": self.known_faults,
        }

    def notes_on_settings(self, installed: Installed, problem: str | None) -> Iterator[str]:
        settings, agent = self.settings, installed["agent"]
        if settings["manage_taints"] and settings["output"] != "kubernetes":
            yield f"ainic_manage_taints does nothing with the {settings['output']} output"
        if agent and agent["owner"] != settings["owner"] and settings["agent"] is not None:
            yield f"The agent belongs to the owner {agent['owner']}, and is left as it is"
        # One that has stopped is started or removed by a run that sets ainic_agent.
        if installed["agent_has_files"] and problem and (installed["agent_state"] or settings["agent"] is None):
            yield problem
        if settings["owner"] in installed["nfd_files"] and settings["output"] != "nfd":
            yield f"The host still has the NFD file {nfd_path('', settings['owner'])}. Delete it if NFD is not to label"

    def remove(self) -> Read:
        """Removing needs no cards, and from a Node not even a host that answers."""
        settings, notes = self.settings, []
        classes = map(class_key, settings["classes"])
        desired = given_labels({}, settings["label_domain"], classes, CATALOG.values())
        try:
            facts, installed = self.read_identity()
            order = agent_order(self.agent_settings(policy_of("", [], {}, {})), installed, wanted=False)
            target = self.target(facts["identity"], fate_of_conditions(order, installed))
            writes_file = settings["output"] == "nfd" or settings["owner"] in installed["nfd_files"]
            work = self.host_work(installed, order, writes_file) if order or writes_file else None
        except Unreachable:
            target, work = self.target(NO_IDENTITY), None
            if not target:
                raise
            target["needs_witness"] = not settings["node_name"]
            # An agent on it would stay.
            target["conditions"] = "refused"
            notes.append("The host is unreachable, so its Node was found by name alone")
        return {
            "status": "read",
            "output": settings["output"],
            "request": self.request(plain_request(settings["owner"], desired, is_absent=True)),
            "assessment": None,
            "notes": notes,
            "error": CANNOT_REMOVE if settings["output"] == "kubespray" else None,
            "target": target,
            "host_work": work,
            "evidence": None,
            "known_faults": [],
        }

    def prepare_for_kubespray(self, spellings: dict[str, str], own_node_labels: object) -> None:
        if MAIN_VARIABLE in self.task.get_variable_manager().extra_vars:
            raise AinicError("node_labels is an extra variable, which nothing can add to. Name it node_labels__extra")
        # With no view of the Node, an unquoted true must stay what Kubespray has always made of it.
        self.result["spellings"] = spellings
        self.result["own_node_labels"] = as_text(own_node_labels)

    def read_facts(self, identity_only: bool = False, become: bool = True) -> tuple[Facts, Installed]:
        arguments = {**discovery_options(self.settings), "identity_only": identity_only}
        reply = self.call("ainic_facts", {**arguments, "as_json": True, "for_role": True}, become=become)
        facts = json.loads(reply["ansible_facts"]["ainic"])
        return facts, as_installed(facts.pop("installed"))

    def read_identity(self) -> tuple[Facts, Installed]:
        try:
            return self.read_facts(identity_only=True)
        except AinicError as error:
            if isinstance(error, Unreachable) or self.settings["output"] == "nfd":
                raise
            return self.read_facts(identity_only=True, become=False)  # The boot ID and the machine ID need no root.

    def request(self, plain: Request) -> Request:
        return {
            **plain,
            "host": self.host,
            "allowed": parse_allowed(self.settings["allow_mass_removal"]),
            "manage_taints": self.settings["manage_taints"] and self.settings["output"] == "kubernetes",
        }

    def target(self, identity: Identity, conditions: ConditionsFate = "left") -> Target | None:
        if not (self.settings["audit_cluster"] if self.audit else self.settings["output"] == "kubernetes"):
            return None
        return {
            "cluster": cluster_of(self.settings, self.inventory),
            "identity": {**identity, "names": [*self.node_names(), *identity["names"]]},
            "needs_witness": False,
            "conditions": conditions,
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
            "version": VERSION,
            "owner": self.settings["owner"],
            "output": "nfd" if self.settings["output"] == "nfd" else "node",
            "discovery": discovery_options(self.settings),
            "policy": policy,
            "kubeconfig": kubeconfig,
            "node_names": self.node_names(),
            "code_digest": CODE_DIGEST,
        }

    def host_work(self, installed: Installed, order: AgentOrder | None, writes_file: bool) -> HostWork:
        return {"root": self.settings["root"], "installed": pack(installed), "writes_file": writes_file, "agent": order}
