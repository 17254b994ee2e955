"""Mistakes in PerformanceProfiles."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from gitsync.kinds.performance.pools import config_labels, pools_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import mapping
from gitsync.model.words import listed
from gitsync.nodes.state import CheckContext
from gitsync.nodes.topology import topologies


def _cpus(text: Any) -> list[range] | None:
    spans = []
    for part in filter(None, str(text).replace(" ", "").split(",")):
        first, _, last = part.partition("-")
        if not all(bound.isdecimal() and len(bound) < 7 for bound in (first, last or first)):
            return None
        spans.append(range(int(first), int(last or first) + 1))
    return spans if all(spans) else None


def check(desired: Desired) -> Iterator[Finding]:
    cpu = mapping(desired.manifest, "spec", "cpu")
    sets = {
        name: _cpus(cpu[name]) for name in ("reserved", "isolated", "offlined", "shared") if cpu.get(name)
    }
    for name, spans in sets.items():
        if spans is None:
            cause = f"cpu.{name} is not a list of CPUs"
            yield desired.error("bad-cpu-set", cause, 'write it as in "0-3,8"', ("spec", "cpu", name))
    for (one, these), (other, those) in combinations(sets.items(), 2):
        if any(a.start < b.stop and b.start < a.stop for a in these or () for b in those or ()):
            cause = f"cpu.{one} and cpu.{other} overlap"
            yield desired.error("bad-cpu-set", cause, "give each CPU to one set", ("spec", "cpu", other))


def check_all(context: CheckContext) -> Iterator[Finding]:
    for desired in context.of("PerformanceProfile"):
        own = config_labels(desired.manifest)
        profiles = context.state.all("PerformanceProfile").items()
        if rivals := [
            ref.name for ref, other in profiles if ref != desired.ref and config_labels(other) == own
        ]:
            cause = f"it selects the same pool as {listed(rivals)}"
            yield desired.error("two-performance-profiles", cause, "keep one", ("spec", "nodeSelector"))
        if context.knows("MachineConfigPool") and not pools_of(
            desired.manifest, context.transition.derived(topologies)[1]
        ):
            fix = "correct the nodeSelector, or create the pool"
            yield desired.warning("selects-nothing", "it selects no pool", fix, ("spec", "nodeSelector"))
