"""When a step of the role goes wrong, or is run out of its order, the run says why and writes nothing amiss."""

import json
import os
import resource
import shutil

import pytest

from tests.lab.controller import AUDIT, LABEL, ROLE, play
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.processes import CHECKOUT

REPORT = "ainic-report/report.json"


@pytest.mark.parametrize("others", [[], ["sound"]], ids=["alone", "beside a sound host"])
def test_a_host_whose_update_times_out_fails_after_the_summary(agents, controller, cluster, others):
    slow, *_rest = agents(Host("slow", cards(1), {"ainic_agent": True}), *(Host(name, cards(1)) for name in others))
    gate = slow.host.root / "gate"
    slow.host.write("bin/systemctl", f"#!/bin/sh\nuntil [ -e {gate} ]; do sleep 0.2; done; kill $PPID")
    try:
        run = controller.run(env={"ANSIBLE_TASK_TIMEOUT": 15}, fails=True)
    finally:
        gate.touch()
    assert "15" in run.failure_of("slow")
    assert "failed" in run.recap["slow"]
    assert [run.recap[name] for name in others] == ["changed"] * len(others)
    assert "hidden" not in run.output


@pytest.mark.parametrize(
    ("function", "playbook"),
    [("clusters_to_ask", LABEL), ("run_job", LABEL), ("plan_hosts", LABEL), ("build_report", AUDIT)],
)
def test_an_unexpected_error_in_a_hidden_step_is_told_without_a_credential(
    fleet, controller, cluster, function, playbook
):
    fleet(Host("node1", cards(1)))
    copy = controller.folder / "broken"
    shutil.copytree(controller.collection, copy / "ansible_collections/nicfleet/ainic")
    actions = sorted(copy.glob("*/*/*/plugins/action/*.py"))
    action = [path for path in actions if f"{function}(" in path.read_text()][-1]
    secret = cluster.token if function in ("clusters_to_ask", "run_job") else "what went wrong"
    action.write_text(f"{action.read_text()}\n\ndef {function}(*_all):\n    raise KeyError({secret!r})\n")
    env = {"ANSIBLE_COLLECTIONS_PATH": f"{copy}:{controller.env['ANSIBLE_COLLECTIONS_PATH']}"}
    run = controller.run(playbook=playbook, env=env, fails=True)
    assert f"Unexpected KeyError in {function} ({action.name}, line" in "".join(run.summary)
    assert ("hidden" in run.output, cluster.token in run.output) == (False, False)
    assert (secret in run.output, run.recap) == (secret != cluster.token, {"node1": "failed"})


def test_a_baseline_with_half_a_character_is_read_and_a_huge_one_refused(fleet, controller):
    fleet(Host("node1", cards(2)), ainic_audit_cluster=False)
    stored = (CHECKOUT / "tests/fixtures/2.0.0/report.json").read_text()
    baseline = controller.write("baseline.json", stored.replace("SIM00000000", r"\ud800"))
    controller.run("-e", f"ainic_baseline={baseline}", playbook=AUDIT)
    assert [change["before"] for change in controller.read_json(REPORT)["changes"]] == [r"\ud800"]

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1500 * 10**6,) * 2)

    os.truncate(baseline, 2 * 2**30)
    run = controller.run("-e", f"ainic_baseline={baseline}", playbook=AUDIT, preexec_fn=cap_memory, fails=True)
    assert "larger than the limit of 256 MiB" in run.summary[-1]


@pytest.mark.parametrize("playbook", [AUDIT, play(tasks=[{"import_role": {"name": ROLE, "tasks_from": "audit"}}])])
def test_no_variable_makes_an_audit_write(agents, controller, cluster, playbook):
    (agent,) = agents(Host("node1", cards(1)))
    forged = {"ainic_job": "label", "ainic_host": {"job": "label", "in_step": True}, "ainic_agent": True}
    run = controller.run("-e", json.dumps(forged), playbook=playbook, fails=True)
    assert "FINDING label-drift" in run.output
    assert (cluster.new_writes(), agent.pid) == ([], None)


@pytest.mark.parametrize(
    ("playbook", "task"),
    [
        (AUDIT, "Find each host's cluster"),
        (AUDIT, "Sum up"),
        (LABEL, "Find each host's cluster"),
        (LABEL, "Work out each host's outcome"),
    ],
)
def test_a_start_after_the_reading_fails(fleet, controller, cluster, playbook, task):
    fleet(Host("node1", cards(1)))
    run = controller.run("--start-at-task", task, playbook=playbook, fails=True)
    assert "--start-at-task" in run.failure_of("node1")
    assert (cluster.new_requests(), (controller.folder / REPORT).exists()) == ([], False)


def test_k8s_cluster_outlasts_a_refresh_of_the_inventory(fleet, controller, cluster):
    fleet(Host("node1", cards(1)))
    controller.write("inventory/group_vars/k8s_cluster.yml", {"node_labels": {"rack": "r1"}})
    refresh = play(tasks=[{"meta": "refresh_inventory"}])
    controller.run(
        playbook=[{"import_playbook": "nicfleet.ainic.kubespray_groups"}, *refresh, *play(hosts="k8s_cluster")]
    )
    assert cluster.labels("node1") == {**pollara_labels(1), "rack": "r1"}


def test_a_client_that_would_write_keys_to_disk_is_stopped(fleet, controller, cluster):
    fleet(Host("node1", cards(1)))
    renaming = "from kubernetes.config import kube_config\ndel kube_config._create_temp_file_with_content\n"
    env = {"PYTHONPATH": controller.write("renamed/sitecustomize.py", renaming).parent}
    assert "would write the kubeconfig's keys to disk" in controller.run(env=env, fails=True).cluster_line
    assert cluster.new_requests() == []


def test_no_action_returns_skipped_and_hosts_with_nothing_to_do_are_skipped_all_the_same(fleet, controller):
    assert not [path for path in controller.collection.glob("plugins/action/*.py") if '"skipped"' in path.read_text()]
    fleet(Host("changes", cards(1)), Host("dead", variables={"ansible_port": 1}), Host("right"))
    after_reading = controller.run(playbook=play(), fails=True).output.partition("Finish the hosts")[2]
    assert (after_reading.count("skipping: [right]"), "ok: [right]" in after_reading) == (2, False)
