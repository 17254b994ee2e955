"""A loopback HTTP server that keeps the notifications it is sent."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOOK_SECRET = "T0kenInThePath0123456789"


class Receiver:
    """Answers with `status`, or what that returns for a document. With None it never finishes its answer."""

    def __init__(self):
        self.status = 200
        self.requests = []  # the path and headers of each, taken or not
        self.documents = []  # those that were taken
        self.url = ""

    def events(self, event):
        return [document for document in self.documents if document["event"] == event]


@contextmanager
def receiving():
    receiver, closing = Receiver(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            document = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            receiver.requests.append((self.path, self.headers))
            status = receiver.status(document) if callable(receiver.status) else receiver.status
            if status is None:
                with suppress(OSError):
                    self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                    while not closing.wait(0.05):
                        self.wfile.write(b".")
                return
            if status < 300:
                receiver.documents.append(document)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}/hook/{HOOK_SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield receiver
        finally:
            closing.set()
            server.shutdown()
