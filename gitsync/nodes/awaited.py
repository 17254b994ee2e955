"""Whether the operators have generated what a write was predicted to make them generate."""

from collections.abc import Iterable, Iterator, Sequence

from gitsync.model.objects import Object, Ref, dig, fingerprint, mapping
from gitsync.model.tracking import Awaited, TrackedRollout
from gitsync.nodes.hosted.access import nodes_of, view_of
from gitsync.nodes.hosted.pool import control_plane_namespace, machines_of
from gitsync.nodes.machine.controllers import SUFFIXES
from gitsync.nodes.observation import Health, Observation
from gitsync.nodes.state import ClusterState
from gitsync.nodes.tuning.arguments import TunedArguments
from gitsync.nodes.tuning.health import profile_of

# What stands for several objects: all MachineConfigs whose names begin alike, all that the
# PerformanceProfile of a NodePool generates, and the Profiles of a NodePool's nodes.
FAMILY, HOSTED_PROFILE, HOSTED_NODES = "MachineConfigs", "HostedProfile", "HostedNodes"
_READ_AS = {
    FAMILY: "MachineConfig",
    "PerformanceProfile": "MachineConfig",
    HOSTED_PROFILE: "GeneratedConfig",
    HOSTED_NODES: "NodePool",
}


def argument_digest(argument: str) -> str:
    """An argument may be a secret, so the record does not keep it."""
    return fingerprint(argument)[:8]


def stored_arguments(ref: Ref, state: ClusterState) -> list[str]:
    obj = state.get(ref)
    stored = dig(obj, "kernelArguments") or dig(obj, "spec", "kernelArguments") or ()
    return " ".join(map(str, stored)).split()


def _by_pool(state: ClusterState) -> dict[tuple[str, str], dict[Ref, Object]]:
    found: dict[tuple[str, str], dict[Ref, Object]] = {}
    for ref, obj in state.all("GeneratedConfig").items():
        if not ref.name.startswith("nto-mc-"):
            found.setdefault((ref.namespace, str(obj.get("pool"))), {})[ref] = obj
    return found


def profile_outputs(pool: Ref, state: ClusterState) -> dict[Ref, Object]:
    """The ConfigMaps that were generated from a NodePool's PerformanceProfile."""
    return state.derived(_by_pool).get((control_plane_namespace(pool, state.get(pool)), pool.name), {})


def _contents(ref: Ref, state: ClusterState) -> Sequence[object]:
    pool = ref._replace(kind="NodePool")
    if ref.kind == FAMILY:
        configs = state.all("MachineConfig").items()
        return [(each.name, obj.get("spec")) for each, obj in configs if each.name.startswith(ref.name)]
    if ref.kind == HOSTED_PROFILE:
        return [(each.name, obj.get("digest")) for each, obj in profile_outputs(pool, state).items()]
    if ref.kind == HOSTED_NODES:
        view, names = view_of(pool, state), nodes_of(pool, state) or ()
        return sorted({fingerprint(profile_of(n, view.objects.get).get("spec")) for n in names if view})
    if ref.kind == "PerformanceProfile":
        outputs = (
            ("MachineConfig", f"50-performance-{ref.name}"),
            ("KubeletConfig", f"performance-{ref.name}"),
        )
        return [obj["spec"] for kind, name in outputs if (obj := state.get(Ref(kind, "", name)))]
    obj = state.get(ref)
    return [] if obj is None else [obj.get("spec", obj.get("kernelArguments"))]


def content_name(ref: Ref, state: ClusterState) -> str:
    """Names what the cluster holds of something generated; "" for nothing."""
    contents = _contents(ref, state)
    return fingerprint(contents) if contents else ""


def _arrived(awaited: Awaited, state: ClusterState) -> bool:
    if awaited.parts not in (None, len(_contents(awaited.ref, state))):
        return False
    if not (awaited.gains or awaited.loses):
        return content_name(awaited.ref, state) != awaited.was
    stored = set(map(argument_digest, stored_arguments(awaited.ref, state)))
    return stored.issuperset(awaited.gains) and stored.isdisjoint(awaited.loses)


