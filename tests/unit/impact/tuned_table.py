"""Tuneds and PerformanceProfiles on a standalone cluster. The expected answers are model-labelled."""

from tests.support.manifests import ROLE, machine_config, tuned
from tests.support.planning import patched
from tests.unit.impact.scenario import (
    CUSTOM_POOL,
    MASTERS,
    NODE_ROLE,
    REBOOT,
    RETUNE,
    RT,
    WORKERS,
    ZONE,
    ZONE_A,
    ZONE_B,
    args,
    custom_pool,
    deferred,
    in_zone,
    library,
    machine_pool,
    maybe,
    node,
    performance,
    reboot,
    retune,
    rt,
    sysctl,
)
from tests.unit.impact.scenario import Scenario as S

NOT_MASTERS = [retune("worker", WORKERS), *RETUNE]
IS_RT = [{"label": f"{NODE_ROLE}worker-rt"}]
BOOT = "[main]\ninclude=openshift-node\n[bootloader]\n"
ALWAYS, UPDATE, NEVER = ({"tuned.openshift.io/deferred": mode} for mode in ("always", "update", "never"))
LEFT_OVER = machine_config("50-nto-worker-rt", "worker-rt", kernelArguments=["nosmt"])
ODD_ONE_OUT = tuned("t", priority=10, match=[{"label": "kubernetes.io/hostname", "value": "rt-0"}])


def edit(name, before, after, hits, **options):
    """The text of worker-rt's profile changes."""
    return S(name, [rt(before)], [rt(after)], hits, **options)


def ruled(obj, *rules):
    return patched(obj, {"spec": {"recommend": list(rules)}})


def both(first, second):
    """Two profiles in one Tuned, with rules of one priority for zone a."""
    profiles = [{"name": name, "data": sysctl(len(name))} for name in ("one", "other")]
    rules = [{"profile": name, "priority": 20, "match": in_zone("a")} for name in (first, second)]
    return patched(tuned("t"), {"spec": {"profile": profiles, "recommend": rules}})


