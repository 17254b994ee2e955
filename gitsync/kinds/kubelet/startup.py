"""Settings that the operator passes on, and with which the kubelet exits: each node reboots into NotReady.

The facts are from Kubernetes' pkg/kubelet: apis/config/validation, eviction/helpers.go and cm/memorymanager.
"""

import re
from collections.abc import Iterator
from fractions import Fraction

from gitsync.kinds.kubelet.list_checks import list_problems
from gitsync.kinds.schema import Mismatch, mismatches, one_of
from gitsync.model.cpu_lists import CPU_LIST_FIX, parse_cpus
from gitsync.model.durations import go_seconds
from gitsync.model.findings import did_you_mean
from gitsync.model.objects import Object, mapping, mappings
from gitsync.model.quantities import parse_quantity

_CHOICES = {
    "cpuManagerPolicy": ("none", "static"),
    "hairpinMode": ("none", "hairpin-veth", "promiscuous-bridge"),
    "memoryManagerPolicy": ("None", "Static"),
    "tlsMinVersion": tuple(f"VersionTLS1{minor}" for minor in range(4)),
    "topologyManagerPolicy": ("none", "best-effort", "restricted", "single-numa-node"),
    "topologyManagerScope": ("container", "pod"),
}
_RANGES: dict[str, tuple[int, int | None]] = {
    "containerLogMaxFiles": (2, None),
    "containerLogMaxWorkers": (1, None),
    "maxParallelImagePulls": (1, None),
    "nodeStatusMaxImages": (-1, None),
    "oomScoreAdj": (-1000, 1000),
    **dict.fromkeys(("imageGCHighThresholdPercent", "imageGCLowThresholdPercent"), (0, 100)),
    **dict.fromkeys(("healthzPort", "port", "readOnlyPort"), (0, 65535)),
    **dict.fromkeys(("eventBurst", "eventRecordQPS", "kubeAPIBurst", "kubeAPIQPS"), (0, None)),
    **dict.fromkeys(("maxOpenFiles", "maxPods", "nodeLeaseDurationSeconds", "podsPerCore"), (0, None)),
    **dict.fromkeys(("registryBurst", "registryPullQPS"), (0, None)),
}
_RESOURCES = ("cpu", "memory", "ephemeral-storage", "pid")
_SIGNALS = (
    *("memory.available", "allocatableMemory.available", "pid.available"),
    *(f"{disk}fs.{what}" for disk in ("node", "image", "container") for what in ("available", "inodesFree")),
)
# The keys that each table of amounts takes.
_TABLES = {
    **dict.fromkeys(("systemReserved", "kubeReserved"), _RESOURCES),
    **dict.fromkeys(("evictionHard", "evictionSoft", "evictionMinimumReclaim"), _SIGNALS),
}
_PERCENTAGE = re.compile(r"\+?([0-9]+(?:\.[0-9]*)?|\.[0-9]+)%")
_MIB = 1 << 20


def startup_problems(settings: Object) -> Iterator[Mismatch]:
    """The settings have the right types."""
    for name, choices in _CHOICES.items():
        yield from mismatches(settings.get(name) or "", one_of("", *choices), (name,))
    for name, (least, most) in _RANGES.items():
        # The operator's merge passes over a zero.
        if (value := settings.get(name)) and not least <= value <= (value if most is None else most):
            fix = f"use {least} or more" if most is None else f"use {least} to {most}"
            yield Mismatch((name,), f"{name} is {value}", fix)
    if parse_cpus(settings.get("reservedSystemCPUs", "")) is None:
        yield Mismatch(("reservedSystemCPUs",), "reservedSystemCPUs is not a list of CPUs", CPU_LIST_FIX)
    if parse_quantity(settings.get("containerLogMaxSize") or 0) is None:
        yield Mismatch(
            ("containerLogMaxSize",), "containerLogMaxSize is not a quantity", "write it as in 50Mi"
        )
    yield from _amount_problems(settings)
    yield from list_problems(settings)
    yield from _contradictions(settings)
    if settings.get("memoryManagerPolicy") == "Static":
        yield from _reserved_memory_problems(settings)


