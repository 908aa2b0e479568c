"""The inventories, playbooks and manifests that the docs show are run, and the output that they show is real."""

import re
import shlex

import pytest
import yaml

from plugins.module_utils._rules.catalog import CATALOG
from plugins.module_utils._rules.entries import key_pattern
from tests.lab.controller import AUDIT
from tests.lab.demo import demo_fleet
from tests.lab.fleets import railed
from tests.lab.hosts import Host
from tests.lab.processes import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(language, *pages):
    texts = [page.read_text() for page in PAGES if not pages or page.stem in pages]
    return [
        block for text in texts for block in re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    ]


def files(start, *pages):
    """The examples whose first line names such a file."""
    return [block for block in blocks("yaml", *pages) if block.startswith(f"# {start}")]


def write_examples(controller, *pages):
    for block in files("inventory", *pages):
        controller.write(block.splitlines()[0].removeprefix("# "), block)


def words(text):
    return " ".join(re.sub(r"(?<= )\d+[sm]\w*\b", "AGE", text).split())


def test_the_outputs_are_those_of_the_demos_fleet(fleet, controller, cluster):
    hosts = fleet(*demo_fleet())
    write_examples(controller, "first-run")
    outputs = [controller.run("--check", "--diff").output, controller.run().output]
    outputs.append(controller.run(playbook=AUDIT, fails=True).output)
    sessions = [line for block in blocks("console") for line in block.splitlines()]
    outputs += [cluster.kubectl(*shlex.split(line)[2:]) for line in sessions if line.startswith("$ kubectl")]

    hosts[0].cards[0].link_up = False
    hosts[0].build()
    outputs.append(controller.run("--limit", "gpu-a1").output)

    groups = controller.write("inventory/groups.ini", "[gpu]\ngpu-a3\ngpu-a4")
    flash = "grep -rl a-56 {{ ainic_root }} | xargs sed -i s/a-56/a-77/"
    roll_out = controller.write("roll-out.yml", *files("roll-out.yml"))
    local = {"KUBECONFIG": cluster.kubeconfig}
    outputs.append(
        controller.run(
            "-i", groups, "-e", f"new_firmware=1.117.5-a-77 flash_command='{flash}'", playbook=roll_out, env=local
        ).output
    )
    assert "unschedulable" not in cluster.call("GET", "/api/v1/nodes/gpu-a3")["spec"]
    expected = ("--limit", "gpu-a*", "-e", "ainic_expected_firmware=1.117.5-a-77")
    outputs.append(controller.run(*expected, playbook=AUDIT, fails=True).output)

    real = {words(line.strip().removesuffix(",").strip('"')) for output in outputs for line in output.splitlines()}
    assert [line for line in sessions if not line.startswith(("$", "...")) and words(line) not in real] == []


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
    controller.write("inventory/group_vars/gpu.yml", files("inventory", "health")[0])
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


def test_the_other_examples_name_only_labels_that_exist(cluster):
    others = [
        block for block in blocks("yaml") if not block.startswith(("# inventory", "# site.yml", "# roll-out.yml"))
    ]
    for block in others:
        for key in re.findall(r"(?:fabric|gpu)\.nicfleet/[\w-]+", block):
            assert re.fullmatch(key_pattern(CATALOG.values(), "amd.com"), key)
    manifests = [manifest for block in others for manifest in yaml.safe_load_all(block)]
    (pod,) = [manifest for manifest in manifests if "kind" in manifest and manifest["kind"] == "Pod"]
    assert cluster.send("POST", "/api/v1/namespaces/default/pods?dryRun=All", pod).status == 201
