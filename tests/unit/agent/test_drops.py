import pytest

from plugins.module_utils._agent.drops import Drops
from plugins.module_utils._agent.memory import Memory
from tests.lab.health_cases import server
from tests.lab.rdma_nics import nics


def flapping_after(readings, asked_at):
    """Each reading is a time, the counter (None for no interface) and whether the link is up."""
    drops = Drops({})
    for now, counter, up in readings:
        drops.count({} if counter is None else {"eth": counter}, {"eth"} if up else set(), now)
    return bool(drops.flapping(asked_at, ["eth"]))


@pytest.mark.parametrize(
    ("readings", "asked_at", "flapping"),
    [
        ([(500, 11, 1), (600, 12, 1), (700, 13, 1)], 700, False),
        ([(500, 11, 1), (600, 12, 1), (700, 13, 1), (800, 14, 1)], 1199, True),
        ([(500, 11, 1), (600, 12, 1), (700, 13, 1), (800, 14, 1)], 1200, False),
        ([(500, 0, 1), (501, 3, 1)], 501, True),
        ([(500, 1, 1), (510, 2, 1), (511, 2, 0), (519, 2, 1), (520, 3, 1), (521, 3, 0)], 521, False),
        ([(10, 0, 1), (119, 9, 1), (121, 11, 1)], 121, False),
        ([(500, 50, 1), (501, 0, 1), (502, 2, 1)], 502, False),
        ([(500 + n, None if n % 2 else n, not n % 2) for n in range(20)], 520, False),
        ([(500 + n, 255, not n % 2) for n in range(6)], 506, True),
    ],
    ids=[
        "two",
        "three",
        "aged",
        "within a tick",
        "seen and counted",
        "at boot",
        "reloaded",
        "in pods",
        "stuck counter",
    ],
)
def test_three_drops_in_ten_minutes(readings, asked_at, flapping):
    assert flapping_after(readings, asked_at) is flapping


def flapping_ports(drops_by_port, ports=4, asked_at=None):
    names = [f"p{number}" for number in range(ports)]
    drops = Drops(dict(zip(names, drops_by_port)))
    return sorted(drops.flapping(asked_at or max(map(max, drops_by_port)), names))


@pytest.mark.parametrize(
    ("drops_by_port", "ports", "flapping"),
    [
        ([[200, 201, 202]] * 4, 4, []),
        ([[200, 400, 600]] * 3, 4, []),
        ([[200, 201, 202], [210, 211, 212], [220, 221, 222], [230, 231, 232]], 4, []),
        ([[200, 201, 202]] * 2, 4, ["p0", "p1"]),
        ([[200, 201, 202]], 1, ["p0"]),
        ([[200, 201, 202], [300, 301, 302]], 2, ["p0", "p1"]),
        ([[200, 270, 340, 410, 480]] * 2, 2, []),
        ([[200, 270, 340, 410, 480, 550]] * 2, 2, ["p0", "p1"]),
        ([[200, 300, 400, 500], [200], [200]], 3, ["p0"]),
    ],
    ids=["at once", "spread", "in turn", "only half", "one port", "apart", "five times", "six times", "one goes on"],
)
def test_drops_that_most_ports_share_are_forgiven_three_times(drops_by_port, ports, flapping):
    assert flapping_ports(drops_by_port, ports) == flapping


def test_ports_that_pods_have_need_not_share_a_drop(diary):
    diary.run(server("h", nics(8)))
    memory = Memory({"history": diary.state.history, "stored_history": None, "drops": {}})
    facts = diary.facts_of(server("h", [*nics(4), *nics(4, held_by_pod=True)]))
    for count in range(4):
        memory.watch_ports(facts, {f"ens{card}f0": count for card in range(4)}, 1000 + 100 * count)
    assert memory.recent(1301).flapping == {}


def test_an_old_drop_of_a_port_that_is_now_in_a_pod_does_not_keep_shared_ones_from_being_forgiven(diary):
    diary.run(server("h", nics(8)))
    old_drops = {f"ens{card}f0": [1000] for card in range(8)}
    memory = Memory({"history": diary.state.history, "stored_history": None, "drops": old_drops})
    facts = diary.facts_of(server("h", [*nics(4), *nics(4, held_by_pod=True)]))
    for count in range(4):
        memory.watch_ports(facts, {f"ens{card}f0": count for card in range(4)}, 90000 + 100 * count)
    assert memory.recent(90301).flapping == {}
