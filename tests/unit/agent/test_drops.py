import pytest

from plugins.module_utils._agent.drops import Drops


def flapping_after(readings, asked_at):
    """Each reading is a time, the counter (None for no interface) and whether the link is up."""
    drops = Drops({})
    for now, counter, up in readings:
        drops.count({} if counter is None else {"eth": counter}, {"eth"} if up else set(), now)
    return bool(drops.flapping(asked_at))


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
