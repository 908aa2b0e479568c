from plugins.module_utils._agent.orders import judge_beside_agent, keeping_held
from plugins.module_utils._rules.desired import judge, policy_of
from tests.lab.expected import requirement
from tests.lab.hosts import Card, Host, cards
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


def beside(facts, state_of, **state):
    """The run's judgement of `facts`, while the agent last saw `state_of`."""
    policy = policy_of("amd.com", None, {"fit": [requirement("fabric.health", "In", "ok")]}, {})
    settings, seen = {"owner": "default", "policy": policy}, judge(state_of, policy)
    usual = {"health": seen.health.state, "faults": seen.health.faults, "links_up": seen.health.links_up}
    usual.update(labels=seen.desired["labels"], classes=seen.classes, error=None, nicctl_error=None, sound_since=None)
    return judge_beside_agent(facts, settings, {"agent": settings, "agent_state": {**usual, **state}}, None)[0]


def test_who_writes_health(read):
    sound, silent = read(Host("h", cards(2))), read(Host("h", [Card(), Card(listed=False)]))
    for facts, state_of, state, reported, written in [
        (sound, sound, {}, "ok", None),
        (sound, silent, {"sound_since": 1}, "card-unresponsive", None),
        (silent, silent, {}, "card-unresponsive", None),
        (silent, sound, {}, "card-unresponsive", "card-unresponsive"),
        (silent, sound, {"nicctl_error": "denied"}, "card-unresponsive", "card-unresponsive"),
        (sound, silent, {"health": None, "error": "blocked"}, "ok", "ok"),
    ]:
        judgement = beside(facts, state_of, **state)
        assert (judgement.health.state, judgement.desired["labels"].get("fabric.nicfleet/health")) == (
            reported,
            written,
        )
        assert judgement.classes["fit"]["member"] is (reported == "ok")
    assert "the agent waits" in beside(sound, silent, sound_since=1).health.faults[0]["detail"]
