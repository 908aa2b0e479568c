"""Plain JSON over kubernetes.core's client, with time-outs and bounded retries."""

from __future__ import annotations

import itertools
import json
import os
import re
import signal
import time
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client

from .._errors import AinicError, excerpt
from .credentials import Credentials

try:
    from urllib3.exceptions import HTTPError
except ImportError:
    pass  # The module reports the missing `kubernetes` package, which brings it.

T = TypeVar("T")

PARALLEL_REQUESTS = 16
PAGE_SIZE = 500
LIST_ATTEMPTS = 3
CONNECT_ATTEMPTS = 3
REQUEST_ATTEMPTS = 8
ONLY_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
PASSING_STATUSES = (429, 500, 502, 503, 504)
ADVICE = {
    401: "The server does not accept these credentials",
    403: "Access is denied",
    429: "The server is overloaded",
}


class ApiError(AinicError):
    def __init__(self, message: str, status: int | None = None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        # An earlier attempt may have been carried out although its answer was lost.
        self.follows_lost_answer = False

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in PASSING_STATUSES


class Api:
    def __init__(self, module: Any, credentials: Credentials, timeout: float) -> None:
        self._timeout = timeout
        self._last_answer = time.monotonic()
        self._outage: ApiError | None = None
        self._client = self._retry(lambda: self._connect(module, credentials), CONNECT_ATTEMPTS)
        self.server = _without_password(self._client.configuration.host)
        # urllib3 would retry by itself, sleep for any Retry-After, and keep too few connections.
        pools = self._client.client.rest_client.pool_manager
        pools.connection_pool_kw.update(retries=False, maxsize=PARALLEL_REQUESTS)
        pools.clear()

    def get(self, path: str, **query: Any) -> dict:
        return self._request("GET", path, **query)

    def patch(self, path: str, body: dict) -> None:
        options = {"content_type": "application/merge-patch+json", "field_manager": "nicfleet.ainic"}
        self._request("PATCH", path, body=body, header_params={"Accept": ONLY_METADATA}, **options)

    def list_all(self, path: str, reduce: Callable[[dict], T]) -> list[T]:
        """List in pages, keeping only what `reduce` makes of each object."""
        attempts, token = 1, None
        items: list[T] = []
        while True:
            try:
                page = self.get(path, limit=PAGE_SIZE, _continue=token)
            except ApiError as error:
                if error.status != 410 or attempts == LIST_ATTEMPTS:
                    raise
                attempts, token, items = attempts + 1, None, []
                continue
            items.extend(map(reduce, page["items"]))
            token = page["metadata"].get("continue")
            if not token:
                return items

    def _connect(self, module: Any, credentials: Credentials) -> Any:
        def give_up(*_signal: object) -> None:
            raise _Deadline

        # get_api_client talks to the server with no time-out.
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, self._timeout)
        try:
            # Client 34.1 reads the proxy from the environment and forgets its exceptions.
            no_proxy = os.getenv("K8S_AUTH_NO_PROXY") or os.getenv("no_proxy") or os.getenv("NO_PROXY")
            return get_api_client(module, kubeconfig=credentials.kubeconfig, no_proxy=no_proxy).client
        except _Deadline:
            raise ApiError(f"The API server did not answer in {self._timeout:g} seconds") from None
        except Exception as error:
            raise _as_api_error(error) or AinicError(_describe_bad_kubeconfig(error)) from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _request(self, method: str, path: str, **params: Any) -> dict:
        def send() -> dict:
            timeouts = (self._timeout, self._timeout)
            try:
                body = self._client.request(method, path, serialize=False, _request_timeout=timeouts, **params).data
            except Exception as error:
                raise _as_api_error(error) or error from None
            try:
                return dict(json.loads(body))
            except (ValueError, TypeError):
                raise ApiError(f"The API server's reply is not JSON: {excerpt(body, 100)}") from None

        # Or each of thousands of Nodes would wait out its own retries.
        if self._outage and time.monotonic() - self._last_answer > 2 * self._timeout:
            raise self._outage
        return self._retry(send, REQUEST_ATTEMPTS)

    def _retry(self, call: Callable[[], T], attempts: int) -> T:
        deadline = time.monotonic() + self._timeout
        lost_answer = False
        for attempt in itertools.count(1):
            try:
                result = call()
            except ApiError as error:
                error.follows_lost_answer = lost_answer
                if not error.may_pass:
                    self._last_answer = time.monotonic()
                    raise
                pause = max(error.retry_after, min(2**attempt / 8, 8))
                if attempt == attempts or time.monotonic() + pause > deadline:
                    self._outage = error
                    raise
                lost_answer = lost_answer or error.status != 429
                time.sleep(pause)
            else:
                break
        self._last_answer = time.monotonic()
        return result


class _Deadline(BaseException):
    """Not an Exception, which the client would catch and retry."""


def _without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]*@", "://", text)


def _as_api_error(error: Exception) -> ApiError | None:
    status = getattr(error, "status", None)
    if status:
        try:
            reason = json.loads(getattr(error, "body", ""))["message"]
        except (ValueError, LookupError, TypeError):
            reason = getattr(error, "reason", "")
        wait = str((getattr(error, "headers", None) or {}).get("Retry-After", ""))
        message = f"{ADVICE.get(status, 'The API server refused')} (HTTP {status}): {excerpt(reason)}"
        return ApiError(message, status, int(wait) if wait.isdecimal() else 0)
    if status == 0 or isinstance(error, (HTTPError, ConnectionError)):
        # Without addresses of objects and the path, so that one outage gives one message.
        cause = re.sub(r"<[^>]* at 0x\w+>[:,]? ?|with url: \S+ ", "", " ".join(str(error).split()))
        return ApiError(f"Cannot reach the API server: {_without_password(cause)}")
    return None


def _describe_bad_kubeconfig(error: Exception) -> str:
    # Most errors quote what they could not read, which may be a secret.
    if type(error).__name__ == "CoreException" or isinstance(error, OSError):
        return f"The kubeconfig is unusable: {str(error).partition('Could not create API client: ')[2] or error}"
    asked_server = any(frame.name == "create_api_client" for frame in traceback.extract_tb(error.__traceback__))
    if asked_server and not isinstance(error, ValueError):
        return "What answers at the kubeconfig's address is not a Kubernetes API server"
    mark = getattr(error, "problem_mark", None)
    return f"The kubeconfig is unusable: {f'bad YAML in line {mark.line + 1}' if mark else type(error).__name__}"