SELECTION = [
    S("nothing changes", [rt(args("nosmt"))], [rt(args("nosmt"))], []),
    S("no match is every node", [], [tuned("t")], [retune("master", MASTERS), *NOT_MASTERS]),
    S("35 loses to the control plane's rule", [], [tuned("t", priority=35)], NOT_MASTERS),
    S("above 40 never wins", [], [rt(args("nosmt"), priority=41)], []),
    S("a tie at 40 goes to the name before default", [], [tuned("a", priority=40)], NOT_MASTERS),
    S("a tie at 40 is lost by the name after default", [], [tuned("z", priority=40)], []),
    S(
        "a tie in one Tuned goes by position",
        [both("one", "other")],
        [both("other", "one")],
        [retune("worker", ZONE_A)],
    ),
    S("a label with a value", [], [tuned("t", match=in_zone("b"))], [retune("worker", ZONE_B)]),
    S("a label without a value", [], [tuned("t", match=[{"label": ZONE}])], [retune("worker", WORKERS)]),
    S("an empty value is exactly empty", [], [tuned("t", match=in_zone(""))], []),
    S(
        "sibling matches are OR",
        [],
        [tuned("t", match=in_zone("a") + IS_RT)],
        [retune("worker", ZONE_A), *RETUNE],
    ),
    S(
        "a nested match is AND",
        [],
        [
            tuned(
                "t",
                match=[
                    {
                        "label": ZONE,
                        "value": "a",
                        "match": [
                            {"label": "kubernetes.io/hostname", "value": name}
                            for name in ("worker-1", "worker-4")
                        ],
                    }
                ],
            )
        ],
        [retune("worker", ("worker-1",))],
    ),
    S(
        "an empty match beside machineConfigLabels is every node, without arguments",
        [],
        [rt(args("nosmt"), match=[])],
        [retune("master", MASTERS), *NOT_MASTERS],
    ),
    S(
        "a failing match falls back to machineConfigLabels",
        [],
        [rt(args("nosmt"), match=in_zone("a"))],
        [*REBOOT, retune("worker", ZONE_A)],
    ),
    S("a custom pool's nodes are in worker too", [], [tuned("t", role="worker")], NOT_MASTERS),
    S(
        "Windows nodes have no profile",
        [],
        [tuned("t", match=in_zone("a"))],
        [retune("worker", ZONE_A[1:])],
        live=(node("worker-0", {"kubernetes.io/os": "windows"}),),
    ),
    S(
        "a node in two custom pools is in none",
        [],
        [rt(sysctl())],
        [retune("worker-rt", ("rt-1",))],
        live=custom_pool("other", "rt-0"),
    ),
    S(
        "a moved match re-tunes the nodes left and reached",
        [tuned("t", match=in_zone("a"))],
        [tuned("t", match=in_zone("b"))],
        [retune("worker", ZONE_A), retune("worker", ZONE_B)],
    ),
    S(
        "a widened match re-tunes only the new nodes",
        [tuned("t", match=in_zone("a"))],
        [tuned("t", match=[{"label": ZONE}])],
        [retune("worker", ZONE_B)],
    ),
    S("a priority that keeps the winner", [rt(args("nosmt"))], [rt(args("nosmt"), priority=25)], []),
    S(
        "trap 4: an unmanaged Tuned outranks the edit",
        [rt(args("a"))],
        [rt(args("b"))],
        [],
        live=(rt(sysctl(), "theirs", priority=10),),
    ),
    S(
        "trap 4: only a priority changes, and the winner with it",
        [rt(args("a"))],
        [rt(args("a"), priority=5)],
        REBOOT,
        live=(rt(sysctl(), "theirs", priority=10),),
    ),
    S(
        "trap 4: a removal uncovers an unmanaged Tuned's arguments",
        [rt(sysctl())],
        [],
        REBOOT,
        live=(rt(args("a"), "theirs", priority=25),),
    ),
    S(
        "trap 4: the edit reaches only the nodes that it wins",
        [tuned("t", sysctl(1), match=[{"label": ZONE}])],
        [tuned("t", sysctl(2), match=[{"label": ZONE}])],
        [retune("worker", ZONE_B)],
        live=(tuned("theirs", priority=10, match=in_zone("a")),),
    ),
    S("an unused profile", [library("spare", args("a"))], [library("spare", args("b"))], []),
    S("a label on the Tuned", [rt(args("a"))], [rt(args("a"), labels={"team": "nodes"})], []),
    S(
        "a pod label may be on any node",
        [],
        [tuned("t", priority=35, match=[{"label": "app", "type": "pod"}])],
        list(map(maybe, NOT_MASTERS)),
        says=("pod",),
    ),
    S(
        "a pod label under a node label",
        [],
        [tuned("t", match=[{**in_zone("a")[0], "match": [{"label": "app", "type": "pod"}]}])],
        [maybe(retune("worker", ZONE_A))],
    ),
    S(
        "a pod rule that may outrank hides no reboot",
        [rt(args("a"))],
        [rt(args("b"))],
        [maybe(reboot("worker-rt", RT))],
        live=(tuned("theirs", priority=10, match=[{"label": "app", "type": "pod"}]),),
    ),
]

