"""The playbooks give the hosts that change, and those that fail, plays of their own."""

import pytest

from tests.lab.controller import AUDIT, LABEL, WITH_CALLBACK, play
from tests.lab.hosts import Host, cards

MISTAKE = {"node_labels": {"version": 1.5}}


def test_the_other_hosts_take_no_part_but_go_on_to_the_next_play(fleet, controller):
    fleet(Host("a-right"), Host("b-right"), Host("changes", cards(1)), Host("fails", [], MISTAKE))
    afterwards = {"hosts": "all", "gather_facts": False, "tasks": [{"debug": {"msg": "{{ ainic_result.node }} is on"}}]}
    run = controller.run(playbook=[{"import_playbook": LABEL}, afterwards], fails=True)
    assert run.recap == {"a-right": "clean", "b-right": "clean", "changes": "changed", "fails": "failed"}
    ours, _heading, theirs = run.output.partition("PLAY [all]")
    assert "[b-right]" not in ours.partition("Finish the hosts")[2]
    assert [name for name in run.recap if f"{name} is on" in theirs] == ["a-right", "b-right", "changes"]


def test_names_that_are_no_patterns_still_change_and_fail(controller, cluster):
    (host,) = controller.build([Host("node1", cards(1))])
    cluster.join([host])
    hosts = dict.fromkeys(["fd00::1", "a,b", "!c", "d*", "~e"], MISTAKE)
    hosts["f,g"] = {"ainic_root": str(host.root), "ansible_host": "node1"}
    hosts["dd"] = {"ainic_enabled": False}
    variables = {"ainic_kubeconfig": str(cluster.kubeconfig)}
    controller.write("inventory/hosts.yml", {"all": {"hosts": hosts, "vars": variables}})
    expected = {**dict.fromkeys(hosts, "failed"), "f,g": "changed", "dd": "clean"}
    assert controller.run(fails=True).recap == expected


def test_any_errors_fatal_stops_every_host(fleet, controller):
    fleet(Host("a"), Host("b", variables={"ansible_port": 1}), Host("c"))
    playbook = [{"import_playbook": LABEL}, *play(tasks=[{"debug": {"msg": "goes on"}}])]
    assert "goes on" not in controller.run(playbook=playbook, env={"ANSIBLE_ANY_ERRORS_FATAL": 1}, fails=True).output


def test_a_host_that_failed_earlier_does_not_end_the_playbook(fleet, controller):
    fleet(Host("early"), Host("late", [], MISTAKE))
    before = play(tasks=[{"fail": {}, "when": "inventory_hostname == 'early'"}])
    after = play(hosts="localhost", tasks=[{"debug": {"msg": "goes on"}}])
    assert "goes on" in controller.run(playbook=[*before, {"import_playbook": AUDIT}, *after], fails=True).output


def test_an_import_can_be_skipped_but_not_pass_half_done(fleet, controller, cluster):
    fleet(Host("a", cards(1)), Host("b", cards(1)))
    skipped = controller.run(playbook=[{"import_playbook": name, "when": False} for name in (LABEL, AUDIT)])
    assert skipped.recap == {"a": "clean", "b": "clean"}
    half = controller.run(playbook=[{"import_playbook": AUDIT, "when": "inventory_hostname == 'b'"}], fails=True)
    assert half.recap == {"a": "clean", "b": "failed"}


def test_the_callback_shows_the_summary_once_if_a_later_play_has_nothing_to_do(fleet, controller):
    fleet(Host("a"))
    playbook = [{"import_playbook": LABEL}, *play(tasks=[{"debug": {}}])]
    assert controller.run("--tags", "ainic", playbook=playbook, env=WITH_CALLBACK).output.count("Nodes:") == 1


@pytest.mark.parametrize(
    ("playbook", "task", "cause"),
    [
        (LABEL, "Finish the hosts that change, if any", "The hosts were not read"),
        (AUDIT, "Choose the hosts of the next play", "'ainic_outcomes' is undefined"),
        (AUDIT, "Fail the hosts that need attention", "'ainic_outcomes' is undefined"),
    ],
)
def test_starting_in_a_later_play_does_not_pass(fleet, controller, playbook, task, cause):
    fleet(Host("node1"))
    assert cause in controller.run("--start-at-task", task, playbook=playbook, fails=True).output
