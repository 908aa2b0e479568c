"""Outcomes of fleets that are too large to run."""

from plugins.module_utils._rules.desired import judge

POLICY = {"domain": "amd.com", "properties": None, "classes": {}, "node_labels": {}}


def labelled(node, changes, classes=None):
    report = {"status": "read", "output": "kubernetes", "labels": {}, "classes": classes or {}, "notes": []}
    changes = {key: {"before": before, "after": after} for key, (before, after) in changes.items()}
    result = {"node": node, "changed": bool(changes), "changes": changes, "notes": [], "error": None}
    return {"report": report, "result": result, "cluster": "lab"}


def audited(facts):
    judgement = judge(facts, POLICY)
    evidence = {"facts": facts, "unknown": judgement.unknown, "expected_count": None}
    report = {"status": "read", "labels": judgement.desired["labels"], "classes": {}, "evidence": evidence}
    return {"report": report, "result": None, "cluster": None}
