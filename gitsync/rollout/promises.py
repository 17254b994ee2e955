"""What the operations of a schedule promise to each pool, as the record keeps it."""

from collections.abc import Iterator

from gitsync.model.objects import Ref
from gitsync.model.plan import Impact, Result
from gitsync.model.record import Record, Writing
from gitsync.model.tracking import Bystander, TrackedRollout
from gitsync.nodes.forecast import Forecast
from gitsync.nodes.impact import assess, forecasts
from gitsync.nodes.state import Transition
from gitsync.rollout.groups import ChangeGroup
from gitsync.rollout.intents import intent_of
from gitsync.rollout.schedule import Schedule
from gitsync.rollout.tracking import PoolWrite, tracked

_NO_FORECAST = Forecast("", "")


def last_finished(record: Record, pool: Ref) -> str:
    """The last commit that finished in a pool. A record of the first release knows only its last pass."""
    last = record.last
    if not record.cluster and last and last.result is Result.SYNCED:
        return (
            ""
            if any(each.pool == pool and not each.verdict for each in record.watches)
            else last.revision or ""
        )
    return record.behind.get(str(pool), record.finished)


def _only_repaired(schedule: Schedule) -> set[tuple[Ref, bool]]:
    """The keys of the rollouts that the round would not cause, had nobody edited anything by hand."""
    edits, draft = schedule.transition.edits, schedule.situation.draft
    if not (repairs := {ref: obj for ref, obj in edits.items() if draft.edits[ref].change.drift}):
        return set()
    rest = Transition(draft.state.edited(repairs), {r: obj for r, obj in edits.items() if r not in repairs})
    anyway = {(row.pool, row.effect.disruptive) for row in assess(rest).impact}
    return {(row.pool, row.effect.disruptive) for row in schedule.caused.impact} - anyway


def _pool_writes(schedule: Schedule) -> Iterator[PoolWrite]:
    situation, expected = schedule.situation, forecasts(schedule.transition)
    rows: dict[Ref, list[Impact]] = {}
    for row in schedule.caused.impact:
        rows.setdefault(row.pool, []).append(row)
    reaching: dict[Ref, list[ChangeGroup]] = {}
    for group in schedule.ready:
        for pool in group.pools:
            reaching.setdefault(pool, []).append(group)
    waiting = {row.pool for group, wait in schedule.waits.items() if wait for row in group.impact}
    standalone = [group for group in schedule.ready if group.refs[0].kind not in ("NodePool", "ConfigMap")]
    repaired = _only_repaired(schedule)
    for pool in {**rows, **expected}:
        # A write to any object of a standalone cluster comes near all its pools.
        groups = reaching.get(pool) or (standalone if pool.kind != "NodePool" else [])
        if not groups:
            continue
        # A ConfigMap that the pool comes to name may have been written, to no effect, long before.
        objects = (ref for group in groups for ref in (*group.refs, *group.newly_named))
        approval = next(
            filter(None, map(situation.approval_of, filter(situation.approval.covers, groups))), None
        )
        rollback = next(filter(None, map(situation.rollback_of, groups)), None)
        yield PoolWrite(
            pool=pool,
            rows=rows.get(pool, ()),
            forecast=expected.get(pool, _NO_FORECAST),
            objects=frozenset(objects),
            wave=min(group.wave for group in groups),
            revision=rollback.to if rollback else situation.draft.request.revision,
            previous=last_finished(situation.record, pool),
            whole=pool not in waiting and not any(situation.leg(group).partial for group in groups),
            partial=any(situation.leg(group).handover for group in groups),
            repairs={rolls for rolls in (True, False) if (pool, rolls) in repaired},
            paused=pool in situation.paused or any(pool in situation.to_pause(group) for group in groups),
            approval=rollback.order if rollback else approval.order if approval else None,
            rollback=rollback is not None,
        )


def promises(schedule: Schedule) -> tuple[Writing | None, list[Bystander]]:
    """What to note before the writes, and the pools to watch for a surprise after them."""
    situation, rollouts = schedule.situation, list[TrackedRollout]()
    if not schedule.ready:
        return None, situation.bystanders
    current = {each.rollout.key: each.rollout for each in situation.judged}
    bystanders = {each.pool: each for each in situation.bystanders}
    rolling = {rollout.pool for rollout in situation.unfinished if rollout.effect.disruptive}
    for write in _pool_writes(schedule):
        rollouts += tracked(write, current, situation.waves, situation.state)
        earlier = bystanders.pop(write.pool, None)
        calm = write.pool not in rolling and not any(row.effect.disruptive for row in write.rows)
        if calm and (bystander := situation.lookout.bystander(write, schedule.transition.after, earlier)):
            bystanders[write.pool] = bystander
    noted = {ref for rollout in rollouts for ref in rollout.objects}
    intents = (
        intent_of(
            edit,
            "" if edit.ref in situation.leg(group).partial or not situation.approval.grant else edit.identity,
            paused_first=edit.ref in situation.to_pause(group),
        )
        for group in schedule.ready
        for edit in situation.leg(group).edits
        if edit.ref in noted or situation.approval.covers(group)
    )
    certain = ((r.pool, r.causes) for r in schedule.caused.rows if r.certain and r.effect.disruptive)
    return Writing(tuple(intents), tuple(rollouts), tuple(dict.fromkeys(certain))), list(bystanders.values())
