import base64
import sys

import pytest
import yaml

from tests.lab.controller import AUDIT, play
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.processes import free_port, kill_with_children, wait_for
from tests.lab.proxy import HANG, FaultProxy

NOWHERE = "https://127.0.0.1:1"


@pytest.fixture
def control_plane(controller, cluster):
    """An inventory whose first control plane host is dead. Returns where the second keeps admin.conf."""
    alive, worker = controller.build([Host("alive"), Host("worker", cards(1))])
    cluster.join([alive, worker])
    controller.write(
        "inventory/hosts.ini",
        f"[kube_control_plane]\ndead ansible_port=1 ansible_host=127.0.0.1\n"
        f"alive ansible_host=127.0.0.1 ainic_root={alive.root}\n"
        f"[kube_node]\nworker ainic_root={worker.root}\n[bastion]\njump ansible_python_interpreter={sys.executable}",
    )
    variables = {"kube_config_dir": f"{alive.root}/etc/kubernetes", "kube_apiserver_port": cluster.port}
    controller.write("inventory/group_vars/k8s_cluster.yml", variables)
    return alive.root / "etc/kubernetes/admin.conf"


def test_the_order_of_credentials(controller, cluster, control_plane):
    def source(*arguments, **env):
        run = controller.run("--check", "--limit", "worker", *arguments, env=env)
        assert run.summary[0].startswith("Nodes: 1 would change")
        return run.cluster_line.partition("credentials from ")[2]

    # Each source works when its turn comes, and is then spoiled so that only a higher one can succeed.
    default = cluster.write_kubeconfig(controller.home / ".kube/config")
    assert source(KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=1) == "~/.kube/config"
    cluster.write_kubeconfig(default, server=NOWHERE)

    cluster.write_kubeconfig(control_plane, server=NOWHERE)
    assert source() == f"alive:{control_plane}"
    cluster.write_kubeconfig(control_plane, token="wrong")

    artifact = cluster.write_kubeconfig(controller.inventory / "artifacts/admin.conf")
    assert source() == str(artifact)
    cluster.write_kubeconfig(artifact, server=NOWHERE)

    assert source(KUBECONFIG=f"{cluster.kubeconfig}:{default}") == "the environment (KUBECONFIG)"
    by_token = {
        "K8S_AUTH_HOST": cluster.url,
        "K8S_AUTH_API_KEY": cluster.token,
        "K8S_AUTH_CA_CERT": cluster.folder / "ca.crt",
    }
    assert source(**by_token) == "the environment (K8S_AUTH_API_KEY, K8S_AUTH_CA_CERT, K8S_AUTH_HOST)"

    spoiled = {"K8S_AUTH_HOST": NOWHERE, "K8S_AUTH_API_KEY": "wrong", "KUBECONFIG": default}
    assert source("-e", f"ainic_kubeconfig={cluster.kubeconfig}", **spoiled) == str(cluster.kubeconfig)


def add_token(cluster, path, server=NOWHERE):
    """Write an admin.conf with a key and a token. Return a piece of each, in every encoding that it may take."""
    config = yaml.safe_load(cluster.write_kubeconfig(path, server=server).read_text())
    user = config["users"][0]["user"]
    user["token"] = cluster.token
    path.write_text(yaml.safe_dump(config))
    whole = base64.b64encode(path.read_bytes()).decode()
    key_line = (cluster.folder / "admin.key").read_text().splitlines()[1]
    return [cluster.token, user["client-key-data"][60:120], key_line, whole[-120:-60]]


