"""The transport of a run: kubernetes.core turns the credentials into settings, and urllib3 sends with them.

Its get_api_client is not used, because that talks to the server before it returns: with no time-out, with TLS checks
that cannot be set, and with errors that hide their cause. These are the three steps that it takes before that.
"""

from __future__ import annotations

import contextlib
import logging.handlers
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import (
    _create_auth_spec,
    _create_configuration,
    _create_headers,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.core import requires

from .._deadline import time_limit
from .._errors import AinicError, excerpt
from .._model.requests import ClusterJob, ClusterResult
from .api import PARALLEL_REQUESTS, Api, ApiError, Reply, tls_context, unnamed_file
from .credentials import Credentials, choose, cluster_entry
from .sync import empty_result, sync

try:
    import urllib3
    from kubernetes.config import ConfigException, kube_config
    from requests.utils import should_bypass_proxies
except ImportError:
    pass  # Connection reports the missing `kubernetes` package, which brings them all.

OLDEST_CLIENT = "28.1.0"


def run_job(job: ClusterJob) -> ClusterResult:
    result = empty_result()
    try:
        if job["timeout"] <= 0:
            raise AinicError("The API time-out must be above 0 seconds")
        context = str(job["options"].get("context") or os.getenv("K8S_AUTH_CONTEXT") or "") or None
        credentials = choose(job["options"], job["fallback"], context)
        result["credentials"] = credentials.source
        connection = Connection({**job["options"], "context": context}, credentials, job["timeout"])
        result["server"] = _without_password(connection.server)
        sync(Api(connection.send, job["timeout"]), job, result)
    except AinicError as error:
        result["error"] = str(error)
    return result


class Connection:
    def __init__(self, options: dict[str, Any], credentials: Credentials, timeout: float) -> None:
        try:
            requires("kubernetes", OLDEST_CLIENT)
        except Exception as error:
            raise AinicError(str(error)) from None
        self._timeout = timeout
        slow = f"The kubeconfig's credential plugin did not finish in {timeout:g} seconds"
        with time_limit(timeout, slow), _without_variables(credentials.overrules), _loading_kubeconfig():
            auth = _create_auth_spec(**{**options, "kubeconfig": credentials.kubeconfig})
            self._settings = settings = _create_configuration(auth)
            authority = Path(settings.ssl_ca_cert).read_bytes() if settings.ssl_ca_cert else None
            tls = tls_context(authority, settings.cert_file, settings.key_file, settings.verify_ssl)
        tls.check_hostname = False  # urllib3 then checks the name itself, which before 2.0 it must for an IP address.
        self.server: str = settings.host
        self._headers = _create_headers(**options)

        no_proxy = auth.get("no_proxy") or os.getenv("no_proxy") or os.getenv("NO_PROXY")
        # Older clients ignore proxy-url. As for kubectl, it knows no exceptions.
        proxy_url = cluster_entry(credentials.kubeconfig or {}, options["context"]).get("proxy-url")
        bypassed = should_bypass_proxies(self.server, no_proxy or "")
        self._proxy: str = proxy_url or ""
        if not bypassed:
            self._proxy = auth.get("proxy") or proxy_url or settings.proxy or ""
        self._pool = self._open_pool(ssl_context=tls, server_hostname=settings.tls_server_name or None)

    def _open_pool(self, **options: Any) -> Any:
        # urllib3 would retry by itself, sleep for any Retry-After, and keep too few connections.
        options.update(retries=False, maxsize=PARALLEL_REQUESTS, timeout=self._timeout)
        options["cert_reqs"] = options["ssl_context"].verify_mode
        try:
            if not self._proxy:
                return urllib3.PoolManager(**options)
            if self._proxy.startswith("socks"):
                from urllib3.contrib.socks import SOCKSProxyManager

                return SOCKSProxyManager(self._proxy, **options)
            login = urllib3.util.make_headers(proxy_basic_auth=urllib3.util.parse_url(self._proxy).auth)
            return urllib3.ProxyManager(self._proxy, proxy_headers=self._settings.proxy_headers or login, **options)
        except ImportError:
            raise AinicError("A SOCKS proxy needs the Python package PySocks. Install it with pip") from None
        except ValueError:
            raise AinicError(f"The proxy {excerpt(_without_password(self._proxy))} is not a usable URL") from None

    def send(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Reply:
        fields = urllib3.response.HTTPHeaderDict(headers)
        fields.extend(
            {entry["key"]: entry["value"] for entry in self._settings.auth_settings().values() if entry["value"]}
        )
        for name, values in self._headers.items():
            listed = values if isinstance(values, list) else [values]
            fields.extend([(name, value) for value in listed])
        try:
            reply = self._pool.request(method, self.server + path, body=body, headers=fields, redirect=False)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            # Trying again would not mend a certificate.
            kind = AinicError if "CERTIFICATE_VERIFY_FAILED" in str(error) else ApiError
            raise kind(_without_password(self._explain(error))) from None
        return Reply(reply.status, reply.data, reply.headers.get("Retry-After", ""))

    def _explain(self, error: Exception) -> str:
        if isinstance(error, urllib3.exceptions.ReadTimeoutError):
            return f"The API server did not answer in {self._timeout:g} seconds"
        if "Invalid header" in str(error):  # It would quote the token.
            return "The token has a character that HTTP does not allow, such as a line break"
        # Without the addresses of objects, so that one outage gives one message.
        cause = re.sub(r"<[^>]* at 0x\w+>[:,]? ?", "", " ".join(str(error).split()))
        return f"Cannot reach the API server{f' through the proxy {self._proxy}' if self._proxy else ''}: {cause}"


@contextlib.contextmanager
def _without_variables(names: tuple[str, ...]) -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


@contextlib.contextmanager
def _loading_kubeconfig() -> Iterator[None]:
    """Keep keys out of named files, and turn whatever goes wrong into a message that holds no secret."""
    # The client would copy each key to TMPDIR, where it stays if the process is killed.
    if not hasattr(kube_config, "_create_temp_file_with_content"):
        raise AinicError(
            "This version of the Python package kubernetes would write the kubeconfig's keys to disk, and the "
            "collection cannot keep it from that. Upgrade the collection, or install an earlier version of the package"
        )
    kube_config._create_temp_file_with_content = lambda content, *_place, **_options: f"/dev/fd/{unnamed_file(content)}"
    # The client only logs the failure of a credential plugin, and goes on as nobody.
    log = logging.handlers.BufferingHandler(capacity=100)
    log.setLevel(logging.ERROR)
    logging.getLogger().addHandler(log)
    try:
        yield
    except (ConfigException, OSError) as error:
        raise AinicError(f"The kubeconfig is unusable: {error}") from None
    except Exception as error:
        # Most other errors quote what they could not read.
        mark = getattr(error, "problem_mark", None)
        cause = f"bad YAML in line {mark.line + 1}" if mark else type(error).__name__
        raise AinicError(f"The kubeconfig is unusable: {cause}") from None
    finally:
        logging.getLogger().removeHandler(log)
    if log.buffer:
        raise AinicError(f"The kubeconfig's credential plugin failed: {excerpt(log.buffer[0].getMessage())}")


def _without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]*@", "://", text)
