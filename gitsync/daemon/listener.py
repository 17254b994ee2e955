"""An HTTP server for a WSGI application, whose workers no slow client can keep."""

import contextlib
import logging
import os
import re
import socket
import threading
import time
from collections.abc import Iterator
from wsgiref.types import WSGIApplication

from cheroot.server import HTTPConnection
from cheroot.wsgi import Server

from gitsync.model.errors import InputError

log = logging.getLogger(__name__)

WORKERS = 16
_CROWDED_SECONDS = 0.5  # under the second that a kubelet probe waits by default
_GLANCE = 0.1


class _Connection(HTTPConnection):
    server: "_Server"

    def close(self) -> None:
        self.server.forget(self)  # first, or a cut could hit whatever reuses the descriptor
        super().close()


class _Server(Server):
    """cheroot's timeout is per read, so a trickle would outlast it. This one times the whole request."""

    ConnectionClass = _Connection
    max_request_header_size = 32 * 1024
    keep_alive_conn_limit = 0
    expiration_interval = _GLANCE

    def __init__(self, address: tuple[str, int], app: WSGIApplication) -> None:
        super().__init__(address, app, numthreads=WORKERS, server_name="gitsync", request_queue_size=128)
        self._accepted: dict[HTTPConnection, float] = {}
        self._accepted_lock = threading.Lock()

    def process_conn(self, conn: HTTPConnection) -> None:
        with self._accepted_lock:
            self._accepted[conn] = time.monotonic()
        super().process_conn(conn)

    def forget(self, conn: HTTPConnection) -> None:
        with self._accepted_lock:
            self._accepted.pop(conn, None)

    def cut_off(self, seconds: float) -> None:
        """End the input of connections older than `seconds`, and of younger ones while others queue.

        What has arrived can still be read and answered, so a complete request loses nothing by queueing.
        """
        with self._accepted_lock:
            if len(self._accepted) > WORKERS:
                seconds = min(seconds, _CROWDED_SECONDS)
            for conn, accepted in self._accepted.items():
                if time.monotonic() - accepted >= seconds:
                    with contextlib.suppress(OSError):
                        conn.socket.shutdown(socket.SHUT_RD)

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        # Mostly clients that hung up or sent nonsense, which anyone who reaches the port can do.
        log.debug("%s", msg, exc_info=traceback)


@contextlib.contextmanager
def listening(listen: str, app: WSGIApplication, request_seconds: float) -> Iterator[int]:
    """Serve `app` in the background, and give the port. A request has `request_seconds` to arrive."""
    host, port = _address(listen)
    server = _Server((host, port), app)
    try:
        server.prepare()
    except OSError as error:
        code = re.search(r"\[Errno (\d+)\]", str(error))  # cheroot keeps only the text of the error
        raise InputError(
            f"cannot listen on {listen}: {os.strerror(int(code[1])) if code else 'no such address'}",
            "stop what uses the port, or pass another --listen",
            rule="listen-failed",
        ) from None
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_GLANCE):
            server.cut_off(request_seconds if server.ready else 0)  # stopping waits for no client

    threads = [threading.Thread(target=target, daemon=True) for target in (server.serve, watch)]
    for thread in threads:
        thread.start()
    try:
        port = int(server.bind_addr[1])
        log.info("listening on %s:%d", f"[{host}]" if ":" in host else host, port)
        yield port
    finally:
        server.stop()
        done.set()
        for thread in threads:
            thread.join()


def _address(listen: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|((?:[\w-]{1,63}\.?)*+)):([0-9]{1,5})", listen, re.ASCII)
    if not found or int(found[3]) > 65535:
        raise InputError(
            f"--listen {listen!r} is not HOST:PORT",
            "write it like 0.0.0.0:8080 or [::]:8080",
            rule="listen-failed",
        )
    return found[1] or found[2] or "0.0.0.0", int(found[3])
