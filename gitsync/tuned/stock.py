"""Facts about the profiles and plugins that come with TuneD and the Node Tuning Operator."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gitsync.tuned.host import PROVIDER_INCLUDE


@dataclass(frozen=True)
class Stock:
    includes: tuple[str, ...] = ()
    """As written in the profile, so one may be optional or computed."""
    cmdline_keys: tuple[tuple[str, str], ...] = ()
    """Section and key of its own kernel arguments, by which a later profile overrides or drops them."""
    variables: tuple[str, ...] = ()
    """The keys of its [variables], less those that serve only assertions or the cpu plugin."""
    controls: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By section, the keys that decide whether its kernel arguments are the ones that count."""


_ISOLATION = ("include", "isolated_cores", "isolated_cores_expanded", "isolated_cores_online_expanded")
_MASKS = ("isolated_cpumask", "not_isolated_cpumask")
_THROUGHPUT = Stock(("throughput-performance",))

STOCK: Mapping[str, Stock] = {
    "accelerator-performance": Stock(),
    "atomic-guest": Stock(("virtual-guest",)),
    "atomic-host": _THROUGHPUT,
    "aws": Stock(
        _THROUGHPUT.includes,
        (("bootloader.thunderx", "cmdline"), ("bootloader", "cmdline")),
        controls={"bootloader.thunderx": {"uname_regex": "aarch64"}},
    ),
    "balanced": Stock(),
    "balanced-battery": Stock(("balanced",)),
    "cpu-partitioning": Stock(
        ("network-latency",),
        (("bootloader", "cmdline_cpu_part"),),
        (
            *_ISOLATION,
            *_MASKS,
            "tmpdir",
            "not_isolated_cores_expanded",
            "not_isolated_cores_online_expanded",
            "no_balance_cores",
            "no_balance_cores_expanded",
            "cmd_isolcpus",
        ),
        {"bootloader": {"priority": "10"}},
    ),
    "cpu-partitioning-powersave": Stock(
        ("cpu-partitioning",),
        (("bootloader", "cmdline_cpu_part"),),
        ("include", "isolated_cores"),
    ),
    "default": Stock(),
    "desktop": Stock(("balanced",)),
    "desktop-powersave": Stock(("server-powersave",)),
    "enterprise-storage": _THROUGHPUT,
    "hpc-compute": Stock(("latency-performance",)),
    "intel-sst": Stock((), (("bootloader", "cmdline_intel_sst"),)),
    "laptop-ac-powersave": Stock(("desktop-powersave",)),
    "laptop-battery-powersave": Stock(("powersave",)),
    "latency-performance": Stock(),
    "mssql": _THROUGHPUT,
    "network-latency": Stock(("latency-performance",), (("bootloader", "cmdline_network_latency"),)),
    "network-throughput": _THROUGHPUT,
    # The first include comes from the operator's default Tuned, which wraps TuneD's profile of this name.
    "openshift": Stock(
        (
            f"-provider-{PROVIDER_INCLUDE}",
            "${f:virt_check:virtual-guest:network-throughput}",
        )
    ),
    "openshift-control-plane": Stock(("openshift",)),
    "openshift-node": Stock(("openshift",)),
    "optimize-serial-console": Stock(),
    "oracle": _THROUGHPUT,
    "postgresql": _THROUGHPUT,
    "powersave": Stock(),
    "realtime": Stock(
        ("network-latency",),
        (("bootloader", "cmdline_realtime"),),
        (*_ISOLATION, *_MASKS, "disable_pstate", "isolate_managed_irq", "managed_irq"),
    ),
    "realtime-virtual-guest": Stock(
        ("realtime",), (("bootloader", "cmdline_rvg"),), (*_ISOLATION, "non_isolated_cores")
    ),
    "realtime-virtual-host": Stock(
        ("realtime",), (("bootloader", "cmdline_rvh"),), (*_ISOLATION, "non_isolated_cores")
    ),
    "sap-hana": Stock(),
    "sap-hana-kvm-guest": Stock(("sap-hana",), (("bootloader", "cmdline_saphana"),)),
    "sap-netweaver": _THROUGHPUT,
    "server-powersave": Stock(),
    "spectrumscale-ece": _THROUGHPUT,
    "spindown-disk": Stock(),
    "throughput-performance": Stock(variables=("thunderx_cpuinfo_regex", "amd_cpuinfo_regex")),
    "virtual-guest": _THROUGHPUT,
    "virtual-host": _THROUGHPUT,
}

FREE_FORM_PLUGINS = frozenset({"modules", "scheduler", "service", "sysctl", "sysfs"})
"""These take any key and work through the keys in order; the others have fixed options."""

PLUGINS = FREE_FORM_PLUGINS | {
    *("acpi", "audio", "bootloader", "cpu", "disk", "eeepc_she", "irq", "irqbalance", "mounts", "net"),
    *("rtentsk", "script", "scsi_host", "selinux", "systemd", "uncore", "usb", "video", "vm"),
}

PERFORMANCE_PREFIX = "openshift-node-performance-"


def generated_by(performance_profile_name: str) -> frozenset[str]:
    """The profiles in a PerformanceProfile's Tuned (performanceprofile/components/tuned/tuned.go)."""
    variants = ("", "rt-", "amd-x86-", "arm-aarch64-", "intel-x86-")
    return frozenset(PERFORMANCE_PREFIX + variant + performance_profile_name for variant in variants)
