"""A forward proxy on loopback. Whatever host it is asked for, it connects to that port on loopback."""

import contextlib
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers.get("Proxy-Authorization")))
        port = int(self.path.rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)) as target, contextlib.suppress(OSError):
            self.send_response(200)
            self.end_headers()
            other = {self.connection: target, target: self.connection}
            while True:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                other[source].sendall(data)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def forward_proxy():
    """It has `address`, and `asked`: the target and the Proxy-Authorization of each request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Tunnel) as server:
        server.asked, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def resolve_to_loopback(monkeypatch):
    """No name is looked up: each stands for loopback."""
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *more, **named: real("127.0.0.1", *more, **named))
