import json

import yaml

from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import Host, cards

EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"


def as_owner(owner, **variables):
    return "-e", json.dumps({"ainic_owner": owner, **variables})


def test_the_modules_example_and_the_role_leave_each_other_alone(fleet, controller, cluster):
    fleet(Host("gpu-01", cards(1)), Host("gpu-02"), node_labels={"pool": "gpu"})
    controller.run()
    source = (controller.collection / "plugins/modules/k8s_node_labels.py").read_text()
    tasks = yaml.safe_load(source.split('EXAMPLES = r"""')[1].split('"""')[0])
    cluster.write_kubeconfig(controller.home / ".kube/training")
    controller.run(playbook=[{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
    assert controller.run().summary[0] == "Nodes: 0 changed, 2 already right, 0 failed"
    assert cluster.labels("gpu-01") == {**pollara_labels(1), "pool": "gpu", "rack": "r1"}


def test_a_second_inventory_without_an_owner_takes_nothing_even_when_run_again(fleet, controller, cluster):
    fleet(Host("node1"))
    controller.run(*as_owner(None, node_labels={"pool": "gpu"}))
    for _again in range(2):
        run = controller.run(*as_owner(None, node_labels={"team": "a"}), fails=True)
        assert "another inventory's labels" in run.failure_of("node1")
        assert cluster.labels("node1") == {"pool": "gpu", "team": "a"}


def test_two_owners_share_a_label_and_do_not_take_turns(fleet, controller, cluster):
    fleet(Host("node1"))
    controller.run(*as_owner("a", node_labels={"rack": "r1", "pool": "gpu", "a": "1"}))
    controller.run(*as_owner("b", node_labels={"rack": "r1", "pool": "gpu"}))
    controller.run(*as_owner("a", node_labels={"rack": "r2", "a": "1"}))
    assert cluster.labels("node1") == {"rack": "r2", "pool": "gpu", "a": "1"}

    cluster.new_requests()
    run = controller.run(*as_owner("b", node_labels={"rack": "r1", "pool": "gpu"}), fails=True)
    assert "rack has another value, which belongs to the owner a" in run.failure_of("node1")
    assert cluster.new_writes() == []

    controller.run(*as_owner("b", ainic_state="absent"))
    assert cluster.labels("node1") == {"rack": "r2", "a": "1"}
    assert list(cluster.metadata("node1")["annotations"]) == ["nicfleet/managed-labels.a"]


def test_any_owner_corrects_a_fact_but_none_takes_what_it_only_leaves_out(fleet, controller, cluster):
    (host,) = fleet(Host("node1", cards(2)))
    pair = {"pair": [requirement("nic.count", "In", 2)]}
    controller.run(*as_owner("a", ainic_classes=pair))
    host.cards = cards(1)
    host.build()
    controller.run(*as_owner("b", ainic_classes=pair, ainic_properties=["count"]))
    assert cluster.labels("node1") == {**pollara_labels(2), "amd.com/nic.count": "1"}


def test_absent_removes_a_label_of_kubeadms_kind_only_where_we_wrote_it(fleet, controller, cluster):
    fleet(Host("control"), Host("worker"), node_labels={EXCLUDED: ""})
    cluster.set_labels("control", {EXCLUDED: ""})
    controller.run()
    controller.run("-e", "ainic_state=absent")
    assert (cluster.labels("control"), cluster.labels("worker")) == ({EXCLUDED: ""}, {})
