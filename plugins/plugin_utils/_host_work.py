"""Judge the hosts that have no Node to go by, and plan what is kept on hosts: the NFD file and the agent."""

from __future__ import annotations

import time

from ..module_utils._agent.host_job import has_changed
from ..module_utils._agent.orders import handover_for, is_carried_out, keeping_held, with_expectations_in_force
from ..module_utils._errors import AinicError
from ..module_utils._model.facts import Facts
from ..module_utils._model.installed import Installed
from ..module_utils._model.requests import AgentOrder, Batch, Brief, HostJob, HostUpdate, NodeResult, Stake
from ..module_utils._packing import unpack
from ..module_utils._publish.batch import Case, choose_leaf_groups, plan_batch
from ..module_utils._publish.briefs import state_on_host
from ..module_utils._publish.drafts import draft_alone
from ..module_utils._publish.nfd_file import format_nfd_file, parse_nfd_files
from ..module_utils._publish.plan import NO_PLAN, State
from ..module_utils._publish.sync import unplanned_result
from ..module_utils._publish.taints import is_taint
from ._records import HostWork, Outcome, Read, add_error, reads_of


def agent_problem(facts: Facts, installed: Installed, wanted: bool | None) -> str | None:
    state = installed["agent_state"]
    if installed["agent_has_files"] and not installed["agent"]:
        return "The agent's settings are missing or damaged"
    if not installed["agent"]:
        return "ainic_agent is true, but no agent is installed" if wanted else None
    if not state:
        return "The agent is installed, but not running"
    if state["nicctl_error"] and not facts["nicctl_error"]:
        return f"nicctl fails for the agent alone: {state['nicctl_error']}"
    if state["error"]:
        return f"The agent is failing: {state['error']}"
    return None if installed["agent_is_whole"] else "The agent would not start at the next boot"


def plan_hosts(outcomes: dict[str, Outcome], batch: Batch) -> tuple[dict[str, HostJob], list[Stake]]:
    """Give each host with no Node a result. Return the jobs of the hosts that have work."""
    reports = reads_of(outcomes)
    now = time.time()
    cases = {}
    for host, report in reports.items():
        try:
            if state := _state_to_plan(report):
                cases[host] = Case.of(report["request"], state, now)
        except AinicError as error:
            outcomes[host]["result"] = unplanned_result(None, str(error))
    choose_leaf_groups(list(cases.values()), ())
    # The same rules hold back a removal here as on a Node.
    stakes = plan_batch(list(cases.values()), batch)

    jobs = {}
    for host, report in reports.items():
        case, work = cases.get(host), report["host_work"]
        if case and not (work and work["writes_file"]):
            case.plan = NO_PLAN
        elif case:
            _check_size(case)
        if case and not report["target"]:
            outcomes[host]["result"] = case.result(None)
        if work and (job := _job(report, work, case, outcomes[host]["result"])):
            jobs[host] = job
    return jobs, stakes


def _state_to_plan(report: Read) -> State | None:
    """None if the host's Node is all that is planned."""
    request, work = report["request"], report["host_work"]
    if work and work["writes_file"]:
        return parse_nfd_files(unpack(work["installed"])["nfd_files"], request["owner"])
    if request["brief"] and not report["target"]:
        return state_on_host(unpack(request["brief"]), request["owner"])
    return None


def _check_size(case: Case) -> None:
    try:
        format_nfd_file(case.plan.applied_to(case.state), case.request["owner"])
    except AinicError as error:
        case.fail(error)


def _job(report: Read, work: HostWork, case: Case | None, result: NodeResult | None) -> HostJob | None:
    request = report["request"]
    installed: Installed = unpack(work["installed"])
    job: HostJob = {
        "root": work["root"],
        "request": request,
        "nfd_terms": case.terms if case and case.plan.writes else None,
        "agent": work["agent"] and _final_order(work["agent"], installed, result),
        "handover": None,
    }
    will_run = installed["agent_state"] or (job["agent"] and job["agent"]["start"])
    if request["brief"] and result and _is_planned(result) and will_run:
        brief: Brief = unpack(request["brief"])
        job["handover"] = handover_for(brief, request["owner"], result["history"])
    return job if job["nfd_terms"] or job["agent"] or job["handover"] else None


def _is_planned(result: NodeResult) -> bool:
    return not result["error"] or bool(result["held"])


def _final_order(order: AgentOrder, installed: Installed, result: NodeResult | None) -> AgentOrder | None:
    """Fit the order to what became of the host's labels."""
    old, settings = installed["agent"], order["settings"]
    changes = result["changes"] if result and result["node"] else {}
    order["gone"] = [key for key, change in changes.items() if change["after"] is None and not is_taint(key)]
    if not settings:
        return order
    # With no plan, nothing has checked the new rules against what the Node has.
    if not result or (old and not _is_planned(result)):
        return None
    policy = keeping_held(settings["policy"], old["policy"] if old else None, result["held"])
    settings["policy"] = with_expectations_in_force(policy, settings["owner"], result["history"])
    return None if is_carried_out(order, installed) else order


def add_assessments(outcomes: dict[str, Outcome]) -> None:
    """Move each from its result to its report. A host that has none yet is judged by what it knows itself."""
    now = time.time()
    for host, report in reads_of(outcomes).items():
        result, history = outcomes[host]["result"], None
        if result and result["assessment"]:
            report["assessment"], history = result["assessment"], result["history"]
            result["assessment"] = result["history"] = None
        elif report["request"]["brief"]:
            try:
                alone = draft_alone(report["request"], now)
                report["assessment"], history, error = alone.assessment, alone.history, alone.error
            except AinicError as failure:
                error = str(failure)
            if not (result and result["error"]):
                add_error(report, error)
        if report["evidence"]:
            report["evidence"]["history"] = history


def add_update(outcome: Outcome, update: HostUpdate, check_mode: bool) -> None:
    """Take in what came of a host's job."""
    report, result, written = outcome["report"], outcome["result"], update["nfd_result"]
    if report["status"] != "read" or not report["host_work"]:
        return
    if result:
        if not result["node"]:
            result["changes"], result["changed"] = written["changes"] if written else {}, False
        result["changed"] |= has_changed(update)
    if written and written["assessment"]:
        report["assessment"] = written["assessment"]
    if written and not (result and result["error"]):
        add_error(report, written["error"])
    add_error(report, update["error"])
    order = report["host_work"]["agent"]
    if order and update["agent_changed"]:
        verb = "updated" if unpack(report["host_work"]["installed"])["agent_has_files"] else "installed"
        report["notes"].append(
            f"The agent {'would be' if check_mode else 'is'} {verb if order['settings'] else 'removed'}"
        )


def failed_update(error: str) -> HostUpdate:
    return {"nfd_result": None, "agent_changed": False, "error": error}
