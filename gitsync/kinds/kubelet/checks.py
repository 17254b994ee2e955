"""Mistakes in KubeletConfigs and ContainerRuntimeConfigs. An invalid one stops its pools from rendering."""

from collections.abc import Iterator

from gitsync.kinds.fit_checks import Fit
from gitsync.kinds.hardware import hardware_of
from gitsync.kinds.kubelet.rival_checks import POOL_SELECTOR, check_rivals
from gitsync.kinds.kubelet.runtime_checks import runtime_problems
from gitsync.kinds.selector_checks import check_selector
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, dig, mapping
from gitsync.model.selectors import keys
from gitsync.nodes.placement import topologies
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import NODE_ROLE, POOL_LABEL_PREFIX

_SELECTOR = ("spec", POOL_SELECTOR)
_SETTINGS = ("spec", "kubeletConfig")
_SELECT_A_POOL = f"select a label of the pool, such as {POOL_LABEL_PREFIX}worker"


def check(desired: Desired) -> Iterator[Finding]:
    spec = mapping(desired.manifest, "spec")
    # HyperShift replaces the selector.
    if not desired.embedded:
        yield from check_selector(desired, POOL_SELECTOR)
        if isinstance(spec.get(POOL_SELECTOR), dict) and not keys(spec[POOL_SELECTOR]):
            cause = f"an empty {POOL_SELECTOR} selects no pool, yet stops every pool from rendering"
            yield desired.error("bad-selector", cause, _SELECT_A_POOL, _SELECTOR)
    if desired.manifest.get("kind") == "ContainerRuntimeConfig":
        for problem in runtime_problems(mapping(spec, "containerRuntimeConfig")):
            yield desired.error("bad-runtime-config", problem.cause, problem.fix, problem.path)
        return
    if type(level := spec.get("logLevel")) is int and not 0 <= level <= 10:
        yield desired.error("bad-kubelet-config", f"logLevel is {level}", "use 0 to 10", ("spec", "logLevel"))
    if settings := mapping(desired.manifest, *_SETTINGS):
        from gitsync.kinds.kubelet.settings import check_settings

        yield from check_settings(desired, settings, _SETTINGS)


def check_all(context: CheckContext) -> Iterator[Finding]:
    topology = context.transition.derived(topologies)[1]
    yield from check_rivals(context)
    pools_known = context.knows("MachineConfigPool") and not topology.assumed
    for desired in (*context.of("KubeletConfig"), *context.of("ContainerRuntimeConfig")):
        selector, settings = dig(desired.manifest, *_SELECTOR), mapping(desired.manifest, *_SETTINGS)
        pools = topology.labelled(selector)
        if selector is None or (keys(selector) and pools_known and not pools):
            cause = f"{POOL_SELECTOR} matches no pool"
            yield desired.warning("selects-nothing", cause, _SELECT_A_POOL, _SELECTOR)
        if settings and not topology.assumed:
            nodes = (node for pool in pools for node in topology.members[pool])
            yield from Fit(desired, hardware_of(nodes, context.state), context).kubelet(settings, _SETTINGS)
        # Elsewhere an empty path turns static pods off, and `check` has refused any other.
        if "staticPodPath" in settings and settings["staticPodPath"] in ("", None):
            for name in (name for name in pools if _is_control_plane(name, topology.pools[name])):
                cause = f"the operator does not let staticPodPath be stated for pool {name}"
                yield desired.error("bad-kubelet-config", cause, "remove it", (*_SETTINGS, "staticPodPath"))


def _is_control_plane(name: str, pool: Object) -> bool:
    wanted = mapping(pool, "spec", "nodeSelector", "matchLabels")
    return name in ("master", "arbiter") or any(NODE_ROLE + role in wanted for role in ("master", "arbiter"))
