"""Removals that look like a mistake wait for a yes, and all else is written."""

import pytest

from tests.lab.controller import play
from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import Host, cards

CLASSES = {"any": [requirement("nic.count", "Gte", 1)]}
ASKED = {"pool": "gpu", "class.nicfleet/any": "true"}


@pytest.fixture
def labelled(fleet, controller, cluster):
    """Label hosts of which some get a label and a class from a second inventory."""

    def create(size, in_second=None, **variables):
        hosts = fleet(*(Host(f"n{number:02}", cards(1)) for number in range(size)), **variables)
        members = dict.fromkeys(host.name for host in hosts[:in_second])
        second = {"gpu": {"hosts": members, "vars": {"node_labels": {"pool": "gpu"}, "ainic_classes": CLASSES}}}
        controller.run("-i", controller.write("second.yml", second))
        cluster.new_requests()
        return hosts

    return create


def test_an_inventory_that_is_down_costs_no_label_however_the_run_is_cut(labelled, controller, cluster):
    hosts = labelled(4)
    run = controller.run("-i", "down.yml", fails=True)
    for words in ("class.nicfleet/any, pool", "variables load", "ainic_owner", "ainic_allow_mass_removal=class"):
        assert words in run.failure_of("n00")
    assert set(run.recap.values()) == {"failed"}
    controller.run("--limit", "n01", fails=True)
    controller.run("--limit", "n02,n03", fails=True)
    controller.run(playbook=play(serial=1), fails=True)
    controller.run(playbook=play(strategy="free"), fails=True)
    assert cluster.new_writes() == []

    controller.run("-e", '{"ainic_allow_mass_removal": ["pool"]}', fails=True)
    assert [cluster.labels(host.name) for host in hosts] == [{**pollara_labels(1), "class.nicfleet/any": "true"}] * 4
    controller.run("-e", "ainic_allow_mass_removal=true")
    assert [cluster.labels(host.name) for host in hosts] == [pollara_labels(1)] * 4


def test_only_the_nodes_that_have_a_label_count_and_all_else_is_written(labelled, controller, cluster):
    hosts = labelled(40, in_second=8)
    hosts[0].cards = cards(2)
    hosts[0].build()
    run = controller.run(fails=True)
    assert cluster.new_writes() == ["n00"]
    assert cluster.labels("n00") == {**pollara_labels(2), **ASKED}
    assert [run.recap[host.name] for host in hosts] == ["changed failed"] + ["failed"] * 7 + ["clean"] * 32


def test_one_node_may_lose_a_label_but_earlier_batches_count_and_free_always_holds(fleet, controller, cluster):
    hosts = fleet(*(Host(f"n{number}") for number in range(3)), node_labels={"pool": "gpu", "rack": "r1"})
    controller.run()
    fewer = ("-e", '{"node_labels": {"rack": "r1"}}')
    controller.run(*fewer, "--limit", "n0", playbook=play(strategy="free"), fails=True)
    for _again in range(2):
        controller.run(*fewer, playbook=play(serial=1), fails=True)
        assert ["pool" in cluster.labels(host.name) for host in hosts] == [False, True, True]


def test_a_false_label_is_held_by_batch_and_a_changed_value_never(fleet, controller, cluster):
    hosts = fleet(
        *(Host(f"n{n}") for n in range(6)), Host("new", cards(1)), node_labels_before={"amd.com/nic.count": "8"}
    )
    assert "amd.com/nic.count: false on many Nodes" in controller.run(fails=True).failure_of("n0")
    assert cluster.new_writes() == ["new"]
    controller.run(playbook=play(serial=4))
    assert [cluster.labels(host.name) for host in hosts] == [{}] * 6 + [pollara_labels(1)]


@pytest.mark.parametrize("change", ["ainic_label_domain=example.com", "ainic_properties=count"])
def test_another_domain_or_fewer_properties_are_held_but_absent_is_not(fleet, controller, cluster, change):
    fleet(Host("n1", cards(1)), Host("n2", cards(1)))
    controller.run()
    assert "no longer asked for" in controller.run("-e", change, fails=True).failure_of("n1")
    assert cluster.labels("n1").items() >= pollara_labels(1).items()
    controller.run("-e", "ainic_state=absent")
    assert cluster.labels("n1") == {}


def test_the_nfd_file_follows_the_same_rules(labelled, controller):
    hosts = labelled(12, ainic_output="nfd")
    hosts[0].cards = cards(2)
    hosts[0].build()
    controller.run(playbook=play(serial=3), fails=True)
    assert hosts[0].nfd_labels == {**pollara_labels(2), "class.nicfleet/any": "true"}
    assert all("class.nicfleet/any" in host.nfd_labels for host in hosts)
    controller.run("-e", "ainic_allow_mass_removal=class.nicfleet/any", "--limit", "n01,n02")
    assert hosts[1].nfd_labels == pollara_labels(1)
