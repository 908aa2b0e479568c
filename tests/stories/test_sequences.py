"""Seeded sequences of runs against the real API server, judged by a model of the rules that is written anew here."""

import itertools
import json
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from plugins.module_utils._publish.api import Api, Reply
from plugins.module_utils._publish.sync import empty_result, sync
from plugins.module_utils._rules.desired import given_labels, plain_request
from tests.lab.controller import play
from tests.lab.expected import requirement
from tests.lab.hosts import Host, cards
from tests.lab.outcomes import brief, policy

NAMES = [f"n{number}" for number in range(8)]
CLASS, COUNT = "class.nicfleet/pair", "amd.com/nic.count"
CLASSES = {"pair": [requirement("nic.count", "Gte", 2)]}
VALUES = {"pool": "gpu", "rack": "r1", "team": "x"}
FOREIGN = {"theirs": "yes"}


@dataclass
class Step:
    owner: str
    batches: list
    # For each host, the keys of VALUES and CLASS that its variables ask for.
    asked: dict
    card_counts: dict
    allowed: list = field(default_factory=list)

    def variables(self, name):
        return {
            "node_labels": {key: VALUES[key] for key in self.asked[name] - {CLASS}},
            "ainic_classes": CLASSES if CLASS in self.asked[name] else {},
        }


def steps(seed):
    dice = random.Random(seed)
    counts = dict.fromkeys(NAMES, 2)
    asked = {owner: {name: {"pool", "rack", CLASS} for name in NAMES} for owner in "ab"}
    yield Step("a", [NAMES], asked["a"], counts)
    while True:
        owner, some = dice.choice("aab"), dice.sample(NAMES, dice.choice([1, 1, 2, 6, 8]))
        event = dice.choice(["edit", "edit", "lost variables", "hardware"])
        if event == "edit":
            flipped = set(dice.sample([*VALUES, CLASS], dice.choice([1, 2])))
            asked[owner] = {name: keys ^ flipped if name in some else keys for name, keys in asked[owner].items()}
        if event == "hardware":
            counts = {**counts, **dict.fromkeys(some, dice.choice([0, 1, 2]))}
        now = {**asked[owner], **{name: set() for name in some if event == "lost variables"}}
        limit = sorted(dice.sample(NAMES, dice.choice([1, 3, 8, 8])))
        size = dice.choice([1, 3, 8, 8])
        batches = [limit[start : start + size] for start in range(0, len(limit), size)]
        yield Step(owner, batches, now, counts, dice.choice([[], [], [], ["pool"]]))


def labels_of(cluster):
    return {
        item["metadata"]["name"]: item["metadata"]["labels"] for item in cluster.call("GET", "/api/v1/nodes")["items"]
    }


def check_sequence(cluster, run, sequence):
    """Return how often something went, and how often something was held."""
    holds = {owner: {name: set() for name in NAMES} for owner in "ab"}
    knows = {owner: {name: set() for name in NAMES} for owner in "ab"}
    tally = Counter()
    for step in sequence:
        before = labels_of(cluster)
        run(step)
        after = labels_of(cluster)
        own, other = holds[step.owner], holds["b" if step.owner == "a" else "a"]
        had, would_lose = Counter(), Counter()
        for batch in step.batches:
            unasked = {name: (own[name] & before[name].keys()) - step.asked[name] - other[name] for name in batch}
            had.update(key for name in batch for key in before[name])
            would_lose.update(key for name in batch for key in unasked[name])
            for name in batch:
                gone = before[name].keys() - after[name].keys()
                count = step.card_counts[name]
                false = {*([CLASS] if CLASS in step.asked[name] and count < 2 else []), *([] if count else [COUNT])}
                # A lost card rules the class out by the rule that it was written under, asked for or not.
                ruled_out = {CLASS} if count < 2 and CLASS in knows[step.owner][name] else set()
                assert gone <= unasked[name] | false | ruled_out, (step, name)
                for key in gone & unasked[name] - set(step.allowed) - ruled_out:
                    has_sign = had[key] > 1 or step.asked[name] & before[name].keys()
                    assert would_lose[key] * 5 <= had[key] or (would_lose[key] == 1 and has_sign), (step, name, key)
                assert after[name].keys() >= step.asked[name] - false, (step, name)
                assert len(batch) > 5 or not false & after[name].keys(), (step, name)
                assert not count or after[name][COUNT] == str(count)
                tally.update(gone=len(gone), held=len(unasked[name] - gone))
                own[name] = (step.asked[name] | (own[name] & (unasked[name] | false))) & after[name].keys()
                knows[step.owner][name] = step.asked[name] | own[name]
                other[name] &= after[name].keys()
        assert all(after[name] == before[name] for name in set(NAMES).difference(*step.batches))
        cluster.new_requests()
        run(step)
        assert cluster.new_writes() == [], step
    return tally


@pytest.mark.parametrize("seed", range(6))
def test_the_rules(cluster, tmp_path, seed):
    cluster.join([Host(name) for name in NAMES], FOREIGN)
    facts = {
        (name, count): Host(name, cards(count)).build(tmp_path / name).facts() for name in NAMES for count in range(3)
    }

    def send(method, path, _headers, body):
        reply = cluster.send(method, path, body and json.loads(body), cluster.token)
        return Reply(reply.status, reply.data)

    def request(step, name):
        variables = step.variables(name)
        facts_now = facts[name, step.card_counts[name]]
        rules = policy(variables["ainic_classes"], properties=["count"], node_labels=variables["node_labels"])
        return {
            **plain_request(step.owner, given_labels({})),
            **{
                "host": name,
                "brief": brief(facts_now, rules),
                "allowed": step.allowed,
                "needs_witness": False,
                "conditions": "left",
            },
            "identity": {"names": [name], "system_uuid": None, "machine_id": None, "boot_id": None},
        }

    def run(step):
        batch = {"countable": True, "earlier": [], "witnessed": False, "inventory_size": 0}
        for names in step.batches:
            result = empty_result()
            sync(Api(send, 5), {"mode": "write", "batch": batch, "requests": [request(step, n) for n in names]}, result)
            batch["earlier"] += result["stakes"]

    tally = check_sequence(cluster, run, itertools.islice(steps(seed), 40))
    assert tally["gone"]
    assert tally["held"]


def test_the_role(fleet, controller, cluster):
    hosts = fleet(*(Host(name) for name in NAMES), node_labels_before=FOREIGN)

    def run(step):
        for host in hosts:
            host.cards, host.variables = cards(step.card_counts[host.name]), step.variables(host.name)
        settings = {"ainic_owner": step.owner, "ainic_allow_mass_removal": step.allowed, "ainic_properties": ["count"]}
        controller.set_inventory(controller.build(hosts), ainic_kubeconfig=str(cluster.kubeconfig), **settings)
        limit = ",".join(itertools.chain(*step.batches))
        controller.run("--limit", limit, playbook=play(serial=len(step.batches[0]), ignore_errors=True))

    tally = check_sequence(cluster, run, itertools.islice(steps(1), 6))
    assert tally["gone"]
    assert tally["held"]
