"""What a pool's status says about a rollout. Hosted and standalone pools each answer for themselves."""

from typing import Protocol

from gitsync.model.objects import Object, Ref
from gitsync.model.plan import Effect
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.nodes.awaited import missing
from gitsync.nodes.hosted import health as hosted
from gitsync.nodes.observation import Health, Observation
from gitsync.nodes.standalone import health as standalone
from gitsync.nodes.state import ClusterState


class PoolHealth(Protocol):
    """The questions that each kind of pool answers."""

    def marker(self, pool: Object | None) -> str: ...
    def size(self, pool: Object | None) -> int | None: ...
    def nodes(self, ref: Ref, state: ClusterState) -> dict[str, Object]: ...
    def rolling(self, ref: Ref, state: ClusterState) -> bool: ...
    def pool_failure(self, ref: Ref, state: ClusterState) -> str | None: ...
    def owed(self, ref: Ref, state: ClusterState) -> str | None: ...
    def baseline(self, rollout: TrackedRollout, state: ClusterState) -> Baseline: ...
    def has_begun(self, rollout: TrackedRollout, state: ClusterState) -> bool: ...
    def unknown(self, rollout: TrackedRollout, state: ClusterState) -> str | None: ...
    def failure(self, rollout: TrackedRollout, state: ClusterState) -> str | None: ...
    def unwell(self, rollout: TrackedRollout, state: ClusterState) -> str | None: ...
    def unrendered(self, rollout: TrackedRollout, state: ClusterState) -> Observation | None: ...
    def observe(self, rollout: TrackedRollout, state: ClusterState) -> Observation: ...


POOLS: dict[str, PoolHealth] = {"NodePool": hosted, "MachineConfigPool": standalone}


def marker(ref: Ref, state: ClusterState) -> str:
    return POOLS[ref.kind].marker(state.get(ref))


def under_way(state: ClusterState) -> dict[Ref, int | None]:
    """The pools that are rolling now, whoever began it, with their sizes."""
    return {
        ref: health.size(pool)
        for kind, health in POOLS.items()
        for ref, pool in state.all(kind).items()
        if health.rolling(ref, state)
    }


def trouble(rollout: TrackedRollout, state: ClusterState) -> Observation | None:
    """Why a pool is unknown or degraded, if it is."""
    health = POOLS[rollout.pool.kind]
    if rollout.effect is Effect.DEFERRED:
        return None
    if why := health.unknown(rollout, state):
        return Observation(Health.UNKNOWN, f"unknown: {why}")
    failed = health.failure(rollout, state)
    return Observation(Health.DEGRADED, failed) if failed else None


def ends_only_by_rolling(failure: str) -> bool:
    """Whether a failure is one that a paused pool cannot recover from."""
    return failure.startswith(("NodeDegraded", "UpdatingConfig", "ValidGeneratedPayload"))


def unrendered(rollout: TrackedRollout, state: ClusterState) -> Observation | None:
    """What the operators have yet to generate or render, the surest first."""
    found = [missing(rollout, state), POOLS[rollout.pool.kind].unrendered(rollout, state)]
    return min(filter(None, found), key=lambda each: each.health is Health.DOUBTFUL, default=None)


def observe(rollout: TrackedRollout, state: ClusterState) -> Observation:
    """A pool is done only once it runs all that was predicted, and not after the first of two configs."""
    if rollout.effect is Effect.DEFERRED:
        return Observation(Health.NOT_WAITED_FOR, "deferred until someone reboots the nodes")
    seen = trouble(rollout, state) or POOLS[rollout.pool.kind].observe(rollout, state)
    if seen.health in (Health.DONE, Health.DOUBTFUL, Health.UNSEEN) and (lack := missing(rollout, state)):
        return lack
    return seen
