"""Mistakes in MachineConfigs."""

from collections.abc import Iterator

from gitsync.kinds.fit_checks import Fit
from gitsync.kinds.hardware import hardware_of
from gitsync.kinds.schema import mismatches, one_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, closest, did_you_mean
from gitsync.model.objects import dig, labels
from gitsync.nodes.placement import topologies
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import CONFIG_ROLE

_KERNELS = one_of("", "default", "realtime", "64k-pages")
_EXTENSIONS = (
    "ipsec",
    "kerberos",
    "kernel-devel",
    "sandboxed-containers",
    "sysstat",
    "two-node-ha",
    "usbguard",
)
_FORMER_EXTENSIONS = ("wasm",)


def check(desired: Desired) -> Iterator[Finding]:
    from gitsync.kinds.machineconfig.ignition_checks import check_ignition

    yield from check_ignition(desired)
    # The CRD takes any text in these.
    kernel, extensions = (dig(desired.manifest, "spec", name) for name in ("kernelType", "extensions"))
    for problem in mismatches(kernel, _KERNELS, ("spec", "kernelType")) if isinstance(kernel, str) else ():
        yield desired.error("bad-field", problem.cause, problem.fix, problem.path)
    for index, name in enumerate(extensions if isinstance(extensions, list) else ()):
        path = ("spec", "extensions", index)
        if name in _FORMER_EXTENSIONS:
            cause = f"only older releases offer the extension {name}"
            yield desired.warning("bad-extension", cause, "remove it before an upgrade", path)
        elif isinstance(name, str) and name not in _EXTENSIONS:
            fix = did_you_mean(name, _EXTENSIONS, f"it has {', '.join(_EXTENSIONS)}")
            yield desired.error("bad-extension", f"the operator offers no extension {name!r}", fix, path)


def check_all(context: CheckContext) -> Iterator[Finding]:
    from gitsync.kinds.machineconfig.pool_checks import check_pool, members_by_pool
    from gitsync.kinds.tuned.node_checks import check_on_nodes

    topology, pools = context.transition.derived(topologies)[1], members_by_pool(context)
    for member in pools.pop("", ()):
        if member.desired:
            yield from _check_unselected(member.desired, context)
    for members in dict.fromkeys(map(tuple, pools.values())):
        yield from check_pool(members, complete=context.knows("MachineConfig"))
    for pool, configs in () if topology.assumed else pools.items():
        hardware = hardware_of(topology.members[pool], context.state)
        for desired in (member.desired for member in configs if member.desired):
            yield from Fit(desired, hardware, context).argument_list("kernelArguments")
    yield from check_on_nodes(context, pools)


def _check_unselected(desired: Desired, context: CheckContext) -> Iterator[Finding]:
    if not (given := labels(desired.manifest)):
        cause = "it has no labels, so no pool selects it"
        yield desired.warning("selects-nothing", cause, f"add the label {CONFIG_ROLE}", ("metadata",))
    elif CONFIG_ROLE not in given and (slip := closest(CONFIG_ROLE, given)):
        cause, fix = f"pools do not select by the label {slip}", f"did you mean {CONFIG_ROLE!r}?"
        yield desired.warning("selects-nothing", cause, fix, ("metadata", "labels", slip))
    elif context.knows("MachineConfigPool"):
        pools = context.transition.derived(topologies)[1].pools
        fix = did_you_mean(
            str(given.get(CONFIG_ROLE)), pools, f"correct the label {CONFIG_ROLE}, or create the pool"
        )
        yield desired.warning("selects-nothing", "no pool selects it", fix, ("metadata", "labels"))
