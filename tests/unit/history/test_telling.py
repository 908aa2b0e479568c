"""The status annotation, the log, the Events and the mark of a suspect Node."""

import itertools
import time
from types import SimpleNamespace

import pytest

from plugins.module_utils._agent import loop
from plugins.module_utils._errors import AinicError
from plugins.module_utils._rules.expectations import parse_ignored_faults
from tests.lab.expected import requirement
from tests.lab.fleets import railed
from tests.lab.hosts import Card, Host, cards
from tests.lab.in_process import NAME
from tests.lab.outcomes import policy

HEALTH, STATUS = "fabric.nicfleet/health", "nicfleet/status"
CLASSES = {"fit": [requirement("fabric.health", "In", "ok")]}
RULES = policy(CLASSES)


@pytest.fixture
def running(world, monkeypatch):
    """The agent's date moves with the world's time."""
    start = time.time()
    monkeypatch.setattr(loop, "time", SimpleNamespace(time=lambda: start + world.time, monotonic=time.monotonic))
    world.run(RULES, agent=True)
    world.wait(60)
    return world


def reasons(world):
    return [event["reason"] for event in world.nodes.events.values()]


def link(world, is_up, seconds):
    world.change(link_down=not is_up)
    world.wait(seconds)


def lines(diary):
    return diary.state.statuses.get("default", "").splitlines()


def test_one_pair_of_events_covers_a_kind_until_its_quiet_time_is_over(running):
    for is_broken in (True, False, True, False):
        running.change(no_driver=is_broken)
        running.wait(40)
    assert reasons(running) == ["NoDriver"]
    running.restart_agent()
    running.wait(120)
    assert reasons(running) == ["NoDriver", "NoDriverOver"]


def test_what_ends_within_15_minutes_of_a_boot_only_changes_the_labels(running):
    running.reboot()
    link(running, False, 860)
    assert running.nodes.labels()[HEALTH] == "link-down"
    assert running.nodes.annotations()[STATUS].startswith("link-down since")
    link(running, True, 200)
    assert (running.nodes.labels()[HEALTH], reasons(running)) == ("ok", [])
    assert '"log":[]' in running.nodes.annotations()["nicfleet/history"]


def test_what_outlasts_them_is_announced_with_its_true_start(running):
    running.reboot()
    link(running, False, 900)
    (event,) = running.nodes.events.values()
    assert f"since {event['firstTimestamp']}" in running.nodes.annotations()[STATUS]


def test_a_reboot_that_mends_a_fault_ends_its_entry(running):
    link(running, False, 20)
    running.change(link_down=False)
    running.reboot()
    running.wait(20)
    assert reasons(running) == ["LinkDown", "LinkDownOver"]
    assert all("serial SIM00000000" in event["message"] for event in running.nodes.events.values())


def test_what_a_run_wrote_or_an_outage_hid_is_announced_too(running):
    running.agent_reaches_api = False
    link(running, False, 20)
    link(running, True, 100)
    running.agent_reaches_api = True
    running.wait(60)
    running.change(unlisted=True)
    running.run(RULES)
    running.wait(60)
    assert reasons(running) == ["LinkDown", "LinkDownOver", "CardUnresponsive"]


@pytest.mark.parametrize("agents_nicctl_works", [True, False])
def test_a_run_and_the_agent_write_the_same_status(world, agents_nicctl_works):
    rules = policy({**CLASSES, "other": [requirement("nic.profile", "In", "x"), requirement("nic.count", "Gte", 9)]})
    world.agents_nicctl_works = agents_nicctl_works
    world.run(rules, agent=True)
    for is_down, _round in itertools.product((True, False), range(2)):
        link(world, not is_down, 20)
        world.run(rules)
    world.wait(200)
    world.run(rules)
    version = world.nodes.items[NAME]["metadata"]["resourceVersion"]
    for _round in range(2):
        world.wait(120)
        world.run(rules)
    assert world.nodes.items[NAME]["metadata"]["resourceVersion"] == version
    assert world.nodes.annotations()[STATUS].startswith("Not in other: ")


