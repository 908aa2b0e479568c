"""The label contract, from simulated cards over SSH to the real API server."""

import re

from tests.lab.expected import fabric_labels, pollara_labels
from tests.lab.hosts import KERNEL, Card, Host, cards, dpu, other_model

OTHER_PEOPLES = {"amd.com/gpu": "8", "amd.com/nic-health": "ok", "amd.com/nic.rail": "3", "team": "a"}
DRIVER = {"amd.com/driver-name": "ionic", "amd.com/driver-version": "25.06.4.001"}
TWO_MODELS = {
    **DRIVER,
    **fabric_labels(3, "amd", "mixed", "1.117.5-a-56", port_speed_mbps="200000"),
    "amd.com/nic.count": "3",
    "amd.com/nic.port-speed-mbps": "200000",
    "amd.com/nic.bandwidth-mbps": "1200000",
    "amd.com/nic.vf-count": "0",
    **{
        f"amd.com/nic.{sku}.{name}": value
        for sku, count, product, speed in (
            ("pollara-1q400p", "2", "POLLARA_1x400G_QSFP112", "400G"),
            ("sim-2q200", "1", "SIM_2x200G", "200G"),
        )
        for name, value in {
            "count": count,
            "product-name": product,
            "port-count": "2",
            "port-speed": speed,
            "firmware-version": "1.117.5-a-56",
            "profile": "pf1_vf1",
            "driver-name": "ionic",
            "driver-version": "25.06.4.001",
        }.items()
    },
}


def test_every_kind_of_host_gets_its_labels(fleet, controller, cluster):
    slow = {"port_speed_mbps": "100000"}
    no_speed = dict.fromkeys(["port_speed", "port_speed_mbps", "bandwidth_mbps"])
    expected = [
        (
            Host("one-model", cards(2, speeds=("100G",), firmware="1.117.1-a-7", vfs=1, link_up=False)),
            pollara_labels(
                2,
                port_speed="100G",
                firmware_version="1.117.1-a-7",
                bandwidth_mbps="200000",
                vf_count="2",
                health="link-down",
                **slow,
            ),
        ),
        (Host("in-tree", cards(8), driver_version=""), pollara_labels(8, driver_version=KERNEL)),
        (Host("two-models", [Card(), other_model(), Card()]), TWO_MODELS),
        (
            Host("per-port", cards(2, speeds=("300G", "100G"))),
            pollara_labels(2, port_count="4", port_speed=None, port0_speed="300G", port1_speed="100G", **slow),
        ),
        (
            Host("disagree", [Card(), Card(firmware="1.0", profile="default", speeds=("100G",))]),
            pollara_labels(
                2,
                firmware_version="misconfig-mixed-firmware",
                profile="misconfig-mixed-profiles",
                port_speed="misconfig-mixed-speeds",
                bandwidth_mbps="500000",
                health="cards-disagree",
                **slow,
            ),
        ),
        (
            Host("vm", cards(2, vpd=False), vm=True),
            {key: value for key, value in pollara_labels(2).items() if re.search("driver|product|fabric", key)},
        ),
        (Host("no-cards"), {}),
        (Host("dpu", [dpu()], has_nicctl=False), {}),
        (Host("no-nicctl", cards(2), has_nicctl=False), pollara_labels(2, profile=None)),
        (
            Host("no-nicctl-link-down", [Card(), Card(link_up=False)], has_nicctl=False),
            pollara_labels(2, profile=None, health="link-down", **no_speed),
        ),
        (Host("no-profile", cards(1), nicctl={"card profile": "exit 1"}), pollara_labels(1, profile=None)),
        (
            Host("no-driver", cards(1, driver="")),
            pollara_labels(1, driver_name=None, driver_version=None, health="no-driver", mtu=None),
        ),
        (
            Host("odd-text", cards(1, product="{{ 6 * 7 }} <b>é", firmware="1.2 RC_1+", profile="8k qp!")),
            pollara_labels(1, product_name="6___7_____b", firmware_version="1.2-rc-1", profile="8k_qp"),
        ),
        (
            Host(
                "own-domain", cards(1), {"ainic_label_domain": "nic.example.com", "ainic_properties": "count,profile"}
            ),
            {"nic.example.com/nic.count": "1", "nic.example.com/nic.profile": "pf1_vf1"},
        ),
    ]
    fleet(*(host for host, _labels in expected))
    run = controller.run()
    assert {host.name: cluster.labels(host.name) for host, _labels in expected} == {
        host.name: labels for host, labels in expected
    }
    assert run.summary[0] == "Nodes: 12 changed, 2 already right, 0 failed"
    assert "Note on no-nicctl, no-nicctl-link-down: nicctl is not installed, so all was read from sysfs" in run.summary
    assert any(line.startswith("Note on no-profile: Unknown, so left as it is: profile") for line in run.summary)
    assert "FAULT no-driver on no-driver: slot 1, 0000:11:00.0, serial SIM00000000" in run.summary


