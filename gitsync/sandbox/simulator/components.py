"""What a PerformanceProfile turns into: a MachineConfig, a KubeletConfig and a Tuned."""

import json
from typing import NamedTuple

from gitsync.model.objects import Object, annotations, dig, fingerprint, mapping, mappings
from gitsync.sandbox.simulator import quantities
from gitsync.sandbox.simulator.machine_config import files_spec, machine_config
from gitsync.sandbox.simulator.statuses import MCO, NTO_NAMESPACE
from gitsync.sandbox.simulator.view import name_of

_OPTION = "performance.openshift.io/"


class ProfileOutputs(NamedTuple):
    machine_config: Object
    kubelet_config: Object
    tuned: Object


def paused(profile: Object) -> bool:
    return annotations(profile).get(f"{_OPTION}pause-reconcile") == "true"


def config_labels(profile: Object) -> Object:
    """As stated, or else the role in the node selector's key."""
    role = next(iter(mapping(profile, "spec", "nodeSelector")), "").rpartition("/")[2]
    return mapping(profile, "spec", "machineConfigLabel") or {f"{MCO}role": role}


def of(profile: Object, pool_labels: Object) -> ProfileOutputs:
    """Raises ValueError for a CPU list or a kubelet snippet that cannot be read."""
    name, spec = name_of(profile), mapping(profile, "spec")
    kubelet = {
        "machineConfigPoolSelector": {"matchLabels": spec.get("machineConfigPoolSelector") or pool_labels},
        "kubeletConfig": _kubelet(spec, annotations(profile)),
    }
    metadata = {"name": f"performance-{name}"}
    return ProfileOutputs(
        machine_config(
            f"50-performance-{name}", config_labels(profile), _machine(spec, annotations(profile))
        ),
        {"apiVersion": f"{MCO}v1", "kind": "KubeletConfig", "metadata": metadata, "spec": kubelet},
        _tuned(name, spec, config_labels(profile)),
    )


def _machine(spec: Object, options: Object) -> Object:
    cpu = mapping(spec, "cpu")
    pinned_exec = options.get(f"{_OPTION}exec-cpu-affinity") != "disable"
    files: Object = {"/etc/crio/crio.conf.d/99-runtimes.conf": [cpu.get("reserved"), pinned_exec]}
    if options.get(f"{_OPTION}enable-rps") in ("true", "enable"):
        physical = options.get(f"{_OPTION}enable-physical-dev-rps") == "true"
        files["/etc/sysctl.d/99-default-rps-mask.conf"] = [cpu.get("reserved"), physical]
    units: Object = {}
    for page in mappings(spec, "hugepages", "pages"):
        if page.get("node") is not None:
            kilobytes = quantities.amount(f"{page.get('size')}i") // 1024
            units[f"hugepages-allocation-{kilobytes}kB-NUMA{page['node']}.service"] = page.get("count", 0)
    if cpu.get("offlined") is not None:
        units["set-cpus-offline.service"] = quantities.cpus(cpu["offlined"])
    kernel = "64k-pages" if spec.get("kernelPageSize") == "64k" else "default"
    realtime = dig(spec, "realTimeKernel", "enabled")
    return files_spec(files, units) | {"kernelType": "realtime" if realtime else kernel}


def _kubelet(spec: Object, options: Object) -> Object:
    snippet = mapping(json.loads(options.get("kubeletconfig.experimental", "{}")))
    dynamic = options.get(f"{_OPTION}dra-resource-management") == "true"
    return snippet | {
        "cpuManagerPolicy": "none" if dynamic else "static",
        "cpuManagerReconcilePeriod": "5s",
        "topologyManagerPolicy": dig(spec, "numa", "topologyPolicy") or "best-effort",
        "reservedSystemCPUs": quantities.cpu_list(dig(spec, "cpu", "reserved") or ""),
        "evictionHard": {"memory.available": "100Mi"} | mapping(snippet, "evictionHard"),
        **{key: {"memory": "500Mi"} | mapping(snippet, key) for key in ("kubeReserved", "systemReserved")},
    }


def _tuned(name: str, spec: Object, wanted_labels: Object) -> Object:
    main, vendor = f"openshift-node-performance-{name}", f"openshift-node-performance-intel-x86-{name}"
    common, intel = _arguments(spec)
    net = spec["net"] if dig(spec, "net", "userLevelNetworking") else None
    live = [net, bool(spec.get("globallyDisableIrqLoadBalancing")), spec.get("hardwareTuning"), intel]
    isolated = quantities.cpu_list(dig(spec, "cpu", "isolated") or "")
    # The settings that need no reboot are only a digest. The semicolon hides two includes from the operand.
    head = f"[main]\nsummary={fingerprint(live)}\ninclude=openshift-node;cpu-partitioning;{vendor}\n"
    texts = {
        main: f"{head}[variables]\nisolated_cores={isolated}\n{_bootloader(common)}",
        vendor: _bootloader(intel),
    }
    return {
        "apiVersion": "tuned.openshift.io/v1",
        "kind": "Tuned",
        "metadata": {"name": main, "namespace": NTO_NAMESPACE},
        "spec": {
            "profile": [{"name": key, "data": text} for key, text in texts.items()],
            "recommend": [{"profile": main, "priority": 20, "machineConfigLabels": wanted_labels}],
        },
    }


def _bootloader(arguments: Object) -> str:
    lines = (f"cmdline_{key}=+{' '.join(words)}\n" for key, words in arguments.items() if words)
    return "[bootloader]\n" + "".join(lines)


def _arguments(spec: Object) -> tuple[Object, Object]:
    """For any CPU and for Intel's, under the keys by which another profile can override them."""
    hints, cores = mapping(spec, "workloadHints"), "${isolated_cores}"
    realtime, power = hints.get("realTime") is not False, hints.get("highPowerConsumption")
    domain = "domain," if dig(spec, "cpu", "balanceIsolated") is False else ""
    default_size = dig(spec, "hugepages", "defaultHugepagesSize")
    pages = [f"default_hugepagesz={default_size}"] if default_size else []
    for page in mappings(spec, "hugepages", "pages"):
        if page.get("node") is None:
            pages += [f"hugepagesz={page.get('size')}", f"hugepages={page.get('count', 0)}"]
    housekeeping = [
        "tuned.non_isolcpus=${not_isolated_cpumask}",
        "systemd.cpu_affinity=${not_isolated_cores_expanded}",
    ]
    common = {
        "cpu_part": ["nohz=on", f"rcu_nocbs={cores}", *housekeeping],
        "cpu_part_nohzfull": [f"nohz_full={cores}"],
        "cpu_tuning": ["skew_tick=1"],
        "isolation": [f"isolcpus={domain}managed_irq,{cores}"],
        "realtime_nosoftlookup": realtime and ["nosoftlockup"],
        "realtime_common": realtime and ["rcutree.kthread_prio=11"],
        "hugepages": pages,
        "additionalArg": spec.get("additionalKernelArgs"),
    }
    intel = {
        "iommu_intel": ["intel_iommu=on", "iommu=pt"],
        "realtime_intel": realtime and ["tsc=reliable"],
        "realtime_intel_nmi": realtime and ["nmi_watchdog=0", "mce=off"],
        "power_performance_intel": power and ["processor.max_cstate=1", "intel_idle.max_cstate=0"],
        "idle_poll_intel": power and realtime and ["idle=poll"],
        "pstate": [f"intel_pstate={'passive' if hints.get('perPodPowerManagement') else 'active'}"],
    }
    return common, {key: words for key, words in intel.items() if words}
