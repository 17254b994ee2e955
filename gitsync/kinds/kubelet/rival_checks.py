"""Configs for one pool that cancel each other. The operator writes a file for each, and the last one wins."""

from collections.abc import Hashable, Iterator
from itertools import product

from gitsync.kinds.performance import pools as performance
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Ref, dig, fingerprint, mapping
from gitsync.model.quantities import canonical
from gitsync.model.selectors import keys
from gitsync.model.words import listed
from gitsync.nodes.performance.components import config_labels
from gitsync.nodes.placement import topologies
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import Topology

POOL_SELECTOR = "machineConfigPoolSelector"
_KUBELET = "kubeletConfig"


def check_rivals(context: CheckContext) -> Iterator[Finding]:
    topology = context.transition.derived(topologies)[1]
    claims: dict[tuple[str, str], dict[Ref, Hashable]] = {}
    for ref, pools, stated in _claims(context, topology):
        for pool, setting in product(pools, stated):
            claims.setdefault((pool, setting), {})[ref] = stated[setting]
    for (pool, setting), values in claims.items():
        if len(set(values.values())) < 2:
            continue
        ours = [ref for ref in values if ref in context.desired]
        # Two profiles for one pool have a rule of their own.
        blamed = [ref for ref in ours if ref.kind != "PerformanceProfile" or len(ours) == 1]
        if blamed:
            rivals = [ref for ref in values if ref != blamed[-1]]
            yield _overridden(context.desired[blamed[-1]], rivals, pool, setting)


def _overridden(desired: Desired, rivals: list[Ref], pool: str, setting: str) -> Finding:
    if setting != _KUBELET:
        cause = f"{listed(rivals)} also sets {setting} for {pool}, and only one value applies"
        path = ("spec", "containerRuntimeConfig", setting)
        return desired.warning("overridden", cause, "state it in one place", path)
    cause = f"{listed(rivals)} also configures the kubelet of {pool}, and only one applies, unmerged"
    profiled = any(ref.kind == "PerformanceProfile" for ref in (desired.ref, *rivals))
    place = "the profile's annotation kubeletconfig.experimental" if profiled else "one KubeletConfig"
    return desired.warning("overridden", cause, f"put all the settings in {place}", ("spec",))


def _claims(context: CheckContext, topology: Topology) -> Iterator[tuple[Ref, list[str], Object]]:
    """Each object with its pools, and with what it states for each thing that is written as a whole."""
    profiles = context.state.all("PerformanceProfile")
    for ref, profile in profiles.items():
        roles = config_labels(profile).values()
        pools = sorted(performance.pools_of(profile, topology))
        yield ref, [f"pool {pool}" for pool in pools if pool in roles or len(pools) == 1], {_KUBELET: ref}
    # What a profile generated goes when the profile does.
    generated = {
        f"performance-{ref.name}" for ref in (*profiles, *context.transition.before.all("PerformanceProfile"))
    }
    for ref, config in context.state.all("KubeletConfig").items():
        if ref.name not in generated:
            yield ref, _pools(config, topology), {_KUBELET: fingerprint(mapping(config, "spec", _KUBELET))}
    for ref, config in context.state.all("ContainerRuntimeConfig").items():
        stated = mapping(config, "spec", "containerRuntimeConfig").items()
        values = {name: canonical(value) or fingerprint(value) for name, value in stated if value}
        yield ref, _pools(config, topology), values


def _pools(config: Object, topology: Topology) -> list[str]:
    """Without the cluster, only equal selectors are known to meet on a label of the team's own."""
    selector = dig(config, "spec", POOL_SELECTOR)
    if found := topology.labelled(selector):
        return [f"pool {name}" for name in found]
    if not topology.assumed or not keys(selector) or dig(selector, "matchExpressions"):
        return []
    wanted = sorted(f"{key}={value}" for key, value in mapping(selector, "matchLabels").items())
    return [f"the pools labelled {','.join(wanted)}"]
