from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import NFD_FILE, Card, Host, cards, other_model

CLASSES = {"new": [requirement("nic.firmware-version", "Gte", "1.117.5-a-77"), requirement("label.rack", "Exists")]}


def test_the_agent_keeps_the_file_as_a_run_would_keep_the_node(agents, controller, cluster):
    (agent,) = agents(Host("node1", [Card(), other_model()]), node_labels={"rack": "r1"}, ainic_classes=CLASSES)
    file, nfd = agent.host.root / NFD_FILE, ("-e", "ainic_output=nfd ainic_agent=true")
    assert controller.run(*nfd, "--check").summary[0].startswith("Nodes: 1 would change")
    assert not file.exists()
    controller.run(*nfd, env=controller.without_python_client())
    assert controller.run(*nfd).summary[0] == "Nodes: 0 changed, 1 already right, 0 failed"
    assert cluster.new_requests() == []

    with agent.changing() as host:
        host.cards = [Card(firmware="1.117.5-a-77"), other_model(firmware="1.117.5-a-147")]
        host.uptime += 60
    agent.becomes("true", lambda: host.nfd_labels.get("class.nicfleet/new"))
    assert (list(file.parent.iterdir()), file.stat().st_mode & 0o777) == ([file], 0o644)
    content = file.read_text()
    with agent.changing():
        host.nicctl, host.uptime = {"card": "echo unwell; exit 1"}, host.uptime + 60
    agent.logs("unwell")
    agent.settle()
    assert file.read_text() == content

    with agent.changing():
        host.nicctl = {}
    assert "still has the NFD file" in controller.run("-e", "ainic_agent=false").output
    assert {**host.nfd_labels, "rack": "r1"} == cluster.labels("node1")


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
