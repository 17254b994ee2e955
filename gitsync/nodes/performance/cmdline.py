"""The kernel arguments of a PerformanceProfile, by the [bootloader] key that holds them in each release.

See assets/performanceprofile/tuned of the operator. A value of False leaves its key out.
"""

from collections.abc import Iterator, Mapping

from gitsync.model.cpu_lists import spelled_cpus
from gitsync.model.objects import Object, dig, mapping, mappings
from gitsync.nodes.releases import ALWAYS_TICKLESS, ARM_BYPASSES_IOMMU, PROFILES_BY_MAKE, Release

Keys = Mapping[str, object]
_PARTITION = (
    "+nohz=on rcu_nocbs=${isolated_cores} tuned.non_isolcpus=${not_isolated_cpumask}"
    " systemd.cpu_affinity=${not_isolated_cores_expanded}"
)
_TICKLESS, _PRIORITY = "+nohz_full=${isolated_cores}", "rcutree.kthread_prio=11"
_INTEL_IOMMU, _INTEL_AWAKE = "intel_iommu=on iommu=pt", "processor.max_cstate=1 intel_idle.max_cstate=0"
# Intel's profile once began by naming these keys, which fixes their order.
_INTEL_ORDER = """cpu_part iommu_intel isolation realtime_nohzfull realtime_intel realtime_nosoftlookup
realtime_intel_nmi realtime_common power_performance power_performance_intel idle_poll idle_poll_intel
hugepages pstate"""


def real_time(spec: Object) -> bool:
    return dig(spec, "workloadHints", "realTime") is not False


def _hints(spec: Object) -> tuple[bool, bool, bool]:
    """realTime, highPowerConsumption and perPodPowerManagement."""
    hints = mapping(spec, "workloadHints")
    return real_time(spec), bool(hints.get("highPowerConsumption")), bool(hints.get("perPodPowerManagement"))


def _prefixed(keys: Keys) -> Keys:
    return {f"cmdline_{key}": value for key, value in keys.items()}


def _boot_time_pages(hugepages: Object) -> Iterator[str]:
    if size := hugepages.get("defaultHugepagesSize"):
        yield f"default_hugepagesz={size}"
    pages = mappings(hugepages, "pages")
    early = [page for page in pages if page.get("node") is None]
    yield from (f"hugepagesz={page.get('size')} hugepages={page.get('count') or 0}" for page in early)
    # Under a default of 1G, the kernel offers 2M pages for a NUMA node only if the size is named at boot.
    small = [[page for page in among if page.get("size") == "2M"] for among in (pages, early)]
    if size == "1G" and small[0] and not small[1]:
        yield "hugepagesz=2M hugepages=0"


def main_keys(spec: Object, release: Release) -> Keys:
    cpu, extra = mapping(spec, "cpu"), spec.get("additionalKernelArgs")
    fast, high_power, per_pod = _hints(spec)
    domain = "domain," if cpu.get("balanceIsolated") is False else ""
    isolation = f"+isolcpus={domain}managed_irq,${{isolated_cores}}"
    pages = " ".join(_boot_time_pages(mapping(spec, "hugepages")))
    serving = spelled_cpus(cpu.get("isolated"), cpu.get("reserved"), cpu.get("shared"))
    added = " ".join(map(str, extra)) if isinstance(extra, list) else ""
    stated = {
        "hugepages": bool(pages) and f"+{pages}",
        "irqaffinity": bool(cpu.get("ovsDpdk")) and f"+irqaffinity={serving}",
        "additionalArg": bool(added) and f"+{added}",
    }
    if not release.has(PROFILES_BY_MAKE):
        watchdogs = "tsc=reliable nosoftlockup nmi_watchdog=0 mce=off"
        keys = {
            "cpu_part": f"{_PARTITION} {_INTEL_IOMMU}",
            "isolation": isolation,
            "realtime": fast and f"{_TICKLESS} {watchdogs} skew_tick=1 {_PRIORITY}",
            "power_performance": high_power and f"+{_INTEL_AWAKE}",
            "idle_poll": high_power and fast and "+idle=poll",
            **stated,
            "pstate": "+intel_pstate=passive" if per_pod else fast and "+intel_pstate=disable",
        }
        return _prefixed(keys)
    always = release.has(ALWAYS_TICKLESS)
    keys = {
        "cpu_part": _PARTITION,
        "cpu_part_nohzfull": always and _TICKLESS,
        "cpu_tuning": always and "+skew_tick=1",
        "iommu": "",
        "isolation": isolation,
        "realtime_nohzfull": fast and not always and _TICKLESS,
        "realtime_nosoftlookup": fast and "+nosoftlockup",
        "realtime_common": fast and (f"+{_PRIORITY}" if always else f"+skew_tick=1 {_PRIORITY}"),
        "power_performance": high_power and "",
        "idle_poll": high_power and fast and "",
        **stated,
    }
    return _prefixed(keys)


def keys_by_make(spec: Object, release: Release) -> Mapping[str, Keys]:
    """Those of the profiles of which a node includes the one for its CPU."""
    if not release.has(PROFILES_BY_MAKE):
        return {}
    fast, high_power, per_pod = _hints(spec)
    polls = high_power and fast and "idle=poll"
    scaling = "passive" if per_pod else "active" if spec.get("hardwareTuning") is not None else None
    intel = {
        **dict.fromkeys(() if release.has(ALWAYS_TICKLESS) else _INTEL_ORDER.split(), ""),
        "iommu_intel": _INTEL_IOMMU,
        "realtime_intel": fast and "tsc=reliable",
        "realtime_intel_nmi": fast and "nmi_watchdog=0 mce=off",
        "power_performance_intel": high_power and _INTEL_AWAKE,
        "idle_poll_intel": polls,
        "pstate": f"intel_pstate={scaling or '${f:intel_recommended_pstate}'}",
    }
    amd = {
        "iommu_amd": "iommu=pt",
        "pstate": f"amd_pstate={scaling or 'guided'}",
        "realtime_amd": fast and "tsc=reliable nmi_watchdog=0 mce=off",
        "power_performance_amd": high_power and "processor.max_cstate=1",
        "idle_poll_amd": polls,
    }
    arm = {"iommu_arm": release.has(ARM_BYPASSES_IOMMU) and "iommu.passthrough=1"}
    return {"amd-x86": _prefixed(amd), "arm-aarch64": _prefixed(arm), "intel-x86": _prefixed(intel)}
