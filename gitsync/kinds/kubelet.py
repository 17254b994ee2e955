"""KubeletConfig and ContainerRuntimeConfig: settings for the pools whose labels they select."""

from collections.abc import Hashable, Iterator

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import ANYTHING, BOOLEAN, INTEGER, OPEN, SELECTOR, STRING, fields, list_of, one_of
from gitsync.kinds.selector_checks import check_selector
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Ref, dig, mapping, same
from gitsync.model.plan import Effect, Impact
from gitsync.model.selectors import keys
from gitsync.nodes.state import CheckContext, Transition
from gitsync.nodes.topology import CONFIG_ROLE, POOL_LABEL, Topology, topologies

_SELECTOR = "machineConfigPoolSelector"
_NAMES = ("KubeletConfig", "ContainerRuntimeConfig")
_STORES = list_of(fields("path", path=STRING))


def _pools(obj: Object | None, topology: Topology) -> set[str]:
    selector = dig(obj, "spec", _SELECTOR)
    found = set(topology.labelled(selector))
    # Without the cluster, a label of the team's own could be on any pool.
    return set(topology.pools) if topology.assumed and keys(selector) and not found else found


def _settings(obj: Object | None) -> Object:
    return views.without(mapping(obj, "spec"), _SELECTOR)


def _check(desired: Desired) -> Iterator[Finding]:
    return check_selector(desired, _SELECTOR)


def _check_all(context: CheckContext) -> Iterator[Finding]:
    for desired in (desired for name in _NAMES for desired in context.of(name)):
        empty = not keys(dig(desired.manifest, "spec", _SELECTOR))
        known = context.knows("MachineConfigPool")
        if empty or (known and not _pools(desired.manifest, context.transition.derived(topologies)[1])):
            fix = f"select a label of the pool, such as {POOL_LABEL}worker"
            yield desired.warning("selects-nothing", f"{_SELECTOR} matches no pool", fix, ("spec", _SELECTOR))


def _predict(transition: Transition) -> Iterator[Impact]:
    topology = transition.derived(topologies)[1]
    for ref, old, new in (pair for name in _NAMES for pair in transition.pairs(name)):
        before, after = _pools(old, topology), _pools(new, topology)
        for pool in sorted(before ^ after if same(_settings(old), _settings(new)) else before | after):
            yield topology.impact(pool, Effect.REBOOT, f"{ref} changes its machine config")
            # The generated config carries the pool's role, so other pools take it too. Their own kubelet
            # config, if they have one, outranks it.
            for heir in topology.taking({CONFIG_ROLE: pool}):
                if heir != pool:
                    reason = f"inherits {ref} from pool {pool}"
                    yield topology.impact(heir, Effect.REBOOT, reason, certain=ref.kind != KUBELET.name)


def _group_keys(ref: Ref, transition: Transition) -> Iterator[Hashable]:
    topology = transition.derived(topologies)[1]
    return ((ref.kind, pool) for version in transition.versions(ref) for pool in _pools(version, topology))


def _view(spec: Object) -> Object:
    result: Object = views.reshaped(spec, machineConfigPoolSelector=views.selector)
    return result


def _kind(name: str, schema: Object) -> Kind:
    return Kind(
        name,
        "machineconfiguration.openshift.io/v1",
        f"{name.lower()}s",
        schema=schema,
        context=("MachineConfigPool", "CoreNode"),
        view=_view,
        check=_check,
        check_all=_check_all,
        predict=_predict,
        group_keys=_group_keys,
    )


KUBELET = _kind(
    "KubeletConfig",
    fields(
        autoSizingReserved=BOOLEAN,
        kubeletConfig=OPEN,
        logLevel=INTEGER,
        machineConfigPoolSelector=SELECTOR,
        tlsSecurityProfile=OPEN,
    ),
)
CONTAINER_RUNTIME = _kind(
    "ContainerRuntimeConfig",
    fields(
        "containerRuntimeConfig",
        containerRuntimeConfig=fields(
            additionalArtifactStores=_STORES,
            additionalImageStores=_STORES,
            additionalLayerStores=_STORES,
            defaultRuntime=one_of("crun", "runc"),
            logLevel=STRING,
            logSizeMax=ANYTHING,
            overlaySize=ANYTHING,
            pidsLimit=INTEGER,
        ),
        machineConfigPoolSelector=SELECTOR,
    ),
)
