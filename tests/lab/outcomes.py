"""Judgements with no cluster, and outcomes of fleets that are too large to run."""

from plugins.module_utils._history.recall import Past
from plugins.module_utils._packing import pack
from plugins.module_utils._publish.drafts import history_for_audit
from plugins.module_utils._rules.desired import policy_of
from plugins.module_utils._rules.judge import Writer, judge
from plugins.plugin_utils._known_faults import parse_known_faults
from plugins.plugin_utils._report.findings import HOST_KINDS

POLICY = policy_of("amd.com", None, {}, {})
READ = {"status": "read", "output": "kubernetes", "notes": [], "error": None, "evidence": None, "known_faults": []}
NOTHING_FOUND = {"labels": {}, "barred_from": [], "faults": [], "gpu_faults": [], "ignored_faults": [], "notes": []}
NOTHING_FOUND |= {"health": "", "gpu_health": ""}
NOTHING_INSTALLED = {
    "nfd_files": {},
    "timer": False,
    "agent": None,
    "agent_has_files": False,
    "agent_is_whole": False,
    "agent_state": None,
}


def policy(classes=None, **fields):
    return {**policy_of("amd.com", None, classes or {}, {}), **fields}


def judged(facts, classes=None, **fields):
    """As a host that has no history."""
    return judge(facts, policy(classes, **fields), Past(), Writer(), 0)


def brief(facts, rules, **fields):
    """As a run with the default output packs it."""
    usual = {"accepts_hardware": False, "spellings": {}, "output": "node", "installed": NOTHING_INSTALLED}
    return pack({"facts": facts, "policy": rules, **usual, "agent_stays": False, "for_audit": False, **fields})


def labelled(node, changes, classes=None, state="present"):
    changes = {key: {"before": before, "after": after} for key, (before, after) in changes.items()}
    result = {"node": node, "changed": bool(changes), "changes": changes, "notes": [], "error": None}
    result["is_first"] = False
    report = {**READ, "request": {"state": state}, "assessment": {**NOTHING_FOUND, "classes": classes or {}}}
    return {"report": report, "result": result, "cluster": "lab"}


def audited(facts, classes=None, history="", known_faults=(), **fields):
    """As an audit that asks no cluster leaves it."""
    rules = policy(classes, **fields)
    judgement = judge(facts, rules, Past(history), Writer(), 0)
    history = history_for_audit(judgement)
    report = {
        **READ,
        "request": {"brief": brief(facts, rules)},
        "assessment": judgement.assessment,
        "evidence": {"expected_firmware": [], "agent_problem": None, "history": history, "typos": []},
        "known_faults": parse_known_faults(list(known_faults), HOST_KINDS),
    }
    return {"report": report, "result": None, "cluster": None}
