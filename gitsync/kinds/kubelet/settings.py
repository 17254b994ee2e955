"""Kubelet settings that the Machine Config Operator refuses (pkg/controller/kubelet-config/helpers.go).

They stand in a KubeletConfig, or in an annotation of a PerformanceProfile.
"""

from collections.abc import Iterator
from typing import Any

from gitsync.kinds.fit_checks import MEMORY_RESERVATIONS
from gitsync.kinds.go_json import as_decoded
from gitsync.kinds.kubelet.fields import DURATION, INT32, QUANTITY, SETTINGS
from gitsync.kinds.kubelet.startup import startup_problems
from gitsync.kinds.schema import ANYTHING, Mismatch, mismatches, spelled
from gitsync.model.desired import Desired
from gitsync.model.durations import go_seconds
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Path, dig
from gitsync.model.quantities import parse_quantity

# What the operator keeps to itself, and what to do instead.
_RESERVED = {
    ("cgroupDriver",): "remove it",
    ("clusterDNS",): "remove it",
    ("clusterDomain",): "remove it",
    ("featureGates",): "use the cluster's FeatureGate object",
    ("memorySwap", "swapBehavior"): "remove it",
    ("staticPodPath",): "remove it",
}
_SYSTEM_SLICE = "/system.slice"


def check_settings(desired: Desired, given: Object, path: Path) -> Iterator[Finding]:
    """Settings as they stand in a KubeletConfig."""
    settings = as_decoded(given, SETTINGS)
    problems = type_problems(settings)
    if all(problem.unknown for problem in problems):
        problems += _refusals(settings, dig(desired.manifest, "spec", "autoSizingReserved") is True)
        problems += (
            problem._replace(cause=f"{problem.cause}, so the kubelet would not start")
            for problem in startup_problems(settings)
        )
    for problem in problems:
        where = (*path, *problem.path)
        if problem.unknown:
            cause = f"the kubelet has no setting {spelled(problem.path)}, and the operator drops it"
            yield desired.warning("unknown-field", cause, problem.fix, where)
        else:
            yield desired.error("bad-kubelet-config", problem.cause, problem.fix, where)
    for part in MEMORY_RESERVATIONS:
        if str(text := dig(settings, *part)).endswith("m") and parse_quantity(text):
            cause = f"{'.'.join(part)} is {text}, in thousandths of a byte"
            yield desired.warning("bad-kubelet-config", cause, f"did you mean {text[:-1]}Mi?", (*path, *part))


def type_problems(settings: Object) -> list[Mismatch]:
    return [*mismatches(settings, SETTINGS, ()), *_format_problems(settings, SETTINGS, ())]


def _format_problems(value: Any, schema: Object, path: Path) -> Iterator[Mismatch]:
    if schema is QUANTITY and value is not None and parse_quantity(value) is None:
        yield Mismatch(path, f"{spelled(path)} is not a quantity", "write it as in 500Mi or 2Gi")
    elif schema is DURATION and isinstance(value, str) and go_seconds(value) is None:
        yield Mismatch(path, f"{spelled(path)} is not a duration", "write it as in 30s, 5m or 1h30m")
    elif schema is INT32 and isinstance(value, int) and not -(2**31) <= value < 2**31:
        yield Mismatch(path, f"{spelled(path)} does not fit in 32 bits", "use a smaller number")
    elif isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from _format_problems(item, schema["items"], (*path, index))
    elif isinstance(value, dict) and schema.get("type") == "object":
        for key, item in value.items():
            inner = schema.get("properties", {}).get(key, schema.get("additionalProperties", ANYTHING))
            yield from _format_problems(item, inner, (*path, key))


def _refusals(settings: Object, auto_sizing: bool) -> Iterator[Mismatch]:
    stated: dict[Path, str] = {path: fix for path, fix in _RESERVED.items() if dig(settings, *path)}
    if "failSwapOn" in settings:
        stated["failSwapOn",] = "remove it"
    for path, fix in stated.items():
        yield Mismatch(path, f"the operator does not let {spelled(path)} be set", fix)
    if auto_sizing and settings.get("systemReserved"):
        yield Mismatch(("systemReserved",), "systemReserved contradicts autoSizingReserved", "keep one")
    reserved, system = settings.get("systemReservedCgroup"), settings.get("systemCgroups")
    # The operator's own value stands in for one that is left out, unless nothing enforces the reservation.
    enforced = settings.get("enforceNodeAllocatable") or ["system-reserved"]
    if not settings.get("reservedSystemCPUs"):
        system = system or _SYSTEM_SLICE
        if any(name.startswith("system-reserved") for name in enforced):
            reserved = reserved or _SYSTEM_SLICE
    if reserved and system and reserved != system:
        cause = f"systemReservedCgroup ({reserved}) differs from systemCgroups ({system})"
        name = "systemCgroups" if settings.get("systemCgroups") else "systemReservedCgroup"
        yield Mismatch((name,), cause, "give both the same value")