@pytest.mark.parametrize("outcome", ["good", "no node", "no server", "bad yaml"])
def test_a_fetched_credential_is_in_no_output_and_no_file(controller, cluster, control_plane, outcome):
    secrets = add_token(cluster, control_plane)
    arguments = ["-e", "kube_apiserver_port=1 ainic_api_timeout=1"] if outcome == "no server" else []
    if outcome == "no node":
        cluster.delete_nodes()
    if outcome == "bad yaml":
        control_plane.write_text(control_plane.read_text().replace("token: ", "token: a: "))
    env = {
        **controller.fact_cache(),
        "ANSIBLE_PIPELINING": outcome == "good",
        "ANSIBLE_LOG_PATH": controller.folder / "log",
    }
    show_variables = {"hosts": "worker", "gather_facts": False, "tasks": [{"debug": {"var": "hostvars.worker"}}]}
    playbook = [{"import_playbook": "nicfleet.ainic.label_nics"}, show_variables]
    arguments += ["-vvv", "--diff", "--limit", "worker"]
    run = controller.run(*arguments, playbook=playbook, env=env, fails=outcome != "good")
    assert f"alive:{control_plane}" in run.output
    for secret in secrets:
        assert secret not in run.output
        assert set(controller.files_containing(secret)) <= {control_plane}
    assert controller.files_containing(cluster.token) == [control_plane]


def test_even_a_killed_run_leaves_no_credential_behind(controller, cluster, control_plane):
    secrets = add_token(cluster, control_plane)
    with FaultProxy(cluster, lambda method, _path: HANG if method == "PATCH" else None) as proxy:
        arguments = ["--limit", "worker", "-e", f"kube_apiserver_port={proxy.port}"]
        process = controller.start(*arguments, env={"ANSIBLE_PIPELINING": False})
        wait_for(lambda: any(method == "PATCH" for method, _path in proxy.requests), "the write")
        kill_with_children(process)
    assert {path for secret in secrets for path in controller.files_containing(secret)} == {control_plane}


def test_the_rewritten_address_is_still_verified(controller, cluster, control_plane):
    config = yaml.safe_load(cluster.write_kubeconfig(control_plane).read_text())
    config["clusters"][0]["cluster"]["certificate-authority-data"] = config["users"][0]["user"][
        "client-certificate-data"
    ]
    control_plane.write_text(yaml.safe_dump(config))
    assert "CERTIFICATE_VERIFY_FAILED" in controller.run("--limit", "worker", fails=True).cluster_line


def test_a_bastion_makes_the_calls_and_a_dead_load_balancer_is_passed_over(controller, cluster, control_plane):
    cluster.write_kubeconfig(control_plane, server=NOWHERE)
    balancer = {"loadbalancer_apiserver": {"address": "127.0.0.1", "port": free_port()}, "ainic_api_host": "jump"}
    controller.write("inventory/group_vars/all.yml", balancer)
    run = controller.run("--limit", "worker", env=controller.without_python_client())
    assert run.cluster_line.endswith("reached from jump")
    assert cluster.labels("worker") == pollara_labels(1)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ("no client", "Failed to import the required Python library (kubernetes"),
        ("no file", "cannot read /nowhere/config"),
        ("not a kubeconfig", "The kubeconfig is unusable"),
        ("no such context", "Expected object with name other"),
        ("nothing", "Found no credentials"),
    ],
)
def test_one_clear_error_for_the_whole_cluster(fleet, controller, cluster, problem, message):
    variables = {
        "no file": {"ainic_kubeconfig": "/nowhere/config"},
        "not a kubeconfig": {"ainic_kubeconfig": str(controller.write("text", "just text"))},
        "no such context": {"ainic_context": "other"},
        "nothing": {"ainic_kubeconfig": ""},
    }
    fleet(*(Host(f"n{number}", cards(1)) for number in range(3)), **variables.get(problem, {}))
    run = controller.run(env=controller.without_python_client() if problem == "no client" else {}, fails=True)
    assert [message in line for line in run.summary] == [False, True]
    assert run.summary[0].endswith("3 failed")


