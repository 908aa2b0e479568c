"""Ansible as people configure it."""

import pytest

from tests.lab.controller import ROLE, play
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.processes import HOST_PYTHON


@pytest.mark.parametrize(
    "keywords",
    [
        {"roles": [{"role": ROLE, "when": "inventory_hostname != 'first'"}]},
        {"tasks": [{"include_role": {"name": ROLE}, "when": "inventory_hostname != 'first'"}], "serial": 1},
    ],
    ids=["static", "dynamic"],
)
def test_a_when_may_keep_the_first_host_out(fleet, controller, cluster, keywords):
    fleet(Host("first", cards(1)), Host("second", cards(1)), Host("third", cards(1)))
    run = controller.run(playbook=play(**keywords))
    assert cluster.new_writes() == ["second", "third"]
    assert run.recap == {"first": "clean", "second": "changed", "third": "changed"}


def test_the_role_can_run_twice_in_a_play_with_its_own_variables(fleet, controller, cluster):
    fleet(Host("node1", cards(1)), Host("node2", cards(1)))
    tasks = [
        {"import_role": {"name": ROLE}},
        {"import_role": {"name": ROLE}, "vars": {"ainic_state": "absent"}, "when": "inventory_hostname == 'node2'"},
        {"assert": {"that": "ainic_summary.changed_count == 1"}, "when": "inventory_hostname == 'node2'"},
        {
            "assert": {
                "that": ["hostvars.node1.ainic_result.labels | length > 0", "hostvars.node2.ainic_result.labels == {}"]
            }
        },
    ]
    controller.run(playbook=play(tasks=tasks))
    assert (cluster.labels("node1"), cluster.labels("node2")) == (pollara_labels(1), {})


def test_the_audit_is_an_entry_point_of_the_role(fleet, controller, cluster):
    fleet(Host("node1", cards(1)), Host("node2"))
    tasks = [{"include_role": {"name": ROLE, "tasks_from": "audit"}}]
    run = controller.run(playbook=play(tasks=tasks, strategy="free"), fails=True)
    assert [host["name"] for host in controller.read_json("ainic-report/report.json")["hosts"]] == ["node1", "node2"]
    assert run.recap == {"node1": "failed", "node2": "clean"}
    assert cluster.new_writes() == []


def test_settings_meant_for_the_hosts_do_not_break_the_controllers_part(fleet, controller, cluster):
    (host,) = fleet(Host("node1", cards(2)), ansible_become=True, ansible_connection="ssh")
    env = {
        **controller.fact_cache(),
        "ANSIBLE_PIPELINING": False,
        "ANSIBLE_STRATEGY": "free",
        "ANSIBLE_INJECT_FACT_VARS": False,
        "ANSIBLE_ANY_ERRORS_FATAL": True,
        **dict.fromkeys(["HTTPS_PROXY", "K8S_AUTH_PROXY"], "http://user:hush@127.0.0.1:1"),
    }
    stale = [{"set_fact": {"ainic": {"cards": []}, "hostname": "other", "cacheable": True}}]
    controller.run(playbook=play(tasks=stale), env={**env, "ANSIBLE_STRATEGY": "linear"})
    # Becoming root on the controller would fail, and the hosts' Python has no kubernetes package.
    controller.write(
        "inventory/host_vars/localhost.yml", {"ansible_become_user": "admin", "ansible_become_exe": "false"}
    )
    extra = ["-e", f"ansible_become=true ansible_python_interpreter={controller.env['ANSIBLE_PYTHON_INTERPRETER']}"]

    run = controller.run(*extra, env=env, fails=True)
    assert "proxy" in run.cluster_line.lower()
    assert "hush" not in run.output
    controller.run(*extra, env={**env, "NO_PROXY": "localhost"})
    assert cluster.labels(host.name) == pollara_labels(2)


def test_an_inventory_without_kubesprays_groups_means_all_its_hosts(fleet, controller, cluster):
    hosts = fleet(Host("n1", cards(1)), Host("n2", cards(1)))
    entries = {host.name: {"ainic_root": str(host.root)} for host in hosts}
    controller.write("inventory/hosts.yml", {"workers": {"hosts": entries}})
    run = controller.run(env={"KUBECONFIG": cluster.kubeconfig})
    assert cluster.new_writes() == ["n1", "n2"]
    assert "WARNING" not in run.output


@pytest.mark.parametrize("pipelining", [True, False])
def test_a_discovered_python_reads_the_host_and_imports_nothing_from_the_users_folder(
    fleet, controller, cluster, pipelining
):
    fleet(
        Host("node1", cards(1)),
        ansible_python_interpreter="auto_silent",
        ansible_interpreter_python_fallback=[str(HOST_PYTHON)],
    )
    trap = controller.sshd.home / "pickle.py"
    trap.write_text("raise SystemExit('imported from the working folder')")
    try:
        controller.run(env={"ANSIBLE_PIPELINING": pipelining})
    finally:
        trap.unlink()
    assert cluster.labels("node1") == pollara_labels(1)
