import pytest

from plugins.module_utils._agent.memory import Memory
from plugins.module_utils._publish.plan import Losses
from plugins.module_utils._rules.cards import Span
from plugins.module_utils._rules.health import Health, fault

SOUND, UNKNOWN = Health("ok", [], Span(8, 8), []), Health(None, [], Span(7, 8), ["links"])
DOWN = Health("link-down", [fault("link-down", None)], Span(7, 7), [])


def flapping_after(readings, asked_at):
    """Each reading is a time, the counter (None for no interface) and whether the link is up."""
    memory = Memory()
    for now, counter, up in readings:
        memory.count_drops({} if counter is None else {"eth": counter}, {"eth"} if up else set(), now)
    return bool(memory.flapping(asked_at))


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


def test_health_is_ok_again_after_a_minute_without_a_fault():
    memory = Memory()
    story = [(DOWN, 500), (SOUND, 900), (SOUND, 959), (DOWN, 960), (UNKNOWN, 961), (SOUND, 1000), (SOUND, 1060)]
    assert [memory.steady(*moment) for moment in story] == [DOWN, DOWN, DOWN, DOWN, UNKNOWN, DOWN, SOUND]


def test_just_after_boot_there_is_no_wait():
    memory = Memory()
    assert [memory.steady(*moment) for moment in ((DOWN, 30), (SOUND, 119), (SOUND, 121))] == [DOWN, SOUND, SOUND]


def test_a_class_goes_at_once_and_another_label_after_two_minutes_without_it():
    memory, losses = Memory(), Losses(frozenset(["pool"]), frozenset(["class.nicfleet/a", "driver"]))
    assert memory.may_go(losses, 0) == memory.may_go(losses, 119) == {"class.nicfleet/a"}
    assert memory.may_go(Losses(), 119.5) == set()
    assert memory.may_go(losses, 120) == {"class.nicfleet/a"}
    assert memory.may_go(losses, 240) == {"class.nicfleet/a", "driver"}
