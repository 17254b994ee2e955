"""The Tuned that a PerformanceProfile becomes. See performanceprofile/components/tuned/tuned.go.

The profiles here stand in for the operator's. They have its key names for kernel arguments, since other
profiles override those. Of the other settings they have only what the PerformanceProfile decides.
"""

from collections.abc import Iterator, Mapping

from gitsync.model.cpu_lists import parse_cpus, spelled_cpus
from gitsync.model.objects import Object, dig, mapping, mappings
from gitsync.tuned.stock import PERFORMANCE_PREFIX

PRIORITY = 20
_MAKE = "${f:lscpu_check:GenuineIntel:intel-x86:AuthenticAMD:amd-x86:aarch64:arm-aarch64}"


def real_time(spec: Object) -> bool:
    return dig(spec, "workloadHints", "realTime") is not False


def _text(sections: Mapping[str, Mapping[str, object]]) -> str:
    """A value of None or False leaves its key out."""
    return "".join(
        f"[{name}]\n"
        + "".join(f"{key}={value}\n" for key, value in keys.items() if value not in (None, False))
        for name, keys in sections.items()
    )


def _boot_time_pages(hugepages: Object) -> Iterator[str]:
    pages = mappings(hugepages, "pages")
    early = [page for page in pages if page.get("node") is None]
    yield from (f"hugepagesz={page.get('size')} hugepages={page.get('count') or 0}" for page in early)
    # Under a default of 1G, the kernel offers 2M pages for a NUMA node only if the size is named at boot.
    small = [[page for page in among if page.get("size") == "2M"] for among in (pages, early)]
    if hugepages.get("defaultHugepagesSize") == "1G" and small[0] and not small[1]:
        yield "hugepagesz=2M hugepages=0"


def _arguments(spec: Object, high_power: bool) -> Mapping[str, object]:
    cpu, hugepages, extra = mapping(spec, "cpu"), mapping(spec, "hugepages"), spec.get("additionalKernelArgs")
    domain = "domain," if cpu.get("balanceIsolated") is False else ""
    size, pages = hugepages.get("defaultHugepagesSize"), " ".join(_boot_time_pages(hugepages))
    serving = spelled_cpus(cpu.get("isolated"), cpu.get("reserved"), cpu.get("shared"))
    added = " ".join(map(str, extra)) if isinstance(extra, list) else ""
    return {
        "cmdline_cpu_part": "+nohz=on rcu_nocbs=${isolated_cores} tuned.non_isolcpus=${not_isolated_cpumask}"
        " systemd.cpu_affinity=${not_isolated_cores_expanded}",
        "cmdline_cpu_part_nohzfull": "+nohz_full=${isolated_cores}",
        "cmdline_cpu_tuning": "+skew_tick=1",
        "cmdline_iommu": "",
        "cmdline_isolation": f"+isolcpus={domain}managed_irq,${{isolated_cores}}",
        "cmdline_realtime_nosoftlookup": real_time(spec) and "+nosoftlockup",
        "cmdline_realtime_common": real_time(spec) and "+rcutree.kthread_prio=11",
        "cmdline_power_performance": high_power and "",
        "cmdline_idle_poll": high_power and real_time(spec) and "",
        "cmdline_hugepages": bool(size) and f"+default_hugepagesz={size} {pages}".rstrip(),
        "cmdline_irqaffinity": bool(cpu.get("ovsDpdk")) and f"+irqaffinity={serving}",
        "cmdline_additionalArg": bool(added) and f"+{added}",
    }


def _settings(spec: Object, per_pod: bool) -> dict[str, Mapping[str, object]]:
    reserved = dig(spec, "cpu", "reserved")
    found: dict[str, Mapping[str, object]] = {
        "cpu": {"enabled": "false"} if per_pod else {"governor": "performance"},
        "service": {"service.stalld": "start,enable" if real_time(spec) else "stop,disable"},
        "irqbalance": {"enabled": "true" if spec.get("globallyDisableIrqLoadBalancing") else "false"},
    }
    for number, device in enumerate(mappings(spec, "net", "devices") or [{}]):
        if dig(spec, "net", "userLevelNetworking"):
            wanted = " ".join(f"{key}={value}" for key, value in sorted(device.items()) if value is not None)
            queues = sum(span.stop - span.start for span in parse_cpus(reserved) or ())
            found["net" + (f"_{number}" if number else "")] = {
                "type": "net",
                "devices_udev_regex": wanted or None,
                "channels": f"combined {queues}",
            }
    if isinstance(frequencies := spec.get("hardwareTuning"), dict):
        found["sysfs"] = {
            f"scaling_max_freq of CPUs {spelled_cpus(dig(spec, 'cpu', name))}": frequencies.get(
                f"{name}CpuFreq"
            )
            for name in ("isolated", "reserved")
        }
    return found


def generated_tuned(name: str, spec: Object, config_labels: Object | None) -> Object:
    """`config_labels` is None in a hosted cluster."""
    high_power, per_pod = (
        bool(dig(spec, "workloadHints", hint)) for hint in ("highPowerConsumption", "perPodPowerManagement")
    )
    polls = high_power and real_time(spec) and "idle=poll"
    scaling = "passive" if per_pod else "active" if spec.get("hardwareTuning") is not None else None
    main = {
        # The operand follows includes only as far as a semicolon, as it does in the operator's own text.
        "main": {"include": f"openshift-node;cpu-partitioning;{PERFORMANCE_PREFIX}{_MAKE}-{name}"},
        "variables": {
            "isolated_cores": spelled_cpus(dig(spec, "cpu", "isolated"), dig(spec, "cpu", "ovsDpdk"))
        },
        **_settings(spec, per_pod),
        "bootloader": _arguments(spec, high_power),
    }
    intel = {
        "cmdline_iommu_intel": "intel_iommu=on iommu=pt",
        "cmdline_realtime_intel": real_time(spec) and "tsc=reliable",
        "cmdline_realtime_intel_nmi": real_time(spec) and "nmi_watchdog=0 mce=off",
        "cmdline_power_performance_intel": high_power and "processor.max_cstate=1 intel_idle.max_cstate=0",
        "cmdline_idle_poll_intel": polls,
        "cmdline_pstate": f"intel_pstate={scaling or '${f:intel_recommended_pstate}'}",
    }
    amd = {
        "cmdline_iommu_amd": "iommu=pt",
        "cmdline_pstate": f"amd_pstate={scaling or 'guided'}",
        "cmdline_realtime_amd": real_time(spec) and "tsc=reliable nmi_watchdog=0 mce=off",
        "cmdline_power_performance_amd": high_power and "processor.max_cstate=1",
        "cmdline_idle_poll_amd": polls,
    }
    texts = {
        "": _text(main),
        "rt-": _text({"main": {}}),
        "amd-x86-": _text({"bootloader": amd}),
        "arm-aarch64-": _text({"bootloader": {}}),
        "intel-x86-": _text({"bootloader": intel}),
    }
    rule = {"profile": PERFORMANCE_PREFIX + name, "priority": PRIORITY, "machineConfigLabels": config_labels}
    return {
        "metadata": {"name": PERFORMANCE_PREFIX + name},
        "spec": {
            "profile": [
                {"name": PERFORMANCE_PREFIX + kind + name, "data": text} for kind, text in texts.items()
            ],
            "recommend": [rule],
        },
    }
