"""Machine config, Kata and latency profiles on a standalone cluster. The answers are model-labelled."""

from tests.support.manifests import kata, machine_config, manifest, node_config, tuned, zone
from tests.unit.impact.scenario import (
    CUSTOM_POOL,
    MASTERS,
    NODE_ROLE,
    REBOOT,
    RETUNE,
    WORKERS,
    ZONE,
    ZONE_A,
    ZONE_B,
    args,
    custom_pool,
    deferred,
    file,
    for_pool,
    ignition,
    in_zone,
    karg,
    kubelet,
    library,
    machine_pool,
    maybe,
    node,
    performance,
    policies,
    reboot,
    retune,
    rt,
    runtime,
    sourced,
    ssh_key,
    sysctl,
)
from tests.unit.impact.scenario import Scenario as S

ALL_WORKERS = [reboot("worker", WORKERS), *REBOOT]


def unit(text):
    return ignition(
        "50-unit", systemd={"units": [{"name": "app.service", "enabled": True, "contents": text}]}
    )


def covered(action, path="/etc/app.conf"):
    return (policies(files=[{"path": path, "actions": [{"type": action}]}]),)


def extended(name, *extensions):
    return machine_config(name, "worker-rt", extensions=list(extensions))


MACHINE_CONFIG = [
    S("a file", [file(1)], [file(2)], REBOOT),
    S("role worker reaches custom pools", [], [file(1, role="worker")], ALL_WORKERS),
    S("role master", [], [file(1, role="master")], [reboot("master", MASTERS)]),
    S("a role that no pool selects", [], [file(1, role="other")], []),
    S("removed", [file(1)], [], REBOOT),
    S("drift", [file(1)], [file(1)], REBOOT, drift=(file(2),)),
    S("only a file's mode", [sourced("data:,1", mode=420)], [sourced("data:,1", mode=384)], REBOOT),
    S("a unit", [unit("[Unit]\n")], [unit("[Unit]\nAfter=a\n")], REBOOT),
    S("arguments swap places", [karg("a", "x", "y")], [karg("a", "y", "x")], REBOOT),
    S("the kernel type", [], [machine_config("a", "worker-rt", kernelType="realtime")], REBOOT),
    S("an extension", [], [extended("a", "usbguard")], REBOOT),
    # The daemon compares the merged values as they are written, not what they mean.
    S(
        "extensions swap places",
        [extended("a", "usbguard", "wasm")],
        [extended("a", "wasm", "usbguard")],
        REBOOT,
    ),
    S("an extension is named twice", [], [extended("a", "wasm")], REBOOT, live=(extended("b", "wasm"),)),
    S("one argument entry is split in two", [karg("a", "x y")], [karg("a", "x", "y")], REBOOT),
    S("a file is only encoded anew", [sourced("data:,1")], [sourced("data:;base64,MQ==")], REBOOT),
    S("overwrite is true by default", [sourced("data:,1")], [sourced("data:,1", overwrite=True)], []),
    S(
        "a hidden file still lends its mode",
        [sourced("data:,1", mode=420)],
        [sourced("data:,1", mode=384)],
        REBOOT,
        live=(file(2, "90-later"),),
    ),
    S(
        "an empty Ignition version",
        [],
        [ignition("a", ignition={"version": ""})],
        [],
        errors=("bad-ignition",),
    ),
    S("an empty one", [], [machine_config("a", "worker-rt")], []),
    S("a rename", [file(1)], [file(1, "60-new")], []),
    S(
        "a rename that reorders arguments",
        [karg("a", "x"), karg("b", "y")],
        [karg("c", "x"), karg("b", "y")],
        REBOOT,
    ),
    S("a rename that changes whose file wins", [file(1, "10-a")], [file(1, "90-a")], REBOOT, live=(file(2),)),
    S("a file that a later one hides", [file(1, "10-a")], [file(3, "10-a")], [], live=(file(2),)),
    S(
        "a pool's own file hides worker's, whatever the name",
        [file(1, "99-z", "worker")],
        [file(3, "99-z", "worker")],
        [reboot("worker", WORKERS)],
        live=(file(2),),
    ),
    S(
        "a wider role reboots only the new pool",
        [file(1)],
        [file(1, role="worker")],
        [reboot("worker", WORKERS)],
    ),
    S(
        "an argument moves to the next one",
        [karg("a", "x", "y"), karg("b", "z")],
        [karg("a", "x"), karg("b", "y", "z")],
        [],
    ),
    S("one of two equal files goes", [file(1), file(1, "60-copy")], [file(1)], []),
    S("both of two equal files go", [file(1), file(1, "60-copy")], [], REBOOT),
    S("an SSH key", [ssh_key("one")], [ssh_key("two")], []),
    S("the pull secret", *([file(n, path="/var/lib/kubelet/config.json")] for n in (1, 2)), []),
    S(
        "the signature policy reloads CRI-O",
        *([file(n, path="/etc/containers/policy.json")] for n in (1, 2)),
        RETUNE,
    ),
    S("a policy of None", [file(1)], [file(2)], [], live=covered("None")),
    S("a policy of Restart", [file(1)], [file(2)], RETUNE, live=covered("Restart")),
    S("a policy of Reboot", [file(1)], [file(2)], REBOOT, live=covered("Reboot")),
    S(
        "a policy for the folder",
        *([file(n, path="/etc/app/a.conf")] for n in (1, 2)),
        [],
        live=covered("None", "/etc/app"),
    ),
    S(
        "a policy for a path that only starts alike",
        [file(1)],
        [file(2)],
        REBOOT,
        live=covered("None", "/etc/app"),
    ),
    S(
        "a policy covers one file of two",
        [],
        [file(1), file(1, "other", path="/etc/other")],
        REBOOT,
        live=covered("None"),
    ),
    S("no policy covers arguments", [], [file(1), karg("a", "x")], REBOOT, live=covered("None")),
    S(
        "a policy for a unit",
        [unit("[Unit]\n")],
        [unit("[Unit]\nAfter=a\n")],
        RETUNE,
        live=(policies(units=[{"name": "app.service", "actions": [{"type": "DaemonReload"}]}]),),
    ),
    S(
        "a policy makes SSH keys reboot",
        [ssh_key("one")],
        [ssh_key("two")],
        REBOOT,
        live=(policies(sshkey={"actions": [{"type": "Reboot"}]}),),
    ),
    S(
        "the pace",
        [],
        [file(1, role="worker")],
        ALL_WORKERS,
        live=(machine_pool("worker", spec={"maxUnavailable": "60%"}),),
        says=("3 at a time", "1 at a time"),
    ),
    S(
        "a node appears once, under its worst effect",
        [],
        [file(1), tuned("t", priority=35)],
        [*REBOOT, retune("worker", WORKERS)],
    ),
    S(
        "two reasons for one reboot",
        [],
        [file(1), rt(args("nosmt"))],
        REBOOT,
        says=("/etc/app.conf", "+nosmt"),
    ),
]