def test_a_nodes_life_from_the_first_run_to_absent(fleet, controller, cluster):
    hosts = fleet(
        Host("upgraded", cards(2)),
        Host("pulled", cards(1)),
        Host("relabelled", variables={"node_labels": {"rack": "r1", "zone": "a"}}),
        Host("blinded", cards(2)),
        node_labels_before=OTHER_PEOPLES,
    )
    upgraded, pulled, relabelled, blinded = hosts
    cluster.add_node("outsider", labels=pollara_labels(4))
    names = sorted(host.name for host in hosts)

    run = controller.run("--check", "--diff", "-v")
    assert cluster.new_writes() == []
    assert run.summary[0] == "Nodes: 4 would change, 0 already right, 0 failed"
    assert "+rack=r1" in run.output

    controller.run()
    assert cluster.new_writes() == names

    run = controller.run()
    assert cluster.new_writes() == []
    assert "changed=1" not in run.output

    upgraded.cards = cards(2, firmware="1.117.5-a-77")
    upgraded.build()
    # With nicctl gone and a link down, profile and speed are unknown.
    blinded.cards, blinded.has_nicctl = [Card(), Card(link_up=False)], False
    blinded.build()
    controller.run()
    assert cluster.new_writes() == ["blinded", "upgraded"]
    assert cluster.labels("blinded") == {**OTHER_PEOPLES, **pollara_labels(2, health="link-down")}
    assert cluster.labels("upgraded") == {**OTHER_PEOPLES, **pollara_labels(2, firmware_version="1.117.5-a-77")}

    pulled.cards = []
    pulled.build()
    relabelled.variables = {"node_labels": {"rack": "r1"}}
    controller.set_inventory(hosts, ainic_kubeconfig=str(cluster.kubeconfig))
    controller.run()
    assert cluster.new_writes() == ["pulled", "relabelled"]
    assert cluster.labels("pulled") == {**OTHER_PEOPLES, "fabric.nicfleet/health": "too-few-cards"}
    assert cluster.labels("relabelled") == {**OTHER_PEOPLES, "rack": "r1"}

    upgraded.nicctl = {"card": "exit 1"}
    upgraded.build()
    blinded.variables = {"ansible_port": 1}
    relabelled.variables = {"node_labels": {"broken": 1.1}}
    controller.set_inventory(hosts, ainic_kubeconfig=str(cluster.kubeconfig))
    controller.run("-e", "ainic_state=absent")
    for name in names:
        assert (cluster.labels(name), cluster.metadata(name).get("annotations")) == (OTHER_PEOPLES, None)
    assert cluster.labels("outsider") == pollara_labels(4)


def test_it_takes_over_from_amds_labeller(fleet, controller, cluster):
    stale = {"amd.com/nic.old-sku.count": "1", "amd.com/nic.port3-speed": "25G", "amd.com/nic.count": "9"}
    fleet(Host("node1", cards(2)), node_labels_before={**stale, **OTHER_PEOPLES})
    controller.run(playbook=controller.collection / "playbooks/label-nics.yml")
    assert cluster.labels("node1") == {**pollara_labels(2), **OTHER_PEOPLES}


def test_the_module_and_the_filters_work_on_their_own(fleet, controller, cluster):
    fleet(Host("node1", cards(2)), node_labels_before={"amd.com/nic.profile": "theirs"})
    labels = "{{ ansible_facts.ainic | nicfleet.ainic.nic_labels(properties=['count']) }}"
    desired = "{{ (ansible_facts.ainic | nicfleet.ainic.desired_labels(node_labels='a=b', properties=[])).labels }}"
    play = {
        "hosts": "all",
        "gather_facts": False,
        "module_defaults": {"group/nicfleet.ainic.k8s": {"kubeconfig": "{{ ainic_kubeconfig }}"}},
        "tasks": [
            {"nicfleet.ainic.ainic_facts": {"root": "{{ ainic_root }}"}},
            {"set_fact": {"first": labels, "second": desired}},
            {
                "nicfleet.ainic.k8s_node_labels": {
                    "hosts": [{"name": "node1", "labels": "{{ first | combine(second) }}"}]
                },
                "delegate_to": "localhost",
            },
            {"kubernetes.core.k8s_info": {"kind": "Node"}, "delegate_to": "localhost"},
        ],
    }
    controller.run(playbook=[play])
    assert cluster.labels("node1") == {"amd.com/nic.count": "2", "a": "b", "amd.com/nic.profile": "theirs"}
