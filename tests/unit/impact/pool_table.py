"""Edits of MachineConfigPools. The rules are those of machine-config-operator's GetPoolsForNode."""

from tests.support.manifests import ROLE
from tests.unit.impact.scenario import (
    NODE_ROLE,
    REBOOT,
    RT,
    WORKERS,
    ZONE,
    ZONE_A,
    Scenario,
    args,
    custom_pool,
    karg,
    kubelet,
    machine_pool,
    maybe,
    node,
    performance,
    reboot,
    retune,
    roles,
    rt,
    sysctl,
)


def zoned(zone="a", name="edge", labels=None, **spec):
    selectors = {
        "machineConfigSelector": roles("worker", name),
        "nodeSelector": {"matchLabels": {ZONE: zone}},
    }
    return machine_pool(name, labels=labels or {ROLE: name}, spec=selectors | spec)


def rt_pool(labels=None, **spec):
    return machine_pool("worker-rt", **({"labels": labels} if labels else {}), spec=spec)


def hosts(*names):
    return {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": list(names)}]}


EDGE, FOR_RT = karg("60-edge", "nosmt", role="edge"), karg("60-worker-rt", "nosmt")
EDGE_KUBELET, RT_KUBELET, BIG_KUBELET = (
    kubelet({"matchLabels": labels}) for labels in ({ROLE: "edge"}, {ROLE: "worker-rt"}, {"big": "yes"})
)
NEW = [
    Scenario("trap: one that adds nothing reboots nobody", [], [zoned()], []),
    Scenario(
        "with a config",
        [],
        [zoned(), EDGE],
        [reboot("edge", ZONE_A)],
        says=("move from pool worker to edge",),
    ),
    Scenario("for a config that is there", [EDGE], [zoned(), EDGE], [reboot("edge", ZONE_A)]),
    Scenario("without nodes", [], [zoned("z"), EDGE], []),
    Scenario(
        "for a KubeletConfig that waits",
        [EDGE_KUBELET],
        [zoned(), EDGE_KUBELET],
        [reboot("edge", ZONE_A)],
    ),
    Scenario(
        "trap: its KubeletConfig comes after its first config",
        [],
        [zoned(), EDGE, EDGE_KUBELET],
        [reboot("edge", ZONE_A)],
        says=("only once it exists",),
    ),
    Scenario(
        "with a PerformanceProfile",
        [],
        [zoned(nodeSelector={"matchLabels": {NODE_ROLE + "edge": ""}}), performance("edge")],
        [reboot("edge", ("worker-0",))],
        live=(node("worker-0", {NODE_ROLE + "edge": ""}),),
    ),
    Scenario("trap: masters stay in their pool", [], [zoned(nodeSelector=hosts("master-0")), EDGE], []),
    Scenario(
        "on another pool's node", [], [zoned(nodeSelector=hosts("rt-0"))], [], errors=("two-custom-pools",)
    ),
    Scenario(
        "a stub", [], [machine_pool("worker-tr", spec={"maxUnavailable": 2})], [], errors=("missing-field",)
    ),
    Scenario(
        "without worker's configs",
        [],
        [zoned("z", machineConfigSelector=roles("edge"))],
        [],
        errors=("pool-without-base",),
    ),
    Scenario("Kata's", [], [zoned("z", "kata-oc")], [], errors=("operator-owned",)),
    Scenario("offline", [], [zoned()], [maybe(reboot("edge"))], offline=True),
    Scenario("offline, a stub", [], [rt_pool(maxUnavailable=2)], [], offline=True),
]
SELECTORS = [
    Scenario(
        "wider",
        [FOR_RT],
        [FOR_RT, rt_pool(nodeSelector=hosts(*RT, "worker-0"))],
        [reboot("worker-rt", ("worker-0",))],
    ),
    Scenario(
        "narrower: worker updates the node that leaves",
        [FOR_RT],
        [FOR_RT, rt_pool(nodeSelector=hosts("rt-0"))],
        [reboot("worker", ("rt-1",))],
        says=("move from pool worker-rt to worker",),
    ),
    Scenario("the same nodes by other words", [FOR_RT], [FOR_RT, rt_pool(nodeSelector=hosts(*RT))], []),
    Scenario(
        "a node joins a Tuned",
        [rt(sysctl())],
        [rt(sysctl()), rt_pool(nodeSelector=hosts(*RT, "worker-0"))],
        [retune("worker-rt", ("worker-0",))],
    ),
    Scenario(
        "a node joins a Tuned's arguments",
        [rt(args("nosmt"))],
        [rt(args("nosmt")), rt_pool(nodeSelector=hosts(*RT, "worker-0"))],
        [reboot("worker-rt", ("worker-0",))],
    ),
    Scenario(
        "a node is handed from one custom pool to another",
        [EDGE],
        [
            EDGE,
            rt_pool(nodeSelector=hosts("rt-0")),
            machine_pool("edge", spec={"nodeSelector": hosts("rt-1", "worker-0")}),
        ],
        [reboot("edge", ("rt-1",))],
        live=custom_pool("edge", "worker-0"),
    ),
    Scenario(
        "more configs",
        [EDGE],
        [EDGE, rt_pool(machineConfigSelector=roles("worker", "worker-rt", "edge"))],
        REBOOT,
    ),
    Scenario(
        "fewer configs",
        [FOR_RT],
        [FOR_RT, rt_pool(machineConfigSelector=roles("worker"))],
        REBOOT,
    ),
    Scenario(
        "a role without configs", [], [rt_pool(machineConfigSelector=roles("worker", "worker-rt", "x"))], []
    ),
    Scenario(
        "configs that cannot be listed",
        [],
        [rt_pool(machineConfigSelector=roles("worker", "x"))],
        [maybe(reboot("worker-rt", RT))],
        denied=("MachineConfig",),
    ),
    Scenario(
        "worker's own",
        [],
        [machine_pool("worker", spec={"nodeSelector": hosts(*WORKERS, *RT)})],
        [],
        errors=("operator-owned",),
    ),
    Scenario("offline, other nodes", [zoned()], [zoned("b")], [maybe(reboot("edge"))], offline=True),
    Scenario(
        "offline, other configs",
        [zoned()],
        [zoned(machineConfigSelector=roles("worker", "x"))],
        [maybe(reboot("edge"))],
        offline=True,
    ),
    Scenario(
        "offline, a config reaches the pool that Git shows to select it",
        [zoned(machineConfigSelector=roles("worker", "worker-rt"))],
        [zoned(machineConfigSelector=roles("worker", "worker-rt")), FOR_RT],
        [maybe(reboot("edge")), maybe(reboot("worker-rt"))],
        offline=True,
    ),
]
TUNING = [FOR_RT, rt(args("quiet")), RT_KUBELET]
OTHER_FIELDS = [
    Scenario("maxUnavailable", TUNING, [*TUNING, rt_pool(maxUnavailable=2)], []),
    Scenario(
        "maxUnavailable under a PerformanceProfile",
        [performance()],
        [performance(), rt_pool(maxUnavailable="50%")],
        [],
    ),
    Scenario(
        "maxUnavailable with a reboot",
        [],
        [FOR_RT, rt_pool(maxUnavailable=2)],
        REBOOT,
        says=("2 at a time",),
    ),
    Scenario("maxUnavailable in words", [], [rt_pool(maxUnavailable="2")], [], errors=("bad-field",)),
    Scenario(
        "offline, maxUnavailable", [*TUNING, zoned()], [*TUNING, zoned(maxUnavailable=2)], [], offline=True
    ),
    Scenario("a label that nothing selects", TUNING, [*TUNING, rt_pool({"team": "a"})], []),
    Scenario(
        "a label that a KubeletConfig waits for",
        [BIG_KUBELET],
        [BIG_KUBELET, rt_pool({"big": "yes"})],
        REBOOT,
    ),
    Scenario(
        "trap: a KubeletConfig that has a pool does not notice another",
        [BIG_KUBELET],
        [BIG_KUBELET, rt_pool({"big": "yes"})],
        [],
        live=(machine_pool("master", labels={"big": "yes"}),),
        warns=("pool-labels-lag",),
    ),
    Scenario(
        "trap: settings stay when the label goes",
        [BIG_KUBELET, rt_pool({"big": "yes"})],
        [BIG_KUBELET, rt_pool({"big": "no"})],
        [],
        warns=("pool-labels-lag",),
    ),
    Scenario(
        "offline, labels", [zoned()], [zoned(labels={"big": "yes"})], [maybe(reboot("edge"))], offline=True
    ),
    Scenario("pinned images", [], [rt_pool(pinnedImageSets=[{"name": "a"}])], []),
    Scenario(
        "the operating system",
        [],
        [rt_pool(osImageStream={"name": "rhel-10"})],
        [maybe(reboot("worker-rt", RT))],
    ),
]

TABLES = {"new pool": NEW, "pool selectors": SELECTORS, "pool fields": OTHER_FIELDS}