POOL_CONFIG = [
    S(
        "a KubeletConfig",
        [kubelet(for_pool("master"))],
        [kubelet(for_pool("master"), 100)],
        [reboot("master", MASTERS)],
    ),
    S("a KubeletConfig is removed", [kubelet(for_pool("worker-rt"))], [], REBOOT),
    S(
        "a KubeletConfig moves",
        [kubelet(for_pool("master"))],
        [kubelet(for_pool("worker-rt"))],
        REBOOT,  # the pool that it leaves keeps the generated config
    ),
    S(
        "a selector is respelled",
        [kubelet(for_pool("worker-rt"))],
        [kubelet({"matchLabels": {"machineconfiguration.openshift.io/role": "worker-rt"}})],
        [],
    ),
    S(
        "a label on a KubeletConfig",
        [kubelet(for_pool("master"))],
        [kubelet(for_pool("master"), labels={"team": "nodes"})],
        [],
    ),
    S(
        "a selector sees pools' labels, not nodes'",
        [],
        [kubelet({"matchLabels": {f"{NODE_ROLE}worker": ""}})],
        [],
    ),
    S("an empty selector matches nothing", [], [kubelet({})], [], errors=("bad-selector",)),
    S(
        "worker's kubelet config may reach custom pools",
        [],
        [kubelet(for_pool("worker"))],
        [reboot("worker", WORKERS), maybe(*REBOOT)],
    ),
    S(
        "a ContainerRuntimeConfig",
        [runtime(for_pool("worker-rt"))],
        [runtime(for_pool("worker-rt"), "debug")],
        REBOOT,
    ),
    S("worker's CRI-O config reaches custom pools", [], [runtime(for_pool("worker"))], ALL_WORKERS),
]


def selecting(selector, **spec):
    return [kata(kataConfigPoolSelector=selector, **spec)]


def joins(nodes):
    return reboot("kata-oc", nodes)


