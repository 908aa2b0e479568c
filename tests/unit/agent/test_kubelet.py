import base64
import json

import pytest
import yaml

from plugins.module_utils._agent.kubelet import Kubelet
from plugins.module_utils._errors import AinicError
from tests.lab import certificates


def kubeconfig(user, *servers):
    return {"clusters": [{"cluster": {"server": server}} for server in servers], "users": [{"user": user}]}


@pytest.mark.parametrize(
    "dump", [json.dumps, yaml.safe_dump, lambda data: yaml.safe_dump(data, default_flow_style=True)]
)
@pytest.mark.parametrize("inline", [False, True])
def test_the_node_is_the_one_that_the_certificate_names(tmp_path, dump, inline):
    certificates.issue(tmp_path, "system:node:gpu-1.example.com", group="system:nodes")
    pem = next(tmp_path.glob("*.crt")).rename(tmp_path / "kubelet.pem")
    user = (
        {"client-certificate-data": base64.b64encode(pem.read_bytes()).decode()}
        if inline
        else {"client-certificate": pem.name}
    )
    (tmp_path / "conf").write_text(
        "# server: https://old\n" + dump(kubeconfig({**user, "client-key": "k"}, "https://a"))
    )
    assert Kubelet("", str(tmp_path / "conf")).node_name() == "gpu-1.example.com"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (kubeconfig({"token": "secret"}, "https://a", "https://b"), "several clusters"),
        (kubeconfig({"token": "secret"}, "http://a"), "https server"),
        (kubeconfig({"exec": {"command": "login"}}, "https://a"), "certificate or a token"),
        (kubeconfig({"client-certificate": "gone", "client-key": "gone"}, "https://a"), "gone, which .* is missing"),
    ],
)
def test_an_unusable_kubeconfig_names_the_cause_and_no_secret(tmp_path, content, cause):
    (tmp_path / "conf").write_text(yaml.safe_dump(content))
    with pytest.raises(AinicError, match=cause) as caught:
        Kubelet("", str(tmp_path / "conf")).node_name()
    assert "secret" not in str(caught.value)
