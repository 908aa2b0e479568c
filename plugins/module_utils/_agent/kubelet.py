"""The agent's transport: the kubelet's credentials, with the standard library alone."""

from __future__ import annotations

import base64
import contextlib
import http.client
import os
import re
import ssl
from urllib.parse import urlsplit

from .._atomic import read_file
from .._errors import AinicError
from .._publish.api import ApiError, Reply, tls_context, unnamed_file

# Of kubeadm and Kubespray, of k3s, of RKE2, and of OpenShift.
KUBECONFIGS = (
    "/etc/kubernetes/kubelet.conf",
    "/var/lib/rancher/k3s/agent/kubelet.kubeconfig",
    "/var/lib/rancher/rke2/agent/kubelet.kubeconfig",
    "/var/lib/kubelet/kubeconfig",
)
# A host has no YAML parser. A kubeconfig with one cluster and one user needs none, as each field is there once.
FIELD = re.compile(
    r"""(?<![\w-])(server|tls-server-name|token|(?:certificate-authority|client-certificate|client-key)(?:-data)?)"""
    r"""["']?[ \t]*:[ \t]*(?:"([^"]*)"|'([^']*)'|([^\s,}]*))"""
)
NODE_USER = b"system:node:"
TIMEOUT_SECONDS = 5


def find_kubeconfig(root: str, given: str | None) -> str | None:
    candidates = [given] if given else [root + path for path in KUBECONFIGS]
    existing = list(filter(os.path.exists, candidates))
    # On OpenShift, kubelet.conf holds the kubelet's settings.
    with_server = (path for path in existing if "server" in _parse(path))
    return next(with_server, existing[0] if existing else None)


class Kubelet:
    """Made anew for each request, so that it follows a rotated certificate."""

    def __init__(self, root: str, given: str | None) -> None:
        path = find_kubeconfig(root, given)
        if not path:
            raise AinicError(
                f"There is no {given or KUBECONFIGS[0]}. Has the host joined? If so, set ainic_agent_kubeconfig"
            )
        self._path, self._fields = path, _parse(path)
        self._server = urlsplit(self._fields.get("server", ""))
        if self._server.scheme != "https" or not self._fields.keys() & {"token", "client-key", "client-key-data"}:
            raise AinicError(f"{path} must name an https server, and a client certificate or a token")

    def node_name(self) -> str | None:
        """A kubelet may read only its own Node, which its certificate names."""
        pem = self._content("client-certificate") or b""
        with contextlib.suppress(ValueError, IndexError):
            certificate = base64.b64decode(pem.split(b"-----BEGIN CERTIFICATE-----")[1].partition(b"-")[0])
            start = certificate.index(NODE_USER)
            # The byte before a text gives its length.
            return certificate[start + len(NODE_USER) : start + certificate[start - 1]].decode()
        return None

    def send(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Reply:
        server, token = self._server, self._fields.get("token")
        headers = {**headers, "User-Agent": "nicfleet-ainic", **({"Authorization": f"Bearer {token}"} if token else {})}
        tls = self._tls()
        try:
            with contextlib.closing(
                http.client.HTTPConnection(server.hostname or "", server.port or 443, TIMEOUT_SECONDS)
            ) as line:
                line.connect()
                line.sock = tls.wrap_socket(
                    line.sock, server_hostname=self._fields.get("tls-server-name", server.hostname)
                )
                line.request(method, server.path.rstrip("/") + path, body, headers)
                reply = line.getresponse()
                return Reply(reply.status, reply.read(), reply.getheader("Retry-After", ""))
        except (OSError, http.client.HTTPException) as error:
            raise ApiError(f"Cannot reach the API server {server.hostname}:{server.port or 443}: {error}") from None
        except ValueError:  # Its text would quote the token.
            raise AinicError(f"The server or the token in {self._path} is malformed") from None

    def _tls(self) -> ssl.SSLContext:
        with contextlib.ExitStack() as stack:

            def path_of(field: str) -> str | None:
                if f"{field}-data" not in self._fields:
                    return self._named_file(field)
                descriptor = unnamed_file(self._content(field) or b"")
                stack.callback(os.close, descriptor)
                return f"/dev/fd/{descriptor}"

            try:
                authority = self._content("certificate-authority")
                return tls_context(authority, path_of("client-certificate"), path_of("client-key"), verify=True)
            except (OSError, ValueError) as error:
                raise AinicError(f"The certificates of {self._path} are unusable: {error}") from None

    def _named_file(self, field: str) -> str | None:
        return os.path.join(os.path.dirname(self._path), self._fields[field]) if field in self._fields else None

    def _content(self, field: str) -> bytes | None:
        path = self._named_file(field)
        try:
            content = base64.b64decode(self._fields.get(f"{field}-data", "")) or (read_file(path) if path else None)
        except ValueError:
            raise AinicError(f"{field}-data in {self._path} is not base64") from None
        if path and not content:
            raise AinicError(f"{path}, which {self._path} names, is missing or empty")
        return content


def _parse(path: str) -> dict[str, str]:
    text = re.sub(r"(^|\s)#.*", "", (read_file(path) or b"").decode(errors="replace"))
    fields: dict[str, str] = {}
    for name, *forms in FIELD.findall(text):
        value = "".join(forms)
        if value and fields.setdefault(name, value) != value:
            raise AinicError(
                f"{path} has several clusters or users. Give the agent what `kubectl config view --minify --raw` prints"
            )
    return fields
