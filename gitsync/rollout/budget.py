"""Which pools take up `maxDisruptedNodes`, and since when."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from gitsync.diff.draft import Draft
from gitsync.model.objects import Ref
from gitsync.model.record import Record
from gitsync.model.tracking import TrackedRollout
from gitsync.nodes import health
from gitsync.rollout.progress import Judged, default_timeout


@dataclass(frozen=True)
class Budget:
    """The rollouts under way in one cluster: gitsync's, and anybody else's."""

    draft: Draft
    record: Record
    judged: Sequence[Judged]

    @cached_property
    def _ours(self) -> list[TrackedRollout]:
        unfinished = (each.rollout for each in self.judged if not each.is_over)
        return [rollout for rollout in unfinished if rollout.effect.disruptive and not rollout.assumed]

    @cached_property
    def _others(self) -> dict[Ref, int | None]:
        """The pools that roll without gitsync's doing, or with a rollout that was dismissed."""
        if self.draft.request.config.rollout.max_disrupted_nodes is None:
            return {}
        ours = {rollout.pool for rollout in self._ours}
        return {pool: count for pool, count in health.under_way(self.draft.state).items() if pool not in ours}

    @cached_property
    def in_the_way(self) -> dict[str, datetime]:
        """Since when each of those has been rolling, by short name."""
        state, recorded = self.draft.state, self.record.in_the_way
        since = {each.rollout.pool.short: each.rollout.written for each in self.judged if each.dismissed}
        since |= recorded
        unread = {name: at for name, at in recorded.items() if _pool_kind(name) in state.unknown}
        return unread | {pool.short: since.get(pool.short, state.time) for pool in self._others}

    def taken(self) -> dict[Ref, int | None]:
        """The pools with their sizes. One that someone has given up on would take up the budget for ever."""

        def dismissed(pool: Ref) -> bool:
            order = self.draft.live.control.dismissed.get(pool.short)
            return order is not None and order.time >= self.in_the_way[pool.short]

        others = {pool: count for pool, count in self._others.items() if not dismissed(pool)}
        return others | {rollout.pool: rollout.count for rollout in self._ours if not rollout.finished}

    def is_stuck(self, pool: Ref, count: int | None) -> bool:
        if pool not in self._others:
            return any(each.phase.failed and each.rollout.pool == pool for each in self.judged)
        late = self.draft.state.time - self.in_the_way[pool.short] >= default_timeout(count)
        return late or health.POOLS[pool.kind].pool_failure(pool, self.draft.state) is not None


def _pool_kind(short: str) -> str:
    return "NodePool" if "/" in short else "MachineConfigPool"
