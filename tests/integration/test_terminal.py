"""What a run shows, with the summary callback and without."""

import contextlib
import os
import re

from tests.lab.controller import AUDIT, ROLE, STATUS, WITH_CALLBACK, play
from tests.lab.expected import requirement
from tests.lab.hosts import Card, Host, cards

CLASSES = {"big": [requirement("fabric.count", "Gte", 2)]}
UNREACHABLE = {"ansible_host": "127.0.0.1", "ansible_port": 1}
MISTAKE = {"node_labels": {"version": 1.5}}


def test_the_callback_shows_the_summary_the_diff_and_with_v_every_task(fleet, controller):
    fleet(Host("n1", cards(2)), Host("n2", cards(1)), Host("cpu"), Host("bad", [], MISTAKE), ainic_classes=CLASSES)
    plain = controller.run("--check", fails=True).summary
    assert "n2 kept out of big: fabric.count is 1, and it needs at least 2" in plain
    assert not [line for line in plain if "cpu kept out" in line]
    assert controller.run("--check", env=WITH_CALLBACK, fails=True).output.splitlines() == plain

    with_diff = controller.run("--check", "--diff", env=WITH_CALLBACK, fails=True).output.splitlines()
    assert {"@@ n1 @@", "+class.nicfleet/big=true", "+amd.com/nic.count=1", "+amd.com/nic.count=2"} < set(with_diff)
    assert with_diff[-len(plain) :] == plain

    verbose = controller.run("-v", env=WITH_CALLBACK, fails=True).output
    assert verbose.index("TASK [Read the cards") < verbose.index("PLAY RECAP") < verbose.index("Nodes: 3 changed")
    assert "kept out" not in controller.run(env=WITH_CALLBACK, fails=True).output


def test_other_peoples_tasks_look_as_they_always_do(fleet, controller):
    fleet(Host("n1", cards(1)))
    tasks = [
        {"name": "Before", "ansible.builtin.debug": {"msg": "mine"}},
        {"ansible.builtin.import_role": {"name": ROLE}},
        {"name": "After", "ansible.builtin.fail": {"msg": "also mine"}},
    ]
    output = controller.run(playbook=play(tasks=tasks), env=WITH_CALLBACK, fails=True).output
    assert re.findall(r"^(?:TASK \[\w+|PLAY \S+|Nodes:)", output, re.MULTILINE) == [
        *("PLAY [all]", "TASK [Before", "Nodes:", "TASK [After", "PLAY RECAP", "Nodes:")
    ]
    assert '"msg": "mine"' in output
    assert '"msg": "also mine"' in output


def test_a_failure_of_an_early_batch_is_still_there_at_the_end(fleet, controller):
    fleet(Host("a", [], UNREACHABLE), Host("b"), Host("c"))
    lines = controller.run(playbook=play(serial=2), env=WITH_CALLBACK, fails=True).output.splitlines()
    assert lines[-1].startswith("FAILED a: Unreachable")
    hidden = controller.run("--limit", "c", playbook=play(no_log=True), env=WITH_CALLBACK).output
    assert "WARNING" not in hidden
    assert "PLAY RECAP" in hidden


def test_on_a_terminal_there_is_one_line_of_progress_and_colour(fleet, controller):
    fleet(Host("n1", [Card(link_up=False)]), Host("n2", cards(1)))
    ours, theirs = os.openpty()
    process = controller.start(env={**WITH_CALLBACK, "TERM": "xterm"}, stdout=theirs)
    os.close(theirs)
    shown = b""
    # Reading fails once the run has closed its end.
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while b"Cluster" not in shown and (piece := terminal.read(4096)):
            shown += piece
        assert process.wait(60) == 0
    progress, _newline, rest = shown.decode().partition("\n")
    assert "\x1b[KRead the cards and GPUs: 0 of 2 hosts\r" in progress
    assert "Nodes: 2 changed" in progress
    assert "\x1b[0;31mFAULT link-down on n1" in rest


def test_without_it_no_template_shows_and_each_cause_has_its_name(agents, controller, cluster):
    variables = {
        "ainic_expected_cuont": 1,
        "ainic_zzz": 1,
        "ainic_mine": "r1",
        "node_labels": {"r": "{{ ainic_mine }}"},
    }
    failing, *_others = agents(
        Host("failing", cards(1), {"ainic_agent": True}),
        Host("mistaken", cards(1)),
        Host("off", [], UNREACHABLE),
        Host("typo", cards(1), variables),
    )
    outputs = [controller.run(fails=True).output]
    controller.write("inventory/host_vars/mistaken.yml", {"ainic_subsystem_ids": {"x": "y"}})
    failing.rotate_certificate(trusted=False)
    failing.pass_time(60)
    failing.logs("HTTP 401")
    failing.settle()
    audit = controller.run(playbook=AUDIT, fails=True)
    assert [line.partition(":")[0] for line in audit.summary if line.startswith("FINDING")] == [
        "FINDING agent-failing on failing",
        "FINDING host-unreadable on off",
        "FINDING inventory-mistake on mistaken",
    ]
    assert [line.partition("typo: ")[2] for line in audit.summary if line.startswith("Note")] == [
        "ainic_expected_cuont is set but means nothing. Did you mean ainic_expected_count?",
        "ainic_zzz is set but means nothing",
    ]
    outputs += [audit.output, controller.run(playbook=STATUS).output]
    # At the end of a loop, ansible-core 2.18 shows the template of delegate_to. Nothing can keep it from that.
    lines = [line for output in outputs for line in output.splitlines() if "-> {{ ainic_cluster" not in line]
    assert not [line for line in lines if "{{" in line]
