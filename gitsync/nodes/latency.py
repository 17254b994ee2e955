"""The worker latency profile, which sets how soon a silent node counts as lost."""

from gitsync.model.durations import go_seconds
from gitsync.model.objects import Object, Ref, conditions, dig
from gitsync.nodes.state import ClusterState

CONFIG = Ref("Node", "", "cluster")
FIELD = "workerLatencyProfile"
DEFAULT, MEDIUM, LOW = "Default", "MediumUpdateAverageReaction", "LowUpdateSlowReaction"
CONTROL_PLANE = ("KubeAPIServer", "KubeControllerManager")
_SETTINGS = (
    "kubelet status updates",
    "controller manager grace period",
    "not-ready and unreachable tolerations",
)
# From openshift/api, config/v1/types_node.go.
VALUES = {DEFAULT: ("10s", "40s", "300s"), MEDIUM: ("20s", "2m", "60s"), LOW: ("1m", "5m", "60s")}


def profile(config: Object | None) -> str:
    return str(dig(config, "spec", FIELD) or DEFAULT)


def status_frequency(config: Object | None) -> float:
    """How often the kubelet reports, in seconds."""
    return go_seconds(VALUES.get(profile(config), VALUES[DEFAULT])[0]) or 0.0


def is_jump(old: Object | None, new: Object | None) -> bool:
    """The API server, the Machine Config Operator and the controller manager all refuse this change."""
    return {profile(old), profile(new)} == {DEFAULT, LOW}


def changed_values(old: Object | None, new: Object | None) -> tuple[str, ...]:
    unknown = ("?",) * len(_SETTINGS)
    values = zip(_SETTINGS, VALUES.get(profile(old), unknown), VALUES.get(profile(new), unknown), strict=True)
    return tuple(f"{name} {before} -> {after}" for name, before, after in values if before != after)


def control_plane_behind(state: ClusterState) -> str | None:
    """Which control plane operator has yet to finish with the current profile."""
    for kind in CONTROL_PLANE:
        if kind in state.unknown:
            return f"{kind} cannot be read: {state.unknown[kind]}"
        found = conditions(state.get(Ref(kind, "", "cluster")))
        rolling = dig(found.get("WorkerLatencyProfileProgressing"), "status") == "True"
        if rolling or dig(found.get("WorkerLatencyProfileComplete"), "status") == "False":
            return f"{kind} has not finished rolling out the latency profile"
    return None
