"""What the operator has generated from one PerformanceProfile, and how that follows an edit.

A profile that is paused or degraded keeps what it last generated. In newer releases the MachineConfig and the
KubeletConfig also wait until the pool's nodes have reported the kernel arguments of the Tuned.
"""

from dataclasses import dataclass, replace

from gitsync.model.objects import Object, Ref, annotations, dig, labels, mapping
from gitsync.model.selectors import selects
from gitsync.nodes.machine.config import ConfigPart, Unknown
from gitsync.nodes.machine.controllers import PoolSettings
from gitsync.nodes.performance import machine
from gitsync.nodes.performance.tuned import generated_tuned
from gitsync.nodes.releases import PAGES_NEED_DEFAULT, PROFILE_WAITS_FOR_ARGUMENTS, Release
from gitsync.nodes.topology import CONFIG_ROLE, Topology
from gitsync.nodes.tuning.arguments import Readiness

PAUSED = "it is paused"


@dataclass(frozen=True)
class Components:
    """The Tuned, the MachineConfig and the KubeletConfig of a profile. Each is None until it is written."""

    source: Ref
    profile: Object
    pool: str | None
    tuned: Object | None = None
    part: ConfigPart | None = None
    kubelet: PoolSettings | None = None
    stalled: str = ""  # why nothing is generated from the profile as it is now
    waiting: str = ""  # why only its Tuned is
    doubt: str = ""  # why the operator may refuse it

    @property
    def name(self) -> str:
        return str(dig(self.profile, "metadata", "name"))


def config_labels(profile: Object) -> Object:
    """The labels of the MachineConfig that it generates: stated, or the role that its nodeSelector names."""
    roles = [key.partition("/")[2] for key in mapping(profile, "spec", "nodeSelector")]
    return mapping(profile, "spec", "machineConfigLabel") or {CONFIG_ROLE: next(iter(roles), "")}


def pool_of(profile: Object, topology: Topology) -> tuple[str | None, str]:
    """The pool whose nodeSelector takes the profile's labels, and why the operator rejects that pair."""
    wanted = mapping(profile, "spec", "nodeSelector")
    pools = [
        name
        for name, pool in topology.pools.items()
        if (selector := dig(pool, "spec", "nodeSelector")) is not None and selects(selector, wanted)
    ]
    if topology.assumed:
        return next(iter(pools or topology.taking(config_labels(profile))), None), ""
    if len(pools) != 1:
        return None, f"{'more than one' if pools else 'no'} pool takes the nodes of its nodeSelector"
    if not labels(topology.pools[pools[0]]):
        return pools[0], f"pool {pools[0]} has no label by which a KubeletConfig could select it"
    if pools[0] not in topology.taking(config_labels(profile)):
        return pools[0], f"pool {pools[0]} does not take its machine config labels"
    return pools[0], ""


def _obstacle(profile: Object, release: Release) -> str:
    hugepages = mapping(profile, "spec", "hugepages")
    if annotations(profile).get(f"{machine.NOTE}pause-reconcile") == "true":
        return PAUSED
    if machine.kubelet_snippet(profile) is None:
        return f"its annotation {machine.KUBELET_NOTE} is not valid JSON"
    if (
        hugepages.get("pages")
        and not hugepages.get("defaultHugepagesSize")
        and release.has(PAGES_NEED_DEFAULT)
    ):
        return "it has huge pages, but no defaultHugepagesSize"
    return ""


def wanted(source: Ref, profile: Object, topology: Topology, release: Release, *, hosted: bool) -> Components:
    """All that the profile asks for. A hosted pool is the pool `worker` of a topology of its own."""
    spec, name = mapping(profile, "spec"), str(dig(profile, "metadata", "name"))
    pool, rejected = ("worker", "") if hosted else pool_of(profile, topology)
    given = {CONFIG_ROLE: "worker"} if hosted else config_labels(profile)
    stated = None if hosted else dig(spec, "machineConfigPoolSelector")
    selector = {"matchLabels": labels(topology.pools.get(pool or "")) if stated is None else stated}
    settings, kernel = machine.kubelet_settings(profile, release), machine.kernel_type(spec)
    strict = dig(settings, "cpuManagerPolicyOptions", "strict-cpu-reservation") == "true"
    return Components(
        source,
        profile,
        pool,
        generated_tuned(name, spec, None if hosted else given, release),
        ConfigPart(
            f"50-performance-{name}",
            given,
            source,
            ignition=machine.machine_ignition(profile, release),
            system={"kernelType": kernel} if kernel else {},
        ),
        PoolSettings({"kubeletConfig": settings}, selector, source),
        stalled=rejected or _obstacle(profile, release),
        doubt="if the cluster has workload partitioning"
        if dig(spec, "cpu", "ovsDpdk") and not strict
        else "",
    )


def _left_behind(asked: Components, exists: bool) -> Components:
    """The machine config of an earlier version of the profile, of which nothing is known."""
    if not (exists and asked.part and asked.kubelet):
        return replace(asked, part=None, kubelet=None)
    unknown = Unknown(f"if {asked.source} was edited while {asked.stalled or asked.waiting}")
    return replace(asked, part=asked.part.with_files(unknown), kubelet=replace(asked.kubelet, spec=unknown))


def observed_tuned(asked: Components, live: Object | None, *, rendered: bool) -> Components:
    """`live` is its Tuned in the cluster. With `rendered`, something shows that it once got through."""
    if not asked.stalled:
        return asked
    return _left_behind(replace(asked, tuned=live or (asked.tuned if rendered else None)), rendered)


def observed_config(
    found: Components, readiness: Readiness, release: Release, *, rendered: bool
) -> Components:
    if found.stalled or not readiness.blocked or not release.has(PROFILE_WAITS_FOR_ARGUMENTS):
        return found
    return _left_behind(replace(found, waiting=readiness.blocked), rendered)


def next_tuned(before: Components | None, asked: Components) -> Components:
    if not asked.stalled:
        return asked
    tuned, part, kubelet = (before.tuned, before.part, before.kubelet) if before else (None, None, None)
    return replace(asked, tuned=tuned, part=part, kubelet=kubelet)


def next_config(
    before: Components | None, found: Components, readiness: Readiness, release: Release
) -> Components:
    if found.stalled or not (found.part and found.kubelet):
        return found
    old_part, old_kubelet = (before.part, before.kubelet) if before else (None, None)
    doubt = ""
    if (readiness.blocked or readiness.doubt) and release.has(PROFILE_WAITS_FOR_ARGUMENTS):
        # The operator remembers that the nodes once reported for this Tuned, until it restarts.
        remembered = before and before.tuned == found.tuned and old_part and before.profile != found.profile
        if readiness.blocked and not remembered:
            return replace(found, part=old_part, kubelet=old_kubelet, waiting=readiness.blocked)
        doubt = readiness.doubt or f"unless the operator holds it back, as {readiness.blocked}"
    if before and before.stalled and old_part:
        doubt = doubt or f"if {found.source} was edited while {before.stalled}"
    part = old_part if found.part.same_as(old_part) else replace(found.part, doubt=doubt)
    return replace(found, part=part, kubelet=replace(found.kubelet, doubt=doubt))
