"""KubeletConfig and ContainerRuntimeConfig: settings for the pools whose labels they select."""

from functools import partial

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.kubelet import checks, sizes
from gitsync.kinds.schema import ANYTHING, BOOLEAN, INTEGER, OPEN, SELECTOR, STRING, fields, list_of, one_of
from gitsync.model.objects import Object
from gitsync.nodes.standalone.model import READS

_STORES = list_of(fields("path", path=STRING))


def _kind(name: str, schema: Object) -> Kind:
    return Kind(
        name,
        "machineconfiguration.openshift.io/v1",
        f"{name.lower()}s",
        schema=schema,
        context=("MachineConfigPool", "CoreNode"),
        impact_context=READS,
        normal=sizes.normal,
        view=partial(views.reshaped, machineConfigPoolSelector=views.selector),
        check=checks.check,
        check_all=checks.check_all,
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
