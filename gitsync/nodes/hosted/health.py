"""How far a NodePool has come. See HyperShift's controllers/nodepool/conditions.go and capi.go."""

from gitsync.model.objects import Object, Ref, annotations, conditions, dig, mapping
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.nodes.awaited import unwritten
from gitsync.nodes.hosted.access import hosted_cluster, nodes_of, view_of
from gitsync.nodes.hosted.content import PREFIX
from gitsync.nodes.hosted.model import HostedModel, model_of
from gitsync.nodes.hosted.pool import (
    control_plane_namespace,
    machines_of,
    node_count,
    releases_of,
    stands_still,
)
from gitsync.nodes.observation import Health, Observation, is_false, is_true, quoted
from gitsync.nodes.releases import Release
from gitsync.nodes.state import ClusterState
from gitsync.nodes.tuning import health as profiles

_VALID = ("ValidTuningConfig", "ValidMachineConfig", "ValidGeneratedPayload")
_HEALTHY = ("Ready", "AllMachinesReady", "AllNodesHealthy")
_UPDATING = ("UpdatingConfig", "UpdatingVersion")
CONDITIONS = frozenset((*_VALID, *_HEALTHY, *_UPDATING))
# A new config has no token Secret until its rollout begins.
_NOT_YET = ("NotFound", "FailedToGet")
_VERSIONS = ("Current", "Target")


def marker(pool: Object | None) -> str:
    """Names a pool's config. It changes as a rollout ends."""
    return str(annotations(pool).get(f"{PREFIX}nodePoolCurrentConfig", ""))


def size(pool: Object | None) -> int | None:
    return node_count(pool)


def nodes(ref: Ref, state: ClusterState) -> dict[str, Object]:
    return nodes_of(ref, state) or {}


def _has_machines(pool: Object | None) -> bool:
    return bool(dig(pool, "spec", "platform", "type") != "None")


def _machines_behind(ref: Ref, state: ClusterState) -> str | None:
    """After a revert the NodePool says at once that it is not updating. Only its machines show the rest."""
    where = machines_of(ref, state.get(ref))
    if (machines := state.get(where)) is None:
        return None
    if where.kind == "MachineSet":
        current, target = (annotations(machines).get(f"{PREFIX}nodePool{w}ConfigVersion") for w in _VERSIONS)
        return "the nodes are being updated in place" if target and current != target else None
    status, wanted = mapping(machines, "status"), dig(machines, "spec", "replicas") or 0
    updated = status.get("updatedReplicas", 0)
    current = status.get("observedGeneration", 0) >= (dig(machines, "metadata", "generation") or 0)
    if current and updated == status.get("replicas", 0):
        return None
    return f"{min(updated, wanted)} of {wanted} nodes updated"


def _updating(pool: Object | None) -> Object | None:
    found = conditions(pool).get("UpdatingConfig")
    return found if is_true(found) else None


def _failed_in_place(pool: Object | None) -> bool:
    return bool(dig(conditions(pool).get("UpdatingConfig"), "reason") == "InplaceUpgradeFailed")


def rolling(ref: Ref, state: ClusterState) -> bool:
    pool = state.get(ref)
    if not _has_machines(pool) or stands_still(pool, state.time):
        return False
    found = conditions(pool)
    updating = any(is_true(found.get(name)) for name in _UPDATING)
    return updating or _failed_in_place(pool) or bool(_machines_behind(ref, state))


def _model(ref: Ref, state: ClusterState) -> HostedModel:
    return model_of(ref, state, Release(releases_of(state.get(ref), state)[-1]))


def owed(ref: Ref, state: ClusterState) -> str | None:
    """What shows, with no record of a write, that a rollout has yet to begin."""
    return unwritten(ref, filter(None, [_model(ref, state).arguments]), state)


def baseline(rollout: TrackedRollout, state: ClusterState) -> Baseline:
    pool, failed = state.get(rollout.pool), failure(rollout, state)
    busy = bool(pool_failure(rollout.pool, state) or _updating(pool) or _machines_behind(rollout.pool, state))
    return Baseline(marker(pool), failed or "", busy, target=str(dig(_updating(pool), "message") or ""))


def has_begun(rollout: TrackedRollout, state: ClusterState) -> bool:
    """Whether HyperShift has been seen at work on another config than the one that it had before."""
    updating = _updating(state.get(rollout.pool))
    anew = updating and (not rollout.baseline.busy or updating.get("message", "") != rollout.baseline.target)
    return rollout.effect.disruptive and bool(anew)


def unknown(rollout: TrackedRollout, state: ClusterState) -> str | None:
    if (view := view_of(rollout.pool, state)) and view.problem:
        name = hosted_cluster(rollout.pool, state.get(rollout.pool))
        return f"hosted cluster {name} cannot be read: {view.problem}"
    return state.unknown.get("NodePool")


def pool_failure(ref: Ref, state: ClusterState) -> str | None:
    """An invalid payload has an empty status, and not False."""
    found = conditions(state.get(ref))
    failed = [
        each
        for name in _VALID
        if (each := found.get(name))
        and each.get("status") not in ("True", "Unknown")
        and not (name == "ValidGeneratedPayload" and each.get("reason") in _NOT_YET)
    ]
    if _failed_in_place(state.get(ref)):
        failed.append(found["UpdatingConfig"])
    return "; ".join(map(quoted, failed)) or None


def _profile_statuses(state: ClusterState) -> dict[tuple[str, str], Object]:
    return {(ref.namespace, obj["pool"]): obj for ref, obj in state.all("ProfileStatus").items()}