def _amount_problems(settings: Object) -> Iterator[Mismatch]:
    for name, keys in _TABLES.items():
        for key, text in mapping(settings, name).items():
            amount = parse_quantity(text)
            share = _PERCENTAGE.fullmatch(text) if keys is _SIGNALS else None
            if key not in keys:
                fix = did_you_mean(key, keys, f"use one of {', '.join(keys)}")
                yield Mismatch((name, key), f"{name} has no key {key!r}", fix)
            elif text and (float(share[1]) > 100 if share else amount is None or amount < 0):
                examples = "500Mi or 10%" if keys is _SIGNALS else "500m or 1Gi"
                fix = f"write an amount that is not negative, as in {examples}"
                yield Mismatch((name, key), f"{name}.{key} is {text!r}", fix)
    periods = mapping(settings, "evictionSoftGracePeriod")
    for key, text in periods.items():
        if (seconds := go_seconds(text)) is None or seconds < 0:
            cause = f"evictionSoftGracePeriod.{key} is {text!r}"
            yield Mismatch(("evictionSoftGracePeriod", key), cause, "write a duration, as in 1m30s")
    for key, text in mapping(settings, "evictionSoft").items():
        if key in _SIGNALS and key not in periods and text not in ("0%", "100%"):
            cause = f"evictionSoft.{key} has no grace period"
            yield Mismatch(("evictionSoft", key), cause, "add it to evictionSoftGracePeriod")


def _contradictions(settings: Object) -> Iterator[Mismatch]:
    low, high = "imageGCLowThresholdPercent", "imageGCHighThresholdPercent"
    percent = {low: 80, high: 85, **settings}
    if 0 < percent[high] <= percent[low] <= 100:
        cause = f"{low} ({percent[low]}) is not below {high} ({percent[high]})"
        yield Mismatch((low if low in settings else high,), cause, "state both, the first one lower")
    part, whole = "shutdownGracePeriodCriticalPods", "shutdownGracePeriod"
    seconds = {name: go_seconds(settings.get(name, "0")) or 0 for name in (part, whole)}
    if seconds[part] > seconds[whole]:
        yield Mismatch((part,), f"{part} is longer than {whole}", "make it a part of that time")
    if settings.get("serializeImagePulls") and settings.get("maxParallelImagePulls", 1) > 1:
        yield Mismatch(("maxParallelImagePulls",), "image pulls are both serial and parallel", "keep one")


def _reserved_memory_problems(settings: Object) -> Iterator[Mismatch]:
    limits = [mapping(node, "limits") for node in mappings(settings, "reservedMemory")]
    reserved = sum(parse_quantity(limit.get("memory")) or Fraction(0) for limit in limits)
    if not reserved:
        cause = "memoryManagerPolicy is Static, but reservedMemory reserves no memory"
        yield Mismatch(("memoryManagerPolicy",), cause, "add reservedMemory")
        return
    thresholds = mapping(settings, "evictionHard")
    usual = not thresholds or settings.get("mergeDefaultEvictionSettings")
    parts = (
        # Without a value, each node works out its own.
        parse_quantity(mapping(settings, "systemReserved").get("memory")),
        parse_quantity(mapping(settings, "kubeReserved").get("memory", 0)),
        parse_quantity(thresholds.get("memory.available", "100Mi" if usual else 0)),
    )
    if None not in parts and reserved != (needed := sum(filter(None, parts))):
        cause = (
            f"reservedMemory adds up to {_shown(reserved)}, but systemReserved, kubeReserved "
            f"and evictionHard to {_shown(needed)}"
        )
        yield Mismatch(("reservedMemory",), cause, f"reserve {_shown(needed)} over all NUMA nodes")


def _shown(amount: Fraction | int) -> str:
    return f"{amount // _MIB}Mi" if amount % _MIB == 0 else str(int(amount))
