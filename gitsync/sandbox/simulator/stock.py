"""The TuneD profiles that are on every node, as far as their includes and kernel arguments go."""

_PLAIN = """accelerator-performance atomic-guest atomic-host balanced balanced-battery default desktop
    desktop-powersave enterprise-storage hpc-compute laptop-ac-powersave laptop-battery-powersave
    latency-performance mssql network-throughput openshift optimize-serial-console oracle postgresql powersave
    sap-hana sap-netweaver server-powersave spectrumscale-ece spindown-disk throughput-performance
    virtual-guest virtual-host"""
_LOW_LATENCY = (
    "skew_tick=1 tsc=reliable rcupdate.rcu_normal_after_boot=1 rcutree.nohz_full_patience_delay=1000"
)
_ISOLATED = "isolcpus=${isolated_cores}"
# By name: the include, the key of the kernel arguments, and those. Any with `stock=` are made up.
_TABLE = {
    "openshift-node": ("openshift", "", ""),
    "openshift-control-plane": ("openshift", "", ""),
    "network-latency": ("latency-performance", "network_latency", _LOW_LATENCY),
    "cpu-partitioning": ("network-latency", "cpu_part", f"stock=cpu-partitioning {_ISOLATED}"),
    "cpu-partitioning-powersave": ("cpu-partitioning", "cpu_part", f"stock=powersave {_ISOLATED}"),
    "realtime": ("network-latency", "realtime", f"stock=realtime {_ISOLATED}"),
    "realtime-virtual-guest": ("realtime", "rvg", "stock=guest"),
    "realtime-virtual-host": ("realtime", "rvh", "stock=host"),
    **{name: ("", name, f"stock={name}") for name in ("aws", "intel-sst", "sap-hana-kvm-guest")},
}
PROFILES = dict.fromkeys(_PLAIN.split(), "") | {
    name: f"[main]\ninclude={include}\n" + (f"[bootloader]\ncmdline_{key}={arguments}\n" if key else "")
    for name, (include, key, arguments) in _TABLE.items()
}
