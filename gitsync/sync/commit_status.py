"""Marks a commit on the forge as applied, pending or failed, in each cluster."""

import logging

from gitsync.forge.client import State, connect
from gitsync.forge.context import Context
from gitsync.model.errors import GitsyncError
from gitsync.model.plan import Result
from gitsync.model.record import Pass
from gitsync.runtime.deadline import Deadline
from gitsync.sync.cluster_run import Notifier

log = logging.getLogger(__name__)
_SECONDS = 20
_STATES = {Result.SYNCED: State.SUCCESS, Result.FAILED: State.FAILURE}


def notifier_for(context: Context, instance: str, deadline: Deadline) -> Notifier:
    def post(cluster: str, entry: Pass, posted: str) -> str:
        # A forge takes only so many statuses for one commit, so each is posted once.
        news = f"{entry.revision} {entry.result}"
        if entry.revision is None or news == posted or deadline.stop.is_set():
            return posted
        text = "applied" if entry.result is Result.SYNCED else f"{entry.result}: {entry.message}"
        try:
            forge = connect(context, Deadline(_SECONDS, deadline.stop))
            forge.status(
                entry.revision, _STATES.get(entry.result, State.PENDING), f"{instance}/{cluster}", text
            )
        except GitsyncError as error:
            log.warning("could not set the commit status; the next pass tries again: %s", error)
            return posted
        older, _, result = posted.partition(" ")
        if older not in ("", entry.revision) and result not in _STATES:
            try:
                forge.supersede(older, f"{instance}/{cluster}")
            except GitsyncError as error:
                log.warning("could not settle the status of commit %s: %s", older[:12], error)
        return news

    return post