ARGUMENTS = [
    edit("a sysctl beside unchanged arguments", args("a"), sysctl(40, cmdline="a"), RETUNE),
    edit("trap 5: a comment re-tunes", args("a"), "# why\n" + args("a"), RETUNE),
    edit("first arguments", sysctl(), args("nosmt"), REBOOT, says=("+nosmt",)),
    edit("last arguments go", args("nosmt"), sysctl(), REBOOT, says=("-nosmt",)),
    edit("trap 3: arguments swap places", args("a b"), args("b a"), REBOOT),
    edit(
        "trap 6: cmdline keys swap places",
        BOOT + "cmdline_a=a\ncmdline_b=b\n",
        BOOT + "cmdline_b=b\ncmdline_a=a\n",
        REBOOT,
    ),
    edit("a cmdline key is renamed", BOOT + "cmdline_a=a\n", BOOT + "cmdline_b=+a\n", RETUNE),
    edit("one cmdline key becomes two", BOOT + "cmdline=a b\n", BOOT + "cmdline_z=a\ncmdline_a=b\n", RETUNE),
    edit(
        "an argument is added and taken away",
        BOOT + "cmdline=a\n",
        BOOT + "cmdline=a b\ncmdline_not=-b\n",
        RETUNE,
    ),
    edit("trap 6: an inline comment", args("a"), args("a # why"), RETUNE),
    edit("trap 6: a semicolon starts no inline comment", args("a"), args("a ;why"), REBOOT),
    edit(
        "trap 6: an indented line continues the value",
        BOOT + "cmdline=a\nk=v\n",
        BOOT + "cmdline=a\n k=v\n",
        [maybe(*REBOOT)],
    ),
    edit("trap 6: keys keep their case", BOOT, BOOT + "CMDLINE=a\n", RETUNE),
    edit(
        "trap 6: of a repeated key the last counts",
        BOOT + "cmdline=a\ncmdline=z\n",
        BOOT + "cmdline=b\ncmdline=z\n",
        RETUNE,
    ),
    edit("trap 3: type=bootloader", sysctl(), sysctl() + "[boot]\ntype=bootloader\ncmdline=a\n", REBOOT),
    edit("the bootloader section is disabled", args("a"), args("a") + "enabled=false\n", REBOOT),
    edit(
        "a variable in the arguments",
        "[variables]\nn=1\n" + args("p=${n}"),
        "[variables]\nn=2\n" + args("p=${n}"),
        REBOOT,
    ),
    edit(
        "a variable that no argument uses",
        "[variables]\nn=1\n" + args("a"),
        "[variables]\nn=2\n" + args("a"),
        RETUNE,
    ),
    edit("an argument moves into a variable", args("p=1"), "[variables]\nn=1\n" + args("p=${n}"), RETUNE),
    edit(
        "an unchanged node-side function",
        args("p=${f:cpulist_invert:0}"),
        sysctl(1, cmdline="p=${f:cpulist_invert:0}"),
        RETUNE,
    ),
    edit(
        "a changed node-side function",
        args("p=${f:cpulist_invert:0}"),
        args("p=${f:cpulist_invert:0-1}"),
        [maybe(*REBOOT)],
    ),
    S("trap 2: arguments under a match rule", [], [tuned("t", args("a"), match=IS_RT)], RETUNE),
    S("trap 2: arguments under a rule for every node", [], [tuned("t", args("a"), priority=35)], NOT_MASTERS),
    S("trap 3: the Tuned is removed", [rt(args("a"))], [], REBOOT),
    S("trap 3: only its rule is removed", [rt(args("a"))], [library("rt", args("a"))], REBOOT),
    S("a Tuned without arguments is removed", [rt(sysctl())], [], RETUNE),
    S(
        "the same profile goes from a pool rule to a match rule",
        [rt(args("a"))],
        [tuned("rt", args("a"), match=IS_RT)],
        REBOOT,
    ),
    S(
        "the same profile goes from a match rule to a pool rule",
        [tuned("rt", args("a"), match=IS_RT)],
        [rt(args("a"))],
        REBOOT,
    ),
    S(
        "outranked by a match rule, a pool keeps its arguments",
        [rt(args("a"))],
        [rt(args("a")), tuned("t", priority=10, match=IS_RT)],
        RETUNE,
    ),
    S(
        "removing the outranked rule drops the kept arguments",
        [rt(args("nosmt")), tuned("t", priority=10, match=IS_RT)],
        [tuned("t", priority=10, match=IS_RT)],
        REBOOT,
        live=(LEFT_OVER,),
    ),
    S(
        "outranked by a pool rule, a pool loses its arguments",
        [rt(args("a"))],
        [rt(args("a")), rt(sysctl(), "t", priority=10)],
        REBOOT,
    ),
    S("trap 12: a rename that keeps the arguments", [rt(args("a"))], [rt(args("a"), "renamed")], RETUNE),
    S(
        "the Tuned is renamed, and its profile is not",
        [rt(args("a"))],
        [patched(rt(args("a")), {"metadata": {"name": "new"}})],
        [],
    ),
    S(
        "role worker with no custom pool",
        [],
        [tuned("t", args("a"), role="worker")],
        [reboot("worker", WORKERS)],
        without=CUSTOM_POOL,
    ),
    S(
        "role worker is refused when two pools select it",
        [],
        [tuned("t", args("a"), role="worker")],
        NOT_MASTERS,
    ),
    S(
        "nodes that disagree get no arguments",
        [rt(args("a")), ODD_ONE_OUT],
        [rt(args("b")), ODD_ONE_OUT],
        [retune("worker-rt", ("rt-1",))],
        live=(LEFT_OVER,),
    ),
    S(
        "nodes that come to agree get them",
        [rt(args("a")), ODD_ONE_OUT],
        [rt(args("a"))],
        REBOOT,
        live=(LEFT_OVER,),
    ),
    S("role master", [], [tuned("t", args("a"), role="master")], [reboot("master", MASTERS)]),
    S(
        "a pool without nodes gets no arguments",
        [],
        [tuned("t", args("a"), role="spare")],
        [],
        live=custom_pool("spare"),
    ),
    S(
        "one Tuned for two pools",
        [],
        [
            ruled(
                rt(args("a")),
                *(
                    {"profile": "rt", "priority": 20, "machineConfigLabels": {ROLE: role}}
                    for role in ("master", "worker-rt")
                ),
            )
        ],
        [reboot("master", MASTERS), *REBOOT],
    ),
    edit(
        "a paused pool",
        args("a"),
        args("b"),
        REBOOT,
        live=(machine_pool("worker-rt", spec={"paused": True}),),
        says=("paused",),
    ),
    S("drift in a sysctl", [rt(sysctl())], [rt(sysctl())], RETUNE, drift=(rt(sysctl(1)),)),
    S("drift in the arguments", [rt(sysctl())], [rt(sysctl())], REBOOT, drift=(rt(args("a")),)),
]

