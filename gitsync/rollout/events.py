"""What people should hear of after a pass, and the command to run next."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from gitsync.model.notice import Event, Notice
from gitsync.model.plan import Result
from gitsync.model.record import Pass, Record
from gitsync.model.words import listed
from gitsync.rollout.outcome import APPROVABLE, rollback_text, rollback_waits
from gitsync.rollout.progress import Judged
from gitsync.rollout.schedule import Schedule

# That a commit has finished is no news later than this after its last rollout or write.
_NEWS = timedelta(hours=24)


def _of_pools(judged: Sequence[Judged], where: str) -> Iterator[Notice]:
    for each in judged:
        rollout = each.rollout
        key, revision = (
            f"{rollout.pool} {rollout.effect} {rollout.written.isoformat()}",
            rollout.revision or None,
        )
        wave = f" in wave {rollout.wave}" if rollout.wave else ""
        if each.phase.failed:
            text = f"{rollout.pool}{wave} is {each.phase}: {each.detail}"
            yield Notice(Event.DEGRADED, key, revision, text, f"gitsync status{where}")
        if rollout.surprise and not each.dismissed:
            text = f"{rollout.pool}{wave} rolls unpredicted after a write to {listed(rollout.objects)}"
            command = f"gitsync report {rollout.revision[:12]}{where}"
            yield Notice(Event.SURPRISE, key, revision, f"{text}: {rollout.surprise}", command)


def _of_schedule(schedule: Schedule, revision: str | None, where: str) -> Iterator[Notice]:
    situation = schedule.situation
    asking = [wait.reason for wait in schedule.waits.values() if wait and wait.code in APPROVABLE]
    if asking or (situation.wrong_cluster and situation.needs_approval):
        digest, text = situation.approval.digest, next(iter(asking), situation.wrong_cluster or "")
        yield Notice(Event.NEEDS_APPROVAL, digest, revision, text, f"gitsync approve {digest}{where}")
    for rollback in situation.rollbacks:
        unavailable = rollback.to in situation.draft.request.unavailable
        if unavailable or not rollback_waits(rollback, schedule):
            key = f"{rollback.to} {rollback.order.time.isoformat()}"
            text, event = rollback_text(rollback, schedule), Event.FAILED if unavailable else Event.REVERTED
            yield Notice(event, key, revision, text, f"gitsync report{where}")


def _finished(entry: Pass, record: Record, judged: Sequence[Judged], where: str) -> Iterator[Notice]:
    wrote = [each.time for each in record.history if each.revision == entry.revision and each.changes]
    ended = [each.finished for each in record.receipts if each.revision == entry.revision and each.finished]
    recent = any(entry.time - time < _NEWS for time in (*wrote, *ended))
    # A pool that is unwell for a while after it has finished does not make the commit finish again.
    if entry.result is Result.SYNCED and recent and all(each.rollout.verdict for each in judged):
        text = f"commit {(entry.revision or '')[:12]} has finished: {entry.subject}"
        yield Notice(Event.FINISHED, entry.revision or "", entry.revision, text, f"gitsync report{where}")


def notices(
    entry: Pass, record: Record, schedule: Schedule | None, judged: Sequence[Judged], where: str
) -> list[Notice]:
    """All that is true now. `where` is the flag that names the cluster in a command."""
    found = [*_of_pools(judged, where), *_finished(entry, record, judged, where)]
    if entry.result is Result.FAILED:
        key = entry.revision or ""
        return [Notice(Event.FAILED, key, entry.revision, entry.message, f"gitsync status{where}"), *found]
    return [*found, *(_of_schedule(schedule, entry.revision, where) if schedule else ())]
