"""Entries of the kubelet's lists and option tables with which it exits.

The facts are from Kubernetes' pkg/kubelet: sysctl/allowlist.go, cm/cpumanager and apis/config/validation.
"""

from collections.abc import Iterator

from gitsync.kinds.schema import Mismatch, mismatches, one_of
from gitsync.model.findings import closest
from gitsync.model.objects import Object, mapping, mappings

# What any release takes as a pod's own.
_NAMESPACED = ("kernel.sem", "kernel.shm", "kernel.msg", "kernel.domainname", "fs.mqueue", "net", "user")
# A name that resembles none of these may be a newer kubelet's, and passes.
_CPU_OPTIONS = (
    "align-by-socket",
    "distribute-cpus-across-cores",
    "distribute-cpus-across-numa",
    "full-pcpus-only",
    "prefer-align-cpus-by-uncorecache",
    "strict-cpu-reservation",
)
_ENFORCED = one_of(
    "none", "pods", *(f"{who}-reserved{how}" for who in ("kube", "system") for how in ("", "-compressible"))
)


def list_problems(settings: Object) -> Iterator[Mismatch]:
    """The settings have the right types."""
    for at, name in enumerate(settings.get("allowedUnsafeSysctls") or ()):
        if not str(name).replace("/", ".").startswith(_NAMESPACED):
            cause = f"allowedUnsafeSysctls has {name}, which holds for the whole node and not for a pod"
            yield Mismatch(("allowedUnsafeSysctls", at), cause, "set it in a Tuned")
    for at, name in enumerate(settings.get("enforceNodeAllocatable") or ()):
        yield from mismatches(name, _ENFORCED, here := ("enforceNodeAllocatable", at))
        if str(name).startswith("kube-reserved") and not settings.get("kubeReservedCgroup"):
            yield Mismatch(here, f"{name} is enforced without a kubeReservedCgroup", "remove it")
    seen = set()
    for at, node in enumerate(mappings(settings, "reservedMemory")):
        for key in ((node.get("numaNode", 0), resource) for resource in mapping(node, "limits")):
            if key in seen:
                cause = f"reservedMemory has {key[1]} twice for NUMA node {key[0]}"
                yield Mismatch(("reservedMemory", at), cause, "give each entry its own numaNode")
            seen.add(key)
    yield from _cpu_option_problems(settings)


def _cpu_option_problems(settings: Object) -> Iterator[Mismatch]:
    table = "cpuManagerPolicyOptions"
    if mapping(settings, table) and (settings.get("cpuManagerPolicy") or "none") == "none":
        yield Mismatch((table,), f"the policy none takes no {table}", "add cpuManagerPolicy: static")
    for name in mapping(settings, table):
        if name not in _CPU_OPTIONS and (likely := closest(name, _CPU_OPTIONS)):
            yield Mismatch((table, name), f"{table} has no key {name!r}", f"did you mean {likely!r}?")
