"""What people should hear of after a pass, and the command to run next."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from gitsync.model.control import Rollback
from gitsync.model.notice import Event, Notice
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect, Result
from gitsync.model.record import Pass, Record
from gitsync.model.words import listed
from gitsync.rollout.outcome import APPROVABLE, rollback_text, rollback_waits
from gitsync.rollout.progress import Judged
from gitsync.rollout.schedule import Schedule

# That a commit has finished is no news later than this after its last rollout or write.
_NEWS = timedelta(hours=24)


def _key(pool: Ref, effect: Effect | None, written: datetime) -> str:
    return f"{pool} {effect} {written.isoformat()}"


def _named(pool: Ref, wave: str) -> str:
    return f"{pool} in wave {wave}" if wave else str(pool)


def _of_pools(judged: Sequence[Judged], where: str) -> Iterator[Notice]:
    for each in judged:
        rollout = each.rollout
        key, revision = _key(rollout.pool, rollout.effect, rollout.written), rollout.revision or None
        pool = _named(rollout.pool, rollout.wave)
        if each.phase.failed:
            text = f"{pool} is {each.phase}: {each.detail}"
            yield Notice(Event.DEGRADED, key, revision, text, f"gitsync status{where}")
        if rollout.surprise and not each.dismissed:
            text = f"{pool} rolls unpredicted after a write to {listed(rollout.objects)}"
            command = f"gitsync report {rollout.revision[:12]}{where}"
            yield Notice(Event.SURPRISE, key, revision, f"{text}: {rollout.surprise}", command)


def _undone(record: Record, rollbacks: Sequence[Rollback], where: str) -> Iterator[Notice]:
    """The pass that finds a failure may also undo it, and then only its receipt is left."""
    blamed = {(pool, rollback.blamed) for rollback in rollbacks for pool in rollback.pools}
    latest = {each.pool: each for each in reversed(record.receipts) if (each.pool, each.revision) in blamed}
    for each in (each for each in latest.values() if each.phase.failed):
        key = _key(each.pool, each.promised.effect, each.started)
        text = f"{_named(each.pool, each.wave)} is {each.phase}: {each.detail}"
        yield Notice(Event.DEGRADED, key, each.revision, text, f"gitsync status{where}")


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
            yield Notice(
                event, key, revision, text, f"gitsync {'status' if unavailable else 'report'}{where}"
            )


def _finished(entry: Pass, record: Record, judged: Sequence[Judged], where: str) -> Iterator[Notice]:
    wrote = [each.time for each in record.history if each.revision == entry.revision and each.changes]
    ended = [each.finished for each in record.receipts if each.revision == entry.revision and each.finished]
    # A revert in Git ends a rollback, and writes nothing.
    freed = [
        new.time for new, old in pairwise(record.history) if new.revision == entry.revision and old.reverted
    ]
    recent = any(entry.time - time < _NEWS for time in (*wrote, *ended, *freed))
    # A pool that is unwell for a while after it has finished does not make the commit finish again.
    if entry.result is Result.SYNCED and recent and all(each.rollout.verdict for each in judged):
        text = f"commit {(entry.revision or '')[:12]} has finished: {entry.subject}"
        yield Notice(Event.FINISHED, entry.revision or "", entry.revision, text, f"gitsync report{where}")


def notices(
    entry: Pass, record: Record, schedule: Schedule | None, judged: Sequence[Judged], where: str
) -> list[Notice]:
    """All that is true now. `where` is the flag that names the cluster in a command."""
    undone = _undone(record, schedule.situation.rollbacks, where) if schedule else ()
    found = [*undone, *_of_pools(judged, where), *_finished(entry, record, judged, where)]
    if entry.result is Result.FAILED:
        key = entry.revision or ""
        return [Notice(Event.FAILED, key, entry.revision, entry.message, f"gitsync status{where}"), *found]
    return [*found, *(_of_schedule(schedule, entry.revision, where) if schedule else ())]
