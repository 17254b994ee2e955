"""Mistakes in MachineConfigs."""

from collections.abc import Iterator

from gitsync.kinds.machineconfig.ignition_checks import check_ignition
from gitsync.kinds.schema import mismatches, one_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, closest, did_you_mean
from gitsync.model.objects import dig, labels
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import CONFIG_ROLE, topologies

_KERNELS = one_of("", "default", "realtime", "64k-pages")


def check(desired: Desired) -> Iterator[Finding]:
    yield from check_ignition(desired)
    # The CRD takes any text here.
    kernel = dig(desired.manifest, "spec", "kernelType")
    for problem in mismatches(kernel, _KERNELS, ("spec", "kernelType")) if isinstance(kernel, str) else ():
        yield desired.error("bad-field", problem.cause, problem.fix, problem.path)


def check_all(context: CheckContext) -> Iterator[Finding]:
    topology = context.transition.derived(topologies)[1]
    for desired in context.of("MachineConfig"):
        if not (given := labels(desired.manifest)):
            cause = "it has no labels, so no pool selects it"
            yield desired.warning("selects-nothing", cause, f"add the label {CONFIG_ROLE}", ("metadata",))
        elif CONFIG_ROLE not in given and (slip := closest(CONFIG_ROLE, given)):
            cause, fix = f"pools do not select by the label {slip}", f"did you mean {CONFIG_ROLE!r}?"
            yield desired.warning("selects-nothing", cause, fix, ("metadata", "labels", slip))
        elif context.knows("MachineConfigPool") and not topology.taking(given):
            pools = topology.pools
            fix = did_you_mean(
                str(given.get(CONFIG_ROLE)), pools, f"correct the label {CONFIG_ROLE}, or create the pool"
            )
            yield desired.warning("selects-nothing", "no pool selects it", fix, ("metadata", "labels"))