CHILD = rt(sysctl(include="base"))
INCLUDES = [
    S(
        "a sysctl in an included profile",
        [CHILD, library("base", sysctl(1))],
        [CHILD, library("base", sysctl(2))],
        RETUNE,
    ),
    S(
        "trap 3: arguments in an included profile",
        [CHILD, library("base", args("a"))],
        [CHILD, library("base", args("b"))],
        REBOOT,
    ),
    S(
        "an unmanaged Tuned includes the edited profile",
        [library("base", args("a"))],
        [library("base", args("b"))],
        REBOOT,
        live=(CHILD,),
    ),
    edit(
        "an unmanaged profile is included",
        sysctl(),
        sysctl(include="base"),
        REBOOT,
        live=(library("base", args("a")),),
    ),
    S(
        "the includer overrides the edited key",
        [library("base", args("a"))],
        [library("base", args("b"))],
        RETUNE,
        live=(rt(sysctl(include="base", cmdline="z")),),
    ),
    S(
        "the includer replaces the edited section",
        [library("base", args("a"))],
        [library("base", args("b"))],
        RETUNE,
        live=(rt(sysctl(include="base") + "[bootloader]\nreplace=true\ncmdline=z\n"),),
    ),
    edit(
        "an inherited key is dropped",
        sysctl(include="base"),
        sysctl(include="base") + "[bootloader]\ndrop=cmdline_own\n",
        REBOOT,
        live=(library("base", args("a")),),
    ),
    edit(
        "trap 3: includes swap places",
        sysctl(include="a,b"),
        sysctl(include="b,a"),
        REBOOT,
        live=(library("a", BOOT + "cmdline_a=a\n"), library("b", BOOT + "cmdline_b=b\n")),
    ),
    S(
        "arguments move into an included profile",
        [rt(args("a"))],
        [CHILD, library("base", args("a"))],
        RETUNE,
    ),
    S(
        "an optional include comes to exist",
        [rt(sysctl(include="openshift-node,-base"))],
        [rt(sysctl(include="openshift-node,-base")), library("base", args("a"))],
        REBOOT,
    ),
    edit(
        "trap 3: a stock profile with arguments",
        sysctl(),
        sysctl(include="openshift-node,network-latency"),
        REBOOT,
    ),
    edit("a stock profile without arguments", sysctl(), sysctl(include="throughput-performance"), RETUNE),
    edit(
        "a sysctl over a stock profile with arguments",
        sysctl(include="realtime"),
        sysctl(1, include="realtime"),
        RETUNE,
    ),
    edit(
        "a variable that a stock profile's arguments use",
        "[variables]\nisolated_cores=1\n" + sysctl(include="cpu-partitioning"),
        "[variables]\nisolated_cores=2\n" + sysctl(include="cpu-partitioning"),
        [maybe(*REBOOT)],
    ),
    S(
        "a rule recommends a stock profile with arguments",
        [],
        [
            ruled(
                rt(sysctl()),
                {"profile": "intel-sst", "priority": 20, "machineConfigLabels": {ROLE: "worker-rt"}},
            )
        ],
        REBOOT,
    ),
    S(
        "a custom profile hides a stock one",
        [rt(sysctl(include="network-latency"))],
        [rt(sysctl(include="network-latency")), library("network-latency", sysctl())],
        REBOOT,
    ),
    edit(
        "a computed include may name arguments",
        sysctl(),
        sysctl(include="${f:virt_check:openshift-node:network-latency}"),
        [maybe(*REBOOT)],
    ),
    edit(
        "a computed include can name no arguments",
        sysctl(),
        sysctl(include="${f:virt_check:virtual-guest:throughput-performance}"),
        RETUNE,
    ),
    S(
        "a profile that a computed include may name",
        [library("base", args("a"))],
        [library("base", args("b"))],
        [maybe(*REBOOT)],
        live=(rt(sysctl(include="${f:virt_check:base:openshift-node}")),),
    ),
    S(
        "the nodes of a cloud include its provider's profile",
        [],
        [library("provider-aws", "[sysctl]\nvm.swappiness=1\n")],
        [retune("worker-rt", RT)],
        live=tuple(node(name, {}) | {"spec": {"providerID": "aws:///us-east-1a/i-0"}} for name in RT),
    ),
]

