"""Reads the status of pools, Tuned Profiles and the KataConfig for the rollouts that gitsync waits on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from gitsync.model.objects import Object, Ref, conditions, dig, fingerprint, mapping
from gitsync.model.plan import Effect
from gitsync.model.record import TrackedRollout
from gitsync.model.words import listed
from gitsync.nodes import latency
from gitsync.nodes.hosted import health as hosted
from gitsync.nodes.hosted.pool import node_count
from gitsync.nodes.releases import Release
from gitsync.nodes.seen import Seen, State, is_false, is_true, quoted
from gitsync.nodes.standalone.model import live_texts, model_of
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import KATA_POOL, kata_config, kata_nodes, topology_of
from gitsync.nodes.tuning.groups import TunedNodes
from gitsync.nodes.tuning.rules import NAMESPACE, Tuning

POOL_KINDS = ("NodePool", "MachineConfigPool")
_KATA_BUSY = ("installing", "waitingToInstall", "uninstalling", "waitingToUninstall")


def _by_profiles(effect: Effect, causes: Sequence[str]) -> bool:
    return effect is Effect.RETUNE and "MachineConfig" not in causes


def _marker(pool: Object | None) -> str:
    return str(dig(pool, "spec", "configuration", "name") or "")


def _membership(pool: Object | None) -> str:
    """What moves in a pool's status once the operator has counted the nodes that joined it."""
    return f"{dig(pool, 'status', 'machineCount')} nodes at {dig(pool, 'status', 'observedGeneration')}"


def _has_moved(watch: TrackedRollout, pool: Object) -> bool:
    """A node that joins a pool gets the config that the pool already has."""
    joined = watch.baseline.get("members") not in (None, _membership(pool))
    return joined or _marker(pool) != watch.baseline.get("marker")


def _rolling(ref: Ref, pool: Object | None, now: datetime) -> bool:
    return hosted.rolling(pool, now) if ref.kind == "NodePool" else is_true(conditions(pool).get("Updating"))


def marker(ref: Ref, world: ClusterState) -> str:
    """Names a pool's config. A NodePool's changes as a rollout ends, a MachineConfigPool's as one begins."""
    return hosted.marker(world.get(ref)) if ref.kind == "NodePool" else _marker(world.get(ref))


def _kata_set(world: ClusterState) -> str:
    return fingerprint(sorted(dig(kata_config(world), "status", "kataNodes", "installed") or ()))


def baseline(
    ref: Ref, effect: Effect, causes: Sequence[str], nodes: Sequence[str], world: ClusterState
) -> dict[str, str]:
    """What must move before a healthy status can count as done."""
    found = {"marker": marker(ref, world)}
    if failed := _failure(ref, effect, causes, nodes, world):
        found["failure"] = failed
    if ref.kind == "NodePool" and (failed or is_true(conditions(world.get(ref)).get("UpdatingConfig"))):
        found["busy"] = "true"
    if latency.CONFIG.kind in causes:
        found["latency"] = latency.profile(world.get(latency.CONFIG))
    if "KataConfig" in causes:
        found["kata"] = _kata_set(world)
    if (
        "MachineConfigPool" in causes
        and nodes
        and set(nodes).isdisjoint(topology_of(world).members.get(ref.name, ()))
    ):
        found["members"] = _membership(world.get(ref))
    return found


def has_begun(watch: TrackedRollout, world: ClusterState) -> bool:
    """Whether the pool is visibly at work on a config, as opposed to merely unwell or unknown."""
    pool = world.get(watch.pool)
    if watch.pool.kind == "NodePool":
        return watch.effect.disruptive and is_true(conditions(pool).get("UpdatingConfig"))
    installing = "KataConfig" in watch.causes and is_true(conditions(kata_config(world)).get("InProgress"))
    return installing or (pool is not None and _has_moved(watch, pool))


def under_way(world: ClusterState) -> dict[Ref, int | None]:
    """The pools that are rolling now, whoever began it, with their sizes."""
    return {
        ref: node_count(pool) if kind == "NodePool" else dig(pool, "status", "machineCount")
        for kind in POOL_KINDS
        for ref, pool in world.all(kind).items()
        if _rolling(ref, pool, world.time)
    }


def observe(watch: TrackedRollout, world: ClusterState) -> Seen:
    pool = world.get(watch.pool)
    if watch.effect is Effect.DEFERRED:
        return Seen(State.STANDING, "deferred until someone reboots the nodes")
    by_profiles = watch.pool.kind != "NodePool" and _by_profiles(watch.effect, watch.causes)
    kata = ("KataConfig", "CoreNode") if "KataConfig" in watch.causes else ()
    for kind in ("Profile", "CoreNode") if by_profiles else (watch.pool.kind, *kata):
        if kind in world.unknown:
            return Seen(State.ROLLING, f"unknown: {world.unknown[kind]}")
    if failed := _failure(watch.pool, watch.effect, watch.causes, watch.nodes, world):
        return Seen(State.DEGRADED, failed)
    if by_profiles:
        return _observe_profiles(watch, world)
    if (
        "KataConfig" in watch.causes
        and watch.pool.name == KATA_POOL
        and (seen := _observe_kata(watch, world))
    ):
        return seen
    if pool is None:
        return Seen(State.STANDING, "the pool no longer exists")
    return (
        hosted.observe(watch, pool, world.time)
        if watch.pool.kind == "NodePool"
        else _observe_pool(watch, pool, world)
    )


