"""KubeletConfig and ContainerRuntimeConfig: settings for the pools whose labels they select."""

from collections.abc import Hashable, Iterator

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.kubelet import checks, sizes
from gitsync.kinds.kubelet.pools import POOL_SELECTOR, pools_of
from gitsync.kinds.schema import ANYTHING, BOOLEAN, INTEGER, OPEN, SELECTOR, STRING, fields, list_of, one_of
from gitsync.model.objects import Object, Ref, mapping, same
from gitsync.model.plan import Effect, Impact
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import CONFIG_ROLE, topologies

_NAMES = ("KubeletConfig", "ContainerRuntimeConfig")
_STORES = list_of(fields("path", path=STRING))


def _settings(obj: Object | None) -> Object:
    return views.without(sizes.normal(mapping(obj, "spec")), POOL_SELECTOR)


def _predict(transition: Transition) -> Iterator[Impact]:
    topology = transition.derived(topologies)[1]
    for ref, old, new in (pair for name in _NAMES for pair in transition.pairs(name)):
        before, after = pools_of(old, topology), pools_of(new, topology)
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
    return ((ref.kind, pool) for version in transition.versions(ref) for pool in pools_of(version, topology))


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
        normal=sizes.normal,
        view=_view,
        check=checks.check,
        check_all=checks.check_all,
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
