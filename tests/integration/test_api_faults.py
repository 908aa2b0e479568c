"""After each fault no label is lost or wrong, the message names the cause, and the next run converges."""

import threading

import pytest

from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.processes import kill_with_children, wait_for
from tests.lab.proxy import DROP_ANSWER, HANG, FaultProxy, refusal

BEFORE = pollara_labels(1, firmware_version="old")
AFTER = pollara_labels(1)


@pytest.fixture
def names(fleet):
    # Six, so that the Nodes are listed.
    return [host.name for host in fleet(*(Host(f"n{n}", cards(1)) for n in range(6)), node_labels_before=BEFORE)]


@pytest.fixture
def via(controller, cluster):
    def arguments(server=None, token=None, timeout=2):
        kubeconfig = cluster.write_kubeconfig(controller.folder / "faulty.conf", token or cluster.token, server)
        return "-e", f"ainic_kubeconfig={kubeconfig} ainic_api_timeout={timeout}"

    return arguments


def once(action):
    """Make a fault that happens the first time only."""
    first = threading.Lock()
    return lambda: action() if first.acquire(blocking=False) else None


def per_node(faults):
    return lambda method, path: (
        faults.get(path.partition("?")[0].rpartition("/")[2], lambda: None)() if method == "PATCH" else None
    )


def test_a_server_that_cannot_be_used_gets_one_message_each_time(names, via, controller, cluster):
    def message(*arguments):
        return controller.run(*arguments, fails=True).cluster_line

    assert "Connection refused" in message(*via("https://127.0.0.1:1"))
    assert "does not accept these credentials (HTTP 401)" in message(*via(token="wrong"))
    cluster.kubectl("-n", "default", "create", "serviceaccount", "powerless")
    token = cluster.kubectl("-n", "default", "create", "token", "powerless").strip()
    assert 'cannot list resource "nodes"' in message(*via(token=token))
    for fault, cause in (
        (lambda *_request: HANG, "did not answer in 2 seconds"),
        (lambda _method, path: HANG if "/nodes" in path else None, "did not answer in 2 seconds"),
        (lambda _method, path: (200, {}, b"<html>Log in") if "/nodes" in path else None, "not a Kubernetes API server"),
        (lambda *_request: (200, {}, b"<html>Log in"), "not a Kubernetes API server"),
        (lambda *_request: refusal(429, Retry_After=3600), "overloaded (HTTP 429)"),
    ):
        with FaultProxy(cluster, fault) as proxy:
            assert cause in message(*via(proxy.url))
            assert len(proxy.requests) < 15
    assert cluster.new_writes() == []
    controller.run()
    assert [cluster.labels(name) for name in names] == [AFTER] * 6


def test_passing_faults_are_ridden_out(names, via, controller, cluster):
    faults = {
        "n0": once(lambda: refusal(429, Retry_After=1)),
        "n1": once(lambda: refusal(500)),
        "n2": once(lambda: cluster.set_labels("n2", {"theirs": "new"})),
        "n3": once(lambda: DROP_ANSWER),
        "n4": once(lambda: (cluster.call("DELETE", "/api/v1/nodes/n4"), cluster.join([Host("n4")]))[1]),
    }
    with FaultProxy(cluster, per_node(faults)) as proxy:
        run = controller.run(*via(proxy.url, timeout=30))
    assert run.summary[0] == "Nodes: 6 changed, 0 already right, 0 failed"
    assert [cluster.labels(name) for name in names] == [AFTER, AFTER, {**AFTER, "theirs": "new"}, AFTER, AFTER, AFTER]


def test_lasting_faults_fail_their_node_alone(fleet, names, via, controller, cluster):
    counter = iter(range(100))

    def replace_machine():
        cluster.call("DELETE", "/api/v1/nodes/n3")
        cluster.add_node("n3", Host("another").identity())

    faults = {
        "n0": lambda: refusal(500, "etcd is full"),
        "n1": lambda: cluster.set_labels("n1", {"busy": str(next(counter))}),
        "n2": once(lambda: cluster.call("DELETE", "/api/v1/nodes/n2") and None),
        "n3": once(replace_machine),
        "n4": lambda: refusal(429, Retry_After=3600),
    }
    with FaultProxy(cluster, per_node(faults)) as proxy:
        run = controller.run(*via(proxy.url, timeout=4), fails=True)
    assert len(proxy.requests) < 40
    causes = ["etcd is full", "HTTP 409", "deleted during the run", "another machine", "HTTP 429"]
    for name, cause in zip(names, causes):
        assert cause in run.failure_of(name)
    assert [cluster.labels(name) for name in ("n0", "n3", "n4", "n5")] == [BEFORE, {}, BEFORE, AFTER]
    assert cluster.send("GET", "/api/v1/nodes/n2").status == 404
    assert controller.run("--limit", "!n2:!n3").summary[0] == "Nodes: 3 changed, 1 already right, 0 failed"


