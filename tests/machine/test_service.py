"""The agent under a real systemd: how it comes and goes, and what becomes of it when it is stopped or hangs."""

import subprocess

import pytest

from tests.lab.controller import DEPENDENCIES
from tests.lab.machine import SERVICE
from tests.lab.processes import CHECKOUT

ON, ABSENT = ("-e", "ainic_agent=true"), ("-e", "ainic_state=absent")
RELEASE_2 = "6c60e84"
STOPPED = ("ok", True, "Unknown")
NFD_FOLDER = "/etc/kubernetes/node-feature-discovery/features.d"


def ours(labels):
    return {key: value for key, value in labels.items() if "nicfleet" in key}


def assert_removed(machine):
    assert machine.run("find /etc /run /var /usr/local -name '*nicfleet*' -not -path '/run/systemd/*'") == ""
    assert (machine.unit("LoadState"), machine.run("systemctl --failed --no-legend")) == ("not-found", "")
    assert (ours(machine.labels), machine.condition) == ({}, {})


def test_installing_a_second_run_and_removal(machine, operator):
    operator.run(*ABSENT)
    assert "The agent is installed" in operator.run(*ON).output
    machine.becomes_fit()
    assert machine.unit("ExecStart").startswith("{ path=/usr/bin/python3 ;")
    pid = machine.unit("MainPID")
    assert operator.run(*ON).recap == {"gpu-1": "clean"}
    assert machine.unit("MainPID") == pid
    operator.run(*ABSENT)
    assert_removed(machine)


def test_an_upgrade_from_release_2_keeps_its_labels_and_its_fault(machine, operator):
    operator.run(*ABSENT)
    release = operator.folder / "release/ansible_collections/nicfleet/ainic"
    release.mkdir(parents=True)
    archive = subprocess.run(["git", "-C", CHECKOUT, "archive", RELEASE_2], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
    operator.run(*ON, env={"ANSIBLE_COLLECTIONS_PATH": f"{release.parents[2]}:{DEPENDENCIES}"})
    machine.becomes_fit()
    machine.qemu.set_cable(1, False)
    try:
        machine.becomes_faulty("link-down")
        labels, since = machine.labels, machine.condition["lastTransitionTime"]
        assert "The agent is updated" in operator.run().output
        machine.await_tick()
        assert machine.labels == {**labels, "fabric.nicfleet/mtu": "1500"}
        assert (machine.condition["lastTransitionTime"], machine.unit("WatchdogUSec")) == (since, "40s")
    finally:
        machine.qemu.set_cable(1, True)
        machine.await_links()


def test_a_stop_shows_on_the_node_and_a_runs_restart_does_not(guest, operator):
    condition, pid = guest.condition, guest.unit("MainPID")
    operator.run("-e", "ainic_nicctl_timeout=30")
    guest.await_tick()
    assert (guest.condition, guest.unit("MainPID") == pid) == (condition, False)

    guest.run(f"systemctl stop {SERVICE}")
    assert (guest.verdict, guest.condition["reason"], guest.unit("Result")) == (STOPPED, "AgentStopped", "success")
    operator.run(*ON)
    guest.becomes_fit()


@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_systemd_revives_it(guest, signal):
    pid, since = guest.unit("MainPID"), guest.condition["lastTransitionTime"]
    guest.run(f"kill -{signal} {pid}")
    # By way of Unknown.
    guest.wait(lambda: guest.condition["lastTransitionTime"] != since, "the Node to be told")
    guest.becomes_fit()
    assert guest.unit("MainPID") not in (pid, "0")


def test_a_crash_loop_shows_on_the_node_and_the_next_run_ends_it(guest, operator):
    guest.run(f": > /etc/nicfleet-ainic.json; kill -KILL {guest.unit('MainPID')}")
    guest.wait(lambda: guest.succeeds(f"journalctl -u {SERVICE} | grep 'is missing or damaged'"), "the next start")
    # On a starved machine one stop may not get its word out. Each turn of the loop tries again.
    guest.becomes(STOPPED, lambda: guest.verdict)
    operator.run()
    guest.becomes_fit()


def test_with_a_read_only_etc_the_old_agent_goes_on(guest, operator):
    pid = guest.unit("MainPID")
    guest.run("mount --bind -o ro /etc /etc")
    try:
        for setting in ("ainic_nicctl_timeout=30", "ainic_agent=false"):
            assert "ead-only" in operator.run("-e", setting, fails=True).failure_of("gpu-1")
    finally:
        guest.run("umount --lazy /etc")
    assert (guest.unit("MainPID"), guest.verdict) == (pid, ("ok", True, "True"))


def test_it_gets_over_a_new_folder_of_nfds(machine, operator):
    operator.run(*ON, "-e", "ainic_output=nfd")
    try:
        machine.await_tick()
        machine.run(f"rm -r {NFD_FOLDER}; mkdir {NFD_FOLDER}")
        machine.wait(lambda: machine.succeeds(f"grep health= {NFD_FOLDER}/nicfleet-ainic"), "the feature file")
    finally:
        operator.run(*ABSENT)
    assert_removed(machine)
