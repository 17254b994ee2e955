"""What the loop answers over HTTP: webhook deliveries, probes and metrics."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIEnvironment

from gitsync.daemon.listener import listening
from gitsync.daemon.loop import Loop
from gitsync.daemon.metrics import CONTENT_TYPE, Metrics
from gitsync.forge.webhooks import Delivery, DeliveryOutcome, read_delivery
from gitsync.model.durations import format_duration
from gitsync.model.errors import GitsyncError

log = logging.getLogger(__name__)

# Strangers can fill this once per worker. A larger push is left to the next poll.
BODY_LIMIT = 5 * 2**20


@dataclass(frozen=True)
class Hook:
    """The settings of the webhook.

    `secret` is called for each delivery, so it can be rotated. White space around it does not count.

    `ref` gives the full name of the ref being followed, or None to let any push trigger a pass.
    """

    forge: str
    secret: Callable[[], bytes]
    ref: Callable[[], str | None]


def serve(
    listen: str,
    loop: Loop,
    metrics: Metrics,
    hook: Hook | None,
    patience: timedelta = timedelta(minutes=15),
    request_seconds: float = 10,
) -> AbstractContextManager[int]:
    """Serve until the block ends, and give the port. /healthz fails once a pass has outlasted `patience`."""
    return listening(listen, _Endpoints(loop, metrics, hook, patience), request_seconds)


@dataclass(frozen=True)
class _Endpoints:
    loop: Loop
    metrics: Metrics
    hook: Hook | None
    patience: timedelta

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        path, method = environ["PATH_INFO"], environ["REQUEST_METHOD"]
        allowed = ("POST",) if path == "/hook" else ("GET", "HEAD")
        headers = {"Content-Type": "text/plain; charset=utf-8"}
        if path not in ("/hook", "/healthz", "/readyz", "/metrics") or (path == "/hook" and not self.hook):
            status, text = HTTPStatus.NOT_FOUND, "not found\n"
        elif method not in allowed:
            headers["Allow"] = ", ".join(allowed)
            status, text = HTTPStatus.METHOD_NOT_ALLOWED, f"use {allowed[0]}\n"
        elif path == "/hook" and self.hook:
            delivery = self._deliver(self.hook, environ)
            status, text = delivery.status, f"{delivery.reason}\n"
        elif path == "/metrics":
            headers["Content-Type"] = CONTENT_TYPE
            status, text = HTTPStatus.OK, self.metrics.render().decode()
        elif path == "/healthz" and (silence := self.loop.silence()) > self.patience:
            status, text = HTTPStatus.SERVICE_UNAVAILABLE, f"stuck for {format_duration(silence)}\n"
        else:  # ready whatever the last pass found, since the push that fixes a bad commit must get in
            status, text = HTTPStatus.OK, "ok\n"
        body = text.encode()
        start_response(
            f"{status.value} {status.phrase}", [*headers.items(), ("Content-Length", str(len(body)))]
        )
        return [] if method == "HEAD" else [body]

    def _deliver(self, hook: Hook, environ: WSGIEnvironment) -> Delivery:
        delivery = _receive(hook, environ)
        if delivery.outcome is DeliveryOutcome.FETCH:
            self.loop.trigger()
        self.metrics.delivered(delivery.outcome)
        level = logging.WARNING if delivery.outcome is DeliveryOutcome.REFUSED else logging.DEBUG
        log.log(
            level, "delivery from %s: %d, %s", environ.get("REMOTE_ADDR"), delivery.status, delivery.reason
        )
        return delivery


def _receive(hook: Hook, environ: WSGIEnvironment) -> Delivery:
    length = environ.get("CONTENT_LENGTH", "")
    if "HTTP_TRANSFER_ENCODING" in environ or not length.isdecimal():
        return Delivery(
            HTTPStatus.LENGTH_REQUIRED, "a delivery needs a Content-Length, and cannot be chunked"
        )
    if int(length) > BODY_LIMIT:
        return Delivery(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is over {BODY_LIMIT // 2**20} MiB")
    try:
        body = environ["wsgi.input"].read(int(length))
    except OSError:
        body = b""
    if len(body) < int(length):
        return Delivery(HTTPStatus.REQUEST_TIMEOUT, "the body did not arrive in time")
    try:
        secret = hook.secret().strip()
    except (OSError, GitsyncError) as error:
        log.error("cannot read the webhook secret: %s", error)
        return Delivery(HTTPStatus.SERVICE_UNAVAILABLE, "the webhook secret cannot be read")
    headers = {key[5:].replace("_", "-"): value for key, value in environ.items() if key.startswith("HTTP_")}
    return read_delivery(hook.forge, headers, body, secret, hook.ref(), time.time())
