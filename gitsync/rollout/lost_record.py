"""What to assume when the record is lost: any pool that gitsync tunes may have a rollout under way."""

from collections.abc import Collection, Iterator

from gitsync.diff.draft import Draft
from gitsync.model.desired import MARK
from gitsync.model.objects import Ref, annotations
from gitsync.model.plan import Effect
from gitsync.model.record import Record
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.nodes import health
from gitsync.nodes.hosted.content import named
from gitsync.nodes.standalone import model as standalone


def _pools(marked: Collection[Ref], draft: Draft) -> Iterator[Ref]:
    if any(ref.kind in standalone.KINDS for ref in marked):
        yield from draft.state.all("MachineConfigPool")
    for ref, pool in draft.state.all("NodePool").items():
        if ref in draft.request.desired.objects or any(each in marked for each in named(ref, pool)):
            yield ref


def assumed_rollouts(draft: Draft, record: Record, paused: Collection[Ref]) -> Iterator[TrackedRollout]:
    """Each holds later waves and the budget until its pool is seen to be well, or has not begun in time."""
    rollout, state = draft.request.config.rollout, draft.state
    if record.objects or record.cluster or not (rollout.waves or rollout.max_disrupted_nodes is not None):
        return
    instance = str(draft.live.instance)
    marked = {ref for ref, obj in draft.live.objects.items() if annotations(obj).get(MARK) == instance}
    for pool in (pool for pool in _pools(marked, draft) if pool not in paused) if marked else ():
        answers = health.POOLS[pool.kind]
        yield TrackedRollout(
            pool=pool,
            wave="",
            effect=Effect.REBOOT,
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
