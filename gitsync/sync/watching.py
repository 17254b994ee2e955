"""What has to be read to see how far the rollouts in a record have come."""

from dataclasses import replace

from gitsync.cluster.reader import Reader
from gitsync.model.errors import ClusterError
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref
from gitsync.model.record import Record
from gitsync.model.tracking import TrackedRollout
from gitsync.nodes.hosted.pool import control_plane_namespace, in_place
from gitsync.nodes.standalone.rendered import rendered_ref
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently


def _rollouts(record: Record | None) -> tuple[TrackedRollout, ...]:
    return (*record.watches, *(record.writing.rollouts if record.writing else ())) if record else ()


def watched_pools(record: Record | None) -> list[Ref]:
    bystanders = record.bystanders if record else ()
    return [*(each.pool for each in _rollouts(record)), *(each.pool for each in bystanders)]


def kinds_to_watch(record: Record | None) -> set[str]:
    """The kinds of the pools, and of all that can be the cause of their rollouts."""
    pools = {pool.kind for pool in watched_pools(record)}
    causes = {kind for rollout in _rollouts(record) for kind in rollout.causes}
    hosted = {"ConfigMap", "GeneratedConfig"} if "NodePool" in pools else set()
    return pools | causes | hosted | ({"MachineConfig"} if "MachineConfigPool" in pools else set())


def with_statuses(reader: Reader, live: LiveState, deadline: Deadline) -> LiveState:
    """`live` with what the own status of the pools under way does not tell."""
    rollouts = _rollouts(live.record)
    rolling = {rollout.pool for rollout in rollouts if rollout.effect.disruptive and not rollout.verdict}
    hosted = {ref: pool for ref in rolling if ref.kind == "NodePool" and (pool := live.objects.get(ref))}
    for kind, replaces in (("MachineDeployment", True), ("MachineSet", False)):
        own = {ref: pool for ref, pool in hosted.items() if in_place(pool) != replaces}
        if namespaces := {control_plane_namespace(ref, pool) for ref, pool in own.items()}:
            live = reader.extended(live, [kind], namespaces if len(namespaces) < 4 else [""], deadline)
    if any(rollout.pool.kind == "NodePool" for rollout in rollouts):
        live = reader.extended(live, ["ProfileStatus"], (), deadline)

    def rendered(ref: Ref) -> Object | None:
        try:
            return reader.get(ref, deadline)
        except ClusterError as error:
            if error.status != 403:
                raise
            return None

    standalone = (live.objects.get(ref) for ref in rolling if ref.kind == "MachineConfigPool")
    refs = sorted(ref for pool in standalone if (ref := rendered_ref(pool)).name)
    found = {ref: obj for ref, obj in zip(refs, concurrently(rendered, refs, 4), strict=True) if obj}
    return replace(live, objects={**live.objects, **found}) if found else live
