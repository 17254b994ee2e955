import contextlib
import json
import logging
import queue
import select
import socket
import threading
from datetime import timedelta

import pytest
import urllib3

from gitsync.daemon.endpoints import BODY_LIMIT, Hook, serve
from gitsync.daemon.listener import WORKERS
from gitsync.daemon.loop import Clock, Loop
from gitsync.daemon.metrics import Metrics
from gitsync.model.errors import InputError
from gitsync.model.plan import Report, Result
from tests.support.waiting import until

MAIN = "refs/heads/main"
HOUR = timedelta(hours=1)
POST = b"POST /hook HTTP/1.1\r\nHost: gitsync\r\n"


class Service:
    """The endpoints of a loop whose every pass fails, and whose clock only the test moves."""

    def __init__(self, folder):
        self.secret = folder / "secret"
        self.secret.write_text("first\n")
        self.now, self.passes = 0, queue.Queue()
        self.stop, self.metrics = threading.Event(), Metrics()
        self.loop = Loop(self.one_pass, HOUR, self.stop, self.metrics, Clock(monotonic=lambda: self.now))
        self.hook = Hook("gitlab", self.secret.read_bytes, lambda: MAIN)

    def one_pass(self):
        self.passes.put("pass")
        return Report("sync", result=Result.FAILED)

    @contextlib.contextmanager
    def serving(self, request_seconds=3600):
        with serve("127.0.0.1:0", self.loop, self.metrics, self.hook, HOUR, request_seconds) as self.port:
            yield

    def request(self, path, method="GET", **options):
        return urllib3.request(
            method, f"http://127.0.0.1:{self.port}{path}", retries=False, timeout=60, **options
        )

    def push(self, token="first", ref=MAIN):
        headers = {"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": token}
        return self.request("/hook", "POST", body=json.dumps({"ref": ref}), headers=headers).status

    def connect(self, data):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(data)
        return connection

    def delivered(self, outcome):
        return self.metrics.registry.get_sample_value("gitsync_deliveries_total", {"outcome": outcome})


@pytest.fixture
def service(tmp_path):
    return Service(tmp_path)


def test_a_push_gets_in_after_a_bad_commit(service, caplog):
    caplog.set_level(logging.INFO, "gitsync")
    thread = threading.Thread(target=service.loop.run, daemon=True)
    with service.serving():
        thread.start()
        try:
            until(lambda: b'gitsync_result{result="failed"} 1' in service.request("/metrics").data, "a pass")
            assert [service.request(path).status for path in ("/healthz", "/readyz")] == [200, 200]
            assert [service.push("wrong"), service.push(ref="refs/heads/other"), service.push()] == [
                401,
                200,
                202,
            ]
            until(lambda: service.passes.qsize() == 2, "the pass for the push")
        finally:
            service.stop.set()
            thread.join(60)
    assert not thread.is_alive() and service.passes.qsize() == 2
    assert [service.delivered(outcome) for outcome in ("refused", "ignored", "fetch")] == [1, 1, 1]
    assert f"listening on 127.0.0.1:{service.port}" in caplog.messages


def test_the_secret_can_be_rotated_emptied_and_lost(service):
    with service.serving():
        service.secret.write_text("second")
        assert [service.push("first"), service.push("second")] == [401, 202]
        service.secret.write_text("\n")
        assert service.push("") == 503
        service.secret.unlink()
        assert service.push("second") == 503


def test_routes_and_a_wedged_loop(service):
    service.hook = None
    with service.serving():
        assert service.request("/hook", "POST").status == service.request("/").status == 404
        assert service.request("/metrics", "POST").status == 405
        assert service.request("/healthz", "HEAD").status == 200
        service.now = 3601
        assert [service.request(path).status for path in ("/healthz", "/readyz")] == [503, 200]


def test_requests_refused_before_their_body(service):
    cases = {
        f"Content-Length: {BODY_LIMIT + 1}": b"413",
        "Transfer-Encoding: chunked": b"411",
        "Transfer-Encoding: chunked\r\nContent-Length: 2": b"411",
        "Content-Length: -1": b"411",
        "Content-Length: many": b"400",
        "Padding: " + "x" * 33_000: b"413",
    }
    with service.serving():
        for header, status in cases.items():
            with service.connect(POST + header.encode() + b"\r\n\r\n") as connection:
                assert connection.recv(4096).split()[1] == status, header[:40]


@pytest.mark.parametrize(
    "start", [POST + b"Slow: ", POST + b"Content-Length: 1000000\r\n\r\n"], ids=["head", "body"]
)
def test_a_trickle_is_cut_off(service, start):
    with service.serving(request_seconds=0.2), service.connect(start) as connection:

        def ended():
            with contextlib.suppress(ConnectionError):
                connection.sendall(b"x")
            watch = select.poll()
            watch.register(connection, select.POLLIN)
            return watch.poll(0)

        assert until(ended, "the server to give up")
    assert service.delivered("fetch") == 0


def test_slow_clients_starve_neither_probes_nor_shutdown(service):
    def healthy():
        # Amid the crowd, a probe that the machine itself stalls is cut off like the others.
        with contextlib.suppress(urllib3.exceptions.ProtocolError):
            return service.request("/healthz").status == 200

    with contextlib.ExitStack() as connections, service.serving():
        for number in range(3 * WORKERS):
            connections.enter_context(
                service.connect([b"", POST, POST + b"Content-Length: 9\r\n\r\n"][number % 3])
            )
        assert until(healthy, "an answer to the probe")
        connections.enter_context(service.connect(POST))


def test_a_busy_port_and_a_bad_address(service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = f"127.0.0.1:{taken.getsockname()[1]}"
        cases = {busy: f"cannot listen on {busy}: Address already in use"}
        cases |= dict.fromkeys(["8080", "127.0.0.1:http", "127.0.0.1:70000", "a..b:80"], "is not HOST:PORT")
        for listen, said in cases.items():
            with pytest.raises(InputError, match=said), serve(listen, service.loop, service.metrics, None):
                pass
