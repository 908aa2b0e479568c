"""Plain JSON to and from the API server, with bounded retries, over any transport."""

from __future__ import annotations

import itertools
import json
import os
import ssl
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from .._errors import AinicError, excerpt

T = TypeVar("T")
Manifest = dict[str, Any]

PARALLEL_REQUESTS = 16
PAGE_SIZE = 500
LIST_ATTEMPTS = 3
REQUEST_ATTEMPTS = 8
ONLY_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
TRANSIENT_STATUSES = (429, 500, 502, 503, 504)
ADVICE = {
    401: "The server does not accept these credentials",
    403: "Access is denied",
    429: "The server is overloaded",
}


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: str = ""


# Takes the method, the path, the headers and the body. Raises ApiError if there is no answer.
Transport = Callable[[str, str, "dict[str, str]", "bytes | None"], Reply]


class ApiError(AinicError):
    def __init__(self, message: str, status: int | None = None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        # An earlier attempt may have been carried out although its answer was lost.
        self.follows_lost_answer = False

    @property
    def is_transient(self) -> bool:
        return self.status is None or self.status in TRANSIENT_STATUSES


def tls_context(authority: bytes | None, certificate: str | None, key: str | None, verify: bool) -> ssl.SSLContext:
    """Take the authority's certificates, and two paths. Without an authority, the system's are trusted."""
    # The default context of Python 3.13 wants an Authority Key Identifier, which older clusters lack.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authority is None:
        context.load_default_certs()
    else:
        context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
    # As for kubectl, the authority need not be a root.
    context.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0)
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate, key)
    return context


def unnamed_file(content: str | bytes) -> int:
    """A descriptor to open as /dev/fd/N. ssl reads keys only from files, and this one vanishes with the process."""
    with tempfile.TemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.seek(0)
        return os.dup(file.fileno())


class Api:
    def __init__(self, transport: Transport, patience: float) -> None:
        """A request that may succeed later is tried again for `patience` seconds."""
        self._transport = transport
        self._patience = patience
        self._last_answer = time.monotonic()
        self._outage: ApiError | None = None

    def get(self, path: str) -> Manifest:
        return self._request("GET", path, {"Accept": "application/json"}, None)

    def patch(self, path: str, body: Manifest) -> Manifest:
        headers = {"Accept": ONLY_METADATA, "Content-Type": "application/merge-patch+json"}
        return self._request("PATCH", f"{path}?fieldManager=nicfleet.ainic", headers, json.dumps(body).encode())

    def patch_status(self, path: str, body: Manifest) -> Manifest:
        # A plain merge patch would replace the list of conditions, and so delete Ready.
        headers = {"Accept": "application/json", "Content-Type": "application/strategic-merge-patch+json"}
        return self._request("PATCH", f"{path}/status?fieldManager=nicfleet.ainic", headers, json.dumps(body).encode())

    def create(self, path: str, body: Manifest) -> Manifest:
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        return self._request("POST", path, headers, json.dumps(body).encode())

    def list_all(self, path: str, reduce: Callable[[Manifest], T]) -> list[T]:
        """List in pages, keeping only what `reduce` makes of each object."""
        attempts, token = 1, None
        items: list[T] = []
        while True:
            try:
                page = self.get(f"{path}?limit={PAGE_SIZE}" + (f"&{urlencode({'continue': token})}" if token else ""))
            except ApiError as error:
                if error.status != 410 or attempts == LIST_ATTEMPTS:
                    raise
                attempts, token, items = attempts + 1, None, []
                continue
            items.extend(map(reduce, page["items"] or []))
            token = page["metadata"].get("continue")
            if not token:
                return items

    def _request(self, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Manifest:
        # Fail at once during an outage, so that each Node does not wait out its own retries.
        if self._outage and time.monotonic() - self._last_answer > 2 * self._patience:
            raise self._outage
        deadline = time.monotonic() + self._patience
        lost_answer = False
        for attempt in itertools.count(1):
            try:
                manifest = _parse(self._transport(method, path, headers, body))
                break
            except ApiError as error:
                error.follows_lost_answer = lost_answer
                if not error.is_transient:
                    self._last_answer = time.monotonic()
                    raise
                pause = max(error.retry_after, min(2**attempt / 8, 8))
                if attempt == REQUEST_ATTEMPTS or time.monotonic() + pause > deadline:
                    self._outage = error
                    raise
                lost_answer = lost_answer or error.status != 429
                time.sleep(pause)
        self._last_answer = time.monotonic()
        return manifest


def _parse(reply: Reply) -> Manifest:
    try:
        manifest = json.loads(reply.body)
    except ValueError:
        manifest = None
    is_kubernetes = isinstance(manifest, dict) and "kind" in manifest
    if is_kubernetes and reply.status < 300:
        return dict(manifest)
    text = excerpt(manifest.get("message") if is_kubernetes else reply.body[:100].decode(errors="replace").strip())
    if reply.status < 300:
        raise ApiError(f"What answers is not a Kubernetes API server, as its reply is not JSON of one: {text}")
    message = f"{ADVICE.get(reply.status, 'The API server refused')} (HTTP {reply.status}): {text}"
    raise ApiError(message, reply.status, int(reply.retry_after) if reply.retry_after.isdecimal() else 0)
