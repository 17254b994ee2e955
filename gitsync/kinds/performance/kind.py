"""PerformanceProfile: the Node Tuning Operator turns one into a Tuned, a MachineConfig and more."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from gitsync.kinds import views
from gitsync.kinds.kind import Kind
from gitsync.kinds.performance import checks
from gitsync.kinds.performance.pools import pools_of
from gitsync.kinds.schema import BOOLEAN, INTEGER, LABELS, STRING, STRINGS, fields, list_of, with_defaults
from gitsync.model.desired import MARK
from gitsync.model.objects import Object, Ref, annotations, dig, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.model.words import listed
from gitsync.nodes.rendering import differing
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import topologies
from gitsync.tuned.stock import generated_by

_TARGETING = ("nodeSelector", "machineConfigLabel", "machineConfigPoolSelector")


class Outcome(NamedTuple):
    """`rolls`: the generated machine config changes, and not only the generated Tuned."""

    rolls: bool
    reason: str
    certain: bool = True


def outcome(old: Object | None, new: Object | None) -> Outcome | None:
    """What replacing one profile by another does to the nodes that both select."""
    name = f"PerformanceProfile {dig(new or old, 'metadata', 'name')}"
    if old is None or new is None:
        return None if old is new else Outcome(True, f"{name} is {'added' if new else 'removed'}")
    if dig(old, "metadata", "name") != dig(new, "metadata", "name"):
        return Outcome(True, f"{name} replaces {dig(old, 'metadata', 'name')}")
    before, after = (with_defaults(mapping(obj, "spec"), KIND.schema) for obj in (old, new))
    changed = differing(before, after)
    live = {"globallyDisableIrqLoadBalancing", "net"}
    if "hardwareTuning" in before and "hardwareTuning" in after:
        live.add("hardwareTuning")
    if rolling := [field for field in changed if field not in live]:
        return Outcome(True, f"{name} changes {listed(rolling)}", not set(rolling) <= set(_TARGETING))
    if keys := [key for key in differing(annotations(old), annotations(new)) if key != MARK]:
        return Outcome(
            True, f"{name} changes annotation {listed(keys)}, which may feed its machine config", False
        )
    if "net" in changed:
        return Outcome(True, f"{name} changes net, which may reach its machine config", False)
    return Outcome(False, f"{name} changes {listed(changed)}") if changed else None


def _predict(transition: Transition) -> Iterator[Impact]:
    topology = transition.derived(topologies)[1]
    for _, old, new in transition.pairs(KIND.name):
        before, after = pools_of(old, topology), pools_of(new, topology)
        for pool in sorted(before | after):
            if found := outcome(old if pool in before else None, new if pool in after else None):
                effect = Effect.REBOOT if found.rolls else Effect.RETUNE
                yield topology.impact(pool, effect, found.reason, certain=found.certain)


def _group_keys(ref: Ref, transition: Transition) -> Iterator[Hashable]:
    topology = transition.derived(topologies)[1]
    yield from (
        (KIND.name, pool) for version in transition.versions(ref) for pool in pools_of(version, topology)
    )
    yield from (("profile", name) for name in generated_by(ref.name))


def _view(spec: Object) -> Object:
    def page(item: Object) -> str:
        return f"{item.get('size')}" + (f" on node {item['node']}" if "node" in item else "")

    def pages(items: Any) -> Any:
        found = views.keyed(items, page, lambda _, item: views.without(item, "size", "node"))
        # Sizes become kernel arguments in this order.
        return views.Branch(found, order=found) if isinstance(found, dict) else found

    result: Object = views.reshaped(
        spec, additionalKernelArgs=views.arguments, hugepages=lambda part: views.reshaped(part, pages=pages)
    )
    return result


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
    impact_context=("Tuned", "Profile"),
    view=_view,
    check=checks.check,
    check_all=checks.check_all,
    predict=_predict,
    group_keys=_group_keys,
)
