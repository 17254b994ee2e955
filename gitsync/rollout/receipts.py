"""What was promised for each pool, against what was observed."""

from collections.abc import Iterable
from dataclasses import replace

from gitsync.model.plan import Phase
from gitsync.model.tracking import Outcome, Receipt
from gitsync.nodes import evidence, health
from gitsync.nodes.state import ClusterState
from gitsync.rollout.progress import Judged

# The record keeps this much. Older receipts lose their node names first, and keep the counts.
_COMMITS, _RECEIPTS, _NODE_NAMES = 30, 2000, 20_000


def receipt_of(judged: Judged, state: ClusterState) -> Receipt:
    rollout = judged.rollout
    if rollout.effect.disruptive:
        seen = evidence.observed(rollout.pool, rollout.nodes, rollout.boots, rollout.baseline.marker, state)
    elif rollout.verified:
        nodes = rollout.nodes or tuple(health.POOLS[rollout.pool.kind].nodes(rollout.pool, state))
        seen = Outcome(rollout.effect, len(nodes), nodes, "node status")
    else:
        seen = Outcome()
    return Receipt(
        revision=rollout.revision,
        pool=rollout.pool,
        wave=rollout.wave,
        promised=Outcome(count=0) if rollout.surprise else Outcome(rollout.effect, rollout.count),
        observed=seen,
        phase=judged.phase,
        started=rollout.written,
        finished=rollout.finished,
        certain=rollout.certain,
        approval=rollout.approval,
        surprise=rollout.surprise,
        objects=rollout.objects if rollout.surprise else (),
        detail=judged.detail,
        rollback=rollout.rollback,
        rounds=rollout.rounds,
        unpaused=rollout.started,
        dismissed=judged.dismissed,
    )


def _key(receipt: Receipt) -> object:
    return receipt.pool, receipt.started, receipt.promised.effect


def with_receipts(
    receipts: tuple[Receipt, ...], judged: Iterable[Judged], state: ClusterState, *, afresh: bool = False
) -> tuple[Receipt, ...]:
    """One that is done is final, so that a later reboot is not laid at its door.

    Without `afresh`, one that has failed also stays as it is until its phase changes.
    """
    known = {_key(receipt): receipt for receipt in receipts}
    for each in (each for each in judged if not each.rollout.assumed):
        rollout = each.rollout
        old = known.get((rollout.pool, rollout.written, None if rollout.surprise else rollout.effect))
        if old is None or (old.phase is not Phase.DONE and (afresh or old.phase is not each.phase)):
            new = receipt_of(each, state)
            known[_key(new)] = new
    return _bounded(sorted(known.values(), key=lambda receipt: (-receipt.started.timestamp(), receipt.pool)))


def _bounded(receipts: list[Receipt]) -> tuple[Receipt, ...]:
    commits = list(dict.fromkeys(receipt.revision for receipt in receipts))[:_COMMITS]
    kept, room = [], _NODE_NAMES
    for receipt in (receipt for receipt in receipts[:_RECEIPTS] if receipt.revision in commits):
        room -= len(receipt.observed.nodes)
        kept.append(receipt if room >= 0 else replace(receipt, observed=replace(receipt.observed, nodes=())))
    return tuple(kept)