def failure(rollout: TrackedRollout, state: ClusterState) -> str | None:
    """The NodePool's copy of a PerformanceProfile's conditions goes stale, so the original is read."""
    ref, view = rollout.pool, view_of(rollout.pool, state)
    status = state.derived(_profile_statuses).get((control_plane_namespace(ref, state.get(ref)), ref.name))
    degraded = conditions(status).get("Degraded")
    return (
        pool_failure(ref, state)
        or (view and profiles.failure(nodes(ref, state), view.objects.get))
        or (f"PerformanceProfile: {quoted(degraded)}" if degraded and is_true(degraded) else None)
    )


def _not_ready(pool: Object | None) -> str:
    found = conditions(pool)
    failing = [quoted(found[name]) for name in _HEALTHY if name in found and not is_true(found[name])]
    return "; ".join(failing) or ("" if "Ready" in found else "the pool does not report Ready")


def _is_empty(pool: Object) -> bool:
    """The status counts only available nodes, so an autoscaled pool that is down shows none either."""
    machines = conditions(pool).get("AllMachinesReady")
    down = "autoScaling" in pool["spec"] and is_false(machines) and dig(machines, "reason") != "NotFound"
    return node_count(pool) == 0 and not down


def unwell(rollout: TrackedRollout, state: ClusterState) -> str | None:
    """What is wrong with a pool that has finished, unless something else is rolling it now."""
    pool = state.get(rollout.pool)
    if pool is None or _is_empty(pool) or not _has_machines(pool) or rolling(rollout.pool, state):
        return None
    return _not_ready(pool) or None


def unrendered(rollout: TrackedRollout, state: ClusterState) -> Observation | None:
    """HyperShift renders nothing for a paused pool, and reads all its ConfigMaps once it is unpaused."""
    return None


def _observe_nodes(ref: Ref, state: ClusterState) -> Observation | None:
    """None without access to the hosted cluster."""
    if (view := view_of(ref, state)) is None:
        return None
    pool, found = state.get(ref), nodes(ref, state)
    if len(found) < (wanted := node_count(pool) or 0):
        return Observation(Health.ROLLING, f"only {len(found)} of {wanted} nodes are in the hosted cluster")
    tuned = _model(ref, state).tuned
    expected = {node: names for node, names in profiles.expected_profiles(tuned).items() if node in found}
    return profiles.observe(expected, tuned.tuning, view.objects.get)


def _observe_roll(rollout: TrackedRollout, pool: Object, state: ClusterState) -> Observation | None:
    """None once the pool has rolled."""
    before, behind = rollout.baseline, _machines_behind(rollout.pool, state)
    if (updating := _updating(pool)) or behind:
        count = behind or f"{dig(pool, 'status', 'replicas') or 0} of {node_count(pool)} nodes available"
        parts = (count, quoted(updating) if updating else "", _not_ready(pool))
        updated = dig(state.get(machines_of(rollout.pool, pool)), "status", "updatedReplicas")
        detail = "; ".join(filter(None, parts))
        return Observation(Health.ROLLING, detail, updated=updated if behind else None)
    moved = marker(pool) != before.marker
    # A revert takes an unfinished rollout back to the hash that it started from, if it was leaving that.
    arrived = bool(before.marker) and before.target.endswith(before.marker)
    if not (moved or rollout.begun or (before.busy and not arrived)):
        return Observation(Health.NOT_BEGUN, "HyperShift has not begun")
    if not moved and (why := state.unknown.get(machines_of(rollout.pool, pool).kind)) and before.busy:
        return Observation(Health.DOUBTFUL, f"the machines may still be on their way back ({why})")
    if not (moved or rollout.begun or before.target or before.failure):
        return Observation(Health.DOUBTFUL, "the machines have ended earlier work; this may be yet to begin")
    proven = rollout.begun or any(each.sure for each in rollout.awaited)
    overtaken = (before.due or (before.busy and not before.failure)) and not proven
    if moved and (overtaken or rollout.stale == marker(pool)):
        return Observation(Health.DOUBTFUL, "the rollout that has ended may be that of an earlier change")
    return None


def observe(rollout: TrackedRollout, state: ClusterState) -> Observation:
    if (pool := state.get(rollout.pool)) is None:
        return Observation(Health.NOT_WAITED_FOR, "the pool no longer exists")
    if _is_empty(pool):
        return Observation(Health.NOT_WAITED_FOR, "the pool has no nodes")
    rolls, inside = rollout.effect.disruptive, _observe_nodes(rollout.pool, state)
    if not _has_machines(pool):
        unmanaged = Observation(Health.NOT_WAITED_FOR, "platform None: HyperShift manages no machine")
        return unmanaged if rolls or inside is None else inside
    if rolls and (why := stands_still(pool, state.time)):
        return Observation(Health.NOT_WAITED_FOR, why)
    if rolls and (found := _observe_roll(rollout, pool, state)):
        return found
    if why := _not_ready(pool):
        count = f"{dig(pool, 'status', 'replicas') or 0} of {node_count(pool)} nodes available"
        return Observation(Health.ROLLING, f"{count}; {why}")
    if inside and not (rolls and inside.health is Health.DONE):
        return inside._replace(health=Health.ROLLING) if rolls else inside
    if rolls:
        detail = "all nodes have the new config" + ("" if inside else "; their tuning is not verified")
        return Observation(Health.DONE, detail, verified=bool(inside))
    return Observation(Health.UNSEEN, "not verified: a re-tune inside a hosted cluster cannot be observed")
