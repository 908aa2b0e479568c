"""The way to the API server: certificates, proxies and credential plugins."""

import json

import pytest
import yaml

from tests.lab import certificates
from tests.lab.hosts import Host, cards
from tests.lab.proxy import FaultProxy, tunnel_to


@pytest.fixture
def run_with(fleet, controller, cluster):
    fleet(Host("node1", cards(1)), ainic_kubeconfig=str(controller.folder / "conf"), ainic_api_timeout=2)

    def run(entry=None, user=None, **options):
        config = yaml.safe_load(cluster.kubeconfig.read_text())
        config["clusters"][0]["cluster"].update(entry or {})
        config["users"][0]["user"] = user or config["users"][0]["user"]
        controller.write("conf", config)
        return controller.run("--check", **options).cluster_line

    return run


def test_a_certificate_without_an_authority_key_identifier_is_verified(run_with, cluster):
    certificates.issue(cluster.folder, "old", cluster.authority, dns_names=["127.0.0.1"], key_identifier=False)
    with FaultProxy(cluster, lambda *_request: None, certificate="old") as proxy:
        run_with({"server": f"https://127.0.0.1:{proxy.port}"})
        assert "doesn't match" in run_with({"server": proxy.url}, fails=True)


def test_the_kubeconfigs_proxy_is_used_and_named_when_it_is_down(run_with, cluster):
    with tunnel_to(cluster.port) as url:
        run_with({"server": "https://localhost:1", "proxy-url": url})
    line = run_with({"proxy-url": "socks5://user:hush@127.0.0.1:1"}, fails=True)
    assert "through the proxy socks5://127.0.0.1:1" in line
    assert "Connection refused" in line
    assert "hush" not in line


def test_a_credential_plugin_is_used_and_its_failure_is_named(run_with, cluster):
    version = "client.authentication.k8s.io/v1"

    def plugin(script):
        return {"exec": {"apiVersion": version, "command": "/bin/sh", "args": ["-c", script]}}

    reply = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": cluster.token}})
    run_with(user=plugin(f"echo '{reply}'"))
    assert "login has expired" in run_with(user=plugin("echo login has expired >&2; exit 1"), fails=True)
    assert "did not finish in 2 seconds" in run_with(user=plugin("exec sleep 5"), fails=True)


def test_a_token_with_a_line_break_is_refused_unseen(run_with):
    line = run_with(user={"token": "hush\nhush"}, fails=True)
    assert "such as a line break" in line
    assert "hush" not in line
