"""The agent's loop and runs, step by step in one process."""

import json

import pytest

from tests.lab.expected import requirement
from tests.lab.in_process import NAME
from tests.lab.outcomes import policy

HEALTH, FIT, HISTORY = "fabric.nicfleet/health", "class.nicfleet/fit", "nicfleet/history"
IS_OK = [requirement("fabric.health", "In", "ok")]
RULES = policy({"fit": IS_OK})


@pytest.fixture
def running(world):
    world.run(RULES, agent=True)
    world.wait(60)
    world.writes = []
    world.nodes.on_write = lambda _name, _before, after, _reading: world.writes.append(after.get(HEALTH))
    return world


def health(world):
    return world.nodes.labels().get(HEALTH)


def break_and_mend(world, **fields):
    for is_broken in (True, False):
        world.pass_time(1)
        world.change(**dict.fromkeys(fields, is_broken))
        world.tick()


def test_ok_comes_a_minute_after_the_last_fault_with_one_write_each_way(running):
    break_and_mend(running, no_driver=True)
    running.wait(59, step=59)
    break_and_mend(running, no_driver=True)
    running.wait(59, step=59)
    assert running.writes == ["no-driver"]
    running.wait(1, step=1)
    assert running.writes == ["no-driver", "ok"]


def test_just_after_boot_there_is_no_wait(running):
    running.reboot()
    running.tick()
    break_and_mend(running, no_driver=True)
    assert running.writes == ["no-driver", "ok"]


def test_a_link_that_keeps_dropping_is_not_written_drop_by_drop(running):
    for _drop in range(100):
        break_and_mend(running, link_down=True)
    assert 2 <= len(running.writes) <= 3


@pytest.mark.parametrize("edit", [{}, {"expected_links": 2}, {"classes": {"fit": IS_OK * 2, "new": IS_OK}}])
@pytest.mark.parametrize("drops", [0, 3])
def test_the_quiet_minute_and_the_ten_of_flapping_hold_for_a_run(running, edit, drops):
    running.drops += drops
    break_and_mend(running, no_driver=True)
    running.wait(580 if drops else 40)
    result = running.run(policy(**{"classes": {"fit": IS_OK}, **edit}), agent=True)
    assert result["assessment"]["health"] == health(running) == ("link-flapping" if drops else "no-driver")
    assert not [key for key in running.nodes.labels() if key.startswith("class.")]
    running.wait(120)
    assert health(running) == "ok"


def test_with_no_agent_a_run_clears_at_once_and_flapping_when_its_time_is_over(running):
    running.drops += 3
    break_and_mend(running, no_driver=True)
    running.run(RULES, agent=False)
    assert health(running) == "link-flapping"
    running.pass_time(598)
    assert running.run(RULES)["assessment"]["health"] == "link-flapping"
    running.pass_time(1)
    assert running.run(RULES)["assessment"]["health"] == health(running) == "ok"


def test_a_run_takes_in_what_the_agent_could_not_write(running):
    running.agent_reaches_api = False
    break_and_mend(running, link_down=True)
    assert health(running) == "ok"
    running.run(RULES)
    assert health(running) == "link-down"
    running.wait(80)
    running.run(RULES)
    assert health(running) == "ok"


@pytest.mark.parametrize("output", ["node", None], ids=["same place", "Kubespray's output"])
def test_a_run_ends_what_the_agent_cannot_see(running, output):
    running.change(unlisted=True)
    running.wait(60)
    running.agents_nicctl_works = False
    running.change(unlisted=False)
    running.wait(300)
    assert health(running) == "card-unresponsive"
    running.run(RULES, output=output)
    running.wait(300)
    assert (set(running.writes[1:]), running.nodes.condition()["status"]) == ({"ok"}, "True")


def test_the_agents_copy_stands_in_on_a_re_created_node(running):
    running.change(card_gone=True)
    running.tick()
    for write_first in (lambda: running.run(RULES), lambda: running.wait(60)):
        running.nodes.create(NAME, running.boot_id)
        write_first()
        assert health(running) == "too-few-cards"


def test_the_agent_takes_its_expectations_from_the_history(running):
    running.run(policy(expected_count=4), owner="second")
    running.wait(200)
    assert running.writes[-1] == health(running) == "too-few-cards"
    assert running.settings["policy"]["expected_count"] is None
    assert running.nodes.condition()["status"] == "False"


def test_the_old_agent_knows_what_a_new_class_needs(running):
    steps = running.start_run(policy({"fit": IS_OK, "new": IS_OK}))
    next(steps)
    assert "class.nicfleet/new" in running.nodes.labels()
    running.change(link_down=True)
    running.tick()
    assert (health(running), "class.nicfleet/new" in running.nodes.labels()) == ("link-down", False)


@pytest.mark.parametrize("output", ["node", None], ids=["same place", "Kubespray's output"])
def test_accepting_and_new_expectations_reach_the_agent(running, output):
    running.drops += 3
    running.change(card_gone=True)
    running.tick()
    settings = running.settings
    assert running.run(RULES, output=output)["assessment"]["health"] == "too-few-cards"
    assert running.run(RULES, output=output, accepts_hardware=True)["assessment"]["health"] == "ok"
    running.tick()
    assert (health(running), running.nodes.condition()["status"], running.settings) == ("ok", "True", settings)
    running.wait(200)
    assert running.writes.count("too-few-cards") == 1

    running.run({**RULES, "expected_count": 3}, output=output)
    running.tick()
    assert health(running) == "too-few-cards"


def test_expectations_that_change_no_label_reach_an_agent_that_publishes_elsewhere(running):
    running.run({**RULES, "expected_count": 2}, output=None)
    running.change(card_gone=True)
    running.wait(60)
    assert set(running.writes) == {"ok"}


