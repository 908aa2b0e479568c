"""A stock Kubespray inventory, and the output for Kubespray's own role."""

import json
import shutil

import pytest
import yaml

from tests.lab.controller import AUDIT, LABEL, play
from tests.lab.expected import gpu_labels, pollara_labels, requirement
from tests.lab.hosts import Host, cards
from tests.lab.processes import HOST_PYTHON

INI = """
[all]
node1 ip=127.0.0.1
bastion
[bastion]
bastion
[kube_control_plane]
node1
[etcd]
etcd1
[etcd:children]
kube_control_plane
[kube_node]
node2
node3
"""
OLD_NAMES = INI.replace("kube_control_plane", "kube-master").replace("kube_node", "kube-node")
YAML = """
all:
  hosts: {node1: {ip: 127.0.0.1}, node2: , node3: , etcd1: , bastion: }
  children:
    kube_control_plane: {hosts: {node1: }}
    kube_node: {hosts: {node2: , node3: }}
    etcd: {hosts: {node1: , etcd1: }}
    calico_rr: {hosts: {}}
"""


@pytest.mark.parametrize(
    ("file", "inventory"),
    [("hosts.ini", INI), ("hosts.ini", OLD_NAMES), ("hosts.yml", YAML)],
    ids=["ini", "old", "yaml"],
)
def test_a_stock_inventory_needs_no_variable_of_ours(controller, cluster, file, inventory):
    hosts = controller.build(
        [Host("node1"), Host("node2", cards(8)), Host("node3", cards(1)), Host("etcd1"), Host("bastion")]
    )
    cluster.join(hosts)
    controller.write(f"inventory/{file}", inventory)
    for host in hosts:
        controller.write(
            f"inventory/host_vars/{host.name}.yml", {"ansible_python_interpreter": host.python_inside(HOST_PYTHON)}
        )
    controller.write("inventory/group_vars/all/all.yml", {"node_labels__all": {"seen": "yes"}})
    controller.write(
        "inventory/group_vars/k8s_cluster/k8s-cluster.yml",
        {"node_labels": {"site": "a"}, "kube_apiserver_port": cluster.port},
    )
    controller.write("inventory/group_vars/kube_control_plane.yml", {"node_labels": {"role": "control"}})
    cluster.write_kubeconfig(hosts[0].root / "etc/kubernetes/admin.conf", server="https://127.0.0.1:1")

    run = controller.run("--tags", "ainic")
    assert cluster.new_writes() == ["node1", "node2", "node3"]
    assert cluster.labels("node1") == {"seen": "yes", "role": "control"}
    assert cluster.labels("node2") == {"seen": "yes", "site": "a", **pollara_labels(8)}
    assert (
        run.cluster_line
        == f"Cluster https://127.0.0.1:{cluster.port}, credentials from node1:/etc/kubernetes/admin.conf"
    )
    assert "Could not match" not in run.output


def test_it_can_follow_another_playbook_and_be_switched_off_by_group_or_host(fleet, controller, cluster):
    fleet(Host("first", cards(1)), Host("on", cards(1), {"ainic_enabled": "yes"}))
    controller.write("inventory/group_vars/k8s_cluster.yml", {"ainic_enabled": False})
    before = {"hosts": "all", "gather_facts": False, "tasks": [{"group_by": {"key": "k8s_cluster"}}]}
    playbook = [before, {"import_playbook": "nicfleet.ainic.label_nics"}]
    controller.run("--skip-tags", "ainic", playbook=playbook)
    controller.run("-e", "ainic_enabled=false", playbook=playbook)
    assert cluster.new_requests() == []
    controller.run(playbook=playbook)
    assert cluster.new_writes() == ["on"]


