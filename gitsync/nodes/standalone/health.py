"""How far a MachineConfigPool has come. See machine-config-operator's pkg/controller/node/status.go."""

from collections.abc import Iterator

from gitsync.model.objects import Object, Ref, conditions, dig, mapping
from gitsync.model.plan import Effect
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.nodes import latency
from gitsync.nodes.awaited import unwritten
from gitsync.nodes.kata_choice import KATA_POOL
from gitsync.nodes.machine.controllers import SUFFIXES, rejection
from gitsync.nodes.observation import Health, Observation, is_true, quoted, shortened
from gitsync.nodes.placement import topology_of
from gitsync.nodes.releases import Release
from gitsync.nodes.standalone import kata_health, rendered
from gitsync.nodes.standalone.model import StandaloneModel, model_of
from gitsync.nodes.state import ClusterState
from gitsync.nodes.tuning import health as profiles
from gitsync.nodes.tuning.groups import TunedNodes

_TUNING = frozenset({"Tuned", "PerformanceProfile"})
_REPEATED = ("MCPDegraded", "TunedProfileDegraded")


def _by_profiles(rollout: TrackedRollout) -> bool:
    return rollout.effect is Effect.RETUNE and not _TUNING.isdisjoint(rollout.causes)


def _by_pool(rollout: TrackedRollout) -> bool:
    return not (_by_profiles(rollout) and _TUNING.issuperset(rollout.causes))


def marker(pool: Object | None) -> str:
    """Names a pool's config. It changes as a rollout begins."""
    return rendered.rendered_ref(pool).name


def size(pool: Object | None) -> int | None:
    count: int | None = dig(pool, "status", "machineCount")
    return count


def nodes(ref: Ref, state: ClusterState) -> dict[str, Object]:
    names = topology_of(state).members.get(ref.name, ())
    return {name: state.get(Ref("CoreNode", "", name)) or {} for name in names}


def rolling(ref: Ref, state: ClusterState) -> bool:
    return is_true(conditions(state.get(ref)).get("Updating"))


def _membership(pool: Object | None) -> str:
    """What moves in a pool's status once the operator has counted the nodes that joined it."""
    return f"{size(pool)} nodes at {dig(pool, 'status', 'observedGeneration')}"


def baseline(rollout: TrackedRollout, state: ClusterState) -> Baseline:
    moved = "MachineConfigPool" in rollout.causes and rollout.nodes
    joining = moved and nodes(rollout.pool, state).keys().isdisjoint(rollout.nodes)
    return Baseline(
        marker(state.get(rollout.pool)),
        failure(rollout, state) or "",
        latency=latency.profile(state.get(latency.CONFIG)) if latency.CONFIG.kind in rollout.causes else "",
        kata=kata_health.installed(state) if "KataConfig" in rollout.causes else "",
        members=_membership(state.get(rollout.pool)) if joining else "",
    )


def has_begun(rollout: TrackedRollout, state: ClusterState) -> bool:
    pool = state.get(rollout.pool)
    installing = "KataConfig" in rollout.causes and kata_health.in_progress(state)
    joined = rollout.baseline.members not in ("", _membership(pool))
    return installing or (pool is not None and (joined or marker(pool) != rollout.baseline.marker))


def unknown(rollout: TrackedRollout, state: ClusterState) -> str | None:
    kinds = [rollout.pool.kind, *(("Profile", "CoreNode") if _by_profiles(rollout) else ())]
    kinds += ["KataConfig", "CoreNode"] if "KataConfig" in rollout.causes else []
    return next((state.unknown[kind] for kind in kinds if kind in state.unknown), None)


def pool_failure(ref: Ref, state: ClusterState) -> str | None:
    found = conditions(state.get(ref))
    failed = [found[name] for name in ("NodeDegraded", "RenderDegraded") if is_true(found.get(name))]
    failed = failed or [each for each in (found.get("Degraded"),) if each and is_true(each)]
    return "; ".join(map(quoted, failed)) or None


def _rejections(rollout: TrackedRollout, state: ClusterState) -> Iterator[str]:
    """An object that its controller refuses never reaches the pool, and only its own status says so."""
    for ref in rollout.objects:
        obj = state.get(ref)
        if ref.kind == "PerformanceProfile":
            degraded = conditions(obj).get("Degraded")
            # It also repeats the trouble of its pool and its Profiles, which is told from their own status.
            if degraded and is_true(degraded) and degraded.get("reason") not in _REPEATED:
                yield f"{ref}: {quoted(degraded)}"
        elif ref.kind in SUFFIXES and (refused := rejection(obj)):
            yield f"{ref}: {shortened(refused.get('message'))}"