def outstanding(awaited: tuple[Awaited, ...], state: ClusterState) -> list[Awaited]:
    return [each for each in awaited if not _arrived(each, state)]


def _described(ref: Ref) -> str:
    if ref.kind in ("PerformanceProfile", HOSTED_PROFILE):
        owner = ref.name if ref.kind == "PerformanceProfile" else f"of {ref.name}"
        return f"the machine config of PerformanceProfile {owner}"
    if ref.kind == HOSTED_NODES:
        return "the nodes' new Profiles"
    return f"the kernel arguments in {ref.name}" if "nto-" in ref.name else ref.name


def unwritten(pool: Ref, held: Iterable[TunedArguments], state: ClusterState) -> str | None:
    """Names kernel arguments that a pool's Tuneds surely ask for, and that the operator has not written."""
    for each in held:
        absent = each.stored is None and not each.doubt and _kind_read(each.holder) not in state.unknown
        if each.due or (absent and not _out_of_sight(pool, state)):
            return f"the operators have yet to generate {_described(each.holder)}"
    return None


def _kind_read(ref: Ref) -> str:
    return _READ_AS.get(ref.kind, ref.kind)


def _lagging(rollout: TrackedRollout, state: ClusterState) -> Iterator[Ref]:
    """The KubeletConfigs and the like whose controller says that it has not seen their last edit."""
    for ref in rollout.objects:
        own = Ref("KubeletConfig", "", f"performance-{ref.name}") if ref.kind == "PerformanceProfile" else ref
        obj = state.get(own) if own.kind in SUFFIXES else None
        seen = mapping(obj, "status").get("observedGeneration")
        new = rollout.paused and obj is not None and not obj.get("status")
        if new or (seen and seen < (dig(obj, "metadata", "generation") or 0)):
            yield own


def _out_of_sight(pool: Ref, state: ClusterState) -> bool:
    """Whether the cluster lacks even what the operators generate for every pool."""
    if pool.kind == "NodePool":
        machines = machines_of(pool, state.get(pool))
        return machines.kind not in state.unknown and state.get(machines) is None
    return not any(ref.name.startswith(("00-", "01-", "97-", "98-")) for ref in state.all("MachineConfig"))


def _status_suffices(rollout: TrackedRollout, state: ClusterState) -> bool:
    """Where nothing generated shows, a roll that no other part of the write explains is taken for it."""
    alone = (
        rollout.rounds == 1
        or set(rollout.causes) <= {"Tuned", "PerformanceProfile"}
        or any(each.ref.kind == HOSTED_PROFILE for each in rollout.awaited)
    )
    return (
        bool(rollout.awaited and alone and rollout.effect.disruptive and not rollout.paused)
        and _out_of_sight(rollout.pool, state)
        and len(outstanding(rollout.awaited, state)) == len(rollout.awaited)
    )


def missing(rollout: TrackedRollout, state: ClusterState) -> Observation | None:
    """NOT_BEGUN if something that was sure to come is missing, and DOUBTFUL if something else may be."""
    sure, unsure = [f"the machine config of {ref}" for ref in _lagging(rollout, state)], []
    suffices = _status_suffices(rollout, state)
    for awaited in rollout.awaited:
        if why := state.unknown.get(_kind_read(awaited.ref)):
            # Where one config is all that was predicted, the pool's own status is proof enough.
            unsure += [f"{_described(awaited.ref)} ({why})"] if rollout.rounds > 1 else []
        elif not (suffices or _arrived(awaited, state)):
            (sure if awaited.sure else unsure).append(_described(awaited.ref))
    if sure:
        return Observation(Health.NOT_BEGUN, f"the operators have yet to generate {' and '.join(sure[:3])}")
    if unsure:
        return Observation(Health.DOUBTFUL, f"the operators may yet generate {' and '.join(unsure[:3])}")
    return None
