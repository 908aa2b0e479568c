import pytest

from plugins.module_utils._sources.lldp import parse_neighbours
from tests.lab.hosts import Host, cards
from tests.lab.outcomes import judged


def heard(interface, name, bridge=False, port=None):
    chassis = {"id": [{"type": "mac", "value": "02:00:00:00:00:09"}], **({"name": [{"value": name}]} if name else {})}
    chassis["capability"] = [{"type": "Bridge", "enabled": bridge}]
    return {"name": interface, "chassis": [chassis], "port": [port or {"id": [{"type": "ifname", "value": "swp1"}]}]}


def test_the_switch_is_found_among_other_voices():
    by_mac = {"id": [{"type": "mac", "value": "02:00:00:00:00:0a"}], "descr": [{"value": "Ethernet1/3"}]}
    entries = [
        heard("nameless", "", port=by_mac),
        *(heard("crowded", name, bridge=name == "leaf") for name in ("guest", "leaf")),
        *(heard("unclear", name) for name in "ab"),
    ]
    assert parse_neighbours({"lldp": [{"interface": entries}]}) == {
        "nameless": {"switch": "02:00:00:00:00:09", "port": "Ethernet1/3", "chassis": "02:00:00:00:00:09"},
        "crowded": {"switch": "leaf", "port": "swp1", "chassis": "02:00:00:00:00:09"},
    }
    assert parse_neighbours({"lldp": [{}]}) == {}


@pytest.mark.parametrize(
    ("script", "note"),
    [
        ("echo cannot connect >&2; exit 1", None),
        ("exec sleep 600", "did not finish"),
        ("exec yes", "more than 4 MiB"),
        ("""echo '{"lldp": [{"interface": [7]}]}'""", "no list of neighbours"),
    ],
)
def test_a_bad_reply_costs_only_the_topology(read, script, note):
    whole = judged(read(Host("h", cards(2, switch="leaf1")))).desired["labels"]
    judgement = judged(read(Host("h", cards(2, switch="leaf1"), lldpcli=script)))
    assert {**judgement.desired["labels"], "fabric.nicfleet/leaf-group": "leaf1"} == whole
    assert "fabric.nicfleet/leaf-group" in judgement.desired["unknown_globs"]
    assert judgement.assessment["unknown"] == {}
    assert [note in text for text in judgement.assessment["notes"]] == ([True] if note else [])
