from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards


def test_every_ini_form_gives_the_same_labels(fleet, controller, cluster):
    on_host_lines = [
        '{"a":"b","c":8}',
        """'{"a": "b", "c": 8}'""",
        '''"{'a': 'b', 'c': '8'}"''',
        "a=b,c=8",
        '["a=b","c=8"]',
        '["a":"b","c":"8"]',
    ]
    in_group_sections = ['{"a": "b", "c": 8}', "a=b, c=8", '["a=b", "c=8"]', "{a: b, c: 8}"]
    hosts = fleet(*(Host(f"n{number}") for number in range(len(on_host_lines) + len(in_group_sections))))
    lines = ["[all:vars]", f"ainic_kubeconfig={cluster.kubeconfig}", "[kube_node]"]
    for host, written in zip(hosts, on_host_lines + [None] * 4):
        lines.append(f"{host.name} ainic_root={host.root}" + (f" node_labels={written}" if written else ""))
    for host, written in zip(hosts[len(on_host_lines) :], in_group_sections):
        lines += [f"[group_{host.name}]", host.name, f"[group_{host.name}:vars]", f"node_labels={written}"]
    (controller.inventory / "hosts.yml").unlink()
    controller.write("inventory/hosts.ini", "\r\n".join(lines))
    controller.run()
    assert [cluster.labels(host.name) for host in hosts] == [{"a": "b", "c": "8"}] * len(hosts)


def test_values_layers_and_mistakes_in_yaml(fleet, controller, cluster):
    scalars = {
        "n": 8,
        "t": True,
        "e": "",
        "z": None,
        "node-role.kubernetes.io/gpu": "",
        "topology.kubernetes.io/zone": "a",
    }
    layers = {"node_labels__gpu": {"gpu": "yes", "tier": "a"}, "node_labels__k80": ["tier=b"]}
    fleet(
        Host("scalars", variables={"node_labels": {**scalars, "kubernetes.io/os": "linux"}}),
        Host("kubespray-was-here", variables={"node_labels": {"t": True, "f": False, "z": None}}),
        Host(
            "templated", variables={"number": 8, "node_labels": {"n": "{{ number }}", "h": "{{ inventory_hostname }}"}}
        ),
        Host("settled", variables={**layers, "node_labels": {"tier": "c"}}),
        Host(
            "override",
            cards(1),
            {"node_labels": {"amd.com/nic.profile": "mine"}, "ainic_clases": {}, "NODE_LABELS_ALL": "a=b"},
        ),
        Host("unsettled", variables=layers),
        Host("float", cards(1), {"node_labels": {"version": 1.10}}),
        Host("nested", variables={"node_labels": {"a": {"b": "c"}}}),
        Host("illegal", variables={"node_labels": {"a": "b c"}}),
        Host("undefined", variables={"node_labels": {"a": "{{ nowhere }}"}}),
        Host("kubelet", variables={"node_labels": {"kubernetes.io/hostname": "other", "a": "b"}}),
        Host("bad-setting", variables={"ainic_state": "gone"}),
    )
    kubesprays = {"t": "True", "f": "False", "z": "None"}
    cluster.set_labels("kubespray-was-here", kubesprays)
    run = controller.run(fails=True)

    assert cluster.new_writes() == ["kubespray-was-here", "override", "scalars", "settled", "templated"]
    assert cluster.labels("scalars") == {**scalars, "n": "8", "t": "true", "z": ""}
    assert cluster.labels("kubespray-was-here") == kubesprays
    assert cluster.labels("templated") == {"n": "8", "h": "templated"}
    assert cluster.labels("settled") == {"gpu": "yes", "tier": "c"}
    assert cluster.labels("override") == pollara_labels(1, profile="mine")
    assert "node_labels__gpu and node_labels__k80 disagree on tier" in run.failure_of("unsettled")
    assert "node_labels gives version the unquoted value 1.1" in run.failure_of("float")
    assert "nested value" in run.failure_of("nested")
    assert "illegal value 'b c'" in run.failure_of("illegal")
    assert "'nowhere' is undefined" in run.failure_of("undefined")
    assert "kubernetes.io/hostname is the kubelet's" in run.failure_of("kubelet")
    assert "ainic_state must be one of" in run.failure_of("bad-setting")
    notes = "\n".join(run.summary)
    assert "Quote it in the inventory" in notes
    assert "amd.com/nic.profile=mine wins over the discovered pf1_vf1" in notes
    assert "ainic_clases is set but means nothing. Did you mean ainic_classes?" in notes
    assert "NODE_LABELS_ALL is set but means nothing. Did you mean node_labels__all?" in notes


def test_vault_and_unsafe_values_and_an_encrypted_kubeconfig(fleet, controller, cluster):
    fleet(Host("node1"), ainic_kubeconfig="secret.conf")
    password = controller.write("password", "lab")
    controller.write("inventory/secret.conf", controller.encrypt(cluster.kubeconfig.read_text(), password))
    secret = controller.encrypt("r1", password).replace("\n", "\n    ")
    controller.write(
        "inventory/host_vars/node1.yml", f"node_labels:\n  zone: !unsafe a\n  rack: !vault |\n    {secret}"
    )
    controller.run("--vault-password-file", password)
    assert cluster.labels("node1") == {"rack": "r1", "zone": "a"}