def test_the_shipped_roles_are_enough_and_no_more(fleet, controller, cluster):
    cluster.kubectl("apply", "-f", controller.collection / "deploy/rbac.yml")
    writer = cluster.service_account_token("nicfleet-ainic")
    reader = cluster.service_account_token("auditor", "nicfleet-ainic-audit")
    assert cluster.send("GET", "/api/v1/secrets", token=writer).status == 403
    fleet(Host("node1", cards(1)), ainic_kubeconfig=str(controller.folder / "token.conf"))
    assert cluster.send("DELETE", "/api/v1/nodes/node1", token=writer).status == 403
    cluster.new_requests()

    cluster.write_kubeconfig(controller.folder / "token.conf", token=writer)
    controller.run()
    assert 403 not in [request["responseStatus"]["code"] for request in cluster.new_requests()]
    assert cluster.labels("node1") == pollara_labels(1)
    cluster.write_kubeconfig(controller.folder / "token.conf", token=reader)
    controller.run(playbook=AUDIT)


@pytest.mark.parametrize("vaulted", [False, True])
@pytest.mark.parametrize("api_host", ["localhost", "jump"])
def test_a_killed_run_leaves_no_key_of_a_given_kubeconfig(controller, cluster, control_plane, vaulted, api_host):
    password = controller.write("password", "lab")
    with FaultProxy(cluster, lambda method, _path: HANG if method == "PATCH" else None) as proxy:
        path = controller.inventory / "artifacts/admin.conf"
        secrets = add_token(cluster, path, proxy.url)
        if vaulted:
            path.write_text(controller.encrypt(path.read_text(), password))
        variables = f"ainic_api_host={api_host}" if api_host == "jump" else f"ainic_kubeconfig={path}"
        arguments = ["--limit", "worker", "--vault-password-file", password, "-e", variables]
        process = controller.start(*arguments, env={"ANSIBLE_PIPELINING": False})
        wait_for(lambda: any(method == "PATCH" for method, _path in proxy.requests), "the write")
        kill_with_children(process)
    assert {file for secret in secrets for file in controller.files_containing(secret)} == (
        set() if vaulted else {path}
    )


def test_another_control_plane_host_stands_in_for_that_of_the_artifacts(controller, cluster, control_plane):
    cluster.write_kubeconfig(controller.inventory / "artifacts/admin.conf", server=NOWHERE)
    assert controller.run("--limit", "worker").cluster_line.startswith(f"Cluster https://127.0.0.1:{cluster.port}")


def test_a_dead_control_plane_host_is_tried_once(controller, cluster, control_plane):
    cluster.write_kubeconfig(control_plane)
    ssh = controller.write(
        "ssh",
        f'''#!/bin/sh
ssh -G "$@" | grep -E '^(port|connectionattempts) ' | xargs >> {controller.folder}/attempts
exec ssh "$@"''',
    )
    ssh.chmod(0o755)
    kubesprays = f"{controller.env['ANSIBLE_SSH_ARGS']} -o ConnectionAttempts=100"
    controller.run("--limit", "worker", env={"ANSIBLE_SSH_ARGS": kubesprays, "ANSIBLE_SSH_EXECUTABLE": ssh})
    attempts = (controller.folder / "attempts").read_text().splitlines()
    assert [line for line in attempts if line.startswith("port 1 ")] == ["port 1 connectionattempts 1"]
    assert f"port {controller.sshd.port} connectionattempts 100" in attempts


def test_a_context_in_the_environment_only_selects(controller, cluster, control_plane):
    cluster.write_kubeconfig(control_plane)
    run = controller.run("--limit", "worker", env={"K8S_AUTH_CONTEXT": "lab"})
    assert run.cluster_line.endswith(f"credentials from alive:{control_plane}")


def test_the_plays_environment_counts(fleet, controller, cluster):
    fleet(Host("node1", cards(1)), ainic_kubeconfig=None)
    controller.run(playbook=play(environment={"KUBECONFIG": str(cluster.kubeconfig)}))
    assert cluster.new_writes() == ["node1"]
