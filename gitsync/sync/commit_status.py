"""Marks a commit on the forge as pending, failed or finished, in each cluster.

`Record.posted` is "SHA STAGE" for the status last posted, and then the overtaken commits whose status
could not be settled yet. A forge takes only so many statuses for a commit, so one is posted only when
the stage changes.
"""

import logging
from collections.abc import Sequence

from gitsync.forge.api import ForgeRefusal
from gitsync.forge.client import Forge, State, connect
from gitsync.forge.context import Context
from gitsync.model.errors import GitsyncError
from gitsync.model.plan import Phase, Progress, Result
from gitsync.model.record import Pass
from gitsync.runtime.deadline import Deadline
from gitsync.sync.cluster_run import StatusPoster

log = logging.getLogger(__name__)
_SECONDS = 20
_MOST_OVERTAKEN = 5
_NO_SUCH_COMMIT = (400, 404, 422)
# Every other stage is pending.
_FINAL = {
    "synced": State.SUCCESS,
    "failed": State.FAILURE,
    "degraded": State.FAILURE,
    "reverted": State.FAILURE,
}


def poster_for(context: Context, instance: str, deadline: Deadline) -> StatusPoster:
    def post(cluster: str, entry: Pass, progress: Sequence[Progress], posted: str) -> str:
        if entry.revision is None or deadline.stop.is_set():
            return posted
        stage, description = _stage(entry, progress)
        if posted == f"{entry.revision} {stage}":
            return posted
        last, last_stage, *overtaken = posted.split() if " " in posted.strip() else ("", "")
        name = f"{instance}/{cluster}"
        try:
            forge = connect(context, Deadline(_SECONDS, deadline.stop))
            if (last, last_stage) != (entry.revision, stage):
                forge.status(entry.revision, _FINAL.get(stage, State.PENDING), name, description)
        except GitsyncError as error:
            log.warning("could not set the commit status; the next pass tries again: %s", error)
            return posted
        if last and last_stage not in _FINAL:
            overtaken.append(last)
        left = [
            sha
            for sha in overtaken
            if sha != entry.revision and not _settle(forge, sha, name, entry.revision)
        ]
        return " ".join((entry.revision, stage, *left[-_MOST_OVERTAKEN:]))

    return post


def _stage(entry: Pass, progress: Sequence[Progress]) -> tuple[str, str]:
    """A word for how far the commit has come, and the description of its status."""
    if entry.reverted:
        return "reverted", f"reverted: {entry.message}"
    if entry.result is Result.FAILED:
        return "failed", f"failed: {entry.message}"
    if failed := [seen for seen in progress if seen.phase.failed]:
        return "degraded", f"{failed[0].phase}: {_pools(failed)}: {failed[0].detail}"
    if entry.result is not Result.SYNCED:
        return entry.result.value, f"{entry.result}: {entry.message}"
    if moving := [seen for seen in progress if seen.phase is not Phase.DONE]:
        return "rolling", f"rolling out to {_pools(moving)}"
    return "synced", "applied"


def _pools(progress: Sequence[Progress]) -> str:
    others = len({seen.pool for seen in progress}) - 1
    return str(progress[0].pool) + (f" and {others} more" if others else "")


def _settle(forge: Forge, sha: str, name: str, newer: str) -> bool:
    """False if it is worth trying again."""
    try:
        forge.supersede(sha, name, f"overtaken by commit {newer[:12]} before it finished")
    except GitsyncError as error:
        log.warning("could not settle the status of commit %s: %s", sha[:12], error)
        return isinstance(error, ForgeRefusal) and error.status in _NO_SUCH_COMMIT
    return True
