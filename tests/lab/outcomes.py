"""Outcomes of fleets that are too large to run."""

from plugins.module_utils._rules.desired import judge, policy_of

POLICY = policy_of("amd.com", None, {}, {})
READ = {
    "status": "read",
    "output": "kubernetes",
    "labels": {},
    "barred_from": [],
    "faults": [],
    "notes": [],
    "error": None,
}


def judged(facts, classes=None, **policy):
    return judge(facts, {**policy_of("amd.com", None, classes or {}, {}), **policy})


def labelled(node, changes, classes=None):
    changes = {key: {"before": before, "after": after} for key, (before, after) in changes.items()}
    result = {"node": node, "changed": bool(changes), "changes": changes, "notes": [], "error": None}
    return {"report": {**READ, "classes": classes or {}}, "result": result, "cluster": "lab"}


def audited(facts, classes=None):
    judgement = judged(facts, classes)
    report = {
        **READ,
        "labels": judgement.desired["labels"],
        "classes": judgement.classes,
        "health": judgement.health.state,
        "faults": judgement.health.faults,
        "evidence": {
            "facts": facts,
            "unknown": judgement.unknown,
            "expected_firmware": [],
            "agent_problem": None,
            "fabric_cards": [card["pci_address"] for card in judgement.fabric.on_the_bus],
        },
    }
    return {"report": report, "result": None, "cluster": None}
