"""Inventories and command lines as people really type them."""

import platform

import pytest
import yaml

from tests.lab.controller import AUDIT, LABEL, ROLE, play
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.sshd import USER


def test_a_kubeconfigs_content_in_place_of_its_path_is_refused_unseen(fleet, controller, cluster):
    text = cluster.write_kubeconfig(controller.folder / "conf", token=cluster.token).read_text()
    forms = {"mapping": yaml.safe_load(text), "text": text, "json": f" {yaml.safe_load(text)}"}
    fleet(*(Host(name, variables={"ainic_kubeconfig": form}) for name, form in forms.items()))
    run = controller.run("-v", fails=True)
    assert run.summary[1].startswith("FAILED json, mapping, text: ainic_kubeconfig must be the path")
    assert cluster.token not in run.output


def test_group_vars_that_did_not_load_never_cost_a_label(fleet, controller, cluster):
    fleet(Host("node1"))
    controller.write("inventory/group_vars/k8s_cluster/labels.yml", {"node_labels": {"rack": "r1"}})
    own = {"hosts": "kube_node", "gather_facts": False, "roles": [{"role": ROLE, "tags": ["mine"]}]}
    controller.run("--tags", "mine", playbook=[{"import_playbook": "nicfleet.ainic.kubespray_groups"}, own])
    assert cluster.labels("node1") == {"rack": "r1"}
    assert "variables of k8s_cluster are not loaded" in controller.run(playbook=[own], fails=True).failure_of("node1")
    assert cluster.labels("node1") == {"rack": "r1"}


def test_two_ways_to_name_one_cluster_do_not_dodge_the_stop(fleet, controller, cluster):
    copy = cluster.write_kubeconfig(controller.folder / "copy", token=cluster.token, context="other")
    ways = [{}, {"ainic_context": "lab"}, {"ainic_kubeconfig": str(copy)}]
    fleet(*(Host(f"n{n}", variables=ways[n % 3]) for n in range(6)), node_labels_before={"amd.com/nic.count": "8"})
    assert "Held back" in controller.run(fails=True).failure_of("n0")
    assert cluster.new_writes() == []


def test_facts_omit_numbers_and_relative_paths(fleet, controller, cluster):
    labels = {
        "os": "{{ ansible_facts.system | default('unknown') }}",
        "arch": "{{ ansible_architecture }}",
        "left-out": "{{ nothing | default(omit) }}",
    }
    fleet(Host("101", variables={"node_labels": labels}), ainic_kubeconfig="{{ nothing | default(omit) }}")
    cluster.write_kubeconfig(controller.folder / "admin.conf")
    controller.run(env={"KUBECONFIG": "admin.conf"})
    assert cluster.labels("101") == {"os": "Linux", "arch": platform.machine()}


@pytest.mark.parametrize(
    "broken",
    [{"ansible_host": "{{ nowhere }}"}, {"ansible_port": "22,"}, {"ansible_become_password": "{{ nowhere }}"}],
    ids=["host", "port", "password"],
)
def test_the_first_hosts_connection_variables_do_not_stop_the_others(fleet, controller, cluster, broken):
    fleet(Host("first", cards(1), broken), Host("second", cards(1)))
    assert controller.run(fails=True).summary[0] == "Nodes: 1 changed, 0 already right, 1 failed"
    assert cluster.new_writes() == ["second"]


def test_connection_variables_for_all_hosts_need_not_make_sense_for_the_controller(fleet, controller, cluster):
    own = {"ip": "127.0.0.1", "secret": "s", "login": USER}
    for_all = {"ansible_host": "{{ ip }}", "ansible_become": True, "ansible_become_password": "{{ secret }}"}
    fleet(Host("node1", cards(1), own), ansible_user="{{ login }}", **for_all)
    controller.run()
    assert cluster.labels("node1") == pollara_labels(1)


