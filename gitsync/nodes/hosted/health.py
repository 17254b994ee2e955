"""How far a NodePool has come. See HyperShift's controllers/nodepool/conditions.go."""

from datetime import datetime

from gitsync.model.objects import Object, annotations, conditions, dig
from gitsync.model.record import TrackedRollout
from gitsync.nodes.hosted.content import PREFIX
from gitsync.nodes.hosted.pool import node_count, stands_still
from gitsync.nodes.seen import Seen, State, is_false, is_true, quoted

_VALID = ("ValidTuningConfig", "ValidMachineConfig", "ValidGeneratedPayload")
_HEALTHY = ("Ready", "AllMachinesReady", "AllNodesHealthy")
_UPDATING = ("UpdatingConfig", "UpdatingVersion")
CONDITIONS = frozenset((*_VALID, *_HEALTHY, *_UPDATING))


def marker(pool: Object | None) -> str:
    """HyperShift rewrites this when a rollout completes."""
    return str(annotations(pool).get(f"{PREFIX}nodePoolCurrentConfig", ""))


def rolling(pool: Object | None, now: datetime) -> bool:
    found = conditions(pool)
    return any(is_true(found.get(name)) for name in _UPDATING) and not stands_still(pool, now)


def failure(pool: Object | None) -> str | None:
    found = conditions(pool)
    failed = [
        found[name]
        for name in _VALID
        if is_false(found.get(name)) and found[name].get("reason") != "NotFound"
    ]
    if dig(found.get("UpdatingConfig"), "reason") == "InplaceUpgradeFailed":
        failed.append(found["UpdatingConfig"])
    return quoted(failed[0]) if failed else None


def observe(watch: TrackedRollout, pool: Object, now: datetime) -> Seen:
    found = conditions(pool)
    if node_count(pool) == 0:
        return Seen(State.STANDING, "the pool has no nodes")
    if watch.effect.disruptive and (why := stands_still(pool, now)):
        return Seen(State.STANDING, why)
    if watch.effect.disruptive and is_true(found.get("UpdatingConfig")):
        return Seen(State.ROLLING, quoted(found["UpdatingConfig"]))
    # A revert takes an unfinished rollout back to the hash that it started from.
    moved = marker(pool) != watch.baseline.get("marker") or watch.begun or "busy" in watch.baseline
    if watch.effect.disruptive and not moved:
        return Seen(State.NOT_BEGUN, "HyperShift has not begun")
    if unwell := [found[name] for name in _HEALTHY if name in found and not is_true(found[name])]:
        return Seen(State.ROLLING, quoted(unwell[0]))
    if "Ready" not in found:
        return Seen(State.ROLLING, "the pool does not report Ready")
    if watch.effect.disruptive:
        return Seen(State.DONE, "all nodes have the new config")
    return Seen(State.UNSEEN, "a re-tune inside a hosted cluster cannot be observed")