HELD = [deferred("worker-rt", RT)]
DEFERRAL = [
    S("always holds an edit", [rt(sysctl(1), annotations=ALWAYS)], [rt(sysctl(2), annotations=ALWAYS)], HELD),
    S("always holds a switch", [], [rt(sysctl(), annotations=ALWAYS)], HELD),
    S(
        "held arguments roll the pool after its next reboot",
        [rt(args("a"), annotations=ALWAYS)],
        [rt(args("b"), annotations=ALWAYS)],
        HELD,
        says=("reboot the pool again",),
    ),
    S("update holds an edit", [rt(sysctl(1), annotations=UPDATE)], [rt(sysctl(2), annotations=UPDATE)], HELD),
    S("update applies a switch", [], [rt(sysctl(), annotations=UPDATE)], RETUNE),
    S("update applies a switch with arguments", [], [rt(args("a"), annotations=UPDATE)], REBOOT),
    S(
        "any other value defers nothing",
        [rt(sysctl(1), annotations=NEVER)],
        [rt(sysctl(2), annotations=NEVER)],
        RETUNE,
    ),
    S(
        "the winning rule's Tuned decides, not the edited one",
        [CHILD, library("base", sysctl(1))],
        [CHILD, patched(library("base", sysctl(2)), {"metadata": {"annotations": ALWAYS}})],
        RETUNE,
    ),
    S(
        "removing a deferred Tuned is not deferred",
        [rt(args("nosmt"), annotations=ALWAYS)],
        [],
        REBOOT,
        live=(LEFT_OVER,),
    ),
    S(
        "lifting a deferral releases held arguments",
        [rt(args("a"), annotations=ALWAYS)],
        [rt(args("a"))],
        REBOOT,
        live=(LEFT_OVER,),
    ),
    S(
        "lifting a deferral that holds no arguments",
        [rt(args("nosmt"), annotations=ALWAYS)],
        [rt(args("nosmt"))],
        [],
        live=(LEFT_OVER,),
    ),
]

FAST = performance()
OVER_FAST = sysctl(include="openshift-node-performance-fast")
PERFORMANCE = [
    S("created", [], [FAST], REBOOT),
    S("removed", [FAST], [], REBOOT),
    S("other CPUs", [FAST], [performance(cpu={"reserved": "0-3", "isolated": "4-7"})], REBOOT),
    S(
        "hugepages",
        [FAST],
        [performance(hugepages={"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 4}]})],
        REBOOT,
    ),
    S(
        "IRQ balancing reaches only the Tuned",
        [FAST],
        [performance(globallyDisableIrqLoadBalancing=True)],
        RETUNE,
    ),
    S("net never reboots", [FAST], [performance(net={"userLevelNetworking": True})], RETUNE),
    S(
        "hardwareTuning is added",
        [FAST],
        [performance(hardwareTuning={"isolatedCpuFreq": 2, "reservedCpuFreq": 3})],
        [maybe(*REBOOT)],  # an Intel CPU may be in that P-state mode already
    ),
    S(
        "only a frequency changes",
        *([performance(hardwareTuning={"isolatedCpuFreq": n, "reservedCpuFreq": 3})] for n in (1, 2)),
        RETUNE,
    ),
    S(
        "an annotation that feeds the kubelet",
        [FAST],
        [performance(annotations={"kubeletconfig.experimental": '{"maxPods": 9}'})],
        REBOOT,
    ),
    S("moved to another pool", [FAST], [performance("master")], [reboot("master", MASTERS), *REBOOT]),
    S("a Tuned that builds on it keeps its arguments", [FAST], [FAST, rt(OVER_FAST, priority=19)], RETUNE),
    S("a Tuned that outranks it drops its arguments", [FAST], [FAST, rt(sysctl(), priority=19)], REBOOT),
    S("a Tuned that it outranks does nothing", [FAST], [FAST, rt(args("a"), priority=21)], []),
]

TABLES = {
    "selection": SELECTION,
    "arguments": ARGUMENTS,
    "includes": INCLUDES,
    "deferral": DEFERRAL,
    "performance": PERFORMANCE,
}
