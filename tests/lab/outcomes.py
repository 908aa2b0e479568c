"""Judgements with no cluster, and outcomes of fleets that are too large to run."""

from plugins.module_utils._history.recall import Past
from plugins.module_utils._publish.briefs import pack
from plugins.module_utils._rules.desired import policy_of
from plugins.module_utils._rules.judge import Writer, judge

POLICY = policy_of("amd.com", None, {}, {})
READ = {"status": "read", "output": "kubernetes", "notes": [], "error": None}
NOTHING_FOUND = {"labels": {}, "barred_from": [], "faults": [], "gpu_faults": [], "ignored_faults": [], "notes": []}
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
    return pack({"facts": facts, "policy": rules, **usual, "agent_stays": False, **fields})


def labelled(node, changes, classes=None):
    changes = {key: {"before": before, "after": after} for key, (before, after) in changes.items()}
    result = {"node": node, "changed": bool(changes), "changes": changes, "notes": [], "error": None}
    report = {**READ, "assessment": {**NOTHING_FOUND, "classes": classes or {}}}
    return {"report": report, "result": result, "cluster": "lab"}


def audited(facts, classes=None):
    report = {
        **READ,
        "request": {"brief": brief(facts, POLICY)},
        "assessment": judged(facts, classes).assessment,
        "evidence": {"expected_firmware": [], "agent_problem": None},
    }
    return {"report": report, "result": None, "cluster": None}
