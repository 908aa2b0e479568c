"""Each call of the role acts alone, on its own batch, and says what it did."""

import pytest

from tests.lab.controller import ROLE, play
from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import Host, cards
from tests.lab.processes import SERVERS

LABEL_TASK = {"import_role": {"name": ROLE}}
AUDIT_TASK = {"import_role": {"name": ROLE, "tasks_from": "audit"}, "ignore_errors": True}
FIRMWARE = "amd.com/nic.firmware-version"


@pytest.fixture
def names(fleet):
    return [host.name for host in fleet(*(Host(f"n{number}", cards(1)) for number in range(4)))]


@pytest.mark.parametrize("order", ["audit, label", "label, audit", "check, label", "label, check"])
def test_an_audit_or_a_check_never_writes_whatever_stands_beside_it(names, controller, cluster, order):
    # The call that must not write has other credentials, and asks for a label that no Node has.
    reader = cluster.write_kubeconfig(controller.folder / "reader", token=cluster.second_token)
    own = {"vars": {"ainic_kubeconfig": str(reader), "node_labels": {"only": "looked"}}}
    calls = {"label": LABEL_TASK, "audit": {**AUDIT_TASK, **own}, "check": {**LABEL_TASK, **own, "check_mode": True}}
    run = controller.run(playbook=play(serial=2, tasks=[calls[name] for name in order.split(", ")]))
    requests = cluster.new_requests()
    assert {request["verb"] for request in requests if request["user"]["username"] == "second"} in (
        {"list"},
        {"get", "list"},
    )
    assert sorted(request["objectRef"]["name"] for request in requests if request["verb"] == "patch") == names
    assert [cluster.labels(name) for name in names] == [pollara_labels(1)] * 4
    assert run.output.count("Nodes: 2 changed") == 2
    if "audit" in order:
        report = controller.read_json("ainic-report/report.json")
        assert [finding["host"] for finding in report["findings"]] == names
        assert report["coverage"]["nodes_without_host"] == []


@pytest.mark.parametrize(
    "keywords",
    [
        {"serial": 2, "tasks": [{**LABEL_TASK, "when": "inventory_hostname != 'n3'"}]},
        {"strategy": "free", "tasks": [{"include_role": {"name": ROLE}, "when": "inventory_hostname != 'n3'"}]},
        {"tasks": [{"meta": "end_host", "when": "inventory_hostname == 'n3'"}, LABEL_TASK]},
    ],
    ids=["serial", "free", "end_host"],
)
def test_a_host_that_never_reaches_the_role_holds_up_no_other(names, controller, cluster, keywords):
    run = controller.run(playbook=play(**keywords))
    assert cluster.new_writes() == names[:3]
    assert "FAILED" not in run.output
    assert run.recap.get("n3", "clean") == "clean"


def test_a_firmware_roll_out_labels_each_batch_in_its_turn(fleet, controller, cluster):
    classes = {"old": [requirement("nic.firmware-version", "Lt", "1.117.5-a-77")]}
    hosts = fleet(*(Host(f"n{number}", cards(1)) for number in range(8)), ainic_classes=classes)
    controller.run()
    kubectl = f"{SERVERS}/bin/kubectl --kubeconfig {cluster.lab_kubeconfig}"

    def command(words, **keywords):
        return {"command": f"{kubectl} {words}", "delegate_to": "localhost", **keywords}

    tasks = [
        command("drain {{ inventory_hostname }}"),
        {"raw": "grep -rl a-56 {{ ainic_root }} | xargs sed -i s/a-56/a-77/; test {{ inventory_hostname }} '<' n6"},
        LABEL_TASK,
        command("label --list node {{ ainic_result.node }}", register="seen"),
        {
            "assert": {
                "that": [
                    f"'{FIRMWARE}=1.117.5-a-77' in seen.stdout",
                    "'class.nicfleet' not in seen.stdout",
                    f"ainic_result.changes['{FIRMWARE}'].before == '1.117.5-a-56'",
                    "ainic_result.classes == []",
                ]
            }
        },
        command("uncordon {{ inventory_hostname }}"),
    ]
    run = controller.run(playbook=play(serial=3, tasks=tasks), fails=True)
    assert [cluster.labels(host.name)[FIRMWARE][-2:] for host in hosts] == ["77"] * 6 + ["56"] * 2
    assert ["failed" in run.recap[host.name] for host in hosts] == [False] * 6 + [True] * 2
    assert "n0, n1, n2 left old: nic.firmware-version is 1.117.5-a-77, and it needs less than" in run.output


def test_the_recap_and_ainic_result_are_true_for_each_host(fleet, controller, cluster):
    fleet(
        Host("a-right", variables={"ainic_classes": {}}),
        Host("broken", variables={"node_labels": {"a": 1.5}}),
        Host("changes", [*cards(2, product="{{ 6 * 7 }}")]),
        Host("dead", variables={"ansible_port": 1}),
        Host("off", cards(1), {"ainic_enabled": False}),
        ainic_classes={"pair": [requirement("nic.count", "In", 2)]},
        ainic_properties=["count"],
    )
    save = {
        "copy": {"content": "{{ ainic_result | to_json }}", "dest": f"{controller.folder}/{{{{ inventory_hostname }}}}"}
    }
    playbook = [{"import_playbook": "nicfleet.ainic.label_nics"}, *play(tasks=[{**save, "changed_when": False}])]
    run = controller.run("--diff", playbook=playbook, fails=True)
    assert run.recap == {
        "a-right": "clean",
        "broken": "failed",
        "changes": "changed",
        "dead": "unreachable",
        "off": "clean",
    }
    assert "@@ changes @@\n+amd.com/nic.count=2\n" in run.output
    result = controller.read_json("changes")
    assert (result["node"], result["classes"], result["labels"]) == ("changes", ["pair"], cluster.labels("changes"))
    assert result["changes"]["amd.com/nic.count"] == {"before": None, "after": "2"}
    assert (controller.read_json("a-right")["node"], controller.read_json("off")["node"]) == ("a-right", None)
