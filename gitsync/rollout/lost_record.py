"""What to assume when the record is lost: any pool that gitsync tunes may have a rollout under way."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from gitsync.diff.draft import Draft
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect
from gitsync.model.record import Record
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.nodes import health
from gitsync.nodes.hosted.content import named
from gitsync.nodes.hosted.pool import in_place
from gitsync.nodes.standalone import model as standalone


def _pools(marked: Collection[Ref], draft: Draft) -> Iterator[Ref]:
    if any(ref.kind in standalone.KINDS for ref in marked):
        yield from draft.state.all("MachineConfigPool")
    for ref, pool in draft.state.all("NodePool").items():
        if ref in draft.request.desired.objects or any(each in marked for each in named(ref, pool)):
            yield ref


def record_of(draft: Draft) -> Record:
    """The cluster's record, or a new one that lists the objects with gitsync's mark."""
    record, found = draft.live.record or Record(), draft.comparison.recovered
    name = draft.request.cluster.name
    return replace(record, objects=found, cluster=name, unseen=tuple(health.POOLS)) if found else record


def still_unseen(record: Record, draft: Draft) -> tuple[str, ...]:
    return tuple(kind for kind in record.unseen if kind in draft.live.unknown)


def assumed_rollouts(draft: Draft, record: Record, paused: Collection[Ref]) -> Iterator[TrackedRollout]:
    """Each holds later waves and the budget until its pool is seen to be well, or has not begun in time."""
    rollout, state = draft.request.config.rollout, draft.state
    if not (record.unseen and (rollout.waves or rollout.max_disrupted_nodes is not None)):
        return
    known = {*paused, *(each.pool for each in record.watches if each.effect.disruptive)}
    tuned = _pools({entry.ref for entry in record.objects}, draft)
    for pool in (pool for pool in tuned if pool.kind in record.unseen and pool not in known):
        answers = health.POOLS[pool.kind]
        replaces = pool.kind == "NodePool" and not in_place(state.get(pool))
        yield TrackedRollout(
            pool=pool,
            wave="",
            effect=Effect.REPLACE if replaces else Effect.REBOOT,
            certain=False,
            count=answers.size(state.get(pool)),
            nodes=tuple(answers.nodes(pool, state)),
            causes=("ConfigMap",) if pool.kind == "NodePool" else ("MachineConfig", "Tuned"),
            baseline=Baseline(health.marker(pool, state)),
            written=state.time,
            objects=tuple(named(pool, state.get(pool))),
            begun=answers.rolling(pool, state),
            assumed=True,
        )
