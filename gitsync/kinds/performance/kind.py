"""PerformanceProfile: the Node Tuning Operator turns one into a Tuned, a MachineConfig and more."""

from functools import partial
from typing import Any

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.performance import checks
from gitsync.kinds.schema import BOOLEAN, INTEGER, LABELS, STRING, STRINGS, fields, list_of
from gitsync.model.objects import Object
from gitsync.nodes.standalone.model import READS


def _page_name(page: Object) -> str:
    return f"{page.get('size')}" + (f" on node {page['node']}" if "node" in page else "")


def _pages_view(pages: Any) -> Any:
    found = views.keyed(pages, _page_name, lambda _, page: views.without(page, "size", "node"))
    # Sizes become kernel arguments in this order.
    return views.Branch(found, order=found) if isinstance(found, dict) else found


KIND: Kind = Kind(
    "PerformanceProfile",
    "performance.openshift.io/v2",
    "performanceprofiles",
    schema=fields(
        "cpu",
        "nodeSelector",
        additionalKernelArgs=STRINGS,
        cpu=fields(
            "isolated",
            "reserved",
            balanceIsolated=BOOLEAN,
            isolated=STRING,
            offlined=STRING,
            ovsDpdk=STRING,
            reserved=STRING,
            shared=STRING,
        ),
        globallyDisableIrqLoadBalancing=BOOLEAN,
        hardwareTuning=fields(isolatedCpuFreq=INTEGER, reservedCpuFreq=INTEGER),
        hugepages=fields(
            defaultHugepagesSize=STRING, pages=list_of(fields(count=INTEGER, node=INTEGER, size=STRING))
        ),
        kernelPageSize={**STRING, "default": "4k"},
        machineConfigLabel=LABELS,
        machineConfigPoolSelector=LABELS,
        net=fields(
            devices=list_of(fields(deviceID=STRING, interfaceName=STRING, vendorID=STRING)),
            userLevelNetworking=BOOLEAN,
        ),
        nodeSelector=LABELS,
        numa=fields(topologyPolicy=STRING),
        realTimeKernel=fields(enabled=BOOLEAN),
        workloadHints=fields(
            highPowerConsumption=BOOLEAN,
            mixedCpus=BOOLEAN,
            perPodPowerManagement=BOOLEAN,
            realTime={**BOOLEAN, "default": True},
        ),
    ),
    context=("MachineConfigPool", "CoreNode"),
    impact_context=READS,
    view=partial(
        views.reshaped,
        additionalKernelArgs=views.arguments,
        hugepages=partial(views.reshaped, pages=_pages_view),
    ),
    check=checks.check,
    check_all=checks.check_all,
)
