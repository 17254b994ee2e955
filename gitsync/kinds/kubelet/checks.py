"""Mistakes in KubeletConfigs and ContainerRuntimeConfigs."""

from collections.abc import Iterator

from gitsync.kinds.kubelet.pools import POOL_SELECTOR, pools_of
from gitsync.kinds.selector_checks import check_selector
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import dig
from gitsync.model.selectors import keys
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import POOL_LABEL, topologies

_NAMES = ("KubeletConfig", "ContainerRuntimeConfig")


def check(desired: Desired) -> Iterator[Finding]:
    return check_selector(desired, POOL_SELECTOR)


def check_all(context: CheckContext) -> Iterator[Finding]:
    for desired in (desired for name in _NAMES for desired in context.of(name)):
        empty = not keys(dig(desired.manifest, "spec", POOL_SELECTOR))
        known = context.knows("MachineConfigPool")
        if empty or (known and not pools_of(desired.manifest, context.transition.derived(topologies)[1])):
            fix = f"select a label of the pool, such as {POOL_LABEL}worker"
            yield desired.warning(
                "selects-nothing", f"{POOL_SELECTOR} matches no pool", fix, ("spec", POOL_SELECTOR)
            )