def test_the_old_agent_knows_what_a_changed_class_needs(running):
    running.run(policy({"fit": IS_OK, "other": [requirement("cpu.count", "Exists")]}))
    next(running.start_run(policy({"fit": IS_OK, "other": IS_OK})))
    running.change(link_down=True)
    running.tick()
    assert (health(running), "class.nicfleet/other" in running.nodes.labels()) == ("link-down", False)


def test_a_fault_that_comes_back_after_it_was_accepted_is_written_at_once(running):
    break_and_mend(running, link_down=True)
    next(running.start_run(RULES, accepts_hardware=True))
    assert health(running) == "ok"
    running.change(link_down=True)
    running.tick(answers=False)
    assert health(running) == "link-down"


def test_the_state_of_another_boot_is_not_taken(running):
    running.drops += 3
    running.tick()
    running.reboot(keeps_run=True)
    running.tick()
    assert health(running) == "ok"


def test_nothing_but_a_fault_is_written_before_the_cards_have_answered(running):
    running.nodes.labels()["amd.com/nic.old.count"] = "1"
    running.change(card_gone=True)
    before = running.nodes.labels().copy()
    running.restart_agent()
    for _minute in range(5):
        running.pass_time(60)
        running.tick(answers=False)
    del before[FIT]
    assert running.nodes.labels() == {**before, HEALTH: "too-few-cards"}


def test_a_class_goes_at_once_and_another_false_label_after_two_minutes(running):
    running.change(card_gone=True)
    running.nodes.labels()["amd.com/nic.old.count"] = "1"
    running.nodes.touch(NAME)
    running.tick()
    running.wait(119, step=119)
    assert (FIT in running.nodes.labels(), "amd.com/nic.old.count" in running.nodes.labels()) == (False, True)
    running.wait(1, step=1)
    assert "amd.com/nic.old.count" not in running.nodes.labels()


def test_the_agent_writes_a_fault_beside_a_history_that_it_cannot_read(running):
    running.nodes.annotations()[HISTORY] = json.dumps({"version": 2})
    running.nodes.touch(NAME)
    running.change(card_gone=True)
    running.tick()
    assert (health(running), running.nodes.annotations()[HISTORY]) == ("too-few-cards", '{"version": 2}')
    assert "later release" in running.installed()["agent_state"]["error"]


@pytest.mark.parametrize("output", ["node", None], ids=["same place", "Kubespray's output"])
def test_a_card_that_is_lost_after_the_reading_is_not_accepted(running, output):
    steps = running.start_run(RULES, accepts_hardware=True, output=output)
    running.pass_time(5)
    running.change(card_gone=True)
    running.tick()
    assert bool(list(steps)[-1]["error"]) is bool(output)
    running.wait(200)
    assert set(running.writes) == {"too-few-cards"}


def test_a_fault_that_only_an_old_label_shows_keeps_its_classes_out_until_a_run_sees_it_mended(world):
    rules = policy({"fit": [requirement("nic.count", "Gte", 3)]})
    world.change(unlisted=True)
    world.run(rules)
    del world.nodes.annotations()[HISTORY]
    before = world.nodes.labels()
    world.agents_nicctl_works = world.nicctl_works = False
    world.run(rules, agent=True)
    world.wait(200)
    assert world.nodes.labels() == before
    world.change(unlisted=False)
    world.nicctl_works = True
    world.run(rules)
    world.wait(200)
    assert (health(world), FIT in world.nodes.labels()) == ("ok", True)


def test_a_sound_reading_of_the_boot_before_ends_no_fault(world):
    world.change(link_down=True)
    world.run(RULES)
    world.change(link_down=False)
    steps = world.start_run(RULES)
    world.reboot()
    world.change(link_down=True)
    world.run(RULES)
    assert "another boot" in list(steps)[-1]["assessment"]["unknown"]["fabric.health"]
    assert health(world) == "link-down"


def test_while_its_question_hangs_the_agent_leaves_the_ending_to_a_run(running):
    break_and_mend(running, link_down=True)
    running.watch.is_stuck = True
    running.tick()
    running.run(RULES)
    assert health(running) == "ok"


def test_a_pause_within_a_reading_does_not_shorten_the_quiet_minute(running):
    running.change(no_driver=True)
    running.tick()

    def mend_during_a_pause():
        running.on_glance = lambda: None
        running.pass_time(60)
        running.change(no_driver=False)

    running.on_glance = mend_during_a_pause
    running.tick()
    running.wait(59, step=59)
    assert running.writes == ["no-driver"]
    running.wait(1, step=1)
    assert running.writes == ["no-driver", "ok"]


def test_an_agent_that_is_being_removed_does_not_bring_back_the_fault_that_the_run_ended(running):
    break_and_mend(running, no_driver=True)
    running.pass_time(1)
    steps = running.start_run(RULES, agent=False)
    next(steps)
    running.agent._must_read = True
    running.tick()
    (result,) = steps
    # The last write is the agent's, of its condition.
    assert (result["assessment"]["health"], running.writes) == ("ok", ["no-driver", "ok", "ok"])


def test_a_class_that_the_old_agent_grants_during_a_run_that_drops_it_still_goes_with_a_fault(running):
    break_and_mend(running, no_driver=True)
    without_classes = running.start_run(policy())
    next(without_classes)
    running.wait(120)
    list(without_classes)
    assert FIT in running.nodes.labels()
    running.change(link_down=True)
    running.wait(20)
    assert (health(running), FIT in running.nodes.labels()) == ("link-down", False)
