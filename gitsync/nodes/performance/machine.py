"""A PerformanceProfile's MachineConfig and KubeletConfig: which setting reaches which file.

See machineconfig.go and kubeletconfig.go under the operator's performanceprofile/components.
"""

import json

from gitsync.model.cpu_lists import spelled_cpus
from gitsync.model.objects import Object, annotations, dig, mapping, mappings
from gitsync.model.quantities import parse_quantity
from gitsync.nodes import releases
from gitsync.nodes.machine.config import Generated, Unknown, generated_ignition
from gitsync.nodes.machine.kubelet_fields import decoded
from gitsync.nodes.performance.cmdline import real_time
from gitsync.nodes.releases import Release

NOTE = "performance.openshift.io/"
KUBELET_NOTE = "kubeletconfig.experimental"
_MIXED = "if the feature gate MixedCPUsAllocation is on"
_SCRIPTS = ("hugepages-allocation", "set-cpus-offline", "clear-irqbalance-banned-cpus", "cpuset-configure")
_CONSTANT_FILES = (*(f"/usr/local/bin/{name}.sh" for name in _SCRIPTS), "/etc/systemd/system/ovs.slice")
_CONSTANT_UNITS = ("cpuset-configure", "clear-irqbalance-banned-cpus", "ocp-tuned-one-shot")
_EVICTION = {
    "memory.available": "100Mi",
    "nodefs.available": "10%",
    "imagefs.available": "15%",
    "nodefs.inodesFree": "5%",
}


def _shared(spec: Object) -> str:
    return str(dig(spec, "cpu", "shared") or "") if dig(spec, "workloadHints", "mixedCpus") else ""


def _steers_packets(profile: Object, release: Release) -> bool:
    """Whether Receive Packet Steering is set up."""
    stated = annotations(profile).get(f"{NOTE}enable-rps")
    if stated == "true" or (stated == "enable" and not release.has(releases.RPS_FOLLOWS_REALTIME)):
        return True
    if stated == "false" and release.has(releases.RPS_CAN_BE_OFF):
        return False
    return real_time(mapping(profile, "spec")) and release.has(releases.RPS_FOLLOWS_REALTIME)


def machine_ignition(profile: Object, release: Release) -> Object:
    spec, notes, cpu = mapping(profile, "spec"), annotations(profile), mapping(profile, "spec", "cpu")
    unpinned = notes.get(f"{NOTE}exec-cpu-affinity") == "disable" and release.has(releases.EXEC_CPU_AFFINITY)
    files: Object = dict.fromkeys(_CONSTANT_FILES, Generated())
    units: Object = dict.fromkeys((f"{name}.service" for name in _CONSTANT_UNITS), Generated())
    # CRI-O gets these lists as they are written, so another spelling is a change.
    files["/etc/crio/crio.conf.d/99-runtimes.conf"] = Generated(
        {
            "cpu.reserved": cpu.get("reserved"),
            "cpu.shared": _shared(spec) and Unknown(_MIXED, _shared(spec)),
            "exec-cpu-affinity": not unpinned,
        }
    )
    if _steers_packets(profile, release):
        mask = Generated({"cpu.reserved": spelled_cpus(cpu.get("reserved"))})
        files["/etc/sysctl.d/99-default-rps-mask.conf"] = mask
        if notes.get(f"{NOTE}enable-physical-dev-rps") != "true":
            files["/etc/udev/rules.d/99-netdev-physical-rps.rules"] = units["update-rps@.service"] = (
                Generated()
            )
    for page in mappings(spec, "hugepages", "pages"):
        if page.get("node") is not None:
            kilobytes = (parse_quantity(f"{page.get('size')}".replace("k", "K") + "i") or 0) // 1024
            name = f"hugepages-allocation-{kilobytes}kB-NUMA{page['node']}.service"
            units[name] = Generated(count=page.get("count") or 0)
    if cpu.get("offlined") is not None:
        units["set-cpus-offline.service"] = Generated(offlined=spelled_cpus(cpu["offlined"]))
    if cpu.get("ovsDpdk"):
        balanced = str(notes.get(f"{NOTE}cpu-load-balancing-ovs-dpdk")).lower() != "disable"
        files["/usr/local/bin/ovs-dpdk-cpus-configure.sh"] = Generated(
            ovsDpdk=cpu["ovsDpdk"], balanced=balanced
        )
    return generated_ignition(files, units)


def kernel_type(spec: Object) -> str | None:
    if dig(spec, "realTimeKernel", "enabled"):
        return "realtime"
    return "64k-pages" if spec.get("kernelPageSize") == "64k" else None


def kubelet_snippet(profile: Object) -> Object | None:
    """None if the operator cannot read it."""
    try:
        stated = json.loads(annotations(profile).get(KUBELET_NOTE, "{}"))
    except (ValueError, TypeError, RecursionError):
        return None
    return decoded(stated or {}) if isinstance(stated, dict | None) else None


def kubelet_settings(profile: Object, release: Release) -> Object:
    spec, settings = mapping(profile, "spec"), kubelet_snippet(profile) or {}
    by_dra = str(annotations(profile).get(f"{NOTE}dra-resource-management")).lower() in ("1", "t", "true")
    if by_dra and release.has(releases.DRA):
        settings.pop("cpuManagerPolicyOptions", None)
        return settings | {
            "cpuManagerPolicy": "none",
            "topologyManagerPolicy": "none",
            "memoryManagerPolicy": "None",
        }
    policy = dig(spec, "numa", "topologyPolicy") or "best-effort"
    reserved = spelled_cpus(dig(spec, "cpu", "reserved"), dig(spec, "cpu", "ovsDpdk"))
    settings |= {
        "cpuManagerPolicy": "static",
        "cpuManagerReconcilePeriod": 5.0,
        "topologyManagerPolicy": policy,
        "evictionHard": _EVICTION | mapping(settings, "evictionHard"),
        "kubeReserved": {"memory": "500Mi"} | mapping(settings, "kubeReserved"),
        "systemReserved": {"memory": "500Mi"} | mapping(settings, "systemReserved"),
        "reservedSystemCPUs": Unknown(_MIXED, spelled_cpus(reserved, _shared(spec)))
        if _shared(spec)
        else reserved,
    }
    if policy in ("restricted", "single-numa-node"):
        settings["memoryManagerPolicy"] = "Static"
        sizes = (settings[name]["memory"] for name in ("kubeReserved", "systemReserved"))
        total = sum(
            parse_quantity(size) or 0 for size in (*sizes, settings["evictionHard"]["memory.available"])
        )
        settings.setdefault(
            "reservedMemory", [{"numaNode": 0, "limits": {"memory": f"{int(total) >> 10}Ki"}}]
        )
    if policy == "single-numa-node":
        options = mapping(settings, "cpuManagerPolicyOptions")
        settings["cpuManagerPolicyOptions"] = {"full-pcpus-only": "true"} | options
    return settings