def _failure(
    ref: Ref, effect: Effect, causes: Sequence[str], nodes: Sequence[str], world: ClusterState
) -> str | None:
    if ref.kind == "NodePool":
        return hosted.failure(world.get(ref))
    if "KataConfig" in causes and (failed := _kata_failure(kata_config(world))):
        return failed
    if "Tuned" in causes or _by_profiles(effect, causes):
        for node in nodes:
            degraded = conditions(world.get(Ref("Profile", NAMESPACE, node))).get("Degraded")
            if degraded and is_true(degraded) and degraded.get("reason") != "TunedDeferredUpdate":
                return f"Profile {node}: {quoted(degraded)}"
    found = {} if _by_profiles(effect, causes) else conditions(world.get(ref))
    names = ("NodeDegraded", "RenderDegraded", "Degraded")
    return next((quoted(found[name]) for name in names if is_true(found.get(name))), None)


def _observe_pool(watch: TrackedRollout, pool: Object, world: ClusterState) -> Seen:
    """See machine-config-operator's pkg/controller/node/status.go."""
    status = mapping(pool, "status")
    if dig(pool, "spec", "paused"):
        return Seen(State.STANDING, "the pool is paused")
    if status.get("machineCount") == 0:
        return Seen(State.STANDING, "the pool has no nodes")
    if not (_has_moved(watch, pool) or watch.begun):
        return Seen(State.NOT_BEGUN, "the pool has no new rendered config yet")
    updated = f"{status.get('updatedMachineCount', 0)} of {status.get('machineCount', '?')} nodes updated"
    finished = (
        dig(status, "configuration", "name") == _marker(pool)
        and status.get("observedGeneration", 0) >= (dig(pool, "metadata", "generation") or 0)
        and is_true(conditions(pool).get("Updated"))
        and status.get("updatedMachineCount") == status.get("machineCount")
    )
    if finished and latency.CONFIG.kind in watch.causes and (behind := latency.control_plane_behind(world)):
        return Seen(State.ROLLING, behind)
    return Seen(State.DONE if finished else State.ROLLING, updated)


def _tuned_nodes(world: ClusterState) -> TunedNodes:
    model = model_of(world, Release(world.versions.standalone[-1]))
    return replace(model.tuned, tuning=model.tuned.tuning.including(live_texts(world, model.profiles)))


def _expected(world: ClusterState) -> dict[str, set[str]]:
    found = world.derived(_tuned_nodes).groups
    return {node: {hit.rule.profile for hit in group.contenders} for group in found for node in group.nodes}


def _has_new_text(profile: Object, wanted: set[str], tuning: Tuning) -> bool:
    name = dig(profile, "spec", "tunedProfile")
    if name not in wanted:
        return False
    held = mapping(profile, "spec", "digests")
    # Only what the operator hands out is compared: it leaves out profiles that nothing selects.
    custom = {link: text for link, text in tuning.resolved(name).chain if text is not None}
    return all(
        held.get(link) == fingerprint(text) for link, text in custom.items() if link in held or link == name
    )


def _observe_profiles(watch: TrackedRollout, world: ClusterState) -> Seen:
    """A Profile's observedGeneration can lag for ever, so its content is compared instead."""
    expected, tuning = world.derived(_expected), world.derived(_tuned_nodes).tuning
    nodes = [node for node in watch.nodes if node in expected]
    profiles = {node: world.get(Ref("Profile", NAMESPACE, node)) or {} for node in nodes}
    told = [node for node in nodes if _has_new_text(profiles[node], expected[node], tuning)]
    done = [
        node
        for node in told
        if dig(profiles[node], "status", "tunedProfile") == dig(profiles[node], "spec", "tunedProfile")
        and is_true(conditions(profiles[node]).get("Applied"))
        and is_false(conditions(profiles[node]).get("Degraded"))
    ]
    if nodes and not told:
        return Seen(State.NOT_BEGUN, "no node's Profile has the new text yet")
    return Seen(State.DONE if done == nodes else State.ROLLING, f"{len(done)} of {len(nodes)} nodes re-tuned")


def _kata_failure(config: Object | None) -> str | None:
    """InProgress=True is not health, and False is not the end: the reason says."""
    lists, progress = mapping(config, "status", "kataNodes"), conditions(config).get("InProgress")
    if failed := [*(lists.get("failedToInstall") or ()), *(lists.get("failedToUninstall") or ())]:
        return f"Kata failed on {listed(failed)}"
    reason = str(dig(progress, "reason"))
    return quoted(progress) if progress and ("Failed" in reason or "Blocked" in reason) else None


def _observe_kata(watch: TrackedRollout, world: ClusterState) -> Seen | None:
    """None where the set of nodes stays the same, and only the pool can tell."""
    config = kata_config(world)
    lists = mapping(config, "status", "kataNodes")
    wanted = sorted(kata_nodes(config, topology_of(world)))
    installed = lists.get("installed") or ()
    detail = f"Kata is installed on {len(set(wanted).intersection(installed))} of {len(wanted)} nodes"
    busy = is_true(conditions(config).get("InProgress")) or any(lists.get(name) for name in _KATA_BUSY)
    if busy or dig(config, "status", "waitingForMcoToStart"):
        return Seen(State.ROLLING, detail)
    if _kata_set(world) != fingerprint(wanted):
        begun = watch.begun or _kata_set(world) != watch.baseline.get("kata")
        return (
            Seen(State.ROLLING, detail) if begun else Seen(State.NOT_BEGUN, "the Kata operator has not begun")
        )
    return (
        None
        if fingerprint(wanted) == watch.baseline.get("kata") and not watch.begun
        else Seen(State.DONE, detail)
    )