def test_an_expired_list_token_starts_the_list_again(names, via, controller, cluster):
    cluster.join([Host(f"a{number}") for number in range(500)])
    expire = once(lambda: refusal(410, "The provided continue parameter is too old"))
    with FaultProxy(cluster, lambda _method, path: expire() if "continue=" in path else None) as proxy:
        controller.run(*via(proxy.url, timeout=30))
    assert sum("/nodes?" in path for _method, path in proxy.requests) == 4
    assert cluster.new_writes() == names


def test_an_admission_policy_denies_one_node(names, controller, cluster):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes"]}
    validation = {"expression": "object.metadata.name != 'n1'", "message": "n1 is frozen"}
    specs = {
        "ValidatingAdmissionPolicy": {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]},
        "ValidatingAdmissionPolicyBinding": {"policyName": "freeze", "validationActions": ["Deny"]},
    }

    def denied():
        return cluster.send("PATCH", "/api/v1/nodes/n1?dryRun=All", {"metadata": {"labels": {"a": "b"}}}).status != 200

    try:
        for kind, spec in specs.items():
            manifest = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "freeze"}}
            cluster.kubectl("apply", "-f", "-", manifest={**manifest, "spec": spec})
        wait_for(denied, "the policy")
        run = controller.run(fails=True)
    finally:
        cluster.kubectl("delete", ",".join(specs), "freeze")
        wait_for(lambda: not denied(), "the policy's end")
    assert "n1 is frozen" in run.failure_of("n1")
    assert [cluster.labels(name) for name in names] == [AFTER, BEFORE, AFTER, AFTER, AFTER, AFTER]
    assert controller.run().summary[0] == "Nodes: 1 changed, 5 already right, 0 failed"


def test_the_server_restarts_in_mid_run(names, via, controller, cluster):
    stopped = threading.Event()
    with FaultProxy(cluster, per_node({"n3": once(lambda: (cluster.apiserver.stop(), stopped.set())[1])})) as proxy:
        process = controller.start(*via(proxy.url, timeout=60))
        assert stopped.wait(120)
        cluster.start_apiserver()
        run = controller.finish(process)
    assert run.summary[0] == "Nodes: 6 changed, 0 already right, 0 failed"
    assert [cluster.labels(name) for name in names] == [AFTER] * 6


def test_an_outage_is_not_waited_out_for_every_node(controller, cluster, via):
    hosts = [Host(f"n{number}") for number in range(200)]
    cluster.join(hosts)
    controller.set_inventory([])
    entries = [{"name": host.name, "labels": {"a": "b"}} for host in hosts]
    task = {
        "nicfleet.ainic.k8s_node_labels": {
            "kubeconfig": "{{ ainic_kubeconfig }}",
            "request_timeout": 1,
            "hosts": entries,
        }
    }
    with FaultProxy(cluster, lambda method, _path: HANG if method == "PATCH" else None) as proxy:
        run = controller.run(
            *via(proxy.url), playbook=[{"hosts": "localhost", "gather_facts": False, "tasks": [task]}], fails=True
        )
    assert "200 of 200 hosts failed" in run.output
    assert len(proxy.requests) < 100


def test_the_controller_is_killed_in_mid_write(names, via, controller, cluster):
    with FaultProxy(cluster, per_node(dict.fromkeys(names[3:], lambda: HANG))) as proxy:
        process = controller.start(*via(proxy.url, timeout=60))
        wait_for(lambda: all(cluster.labels(name) == AFTER for name in names[:3]), "half of the writes")
        kill_with_children(process)
    assert [cluster.labels(name) for name in names] == [AFTER] * 3 + [BEFORE] * 3
    assert controller.run().summary[0] == "Nodes: 3 changed, 3 already right, 0 failed"


def test_two_runs_at_once_change_each_node_once(names, via, controller, cluster):
    # Neither may write until both have planned from the same versions.
    both_write = threading.Barrier(2)
    gates = [once(lambda: both_write.wait(120) and None) for _run in range(2)]
    locks = [threading.Lock() for _run in range(2)]

    def fault(number):
        def wait_at_first_write(method, _path):
            with locks[number]:
                return (gates[number]() or None) if method == "PATCH" else None

        return wait_at_first_write

    with FaultProxy(cluster, fault(0)) as first, FaultProxy(cluster, fault(1)) as second:
        kubeconfigs = [cluster.write_kubeconfig(controller.folder / str(p.port), server=p.url) for p in (first, second)]
        processes = [controller.start("-e", f"ainic_kubeconfig={path} ainic_api_timeout=150") for path in kubeconfigs]
        runs = [controller.finish(process) for process in processes]
    assert sum(int(run.summary[0].split()[1]) for run in runs) == 6
    assert (
        sorted(r["responseStatus"]["code"] for r in cluster.new_requests() if r["verb"] == "patch")
        == [200] * 6 + [409] * 6
    )
    assert [cluster.labels(name) for name in names] == [AFTER] * 6