def test_a_writer_that_cannot_see_the_mark_does_not_end_it(running):
    running.nodes.mark("")
    running.wait(60)
    assert running.nodes.annotations()[STATUS].splitlines()[0].endswith(": no reason given")
    assert running.run(RULES, output=None)["assessment"]["health"] == "suspect"
    running.agent_reaches_api = False
    running.restart_agent()
    running.wait(200)
    assert running.installed()["agent_state"]["labels"][HEALTH] == "suspect"


def test_both_writers_tell_the_mark_alike_for_a_class_of_gpus(world):
    rules = policy({"gpus": [requirement("gpu.health", "In", "ok")]})
    world.run(rules, agent=True)
    world.nodes.mark("hangs")
    world.wait(60)
    assert world.nodes.annotations()[STATUS].endswith("\nNot in gpus: the Node is marked suspect")
    assert not world.run(rules)["changed"]
    with pytest.raises(AinicError, match="remove its annotation"):
        parse_ignored_faults("suspect")


def test_a_run_whose_reading_is_old_still_heeds_the_mark(running):
    slow_run = running.start_run(RULES)
    link(running, False, 20)
    link(running, True, 100)
    running.nodes.mark("hangs")
    list(slow_run)
    assert (running.nodes.labels()[HEALTH], "class.nicfleet/fit" in running.nodes.labels()) == ("suspect", False)


@pytest.mark.parametrize("some", [[], cards(2)], ids=["GPUs alone", "with a fabric"])
def test_the_mark_takes_a_class_that_asks_only_for_gpus_and_its_text_can_change(diary, some):
    host, classes = Host("h", some, gpus=2), {"gpus": [requirement("gpu.health", "In", "ok")]}
    diary.run(host, classes=classes)
    sound = diary.state.labels
    for text in ("first", "second"):
        diary.state = diary.state._replace(suspect=text)
        assert diary.run(host, classes=classes) == "suspect"
        assert "class.nicfleet/gpus" not in diary.state.labels
        assert lines(diary)[0].endswith(f": {text}")
    diary.state = diary.state._replace(suspect="")
    diary.run(host, classes=classes)
    assert (diary.state.labels, lines(diary)) == (sound, [])


@pytest.mark.parametrize(
    "state", [{"listed": False}, {"crashed": True, "listed": False}, {"all_ones": True, "listed": False}, None]
)
def test_a_card_that_is_silent_or_gone_keeps_its_serial_and_its_switch_port(diary, state):
    diary.run(railed("h", "a"))
    broken = railed("h", "a")
    broken.cards[7:] = [] if state is None else [Card(**state)]
    for _run in range(2):
        diary.run(broken)
        assert all(part in lines(diary)[0] for part in ("benic7p0", "SIM00000007", "a-leaf7 port swp-h"))


def test_the_status_has_at_most_20_lines_and_room_for_faults_and_classes(diary):
    classes = {f"c{number:02}": CLASSES["fit"] for number in range(30)}
    diary.run(Host("h", cards(12, speeds=("200G", "200G"), link_up=False)), classes=classes)
    assert [line.split()[0] for line in lines(diary)] == ["link-down"] * 10 + ["Not"] * 9 + ["And"]
    assert lines(diary)[-1] == "And 35 more, which an audit shows"


def test_a_reason_follows_an_edit_of_its_class_although_a_property_is_unknown(diary):
    host = Host("h", cards(2), has_nicctl=False)
    for count in (8, 9):
        diary.run(
            host, classes={"big": [requirement("nic.count", "Gte", count), requirement("nic.profile", "In", "x")]}
        )
        assert lines(diary) == [f"Not in big: nic.count is 2, and it needs at least {count}"]