def test_a_mistyped_group_and_classes_written_as_a_list_are_named(fleet, controller, cluster):
    (control,) = fleet(Host("control"))
    groups = {
        "kube_control_plane": {"hosts": {"control": {"ainic_root": str(control.root)}}},
        "kube_nodes": {"hosts": {"gpu1": None}},
    }
    controller.write("inventory/hosts.yml", groups)
    env = {"KUBECONFIG": cluster.kubeconfig}
    assert controller.run(env=env).summary[-1] == "Note on gpu1: in none of Kubespray's groups of Nodes"
    run = controller.run("-e", '{"ainic_classes": [{"training": []}]}', env=env, fails=True)
    assert "Stopped before writing: ainic_classes must map each class name" in run.output


def test_k8s_cluster_variables_in_the_inventory_file_stop_the_role_alone(fleet, controller, cluster):
    fleet(Host("node1"))
    inventory = yaml.safe_load((controller.inventory / "hosts.yml").read_text())
    controller.write("inventory/hosts.yml", {**inventory, "k8s_cluster": {"vars": {"node_labels": {"rack": "r1"}}}})
    controller.run()
    assert "kubespray_groups first" in controller.run(playbook=play(), fails=True).failure_of("node1")
    assert cluster.labels("node1") == {"rack": "r1"}


def test_variables_beside_the_importing_playbook_apply(fleet, controller, cluster):
    fleet(Host("node1"), Host("off", cards(1)))
    controller.write("group_vars/k8s_cluster.yml", {"node_labels": {"rack": "r1"}})
    controller.write("host_vars/off.yml", {"ainic_enabled": False})
    controller.run(playbook=[{"import_playbook": LABEL}])
    assert (cluster.labels("node1"), cluster.labels("off")) == ({"rack": "r1"}, {})


def test_k8s_cluster_has_the_precedence_that_kubespray_gives_it(fleet, controller, cluster):
    fleet(Host("early"), Host("late"), Host("plain"))
    inventory = yaml.safe_load((controller.inventory / "hosts.yml").read_text())
    # Groups of one depth are merged in the order of their names.
    groups = {"a_rack": {"hosts": {"early": None}}, "z_rack": {"hosts": {"late": None}}}
    controller.write("inventory/hosts.yml", {**inventory, **groups})
    for group in ("a_rack", "k8s_cluster", "z_rack"):
        controller.write(f"inventory/group_vars/{group}.yml", {"node_labels": {"from": group}})
    controller.write("inventory/group_vars/kube_node.yml", {"node_labels__node": {"node": "yes"}})
    controller.run()
    tasks = [{"group_by": {"key": "k8s_cluster"}}, {"import_role": {"name": ROLE}}]
    assert controller.run(playbook=play(tasks=tasks)).summary[0] == "Nodes: 0 changed, 3 already right, 0 failed"
    assert [cluster.labels(name)["from"] for name in ("early", "late")] == ["k8s_cluster", "z_rack"]


@pytest.mark.parametrize(
    "template",
    [
        "{{ ansible_facts.distribution | default('unknown') }}",
        "{{ indirect }}",
        "{{ hostvars[inventory_hostname].ansible_distribution | default('unknown') }}",
    ],
    ids=["direct", "through a variable", "through hostvars"],
)
def test_a_fact_with_a_default_is_gathered(fleet, controller, cluster, template):
    indirect = "{{ ansible_facts['distribution'] | default('unknown') }}"
    fleet(Host("node1"), node_labels={"os_name": template}, indirect=indirect)
    controller.run()
    assert cluster.labels("node1")["os_name"].lower() in platform.freedesktop_os_release()["NAME"].lower().replace(
        " ", ""
    )


def test_a_run_with_no_node_fails(fleet, controller):
    fleet(Host("node1"))
    inventory = yaml.safe_load((controller.inventory / "hosts.yml").read_text())
    controller.write("inventory/hosts.yml", {**inventory, "etcd": {"hosts": {"etcd1": None}}})
    assert "No host of this run" in controller.run("--limit", "etcd1", fails=True).output
    for playbook in (LABEL, AUDIT):
        assert "No host of this run" in controller.run(inventory="mistyped", playbook=playbook, fails=True).output
    controller.run("--syntax-check", inventory="mistyped")