def test_the_example_inventory_works_with_the_labs_hosts_in_place_of_its_own(fleet, controller, cluster):
    hosts = controller.build([Host("control1"), Host("gpu1", cards(8), gpus=8), Host("gpu2", cards(4), gpus=8)])
    cluster.join(hosts)
    example = controller.collection / "inventory.example"
    shutil.copytree(example / "group_vars", controller.inventory / "group_vars")
    shutil.copy(example / "ansible.cfg", controller.folder)
    # Without the example's addresses.
    lines = [line.partition(" ansible_host=")[0] for line in (example / "hosts").read_text().splitlines()]
    controller.write("inventory/hosts", "\n".join(lines))
    roots = {"ainic_root": f"{controller.folder}/hosts/{{{{ inventory_hostname }}}}"}
    # By its folder, as in the manual.
    options = {"inventory": "inventory", "env": {"KUBECONFIG": cluster.kubeconfig}}
    controller.run("-e", f"@{controller.write('roots.yml', roots)}", **options)
    assert cluster.labels("gpu1") == {
        **pollara_labels(8),
        **gpu_labels(8),
        "site": "lab",
        "pool": "gpu",
        "class.nicfleet/training": "true",
    }
    assert "class.nicfleet/training" not in cluster.labels("gpu2")


def test_the_kubespray_output_adds_to_node_labels_without_a_cluster_or_the_fact_cache(fleet, controller, cluster):
    own = {"node_labels": {"rack": "r1", "flag": True}, "node_labels__gpu": "gpu=mi300"}
    *_broken, node1 = fleet(
        Host("bad-address", variables={"ansible_host": "{{ nowhere }}"}),
        Host("bad-setting", variables={"ainic_state": "gone"}),
        Host("broken", cards(1), nicctl={"card": "exit 1"}),
        Host("node1", cards(2), own),
        ainic_output="kubespray",
        ainic_classes={"pair": [requirement("nic.count", "In", 2)]},
    )

    def then(**task):
        return {"hosts": "all", "gather_facts": False, "tasks": [task]}

    def save(name):
        return then(
            copy={
                "content": "{{ node_labels | to_json }}",
                "dest": f"{controller.folder}/{name}-{{{{ inventory_hostname }}}}",
            }
        )

    ours = {"import_playbook": "nicfleet.ainic.label_nics"}
    upgrade = then(raw=f"sed -i s/a-56/a-77/ {node1.root}/usr/share/card.json")
    env = {**controller.fact_cache(), **controller.without_python_client()}
    run = controller.run(playbook=[ours, save("first"), upgrade, ours, save("second")], env=env, fails=True)

    rest = {"rack": "r1", "flag": "True", "gpu": "mi300", "class.nicfleet/pair": "true"}
    assert controller.read_json("first-node1") == {**pollara_labels(2), **rest}
    assert controller.read_json("second-node1") == {**pollara_labels(2, firmware_version="1.117.5-a-77"), **rest}
    assert [path.name for path in controller.folder.glob("first-*")] == ["first-node1"]
    assert "1 handed to Kubespray" in run.summary[0]
    assert cluster.new_requests() == []
    assert controller.files_containing("amd.com/nic", below="facts") == []


def test_hosts_are_reached_through_the_bastion(fleet, controller, cluster):
    fleet(Host("node1", cards(1)))
    inventory = yaml.safe_load((controller.inventory / "hosts.yml").read_text())

    def run(bastion_port, *arguments, **options):
        bastion = {"ansible_host": "127.0.0.1", "ansible_port": bastion_port}
        controller.write("inventory/hosts.yml", {"all": {**inventory["all"], "hosts": {"bastion": bastion}}})
        return controller.run(*arguments, **options)

    assert run(1, fails=True).recap == {"node1": "unreachable"}
    run(controller.sshd.port)
    assert cluster.labels("node1") == pollara_labels(1)
    controller.sshd.close_connections()
    run(1, "-e", json.dumps({"ansible_ssh_common_args": controller.env["ANSIBLE_SSH_COMMON_ARGS"]}))


@pytest.mark.parametrize("group", ["kube_node", "workers"])
def test_a_secret_that_ansible_takes_for_a_host_is_never_shown(fleet, controller, cluster, group):
    fleet(Host("node1", cards(1)))
    hosts = controller.inventory / "hosts.yml"
    hosts.write_text(hosts.read_text().replace("kube_node", group))
    secret = "c0ffee12" * 8
    controller.write("inventory/credentials/kubeadm_certificate_key.creds", f"{secret}\n")
    assert secret in controller.run("--list-hosts", inventory=controller.inventory, playbook=play()).output
    for playbook in (LABEL, AUDIT):
        assert secret not in controller.run("-v", inventory=controller.inventory, playbook=playbook).output
    assert controller.files_containing(secret, below="ainic-report") == []