def failure(rollout: TrackedRollout, state: ClusterState) -> str | None:
    return (
        ("KataConfig" in rollout.causes and kata_health.failure(state))
        or (not _TUNING.isdisjoint(rollout.causes) and profiles.failure(rollout.nodes, state.get))
        or (_by_pool(rollout) and pool_failure(rollout.pool, state))
        or next(_rejections(rollout, state), None)
    )


def unwell(rollout: TrackedRollout, state: ClusterState) -> str | None:
    """What is wrong with a pool that has finished. A node that is being updated need not be ready."""
    pool = state.get(rollout.pool)
    if not is_true(conditions(pool).get("Updated")):
        return None
    down = [name for name in rollout.nodes if dig(state.get(Ref("CoreNode", "", name)), "status", "notReady")]
    return f"node {down[0]} is not Ready" if down else None


def unrendered(rollout: TrackedRollout, state: ClusterState) -> Observation | None:
    """Why the pool's rendered config is not yet the one that the write leads to."""
    pool = state.get(rollout.pool) or {}
    proven = not rollout.certain and rendered.is_readable(pool, state)
    if not (rollout.begun or has_begun(rollout, state) or (rollout.paused and proven)):
        return Observation(Health.NOT_BEGUN, "the pool has no new rendered config yet")
    if found := rendered.behind(rollout.pool.name, pool, state):
        return found
    earlier = rollout.baseline.due or rollout.stale == marker(pool)
    if earlier and not rendered.is_readable(pool, state):
        return Observation(Health.DOUBTFUL, "the rendered config may be that of an earlier change")
    return None


def _model(state: ClusterState) -> StandaloneModel:
    return model_of(state, Release(state.versions.standalone[-1]))


def owed(ref: Ref, state: ClusterState) -> str | None:
    """What shows, with no record of a write, that a rollout has yet to begin."""
    behind = rendered.behind(ref.name, state.get(ref) or {}, state)
    if behind and behind.health is Health.NOT_BEGUN:
        return behind.detail
    model = state.derived(_model)
    held = (each for each in model.arguments.values() if ref.name in model.topology.taking(each.labels))
    return unwritten(ref, held, state)


def _tuned_nodes(state: ClusterState) -> tuple[TunedNodes, dict[str, set[str]]]:
    tuned = state.derived(_model).tuned
    return tuned, profiles.expected_profiles(tuned)


def _at_work(ref: Ref, state: ClusterState) -> str:
    """The first node that the daemon is not done with, and what it says."""
    for name, node in nodes(ref, state).items():
        if update := mapping(node, "status", "update"):
            reason = f": {shortened(update['reason'])}" if update.get("reason") else ""
            return f"; {name} is {update.get('state')}{reason}"
    return ""


def _observe_pool(rollout: TrackedRollout, state: ClusterState) -> Observation:
    if (pool := state.get(rollout.pool)) is None:
        return Observation(Health.NOT_WAITED_FOR, "the pool no longer exists")
    status = mapping(pool, "status")
    if dig(pool, "spec", "paused"):
        return Observation(Health.NOT_WAITED_FOR, "the pool is paused")
    uncounted = "MachineConfigPool" in rollout.causes and nodes(rollout.pool, state)
    if size(pool) == 0 and not uncounted:
        return Observation(Health.NOT_WAITED_FOR, "the pool has no nodes")
    updated = f"{status.get('updatedMachineCount', 0)} of {status.get('machineCount', '?')} nodes updated"
    finished = (
        dig(status, "configuration", "name") == marker(pool)
        and status.get("observedGeneration", 0) >= (dig(pool, "metadata", "generation") or 0)
        and is_true(conditions(pool).get("Updated"))
        and status.get("updatedMachineCount") == size(pool) != 0
    )
    begun = rollout.begun or has_begun(rollout, state)
    if (finished or not begun) and (found := unrendered(rollout, state)):
        return found
    if not finished:
        detail = updated + _at_work(rollout.pool, state)
        return Observation(Health.ROLLING, detail, updated=status.get("updatedMachineCount", 0))
    if why := unwell(rollout, state):
        return Observation(Health.ROLLING, f"{updated}; {why}")
    if latency.CONFIG.kind in rollout.causes and (behind := latency.control_plane_behind(state)):
        return Observation(Health.ROLLING, behind)
    return Observation(Health.DONE, updated, verified=True)


def observe(rollout: TrackedRollout, state: ClusterState) -> Observation:
    if _by_profiles(rollout):
        tuned, expected = state.derived(_tuned_nodes)
        own = {node: expected[node] for node in rollout.nodes if node in expected}
        seen = profiles.observe(own, tuned.tuning, state.get)
        if seen.health is not Health.DONE or not _by_pool(rollout) or not rolling(rollout.pool, state):
            return seen
    kata = "KataConfig" in rollout.causes and rollout.pool.name == KATA_POOL
    return (kata and kata_health.observe(rollout, state)) or _observe_pool(rollout, state)
