"""Choose the credentials for a cluster, in the documented order."""

from __future__ import annotations

import base64
import os
import socket
import tempfile
from typing import NamedTuple
from urllib.parse import urlsplit

from .._errors import AinicError

try:
    import yaml
except ImportError:
    pass  # The module reports the missing `kubernetes` package, which brings it.

DEFAULT_KUBECONFIG = "~/.kube/config"
# These K8S_AUTH_ variables name neither a server nor a user.
MODIFIER_WORDS = ("PROXY", "IMPERSONATE", "PERSIST", "VERIFY_SSL", "VALIDATE_CERTS")
PROBE_SECONDS = 3


class NoCredentials(AinicError):
    pass


class Credentials(NamedTuple):
    source: str
    # What get_api_client needs besides the module's options.
    kubeconfig: str | dict | None = None


def environment_variables() -> list[str]:
    """Name the variables that hold credentials."""
    return sorted(
        name
        for name, value in os.environ.items()
        if value
        and (name == "KUBECONFIG" or name.startswith("K8S_AUTH_"))
        and not any(word in name for word in MODIFIER_WORDS)
    )


def choose(params: dict) -> Credentials:
    variables = environment_variables()
    if params["kubeconfig"]:
        # Or kubernetes.core would send this kubeconfig's token to the server that the environment names.
        for name in [*variables, "K8S_AUTH_VERIFY_SSL", "K8S_AUTH_VALIDATE_CERTS"]:
            os.environ.pop(name, None)
        return Credentials("the given kubeconfig")

    # Passed by name, because otherwise a pod's own service account wins over the file.
    default = os.path.expanduser(DEFAULT_KUBECONFIG)
    usual = (
        os.getenv("K8S_AUTH_KUBECONFIG") or os.getenv("KUBECONFIG") or (default if os.path.exists(default) else None)
    )
    if params["host"]:
        return Credentials("the module's options", usual)
    if variables:
        return Credentials(f"the environment ({', '.join(variables)})", usual)
    if params["fallback"]:
        kubeconfig = _parse_fallback(params["fallback"], params["context"])
        if kubeconfig:
            return Credentials(params["fallback"]["name"], kubeconfig)
    if usual:
        return Credentials(DEFAULT_KUBECONFIG, usual)
    if os.getenv("KUBERNETES_SERVICE_HOST"):
        return Credentials("this pod's service account")
    raise NoCredentials(
        f"Found no credentials: none are given, none are in the environment, and there is no {DEFAULT_KUBECONFIG}"
    )


def _parse_fallback(fallback: dict, context: str | None) -> dict | None:
    try:
        kubeconfig = yaml.safe_load(fallback["content"])
        cluster = kubeconfig["clusters"][0]["cluster"]
        own_server = cluster["server"]
        servers = [_with_port(address, own_server) for address in fallback["addresses"]]
        if context and context not in [entry["name"] for entry in kubeconfig["contexts"]]:
            return None
        for entry in kubeconfig["users"]:
            _keep_key_off_disk(entry["user"])
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        # The parser's own message would quote the file.
        raise AinicError(f"{fallback['name']} is not a kubeconfig") from None
    if servers:
        cluster["server"] = next(filter(_accepts_connections, [*servers, own_server]), servers[0])
        # kubeadm always puts this name in the certificate, which may lack the address.
        cluster.setdefault("tls-server-name", "kubernetes")
    return dict(kubeconfig)


def _keep_key_off_disk(user: dict) -> None:
    """The client would copy the key to a temporary file, which stays if it is killed. Give it one with no name."""
    if "client-key-data" in user and os.path.isdir("/proc/self/fd"):
        with tempfile.TemporaryFile() as file:
            file.write(base64.b64decode(user.pop("client-key-data")))
            user["client-key"] = f"/proc/self/fd/{os.dup(file.fileno())}"


def _with_port(address: str, own_server: str) -> str:
    url = f"https://{address}"
    return url if urlsplit(url).port else f"{url}:{urlsplit(own_server).port or 443}"


def _accepts_connections(server: str) -> bool:
    url = urlsplit(server)
    try:
        socket.create_connection((url.hostname, url.port or 443), PROBE_SECONDS).close()
    except (OSError, UnicodeError):
        return False
    return True
