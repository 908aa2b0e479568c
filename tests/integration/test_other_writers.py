import pytest

from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.processes import wait_for

METADATA = {"name": "amd", "namespace": "kube-system"}
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "networkconfigs.amd.com"},
    "spec": {
        "group": "amd.com",
        "scope": "Namespaced",
        "names": {"kind": "NetworkConfig", "plural": "networkconfigs"},
        "versions": [
            {
                "name": "v1alpha1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}


def daemonset(image="rocm/k8s-network-node-labeller:v1", **pod):
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": image}], **pod}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": METADATA, "spec": spec}


def network_config(**selector):
    return {
        "apiVersion": "amd.com/v1alpha1",
        "kind": "NetworkConfig",
        "metadata": METADATA,
        "spec": {"selector": selector},
    }


@pytest.fixture
def install(cluster):
    cluster.kubectl("apply", "-f", "-", manifest=DEFINITION)
    wait_for(lambda: cluster.send("GET", "/apis/amd.com/v1alpha1/networkconfigs").status == 200, "the definition")
    yield lambda manifest: cluster.kubectl("apply", "-f", "-", manifest=manifest)
    cluster.kubectl("delete", "daemonsets,networkconfigs", "--all", "-n", "kube-system")


def test_both_writers_are_named_and_both_ways_out_work(fleet, controller, cluster, install):
    fleet(Host("node1", cards(1)), node_labels_before={"pool": "gpu"})
    install(daemonset(nodeSelector={"pool": "gpu"}))
    install(network_config(pool="gpu", **{"feature.node.kubernetes.io/amd-nic": "true"}))
    message = controller.run(fails=True).cluster_line
    assert cluster.new_writes() == []
    for words in ("DaemonSet kube-system/amd", "NetworkConfig kube-system/amd", "Remove it, or set ainic_label_domain"):
        assert words in message

    controller.run("-e", "ainic_label_domain=example.com")
    assert cluster.labels("node1") == {"pool": "gpu", **pollara_labels(1, "example.com")}

    elsewhere = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "pool", "operator": "NotIn", "values": ["gpu"]}]}]}
    install(daemonset(affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": elsewhere}}))
    install(
        {**daemonset("rocm/k8s-device-plugin:labeller-latest"), "metadata": {**METADATA, "name": "amdgpu-labeller"}}
    )
    install(network_config(pool="other"))
    controller.run("-e", "ainic_allow_mass_removal=example.com/*")
    assert cluster.labels("node1") == {"pool": "gpu", **pollara_labels(1)}


def test_credentials_that_may_not_look_are_no_error(fleet, controller, cluster, install):
    install(daemonset())
    cluster.kubectl("create", "clusterrole", "nodes-only", "--verb=get,list,patch", "--resource=nodes")
    token = cluster.service_account_token("nodes-only", "nodes-only")
    fleet(Host("node1", cards(1)), ainic_kubeconfig=str(cluster.write_kubeconfig(controller.folder / "conf", token)))
    controller.run()
    assert cluster.labels("node1") == pollara_labels(1)


def test_a_domain_that_ends_in_amd_com_is_erased_by_the_labeller_alone(fleet, controller, cluster, install):
    fleet(Host("node1", cards(1)), ainic_label_domain="lab.amd.com")
    install(network_config())
    controller.run("--check")
    install(daemonset())
    assert "DaemonSet kube-system/amd would erase" in controller.run(fails=True).cluster_line
    assert cluster.new_writes() == []
