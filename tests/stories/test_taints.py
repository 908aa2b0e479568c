import json

from tests.lab.controller import AUDIT
from tests.lab.hosts import Host
from tests.lab.proxy import FaultProxy

ON = ("-e", "ainic_manage_taints=true")
THEIRS = "theirs=x:NoExecute"


def taints(*written):
    return "-e", json.dumps({"node_taints": written})


def test_a_taint_is_added_changed_and_removed_and_absent_leaves_the_node_as_it_was(fleet, controller, cluster):
    fleet(Host("node1"), Host("bare"), node_labels={"rack": "r1"}, node_taints__layer=["amd.com/gpu=:NoSchedule"])
    cluster.kubectl("taint", "node", "node1", THEIRS)

    def nodes():
        items = cluster.call("GET", "/api/v1/nodes")["items"]
        return [(item["spec"], item["metadata"]["labels"], item["metadata"].get("annotations")) for item in items]

    before, layer = nodes(), "amd.com/gpu=:NoSchedule"
    run = controller.run(*ON, *taints("pool=a:NoSchedule"))
    assert (cluster.taints("node1"), cluster.new_writes()) == ([layer, "pool=a:NoSchedule", THEIRS], ["bare", "node1"])
    assert "bare, node1: added taint pool=a:NoSchedule" in run.summary
    controller.run(*ON, *taints("pool=a:NoSchedule"))
    assert cluster.new_writes() == []

    for changed in ("pool=b:NoSchedule", "pool=b:PreferNoSchedule"):
        controller.run(*ON, *taints(changed))
        assert cluster.taints("node1") == [layer, changed, THEIRS]

    assert "the taint pool:PreferNoSchedule" in controller.run(*ON, playbook=AUDIT, fails=True).output
    assert "Held back the removal of pool:PreferNoSchedule" in controller.run(*ON, fails=True).failure_of("node1")
    controller.run(*ON, "-e", "ainic_allow_mass_removal=pool")
    assert cluster.taints("node1") == [layer, THEIRS]
    controller.run(*ON, "-e", "ainic_state=absent")
    assert nodes() == before


def test_by_default_no_taint_changes_and_the_summary_names_the_switch(fleet, controller, cluster):
    fleet(Host("node1"), Host("typo", variables={"node_taints__x": ["oops"]}), node_labels={"rack": "r1"})
    assert "node_taints__x holds 'oops', which has no effect" in controller.run(
        *ON, *taints("a:NoSchedule"), fails=True
    ).failure_of("typo")
    run = controller.run(*taints("b:NoExecute"))
    assert (
        "Note on node1: The Node lacks b:NoExecute of node_taints. Set ainic_manage_taints: true to apply it"
        in run.summary
    )
    assert (cluster.taints("node1"), cluster.labels("typo")) == (["a=:NoSchedule"], {"rack": "r1"})
    controller.run(*ON, "--limit", "node1")
    assert cluster.taints("node1") == []


def test_other_peoples_taints_survive_a_concurrent_write(fleet, controller, cluster):
    fleet(Host("node1"))
    cluster.kubectl("taint", "node", "node1", "node.kubernetes.io/not-ready:NoSchedule")
    unreachable = {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}
    rivals = [[unreachable]]

    def race(method, _path):
        if method == "PATCH" and rivals:
            cluster.call("PATCH", "/api/v1/nodes/node1", {"spec": {"taints": rivals.pop()}})

    with FaultProxy(cluster, race) as proxy:
        kubeconfig = cluster.write_kubeconfig(controller.folder / "proxied", cluster.token, proxy.url)
        controller.run(*ON, *taints("pool=a:NoSchedule"), "-e", f"ainic_kubeconfig={kubeconfig}")
    ours = {"key": "pool", "value": "a", "effect": "NoSchedule"}
    assert cluster.call("GET", "/api/v1/nodes/node1")["spec"]["taints"] == [unreachable, ours]
