import os

from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards

BEFORE = pollara_labels(2, firmware_version="old")


def test_hosts_that_fail_keep_their_labels_while_the_rest_are_labelled(fleet, controller, cluster):
    no_sudo = controller.write("no-sudo", "#!/bin/sh\necho 'sudo: a password is required' >&2; exit 1")
    no_sudo.chmod(0o755)
    causes = [
        (Host("a-unreachable", cards(2), {"ansible_port": 1}), "Unreachable"),
        (Host("fails", cards(2), nicctl={"card": 'cat "$reply"; echo "{{ 6 * 7 }}" >&2; exit 3'}), "'{{ 6 * 7 }}'"),
        (Host("hangs", cards(2), {"ainic_nicctl_timeout": 1}, nicctl={"port": "sleep 600 & wait"}), "did not finish"),
        (Host("garbage", cards(2), nicctl={"card": r"printf '\377{'"}), "printed no JSON"),
        (Host("floods", cards(2), nicctl={"port": "exec yes"}), "more than 4 MiB"),
        (Host("omits", cards(2, listed=False)), "No AMD NICs detected"),
        (Host("no-root", cards(2), {"ansible_become_user": "admin", "ansible_become_exe": str(no_sudo)}), "password"),
        (Host("no-python", cards(2), {"ansible_python_interpreter": "/nowhere/python"}), "/nowhere/python"),
        (Host("bad-address", cards(2), {"ansible_host": "{{ nowhere }}"}), "'nowhere' is undefined"),
        (Host("lost-file", cards(2)), "Cannot read"),
    ]
    hosts = fleet(*(host for host, _cause in causes), Host("well", cards(2)), node_labels_before=BEFORE)
    (hosts[-2].root / "sys/bus/pci/devices/0000:14:00.0/vendor").unlink()
    run = controller.run(fails=True)
    assert cluster.new_writes() == ["fails", "floods", "garbage", "hangs", "omits", "well"]
    assert cluster.labels("hangs") == pollara_labels(2)
    assert run.summary[0] == "Nodes: 1 changed, 0 already right, 10 failed"
    for host, cause in causes:
        assert cause in run.failure_of(host.name)
    assert "nicctl show card --json` exited with status 3" in run.failure_of("fails")

    healed = controller.build([Host(host.name, cards(2)) for host in hosts])
    controller.set_inventory(healed, ainic_kubeconfig=str(cluster.kubeconfig))
    controller.run()
    assert [cluster.labels(host.name) for host in hosts] == [pollara_labels(2)] * len(hosts)


def test_with_all_hosts_unreachable_there_is_a_summary_and_no_request(fleet, controller, cluster):
    fleet(Host("n1", cards(2)), Host("n2", cards(2)), node_labels_before=BEFORE, ansible_port=1)
    run = controller.run(fails=True)
    assert run.summary[0] == "Nodes: 0 changed, 0 already right, 2 failed"
    assert "Unreachable" in run.failure_of("n2")
    assert cluster.new_requests() == []
    assert run.recap == {"n1": "unreachable", "n2": "unreachable"}
    controller.run("-e", "ainic_state=absent ainic_node_name={{inventory_hostname}}")
    assert cluster.labels("n1") == cluster.labels("n2") == {}


def test_a_read_that_blocks_fails_its_host_alone(fleet, controller, cluster):
    stuck, _well = fleet(
        Host("stuck", cards(1), {"ainic_nicctl_timeout": 0.5}, has_nicctl=False), Host("well", cards(1))
    )
    file = stuck.root / "sys/bus/pci/devices/0000:11:00.0/current_link_speed"
    file.unlink()
    os.mkfifo(file)
    assert "did not finish in 10.5 seconds" in controller.run(fails=True).failure_of("stuck")
    assert cluster.new_writes() == ["well"]


def test_sudo_gives_its_own_reason(fleet, controller):
    reasons = {
        "tty": "sudo: sorry, you must have a tty to run sudo",
        "stranger": "ops is not in the sudoers file.\nThis incident has been reported to the administrator.",
    }
    programs = {name: controller.write(name, f"#!/bin/sh\necho '{text}' >&2; exit 1") for name, text in reasons.items()}
    for program in programs.values():
        program.chmod(0o755)
    programs["missing"] = "no-sudo"
    fleet(*(Host(name, variables={"ansible_become_exe": str(path)}) for name, path in programs.items()))
    run = controller.run("-e", "ansible_become_user=admin", fails=True)
    assert "must have a tty" in run.failure_of("tty")
    assert "not in the sudoers file" in run.failure_of("stranger")
    assert "no-sudo: not found" in run.failure_of("missing").replace("command ", "")
    assert "Python" not in "".join(run.summary)
