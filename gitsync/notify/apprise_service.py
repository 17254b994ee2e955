"""A destination that Apprise knows: Slack, Teams, PagerDuty, mail and others. It is an optional extra."""

import logging

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType

from gitsync.model.notice import Event, Notification
from gitsync.notify import wording
from gitsync.notify.destination import Destination, Undelivered

# Everything else is a failure. Services turn this into a colour or a severity.
_TYPES = {
    Event.FINISHED: NotifyType.SUCCESS,
    Event.NEEDS_APPROVAL: NotifyType.WARNING,
    Event.REVERTED: NotifyType.WARNING,
}


class AppriseService(Destination):
    def __init__(self, url: str, name: str) -> None:
        """Raises ValueError."""
        super().__init__(url, name)
        logging.getLogger("apprise").disabled = True  # it quotes URLs and answers
        # With a timeout of its own, Apprise sends from a thread that would keep the process from ending.
        self._asset = AppriseAsset(
            app_id="gitsync", app_desc="gitsync", async_mode=False, service_timeout=0, http_redirects=False
        )
        if not Apprise.instantiate(url, self._asset):
            raise ValueError

    def send(self, cluster: str, notification: Notification) -> None:
        # A service keeps state while it sends, and clusters deliver side by side, so each gets its own.
        apprise = Apprise(asset=self._asset)
        apprise.add([self._url])
        sent = apprise.notify(
            wording.body(notification),
            wording.title(cluster, notification),
            _TYPES.get(notification.event, NotifyType.FAILURE),
            NotifyFormat.TEXT,
        )
        if not sent:
            raise Undelivered("Apprise could not deliver it; `apprise -vv -b test URL` shows why")
