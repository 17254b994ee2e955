"""The Node config `cluster`, whose worker latency profile sets how soon a silent node counts as lost."""

from collections.abc import Iterator, Sequence

from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import fields, one_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, conditions, dig, mapping
from gitsync.model.tracking import TrackedRollout
from gitsync.model.words import listed
from gitsync.nodes.latency import (
    CONFIG,
    CONTROL_PLANE,
    FIELD,
    MEDIUM,
    VALUES,
    control_plane_behind,
    is_jump,
    profile,
)
from gitsync.nodes.standalone.model import READS
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import pool_ref


def _check(desired: Desired) -> Iterator[Finding]:
    if desired.ref != CONFIG:
        cause = "the operators read only the Node config named cluster"
        yield desired.error("wrong-name", cause, "name it 'cluster'", ("metadata", "name"))


def _detour(desired: Object, live: Object) -> tuple[Object, str] | None:
    """The API server, the Machine Config Operator and the controller manager all refuse this jump."""
    if FIELD not in mapping(desired, "spec") or not is_jump(live, desired):
        return None
    step = {**desired, "spec": {**desired["spec"], FIELD: MEDIUM}}
    return step, f"goes by way of {MEDIUM}, which has to finish first"


def _blocked_by(desired: Object, state: ClusterState, unfinished: Sequence[TrackedRollout]) -> str | None:
    """Leaving Medium is safe once it has finished, or back to where the cluster came from."""
    if FIELD not in mapping(desired, "spec") or profile(desired) == MEDIUM:
        return None
    if profile(state.get(CONFIG)) != MEDIUM:
        return None
    ours = [rollout for rollout in unfinished if KIND.name in rollout.causes]
    if ours and all(each.baseline.latency == profile(desired) for each in ours):
        return None
    if why := state.unknown.get("MachineConfigPool"):
        return f"whether {MEDIUM} has finished is not known: {why}"
    if ours or dig(conditions(state.get(pool_ref("worker"))).get("Updated"), "status") == "False":
        return f"{MEDIUM} has not finished in pool {listed(w.pool.name for w in ours) or 'worker'}"
    return control_plane_behind(state)


KIND: Kind = Kind(
    "Node",
    "config.openshift.io/v1",
    "nodes",
    whole=False,
    creatable=False,
    schema=fields(cgroupMode=one_of("v1", "v2", ""), workerLatencyProfile=one_of(*VALUES)),
    impact_context=(*READS, *CONTROL_PLANE),
    check=_check,
    detour=_detour,
    blocked_by=_blocked_by,
)
