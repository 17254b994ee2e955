"""An http:// or https:// destination, which gets each notification as one JSON document."""

from datetime import UTC

import requests

from gitsync.model.notice import Notification
from gitsync.model.objects import Object
from gitsync.model.version import VERSION
from gitsync.notify import wording
from gitsync.notify.destination import SEND_SECONDS, Destination, Undelivered
from gitsync.runtime import tls
from gitsync.runtime.http import new_session
from gitsync.runtime.secrets import redact

_FORMAT = 1
# The errors' own words quote the URL. The first that fits counts.
_CAUSES = (
    (requests.exceptions.SSLError, "TLS failed; for a private CA, set SSL_CERT_FILE"),
    (requests.exceptions.ProxyError, "the proxy refused, or could not be reached"),
    (requests.Timeout, "it did not answer in time"),
    (requests.ConnectionError, "it could not be reached"),
)


class JsonPost(Destination):
    def __init__(self, url: str, name: str) -> None:
        """Raises ValueError."""
        super().__init__(url, name)
        requests.Request("POST", url).prepare()

    def send(self, cluster: str, notification: Notification) -> None:
        try:
            with (
                new_session(self._url, tls.trusting(None)) as session,
                session.post(
                    self._url,
                    json=_document(cluster, notification),
                    headers={"User-Agent": f"gitsync/{VERSION}"},
                    timeout=SEND_SECONDS * 2,  # the caller has stopped waiting by then
                    allow_redirects=False,
                    stream=True,
                ) as response,
            ):
                status = response.status_code
        except (OSError, ValueError) as error:
            causes = (cause for kind, cause in _CAUSES if isinstance(error, kind))
            raise Undelivered(next(causes, type(error).__name__)) from None
        if status >= 300:
            hint = ", and redirects are not followed" if status < 400 else ""
            raise Undelivered(f"it answered HTTP {status}{hint}")


def _document(cluster: str, notification: Notification) -> Object:
    return {
        "version": _FORMAT,
        "id": f"{notification.id}-{redact(cluster)}",
        "time": f"{notification.time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "event": notification.event.value,
        "cluster": redact(cluster),
        "revision": notification.revision,
        "text": f"{wording.title(cluster, notification)}\n{wording.body(notification)}",
        "commands": wording.commands(notification),
    }
