"""The inventories, playbooks and manifests that the docs show are run, and the output that they show is real."""

import re
import shlex

import pytest
import yaml

from plugins.module_utils._rules.catalog import CATALOG
from plugins.module_utils._rules.entries import key_pattern
from tests.lab.controller import AUDIT
from tests.lab.demo import demo_fleet
from tests.lab.expected import requirement
from tests.lab.fleets import railed
from tests.lab.hosts import Card, Gpu, Host
from tests.lab.manual import PAGES, blocks, unreal_lines
from tests.lab.processes import CHECKOUT, wait_for


def files(start, *pages):
    """The examples whose first line names such a file."""
    return [block for block in blocks("yaml", *pages) if block.startswith(f"# {start}")]


def write_examples(controller, *pages):
    for block in files("inventory", *pages):
        controller.write(block.splitlines()[0].removeprefix("# "), block)


def start_roll_out(controller, cluster, *names, seconds=600):
    groups = controller.write("inventory/groups.ini", "\n".join(["[gpu]", *names]))
    flash = "grep -rl a-56 {{ ainic_root }} | xargs sed -i s/a-56/a-77/"
    controller.write("until-sound.yml", *files("until-sound.yml"))
    return controller.start(
        *("-i", groups, "-e", f"new_firmware=1.117.5-a-77 flash_command='{flash}'"),
        playbook=controller.write("roll-out.yml", files("roll-out.yml")[0].replace("+ 600", f"+ {seconds}")),
        env={"KUBECONFIG": cluster.kubeconfig},
    )


def test_the_roll_out_waits_for_a_slow_link_and_leaves_a_cordoned_node_so(fleet, controller, cluster):
    slow, _cordoned = fleet(Host("slow", [Card(link_up=False)]), Host("cordoned", [Card()]))
    cluster.kubectl("cordon", "cordoned")
    process = start_roll_out(controller, cluster, "slow", "cordoned")
    wait_for(lambda: cluster.status_lines("slow"), "the first try")
    slow.cards = [Card(firmware="1.117.5-a-77")]
    slow.build()
    controller.finish(process)
    specs = {name: cluster.call("GET", f"/api/v1/nodes/{name}")["spec"] for name in ("slow", "cordoned")}
    assert specs == {"slow": {}, "cordoned": {"unschedulable": True}}


def test_the_roll_out_leaves_a_node_cordoned_whose_gpu_stays_broken(fleet, controller, cluster):
    fleet(Host("n1", [Card()], gpus=[Gpu(driver="")]))
    assert "is_sound" in controller.finish(start_roll_out(controller, cluster, "n1", seconds=0), fails=True).output
    assert cluster.call("GET", "/api/v1/nodes/n1")["spec"] == {"unschedulable": True}


def test_the_outputs_are_those_of_the_demos_fleet(fleet, controller, cluster):
    fleet(*demo_fleet())
    write_examples(controller, "first-run")
    outputs = [controller.run("--check", "--diff").output, controller.run().output]
    outputs.append(controller.run(playbook=AUDIT, fails=True).output)
    pages = [page.stem for page in PAGES if page.stem != "operating"]
    sessions = [line for block in blocks("console", *pages) for line in block.splitlines()]
    outputs += [cluster.kubectl(*shlex.split(line)[2:]) for line in sessions if line.startswith("$ kubectl")]

    outputs.append(controller.finish(start_roll_out(controller, cluster, "gpu-a3", "gpu-a4")).output)
    assert "unschedulable" not in cluster.call("GET", "/api/v1/nodes/gpu-a3")["spec"]
    expected = ("--limit", "gpu-a*", "-e", "ainic_expected_firmware=1.117.5-a-77")
    outputs.append(controller.run(*expected, playbook=AUDIT, fails=True).output)

    assert unreal_lines(sessions, outputs) == []


def test_every_example_of_variables_works(agents, controller, cluster):
    examples = [
        *files("inventory"),
        *(path.read_text() for path in CHECKOUT.glob("inventory.example/group_vars/**/*.yml")),
    ]
    made = agents(*(railed(f"n{number}", "a", variables=yaml.safe_load(text)) for number, text in enumerate(examples)))
    run = controller.run()
    assert run.summary[0] == f"Nodes: {len(examples)} changed, 0 already right, 0 failed"
    assert "means nothing" not in run.output
    assert [bool(agent.pid) for agent in made] == ["\nainic_agent: true" in text for text in examples]


@pytest.mark.parametrize("place", ["", "[kube_node:children]\ngpu"], ids=["at the top", "below kube_node"])
def test_a_groups_classes_replace_the_clusters_wherever_the_group_stands(fleet, controller, cluster, place):
    """Of its eight cards, only seven have a link. The cluster's class takes that once the fault is ignored."""
    host = railed("gpu1", "a", variables={"ainic_ignore_faults": "link-down"})
    host.cards[0].link_up = False
    fleet(host)
    write_examples(controller, "first-run")
    controller.run()
    assert "class.nicfleet/training" in cluster.labels("gpu1")
    own = {"training": [requirement("fabric.links-up", "Gte", 8)]}
    controller.write("inventory/group_vars/gpu.yml", {"ainic_classes": own})
    controller.run("-i", controller.write("inventory/groups.ini", f"[gpu]\ngpu1\n{place}"))
    assert "class.nicfleet/training" not in cluster.labels("gpu1")


@pytest.mark.parametrize("playbook", files("site.yml"))
def test_every_example_of_a_playbook_works(fleet, controller, cluster, playbook):
    fleet(Host("node1"), node_labels={"rack": "r1"})
    controller.write(
        "kubespray/ansible_collections/kubernetes_sigs/kubespray/playbooks/cluster.yml",
        "- hosts: localhost\n  gather_facts: false",
    )
    path = f"{controller.folder}/kubespray:{controller.env['ANSIBLE_COLLECTIONS_PATH']}"
    controller.run(playbook=controller.write("site.yml", playbook), env={"ANSIBLE_COLLECTIONS_PATH": path})
    assert cluster.labels("node1") == {"rack": "r1"}


def test_every_example_of_a_class_asks_for_both_kinds_of_health():
    """One that a reader copies replaces the class that they had."""
    examples = [yaml.safe_load(text).get("ainic_classes", {}) for text in files("inventory")]
    keys = [{rule["key"] for rule in rules} for classes in examples for rules in classes.values()]
    assert keys
    assert all({"fabric.health", "gpu.health"} <= own for own in keys)


def test_the_other_examples_name_only_labels_that_exist(cluster):
    others = [block for block in blocks("yaml") if not block.startswith("# ")]
    for block in others:
        for key in re.findall(r"(?:fabric|gpu)\.nicfleet/[\w-]+", block):
            assert re.fullmatch(key_pattern(CATALOG.values(), "amd.com"), key)
    manifests = [manifest for block in others for manifest in yaml.safe_load_all(block)]
    (pod,) = [manifest for manifest in manifests if "kind" in manifest and manifest["kind"] == "Pod"]
    assert cluster.send("POST", "/api/v1/namespaces/default/pods?dryRun=All", pod).status == 201
