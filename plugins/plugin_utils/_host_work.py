"""Plan what is kept on the hosts themselves: the NFD file and the agent."""

from __future__ import annotations

from ..module_utils._agent.orders import is_carried_out, keeping_held
from ..module_utils._errors import AinicError
from ..module_utils._model import AgentOrder, Batch, Facts, HostJob, HostUpdate, Installed, NodeResult, Stake
from ..module_utils._publish.holding import decide
from ..module_utils._publish.nfd_file import format_nfd_file, parse_nfd_file
from ..module_utils._publish.ownership import Record
from ..module_utils._publish.plan import NO_PLAN, State, make_plan
from ..module_utils._publish.taints import is_taint
from ._records import HostWork, Outcome


def agent_problem(facts: Facts, installed: Installed, wanted: bool | None) -> str | None:
    state = installed["agent_state"]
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
    reports = {host: outcome["report"] for host, outcome in outcomes.items()}
    works = {
        h: report["host_work"] for h, report in reports.items() if report["status"] == "read" and report["host_work"]
    }
    jobs: dict[str, HostJob] = {
        host: {
            "root": work["root"],
            "owner": work["request"]["owner"],
            "agent": None,
            "nfd_changes": {},
            "nfd_pinned": None,
        }
        for host, work in works.items()
    }
    # The same rules hold back a removal here as on a Node.
    counted = {h: work for h, work in works.items() if work["writes_file"] or not reports[h]["target"]}
    cases = [(_published(work), work["request"]) for work in counted.values()]
    decisions = decide(cases, batch)
    for (host, work), (state, request), decision in zip(counted.items(), cases, decisions):
        try:
            plan = make_plan(state, request, decision.may_go, decision.pin) if work["writes_file"] else NO_PLAN
            after = plan.applied_to(state)
            if work["writes_file"] and format_nfd_file(after, request["owner"]) != work["installed"]["nfd_file"]:
                jobs[host].update(
                    {"nfd_changes": plan.changes, "nfd_pinned": sorted(after.record_of(request["owner"]).pinned)}
                )
            result = plan.as_result(None, decision.error, decision.held.keys)
        except AinicError as error:
            result = NO_PLAN.as_result(None, str(error))
        if not reports[host]["target"]:
            outcomes[host]["result"] = result
    for host, work in works.items():
        jobs[host]["agent"] = work["agent"] and _final_order(work["agent"], work, outcomes[host]["result"])
    busy = {host: job for host, job in jobs.items() if job["agent"] or job["nfd_pinned"] is not None}
    return busy, [decision.stake for decision in decisions]


def _published(work: HostWork) -> State:
    owner, agent = work["request"]["owner"], work["installed"]["agent_state"]
    if work["writes_file"]:
        return parse_nfd_file(work["installed"]["nfd_file"], owner)
    # With Kubespray's output no Node is read, but the agent knows what it has put there.
    labels = agent["labels"] if agent else {}
    return State(labels, {owner: Record(frozenset(labels))})


def _final_order(order: AgentOrder, work: HostWork, result: NodeResult | None) -> AgentOrder | None:
    """Fit the order to what became of the host's labels."""
    installed, settings = work["installed"], order["settings"]
    old, state = installed["agent"], installed["agent_state"]
    changes = result["changes"] if result and result["node"] else {}
    order["gone"] = [key for key, change in changes.items() if change["after"] is None and not is_taint(key)]
    if work["request"]["state"] == "absent" and state:
        order["gone"] += state["labels"]
    if not settings:
        return order
    # With no plan, nothing has checked the new rules against what the Node has.
    if not result or (old and result["error"] and not result["held"]):
        return None
    settings["policy"] = keeping_held(settings["policy"], old["policy"] if old else None, result["held"])
    return None if is_carried_out(order, installed) else order


def add_update(outcome: Outcome, update: HostUpdate, changed: bool, check_mode: bool) -> None:
    """Take in what came of a host's job."""
    report, result = outcome["report"], outcome["result"]
    if result:
        result["changed"] = changed
        result["changes"] = result["changes"] if result["node"] or update["file_changed"] else {}
    if report["status"] == "read" and report["host_work"]:
        work = report["host_work"]
        report["error"] = ". And: ".join(filter(None, [report["error"], update["error"]])) or None
        if work["agent"] and update["agent_changed"]:
            verb = (
                "removed" if not work["agent"]["settings"] else "updated" if work["installed"]["agent"] else "installed"
            )
            report["notes"].append(f"The agent {'would be' if check_mode else 'is'} {verb}")
