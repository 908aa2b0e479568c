"""A loopback proxy before the real API server, for faults that the server cannot be made to show."""

import contextlib
import json
import select
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

HANG = "hang"
DROP_ANSWER = "forward the request and drop its answer"


def refusal(status, message="injected", **headers):
    return status, headers, json.dumps({"kind": "Status", "code": status, "message": message}).encode()


class FaultProxy:
    """`fault(method, path)` returns None to forward, HANG, DROP_ANSWER, or (status, headers, body)."""

    def __init__(self, cluster, fault, certificate="server"):
        self.requests = []
        self._closing = threading.Event()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                proxy.requests.append((self.command, self.path))
                reply = fault(self.command, self.path)
                if reply == HANG:
                    proxy._closing.wait()
                elif reply in (None, DROP_ANSWER):
                    try:
                        real = cluster.send(self.command, self.path, body and json.loads(body), cluster.token)
                        reply = reply or (real.status, {}, real.data)
                    except urllib3.exceptions.HTTPError:
                        reply = DROP_ANSWER
                if reply in (HANG, DROP_ANSWER):
                    self.close_connection = True
                    return
                status, headers, content = reply
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(content),
                    **headers,
                }.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_PATCH = do_POST = answer

            def log_message(self, *_arguments):
                pass

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.folder / f"{certificate}.crt", cluster.folder / f"{certificate}.key")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self._server.handle_error = lambda *_arguments: None  # A client that is killed leaves a broken pipe.
        self.port = self._server.server_port
        self.url = f"https://localhost:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()


@contextlib.contextmanager
def tunnel_to(port):
    """An HTTP proxy that leads every CONNECT to this loopback port. Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            with socket.create_connection(("127.0.0.1", port)) as server, contextlib.suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {server: self.connection, self.connection: server}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(2**16):
                    other[source].sendall(data)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()
