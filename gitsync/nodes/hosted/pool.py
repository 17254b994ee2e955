"""What a NodePool's own fields say: its size, its pace and its release."""

from collections.abc import Iterator
from datetime import datetime

from gitsync.model.objects import Object, Ref, dig, mapping
from gitsync.nodes import releases
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import scaled


def node_count(pool: Object | None) -> int | None:
    """The size that is asked for. The status counts only available nodes, and the surge of a rollout."""
    if isinstance(replicas := dig(pool, "spec", "replicas"), int):
        return replicas
    counts = [dig(pool, "status", "replicas"), dig(pool, "spec", "autoScaling", "min")]
    return max((count for count in counts if isinstance(count, int)), default=None)


def in_place(pool: Object | None) -> bool:
    return bool(dig(pool, "spec", "management", "upgradeType") == "InPlace")


def control_plane_namespace(ref: Ref, pool: Object | None) -> str:
    return f"{ref.namespace}-{str(dig(pool, 'spec', 'clusterName')).replace('.', '-')}"


def machines_of(ref: Ref, pool: Object | None) -> Ref:
    """The Cluster API object that holds the pool's machines."""
    kind = "MachineSet" if in_place(pool) else "MachineDeployment"
    return Ref(kind, control_plane_namespace(ref, pool), ref.name)


def generated_config(ref: Ref, pool: Object | None) -> Ref:
    """Where the operator keeps the kernel arguments of the pool's Tuneds."""
    return Ref("GeneratedConfig", control_plane_namespace(ref, pool), f"nto-mc-{ref.name}")


def releases_of(pool: Object | None, state: ClusterState) -> tuple[int, ...]:
    return releases.named(dig(pool, "status", "version")) or state.versions.hosted


def paused(pool: Object | None, now: datetime) -> str | None:
    """HyperShift takes a time that has passed, or that it cannot read, for no pause."""
    until = str(dig(pool, "spec", "pausedUntil"))
    try:
        return f"the pool is paused until {until}" if datetime.fromisoformat(until) > now else None
    except (ValueError, TypeError):
        return "the pool is paused" if until.lower() in ("true", "t", "1") else None


def stands_still(pool: Object | None, now: datetime) -> str | None:
    """Why no node of this pool will roll by itself, if that is so."""
    if not in_place(pool) and dig(pool, "spec", "management", "replace", "strategy") == "OnDelete":
        return paused(pool, now) or "OnDelete: each node is replaced only when someone deletes its Machine"
    return paused(pool, now)


def at_once(pool: Object) -> int:
    """How many nodes are updated at a time."""
    count = node_count(pool) or 0
    if in_place(pool):
        amount = mapping(pool, "spec", "management", "inPlace").get("maxUnavailable", 1)
        return max(1, scaled(amount, dig(pool, "spec", "replicas") or 0))
    return max(1, sum(_surge_and_unavailable(pool, count)))


def _surge_and_unavailable(pool: Object, count: int) -> tuple[int, int]:
    pace = mapping(pool, "spec", "management", "replace", "rollingUpdate")
    return scaled(pace.get("maxSurge", 1), count, up=True), scaled(pace.get("maxUnavailable", 0), count)


def pace_notes(pool: Object, now: datetime, *, rolls: bool) -> Iterator[str]:
    count = node_count(pool)
    if scaling := mapping(pool, "spec", "autoScaling"):
        yield f"autoscaled between {scaling.get('min')} and {scaling.get('max')}"
    if count == 0:
        yield "the pool has no nodes now"
    elif not rolls:
        if paused(pool, now):
            yield "the pool is paused, but Tuned edits still go live"
    elif why := stands_still(pool, now):
        yield why
    elif in_place(pool):
        yield f"in place, {at_once(pool)} at a time"
    else:
        yield "surge {}, unavailable {}".format(*_surge_and_unavailable(pool, count or 0))