A, B, BOTH = (
    selecting(zone("a")),
    selecting(zone("b")),
    selecting({"matchExpressions": [{"key": ZONE, "operator": "Exists"}]}),
)
ON_A, ON_BOTH = custom_pool("kata-oc", *ZONE_A), custom_pool("kata-oc", *WORKERS)
ELIGIBLE = tuple(
    node(name, {"feature.node.kubernetes.io/runtime.kata": "true"}) for name in ("worker-1", "worker-4")
)
CONVERGED = (
    machine_pool("worker", status={"machineCount": 0}),
    *(node(name, {f"{NODE_ROLE}worker": ""}) for name in MASTERS),
)
DAEMON_SET = manifest(
    "v1",
    "ConfigMap",
    "osc-feature-gates",
    "openshift-sandboxed-containers-operator",
    data={"deploymentMode": "DaemonSet"},
)
KATA = [
    S("installed on a zone", [], A, [joins(ZONE_A)]),
    S("widened", A, BOTH, [joins(ZONE_B)], live=ON_A),
    S("trap 13: leavers reboot", BOTH, A, [reboot("kata-oc", ZONE_B)], live=ON_BOTH),
    S("trap 13: some join and some leave", A, B, [joins(ZONE_B), reboot("kata-oc", ZONE_A)], live=ON_A),
    S(
        "trap 13: a null selector is every worker",
        A,
        selecting(None),
        [joins(ZONE_B)],
        live=ON_A,
        without=CUSTOM_POOL,
        warns=("kata-all-workers",),
    ),
    S("trap 13: an empty selector is every worker", [], selecting({}), [joins(WORKERS)], without=CUSTOM_POOL),
    S(
        "trap 13: a second custom pool",
        [],
        selecting({}),
        [joins(WORKERS)],  # a node in two custom pools is left as it is
        errors=("two-custom-pools",),
    ),
    S(
        "respelled",
        A,
        selecting({"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["a"]}]}),
        [],
        live=ON_A,
    ),
    S(
        "labels and expressions are ANDed",
        [],
        selecting(
            zone("a")
            | {
                "matchExpressions": [
                    {"key": "kubernetes.io/hostname", "operator": "NotIn", "values": ["worker-0"]}
                ]
            }
        ),
        [joins(ZONE_A[1:])],
    ),
    S(
        "masters are never selected",
        [],
        selecting({"matchLabels": {f"{NODE_ROLE}master": ""}}),
        [],
        warns=("selects-nothing",),
    ),
    S(
        "eligibility narrows",
        [],
        selecting(zone("a"), checkNodeEligibility=True),
        [joins(("worker-1",))],
        live=ELIGIBLE,
    ),
    S(
        "eligibility is turned on",
        A,
        selecting(zone("a"), checkNodeEligibility=True),
        [reboot("kata-oc", ("worker-0", "worker-2"))],
        live=ON_A + ELIGIBLE,
    ),
    S(
        "the log level",
        A,
        selecting(zone("a"), logLevel="debug"),
        [maybe(reboot("kata-oc", ZONE_A))],
        live=ON_A,
    ),
    S(
        "peer pods",
        A,
        selecting(zone("a"), enablePeerPods=True),
        [maybe(reboot("kata-oc", ZONE_A))],
        live=ON_A,
    ),
    S(
        "DaemonSet mode waits for someone else's reboot",
        [],
        A,
        [deferred("kata-oc", ZONE_A)],
        live=(DAEMON_SET,),
    ),
    S("released, not removed", A, [], [], live=ON_A),
    S(
        "drift",
        A,
        A,
        [reboot("kata-oc", ZONE_B)],
        live=ON_BOTH,
        without=CUSTOM_POOL,
        drift=selecting({"matchLabels": None}),
    ),
    S(
        "converged: installing reboots the masters",
        [],
        A,
        [reboot("master", MASTERS)],
        live=CONVERGED,
        without=CUSTOM_POOL + WORKERS,
    ),
    S("converged: the selector is ignored", A, B, [], live=CONVERGED, without=CUSTOM_POOL + WORKERS),
    S(
        "a worker's MachineConfig reaches Kata nodes",
        A,
        [*A, file(1, role="worker")],
        [reboot("kata-oc", ZONE_A), reboot("worker", ZONE_B), *REBOOT],
        live=ON_A,
    ),
    S(
        "the new pool costs the other workers their arguments",
        [tuned("t", args("a"), role="worker")],
        [*A, tuned("t", args("a"), role="worker")],
        [joins(ZONE_A), reboot("worker", ZONE_B)],
        without=CUSTOM_POOL,
    ),
    S(
        "the new pool and a sysctl",
        [],
        [*A, tuned("t", match=[{"label": ZONE}])],
        [joins(ZONE_A), retune("worker", ZONE_B)],
    ),
    S(
        "a join and a MachineConfig for the pool",
        A,
        [*BOTH, file(1, role="kata-oc")],
        [reboot("kata-oc", ZONE_A), joins(ZONE_B)],
        live=ON_A,
    ),
]


def latency(profile):
    return [node_config(workerLatencyProfile=profile)]


DEFAULT, MEDIUM, LOW = map(latency, ("Default", "MediumUpdateAverageReaction", "LowUpdateSlowReaction"))
SLOWER = [reboot("worker", WORKERS), maybe(*REBOOT)]
LATENCY = [
    S("unset to Medium", [], MEDIUM, SLOWER, says=("10s -> 20s", "40s -> 2m", "300", "60")),
    S("Medium to Low", MEDIUM, LOW, SLOWER, says=("20s -> 1m", "2m -> 5m")),
    S("Medium to unset", MEDIUM, latency(None), SLOWER),
    S("unset to Default", [], DEFAULT, []),
    S("trap 15: Default to Low", DEFAULT, LOW, SLOWER, says=("by way of Medium",)),
    S("trap 15: Low to Default", LOW, DEFAULT, SLOWER, says=("by way of Medium",)),
    S("cgroup v2 renders as unset does", [], [node_config(cgroupMode="v2")], []),
    S("released", MEDIUM, [], []),
]


UNKNOWNS = [
    S(
        "offline: arguments in a profile that only a Tuned outside Git can use",
        [library("parent", args("a"))],
        [library("parent", args("b"))],
        [maybe(reboot("*"))],
        offline=True,
    ),
    S("offline: a sysctl", [rt(sysctl(1))], [rt(sysctl(2))], [maybe(retune("worker-rt"))], offline=True),
    S("offline: arguments", [rt(args("a"))], [rt(args("b"))], [maybe(reboot("worker-rt"))], offline=True),
    S("offline: a removal", [rt(args("a"))], [], [maybe(reboot("worker-rt"))], offline=True),
    S(
        "offline: an include from outside Git",
        [rt(sysctl())],
        [rt(sysctl(include="theirs"))],
        [maybe(reboot("worker-rt"))],
        offline=True,
    ),
    S(
        "offline: arguments under a match rule",
        [],
        [tuned("t", args("a"), match=in_zone("a"))],
        [maybe(retune("master")), maybe(retune("worker"))],
        offline=True,
    ),
    S("offline: a file", [file(1)], [file(2)], [maybe(reboot("worker-rt"))], offline=True),
    S(
        "offline: a PerformanceProfile",
        [],
        [performance()],
        [maybe(reboot(name)) for name in ("master", "worker", "worker-rt")],
        offline=True,
        says=("4.15",),
    ),
    S("offline: a KubeletConfig", [], [kubelet(for_pool("master"))], [maybe(reboot("master"))], offline=True),
    S("offline: Kata", A, B, [maybe(reboot("kata-oc"))], offline=True),
    S("offline: latency", DEFAULT, MEDIUM, [maybe(reboot("worker"))], offline=True),
    S(
        "no right to list nodes",
        [rt(args("a"))],
        [rt(args("b"))],
        [maybe(reboot("worker-rt"))],
        denied=("CoreNode",),
        says=("no right",),
    ),
    S(
        "no right to list nodes, for Kata",
        A,
        B,
        [maybe(reboot("kata-oc"))],
        live=ON_A,
        denied=("CoreNode",),
        says=("no right",),
    ),
    S(
        "no right to list pools",
        [file(1)],
        [file(2)],
        [maybe(reboot("worker-rt"))],
        denied=("MachineConfigPool",),
        says=("no right",),
    ),
    S(
        "no right to list policies",
        [file(1)],
        [file(2)],
        [maybe(*REBOOT)],
        denied=("MachineConfiguration",),
        says=("no right",),
    ),
    S(
        "no right to list policies, for an SSH key",
        [ssh_key("one")],
        [ssh_key("two")],
        [maybe(*REBOOT)],
        denied=("MachineConfiguration",),
    ),
]

TABLES = {
    "machine config": MACHINE_CONFIG,
    "pool config": POOL_CONFIG,
    "kata": KATA,
    "latency": LATENCY,
    "unknowns": UNKNOWNS,
}
