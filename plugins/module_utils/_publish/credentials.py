"""The order in which a cluster's credentials are chosen. It runs where the API calls are made."""

from __future__ import annotations

import contextlib
import os
import socket
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from .._errors import AinicError
from .._model.requests import Fallback

try:
    import yaml
except ImportError:
    yaml = None  # type: ignore[assignment]

Kubeconfig = dict[str, Any]

DEFAULT_KUBECONFIG = "~/.kube/config"
# These K8S_AUTH_ variables name neither a server nor a user.
MODIFIER_WORDS = ("CONTEXT", "PROXY", "IMPERSONATE", "PERSIST", "VERIFY_SSL", "VALIDATE_CERTS")
NO_CREDENTIALS = (
    f"Found no credentials: none are given, none are in the environment, and there is no {DEFAULT_KUBECONFIG}"
)
PROBE_SECONDS = 3


class Credentials(NamedTuple):
    source: str
    kubeconfig: str | Kubeconfig | None = None
    # The variables that must not alter these credentials.
    overrules: tuple[str, ...] = ()


def environment_variables() -> list[str]:
    """Name the variables that hold credentials."""
    return sorted(
        name
        for name, value in os.environ.items()
        if value
        and (name == "KUBECONFIG" or name.startswith("K8S_AUTH_"))
        and not any(word in name for word in MODIFIER_WORDS)
    )


def reaches_fallback(has_kubeconfig: bool, is_local: bool) -> bool:
    """Whether `choose` could come as far as admin.conf, so that it is worth fetching."""
    return not (has_kubeconfig or (is_local and environment_variables()))


def choose(options: dict[str, Any], fallback: Fallback | None, context: str | None) -> Credentials:
    variables = environment_variables()
    if options.get("kubeconfig"):
        # Or kubernetes.core would send this kubeconfig's token to the server that the environment names.
        overruled = (*variables, "K8S_AUTH_VERIFY_SSL", "K8S_AUTH_VALIDATE_CERTS")
        return Credentials("the given kubeconfig", options["kubeconfig"], overruled)

    # Passed by name, because otherwise a pod's own service account wins over the file.
    default = os.path.expanduser(DEFAULT_KUBECONFIG)
    usual = (
        os.getenv("K8S_AUTH_KUBECONFIG") or os.getenv("KUBECONFIG") or (default if os.path.exists(default) else None)
    )
    if options.get("host"):
        return Credentials("the module's options", usual)
    if variables:
        return Credentials(f"the environment ({', '.join(variables)})", usual)
    if fallback and (kubeconfig := _parse_fallback(fallback, context)):
        return Credentials(fallback["name"], kubeconfig)
    if usual:
        return Credentials(DEFAULT_KUBECONFIG, usual)
    if os.getenv("KUBERNETES_SERVICE_HOST"):
        return Credentials("this pod's service account")
    raise AinicError(NO_CREDENTIALS)


def cluster_entry(kubeconfig: str | Kubeconfig, context: str | None) -> dict[str, Any]:
    """Return the `cluster` that a context names. It is empty for a bad kubeconfig, which the client will explain."""
    with contextlib.suppress(OSError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        if isinstance(kubeconfig, str):
            paths = (Path(path).expanduser() for path in kubeconfig.split(os.pathsep))
            parts = [yaml.safe_load(path.read_bytes()) for path in paths if path.is_file()]
        else:
            parts = [kubeconfig]
        contexts, clusters = (
            {entry["name"]: entry for part in reversed(parts) for entry in part.get(kind) or []}
            for kind in ("contexts", "clusters")
        )
        context = context or [part["current-context"] for part in parts if "current-context" in part][-1]
        return dict(clusters[contexts[context]["context"]["cluster"]]["cluster"])
    return {}


def _parse_fallback(fallback: Fallback, context: str | None) -> Kubeconfig | None:
    if not yaml:
        raise AinicError(f"Reading {fallback['name']} needs the Python package kubernetes. Install it with pip")
    try:
        kubeconfig = yaml.safe_load(fallback["content"])
        cluster = kubeconfig["clusters"][0]["cluster"]
        own = cluster["server"]
        others = [_with_port(address, own) for address in fallback["addresses"]]
        if context and context not in [entry["name"] for entry in kubeconfig["contexts"]]:
            return None
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        # The parser's own message would quote the file.
        raise AinicError(f"{fallback['name']} is not a kubeconfig") from None
    if others and "proxy-url" not in cluster:
        servers = [own, *others] if fallback["own_server_first"] else [*others, own]
        cluster["server"] = next(filter(_accepts_connections, servers), servers[0])
        if cluster["server"] != own or not fallback["own_server_first"]:
            # kubeadm always puts this name in the certificate, which may lack the address.
            cluster.setdefault("tls-server-name", "kubernetes")
    return dict(kubeconfig)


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
