from plugins.module_utils._agent.orders import keeping_held
from tests.lab.expected import requirement
from tests.lab.outcomes import POLICY

BY_RACK, TYPO = [requirement("label.rack", "Exists")], [requirement("nic.count", "Gte", "80")]
OLD = {**POLICY, "classes": {"a": BY_RACK, "b": BY_RACK}, "node_labels": {"rack": "r1", "pool": "x"}}


def test_only_the_rules_behind_held_labels_stay():
    new = {**POLICY, "classes": {"a": TYPO, "c": TYPO}}
    assert keeping_held(new, OLD, []) == new
    kept = keeping_held(new, OLD, ["class.nicfleet/a"])
    assert kept == {**POLICY, "classes": {"a": BY_RACK, "c": TYPO}, "node_labels": {"rack": "r1"}}
    assert keeping_held(new, None, ["class.nicfleet/a"])["classes"] == {"c": TYPO}


def test_a_held_property_or_domain_is_still_followed():
    assert (
        "fabric.health" in keeping_held({**OLD, "properties": ["count"]}, OLD, ["fabric.nicfleet/health"])["properties"]
    )
    assert keeping_held({**OLD, "domain": "x.io"}, OLD, ["amd.com/nic.count"])["domain"] == "amd.com"
    assert keeping_held({**OLD, "domain": "x.io"}, OLD, ["pool"])["domain"] == "x.io"
