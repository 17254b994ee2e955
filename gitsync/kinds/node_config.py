"""The Node config `cluster`, whose worker latency profile sets how soon a silent node counts as lost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import fields, one_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Ref, conditions, dig, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.model.record import TrackedRollout
from gitsync.model.words import listed
from gitsync.nodes.rendering import differing
from gitsync.nodes.state import ClusterState, Transition
from gitsync.nodes.topology import custom, pool_ref, topologies

CONFIG = Ref("Node", "", "cluster")
_FIELD = "workerLatencyProfile"
_DEFAULT, _MEDIUM, _LOW = "Default", "MediumUpdateAverageReaction", "LowUpdateSlowReaction"
_SETTINGS = (
    "kubelet status updates",
    "controller manager grace period",
    "not-ready and unreachable tolerations",
)
# From openshift/api, config/v1/types_node.go.
_VALUES = {_DEFAULT: ("10s", "40s", "300s"), _MEDIUM: ("20s", "2m", "60s"), _LOW: ("1m", "5m", "60s")}
_CONTROL_PLANE = ("KubeAPIServer", "KubeControllerManager")


def profile(config: Object | None) -> str:
    return str(dig(config, "spec", _FIELD) or _DEFAULT)


def control_plane_behind(state: ClusterState) -> str | None:
    """Which control plane operator has yet to finish with the current profile."""
    for kind in _CONTROL_PLANE:
        if kind in state.unknown:
            return f"{kind} cannot be read: {state.unknown[kind]}"
        found = conditions(state.get(Ref(kind, "", "cluster")))
        rolling = dig(found.get("WorkerLatencyProfileProgressing"), "status") == "True"
        if rolling or dig(found.get("WorkerLatencyProfileComplete"), "status") == "False":
            return f"{kind} has not finished rolling out the latency profile"
    return None


def _check(desired: Desired) -> Iterator[Finding]:
    if desired.ref != CONFIG:
        cause = "the operators read only the Node config named cluster"
        yield desired.error("wrong-name", cause, "name it 'cluster'", ("metadata", "name"))


def _predict(transition: Transition) -> Iterator[Impact]:
    topology = transition.derived(topologies)[1]
    old, new = transition.before.get(CONFIG), transition.after.get(CONFIG)
    was, will = profile(old), profile(new)
    if was != will:
        reason = f"worker latency profile {was} -> {will}"
        unknown = ("?",) * len(_SETTINGS)
        values = zip(_SETTINGS, _VALUES.get(was, unknown), _VALUES.get(will, unknown), strict=True)
        notes = tuple(f"{name} {before} -> {after}" for name, before, after in values if before != after)
        if {was, will} == {_DEFAULT, _LOW}:
            notes += (f"twice, by way of {_MEDIUM}",)
        impact = topology.impact("worker", Effect.REBOOT, reason)
        yield replace(impact, notes=(*notes, *impact.notes))
        for pool in custom(topology.pools):
            why = f"{reason}, unless the pool's own kubelet config outranks it"
            yield topology.impact(pool, Effect.REBOOT, why, certain=False)
    before, after = (
        {"cgroupMode": "v2", **{k: v for k, v in mapping(c, "spec").items() if v}} for c in (old, new)
    )
    if other := [field for field in differing(before, after) if field != _FIELD]:
        for pool in topology.pools:
            yield topology.impact(pool, Effect.REBOOT, f"Node config changes {listed(other)}", certain=False)


def _detour(desired: Object, live: Object) -> tuple[Object, str] | None:
    """The API server, the Machine Config Operator and the controller manager all refuse this jump."""
    if _FIELD not in mapping(desired, "spec") or {profile(desired), profile(live)} != {_DEFAULT, _LOW}:
        return None
    step = {**desired, "spec": {**desired["spec"], _FIELD: _MEDIUM}}
    return step, f"goes by way of {_MEDIUM}, which has to finish first"


def _not_yet(desired: Object, state: ClusterState, unfinished: Sequence[TrackedRollout]) -> str | None:
    """Leaving Medium is safe once it has finished, or back to where the cluster came from."""
    if _FIELD not in mapping(desired, "spec") or profile(desired) == _MEDIUM:
        return None
    if profile(state.get(CONFIG)) != _MEDIUM:
        return None
    ours = [watch for watch in unfinished if KIND.name in watch.causes]
    if ours and all(watch.baseline.get("latency") == profile(desired) for watch in ours):
        return None
    if why := state.unknown.get("MachineConfigPool"):
        return f"whether {_MEDIUM} has finished is not known: {why}"
    if ours or dig(conditions(state.get(pool_ref("worker"))).get("Updated"), "status") == "False":
        return f"{_MEDIUM} has not finished in pool {listed(w.pool.name for w in ours) or 'worker'}"
    return control_plane_behind(state)


KIND: Kind = Kind(
    "Node",
    "config.openshift.io/v1",
    "nodes",
    whole=False,
    creatable=False,
    schema=fields(cgroupMode=one_of("v2", ""), workerLatencyProfile=one_of(*_VALUES)),
    impact_context=("MachineConfigPool", "CoreNode", *_CONTROL_PLANE),
    check=_check,
    predict=_predict,
    detour=_detour,
    blocked_by=_not_yet,
)
