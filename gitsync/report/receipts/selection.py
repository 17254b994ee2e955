"""Which receipts of the records `report` shows."""

from collections.abc import Sequence
from dataclasses import replace

from gitsync.model.status import Status
from gitsync.model.tracking import Receipt


def revisions(statuses: Sequence[Status]) -> list[str]:
    """The commits that the records know of; first those with a rollout, newest first."""
    receipts = sorted((each for s in statuses for each in s.receipts), key=lambda r: r.started, reverse=True)
    passes = (each for s in statuses if s.record for each in (s.record.last, *s.record.history) if each)
    return [*dict.fromkeys(filter(None, [*(r.revision for r in receipts), *(p.revision for p in passes)]))]


def of_commit(statuses: Sequence[Status], revision: str) -> list[Status]:
    return [replace(s, receipts=tuple(r for r in s.receipts if r.revision == revision)) for s in statuses]


def latest(statuses: Sequence[Status]) -> list[Status]:
    """Only the rollouts of the latest commit that has any, and the rollbacks that followed them."""
    forward = [each for status in statuses for each in status.receipts if not each.rollback]
    if not forward:
        return list(statuses)
    revision = max(forward, key=lambda each: each.started).revision
    began = min(each.started for each in forward if each.revision == revision)

    def wanted(receipt: Receipt) -> bool:
        return receipt.started >= began if receipt.rollback else receipt.revision == revision

    return [replace(status, receipts=tuple(filter(wanted, status.receipts))) for status in statuses]


def rollouts(status: Status) -> list[Receipt]:
    """Oldest first. A surprise is told as one with the re-tune that was promised in its place."""
    calm = {
        (r.pool, r.started): r
        for r in status.receipts
        if r.promised.effect and not r.promised.effect.disruptive
    }
    surprising = {(each.pool, each.started) for each in status.receipts if each.surprise}
    found = []
    for each in status.receipts:
        promise = calm.get(key := (each.pool, each.started))
        if each.surprise and promise:
            found.append(
                replace(each, promised=promise.promised, certain=promise.certain, approval=promise.approval)
            )
        elif not (each is promise and key in surprising):
            found.append(each)
    return sorted(
        found, key=lambda each: (each.started, each.pool, each is calm.get((each.pool, each.started)))
    )
