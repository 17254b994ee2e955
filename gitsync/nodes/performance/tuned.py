"""The Tuned that a PerformanceProfile becomes. See performanceprofile/components/tuned/tuned.go.

The profiles here stand in for the operator's. They have each release's key names for kernel arguments, since
other profiles override those. Of the other settings they have only what the PerformanceProfile decides.
"""

from collections.abc import Mapping

from gitsync.model.cpu_lists import parse_cpus, spelled_cpus
from gitsync.model.objects import Object, dig, mappings
from gitsync.nodes.performance.cmdline import keys_by_make, main_keys, real_time
from gitsync.nodes.releases import Release
from gitsync.tuned.stock import PERFORMANCE_PREFIX

PRIORITY = 20
_MAKE = "${f:lscpu_check:GenuineIntel:intel-x86:AuthenticAMD:amd-x86:aarch64:arm-aarch64}"


def _text(sections: Mapping[str, Mapping[str, object]]) -> str:
    """A value of None or False leaves its key out."""
    return "".join(
        f"[{name}]\n"
        + "".join(f"{key}={value}\n" for key, value in keys.items() if value not in (None, False))
        for name, keys in sections.items()
    )


def _settings(spec: Object) -> dict[str, Mapping[str, object]]:
    reserved, per_pod = dig(spec, "cpu", "reserved"), dig(spec, "workloadHints", "perPodPowerManagement")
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


def generated_tuned(name: str, spec: Object, config_labels: Object | None, release: Release) -> Object:
    """`config_labels` is None in a hosted cluster."""
    makes = keys_by_make(spec, release)
    parents = "openshift-node;cpu-partitioning" + (f";{PERFORMANCE_PREFIX}{_MAKE}-{name}" if makes else "")
    main = {
        # The operand follows includes only as far as a semicolon, as it does in the operator's own text.
        "main": {"include": parents},
        "variables": {
            "isolated_cores": spelled_cpus(dig(spec, "cpu", "isolated"), dig(spec, "cpu", "ovsDpdk"))
        },
        **_settings(spec),
        "bootloader": main_keys(spec, release),
    }
    texts = {
        "": _text(main),
        "rt-": _text({"main": {}}),
        **{f"{make}-": _text({"bootloader": keys}) for make, keys in makes.items()},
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
