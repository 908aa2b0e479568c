import configparser
import shlex
import subprocess

from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards, other_model

CLASSES = {"new": [requirement("nic.firmware-version", "Gte", "1.117.5-a-77"), requirement("label.rack", "Exists")]}


def test_the_timer_runs_the_same_code_and_absent_removes_it(fleet, controller, cluster):
    (host,) = hosts = fleet(Host("node1", [Card(), other_model()]))
    host.variables = {"ansible_python_interpreter": host.fake_systemctl(), "node_labels": {"rack": "r1"}}
    controller.set_inventory(
        hosts, ainic_kubeconfig=str(cluster.kubeconfig), ainic_classes=CLASSES, ainic_nfd_timer=True
    )
    file, nfd = host.root / NFD_FILE, ("-e", "ainic_output=nfd")

    def files():
        return sorted(path for path in (host.root / "etc").rglob("*") if not path.is_dir())

    files_before = files()
    assert controller.run(*nfd, "--check").summary[0].startswith("Nodes: 1 would change")
    assert files() == files_before
    controller.run(*nfd, env=controller.without_python_client())
    assert controller.run(*nfd).summary[0] == "Nodes: 0 changed, 1 already right, 0 failed"
    assert cluster.new_requests() == []
    assert (host.root / "systemctl.log").read_text() == "daemon-reload\nenable --now nicfleet-ainic.timer\n"

    service = configparser.ConfigParser()
    service.read(host.root / "etc/systemd/system/nicfleet-ainic.service")

    def tick():
        command = shlex.split(service["Service"]["ExecStart"])
        return subprocess.run(command, env={}, umask=0o077, capture_output=True, text=True, check=False)

    host.cards = [Card(firmware="1.117.5-a-77"), other_model(firmware="1.117.5-a-147")]
    host.build()
    assert tick().returncode == 0
    controller.run()
    assert {**host.nfd_labels, "rack": "r1"} == cluster.labels("node1")
    assert host.nfd_labels["class.nicfleet/new"] == "true"
    assert (list(file.parent.iterdir()), file.stat().st_mode & 0o777) == ([file], 0o644)

    content = file.read_text()
    for broken, status in (("card", 0), ("card profile", 0)):
        host.nicctl = {broken: "echo unwell; exit 1"}
        host.build()
        done = tick()
        assert (done.returncode, "unwell" in done.stderr, file.read_text()) == (status, bool(status), content)

    host.nicctl = {"card": "exit 1"}
    host.build()
    controller.run(*nfd, "-e", "ainic_state=absent")
    assert files() == files_before
    assert "disable --now nicfleet-ainic.timer" in (host.root / "systemctl.log").read_text()


def test_file_format_1_is_read_and_faults_leave_it_alone(fleet, controller):
    stored = "# Written by nicfleet.ainic, format 1\namd.com/nic.count=9\namd.com/nic.profile=stored"
    blind, broken, unwritable = fleet(
        Host("blind", cards(1), has_nicctl=False),
        Host("broken", cards(1), nicctl={"port": "exit 1"}),
        Host("unwritable", cards(1)),
        ainic_output="nfd",
    )
    for host in (blind, broken):
        host.write(NFD_FILE, stored)
    (unwritable.root / "etc/kubernetes").symlink_to("nowhere")
    run = controller.run(fails=True)
    assert blind.nfd_labels == pollara_labels(1, profile="stored")
    assert (blind.root / NFD_FILE).read_text().startswith("# Written by nicfleet.ainic, format 1\namd.com/")
    assert broken.nfd_labels == blind.nfd_labels
    assert run.summary[0] == "Nodes: 1 changed, 0 already right, 2 failed"
    assert "Cannot write" in run.failure_of("unwritable")
