"""Sends what an outbox holds to every destination that lacks it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from gitsync.model.errors import GitsyncError, Stopped
from gitsync.model.notice import Notification, Outbox
from gitsync.notify.destination import SEND_SECONDS, Destination, Undelivered
from gitsync.runtime.deadline import Deadline

log = logging.getLogger(__name__)
_CLUSTER_SECONDS = 30
_HOURS_TRIED = 24


class Notifier:
    """Delivers for all clusters of one pass, so that a receiver that hangs is waited for only once."""

    def __init__(self, destinations: Sequence[Destination], seconds: float = SEND_SECONDS) -> None:
        self.destinations, self._seconds = destinations, seconds
        self._hanging: set[str] = set()

    def deliver(
        self, cluster: str, outbox: Outbox, save: Callable[[Outbox], None], deadline: Deadline
    ) -> None:
        """Calls `save` after each delivery. A failure, of `save` too, is a warning and no error."""
        try:
            if (fresh := _without_expired(cluster, outbox)) != outbox:
                save(fresh)
            if fresh.pending:
                self._send_all(cluster, fresh, save, deadline)
        except GitsyncError as error:
            log.warning("could not record a notification, so it may be sent again: %s", error.cause)

    def _send_all(
        self, cluster: str, outbox: Outbox, save: Callable[[Outbox], None], deadline: Deadline
    ) -> None:
        # The rest of the time is for saving.
        sending = Deadline(min(_CLUSTER_SECONDS, deadline.remaining() * 2 / 3), deadline.stop)
        everyone = {destination.digest for destination in self.destinations}
        failures: dict[str, str] = {}
        for notification in outbox.pending:
            for destination in self.destinations:
                if destination.digest in notification.delivered:
                    continue
                try:
                    self._send(destination, cluster, notification, sending)
                except Undelivered as error:
                    failures.setdefault(destination.name, str(error))
                    continue
                notification = replace(notification, delivered=(*notification.delivered, destination.digest))
                save(outbox := _updated(outbox, notification, everyone))
            # The one destination that lacked it may have been taken out of the file.
            if (settled := _updated(outbox, notification, everyone)) != outbox:
                save(outbox := settled)
        for name, why in failures.items():
            log.warning(
                "could not notify %s about cluster %s; the next pass tries again: %s", name, cluster, why
            )

    def _send(
        self, destination: Destination, cluster: str, notification: Notification, sending: Deadline
    ) -> None:
        if destination.digest in self._hanging:
            raise Undelivered("it did not answer in time")
        if sending.stop.is_set() or not (seconds := min(self._seconds, sending.remaining())):
            raise Undelivered("the pass has no time left")
        try:
            Deadline(seconds, sending.stop).call(
                partial(destination.send, cluster, notification), "notifying"
            )
        except Stopped:
            if seconds == self._seconds:
                self._hanging.add(destination.digest)
            raise Undelivered("it did not answer in time") from None
        except Undelivered:
            raise
        except Exception as error:  # a library's own error, whose words may quote the URL
            raise Undelivered(type(error).__name__) from None


def _updated(outbox: Outbox, notification: Notification, everyone: set[str]) -> Outbox:
    done = everyone <= set(notification.delivered)
    pending = (notification if other.id == notification.id else other for other in outbox.pending)
    return replace(outbox, pending=tuple(n for n in pending if not (done and n is notification)))


def _without_expired(cluster: str, outbox: Outbox) -> Outbox:
    oldest = datetime.now(UTC) - timedelta(hours=_HOURS_TRIED)
    for old in (notification for notification in outbox.pending if notification.time < oldest):
        text = "gave up on a `%s` notification about cluster %s after %d hours: %s"
        log.warning(text, old.event, cluster, _HOURS_TRIED, old.lines[0])
    if outbox.dropped:
        log.warning(
            "gave up on %d older notifications about cluster %s: too many waited", outbox.dropped, cluster
        )
    return replace(outbox, pending=tuple(n for n in outbox.pending if n.time >= oldest), dropped=0)
