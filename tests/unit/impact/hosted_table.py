"""NodePools and their ConfigMaps. The expected answers are model-labelled."""

from gitsync.yaml.writer import dump
from tests.support.manifests import config_map, machine_config, manifest, pool, tuned
from tests.unit.impact.scenario import Scenario as S
from tests.unit.impact.scenario import (
    args,
    configured,
    for_pool,
    generated,
    hosted,
    in_zone,
    kubelet,
    library,
    maybe,
    node_pool,
    performance,
    policies,
    reboot,
    replace,
    retune,
    sourced,
    ssh_key,
    sysctl,
)

WEB, DB, BATCH, CANARY = (f"clusters/{name}" for name in ("web", "db", "batch", "canary"))
RETUNE, REPLACE = [retune(WEB, 12)], [replace(WEB, 12)]
HAS_A = (generated("web", "a"),)
NAMES_IT = {"tuningConfig": [{"name": "tuning"}]}
BARE = [pool("web", [])]


def edit(name, before, after, hits, on="web", **options):
    return S(name, hosted(before, on), hosted(after, on), hits, **options)


def rolling(**pace):
    return node_pool("web", management={"replace": {"strategy": "RollingUpdate", "rollingUpdate": pace}})


def listing(*names):
    return [*hosted(args("a"), name="one"), *hosted(args("b"), name="two", priority=10), pool("web", names)]


TUNING = [
    edit("trap 1: a sysctl", sysctl(1), sysctl(2), RETUNE),
    edit("trap 1: a sysctl beside arguments", args("a"), sysctl(2, cmdline="a"), RETUNE, live=HAS_A),
    S("trap 1: a first tuning without arguments", BARE, hosted(sysctl(), "web"), RETUNE),
    edit("trap 5: a comment in the profile", args("a"), "# why\n" + args("a"), RETUNE, live=HAS_A),
    S(
        "a YAML comment around the Tuned",
        hosted(args("a"), "web"),
        [config_map("tuning", "# why\n" + dump(tuned("tuning", args("a")))), pool("web", ["tuning"])],
        [],
        live=HAS_A,
    ),
    edit("arguments replace a Replace pool", sysctl(), args("a"), REPLACE, says=("+a",)),
    edit("arguments reboot an InPlace pool", sysctl(), args("a"), [reboot(DB, 3)], "db"),
    edit("trap 3: a stock include", sysctl(), sysctl(include="network-latency"), REPLACE),
    edit("trap 3: the arguments go", args("a"), sysctl(), REPLACE, live=HAS_A),
    S("trap 3: the reference goes", hosted(args("a"), "web"), BARE, REPLACE, live=HAS_A),
    S("a tuning that never had arguments goes", hosted(sysctl(), "web"), BARE, RETUNE),
    S(
        "an emptied machine config goes with the last rule",
        hosted(sysctl(), "web"),
        BARE,
        REPLACE,
        live=(generated("web"),),
    ),
    S(
        "an emptied machine config reboots nothing in place",
        hosted(sysctl(), "db"),
        [pool("db", [])],
        [retune(DB, 3)],
        live=(generated("db"),),
    ),
    S(
        "no right to see whether one was left",
        hosted(sysctl(), "web"),
        BARE,
        [maybe(*REPLACE)],
        denied=("GeneratedConfig",),
    ),
    S(
        "trap 2: arguments under a match rule",
        BARE,
        hosted(args("a"), "web", match=in_zone("a")),
        [maybe(*RETUNE)],
    ),
    S("machineConfigLabels are ignored", BARE, hosted(args("a"), "web", role="other"), REPLACE),
    S("above 40 never wins", BARE, hosted(args("a"), "web", priority=50), []),
    S(
        "trap 4: a second Tuned outranks the first",
        listing("one"),
        listing("one", "two"),
        REPLACE,
        live=HAS_A,
    ),
    S(
        "trap 4: a second Tuned loses",
        listing("two"),
        listing("two", "one"),
        [],
        live=(generated("web", "b"),),
    ),
    S(
        "the list is reordered",
        listing("one", "two"),
        listing("two", "one"),
        [],
        live=(generated("web", "b"),),
    ),
    S(
        "trap 7: the list loses someone else's entry",
        listing("one"),
        listing("one"),
        REPLACE,
        live=(generated("web", "b"),),
        drift=(pool("web", ["one", "two"]),),
    ),
    S(
        "trap 8: every pool that names it, managed or not",
        hosted(sysctl(), "web"),
        hosted(args("a"), "web"),
        [*REPLACE, replace(BATCH, 4), reboot(DB, 3)],
        live=(node_pool("db", **NAMES_IT), node_pool("batch", **NAMES_IT)),
    ),
    S(
        "trap 8: a ConfigMap that is still named stays",
        hosted(args("a")),
        [],
        [],
        live=(node_pool("web", **NAMES_IT), *HAS_A),
        warns=("not-pruned",),
    ),
    S(
        "a namesake in another namespace",
        [],
        [config_map("tuning", tuned("t", args("b")), namespace="other")],
        [],
        live=(*hosted(args("a")), node_pool("web", **NAMES_IT), *HAS_A),
    ),
    S("no pool names it", hosted(args("a")), hosted(args("b")), []),
    S("a released pool keeps its tuning", hosted(args("a"), "web"), hosted(args("a")), [], live=HAS_A),
    S(
        "an include from another of the pool's ConfigMaps",
        *(
            [
                config_map("base", library("base", text)),
                *hosted(sysctl(include="base")),
                pool("web", ["tuning", "base"]),
            ]
            for text in (args("a"), args("b"))
        ),
        REPLACE,
        live=HAS_A,
    ),
    S(
        "a shared ConfigMap becomes a library's copies",
        hosted(args("a"), "web", "db"),
        [
            obj
            for name in ("web", "db")
            for obj in (
                config_map(f"tuning-{name}", tuned("tuning", args("a"))),
                pool(name, [f"tuning-{name}"]),
            )
        ],
        [],
        live=(*HAS_A, generated("db", "a")),
    ),
    S(
        "a move to the library that also edits",
        hosted(args("a"), "web"),
        [config_map("tuning-web", tuned("tuning", args("b"))), pool("web", ["tuning-web"])],
        REPLACE,
        live=HAS_A,
    ),
    S(
        "a renamed profile with the same arguments",
        hosted(args("a"), "web"),
        hosted(args("a"), "web", name="new"),
        RETUNE,
        live=HAS_A,
    ),
    S(
        "deferral is dropped",
        *(hosted(sysctl(n), "web", annotations={"tuned.openshift.io/deferred": "always"}) for n in (1, 2)),
        RETUNE,
    ),
    S(
        "drift in a ConfigMap",
        hosted(sysctl(), "web"),
        hosted(sysctl(), "web"),
        REPLACE,
        live=HAS_A,
        drift=hosted(args("a")),
    ),
    S(
        "a PerformanceProfile is added",
        BARE,
        [config_map("p", performance("worker")), pool("web", ["p"])],
        REPLACE,
    ),
    S(
        "a PerformanceProfile's IRQ balancing",
        *(
            [config_map("p", performance("worker", globallyDisableIrqLoadBalancing=on)), pool("web", ["p"])]
            for on in (False, True)
        ),
        RETUNE,
    ),
    S(
        "a PerformanceProfile's CPUs, in place",
        *(
            [
                config_map("p", performance("worker", cpu={"reserved": "0", "isolated": cpus})),
                pool("db", ["p"]),
            ]
            for cpus in ("1-3", "1-7")
        ),
        [reboot(DB, 3)],
    ),
]

PACE = [
    edit("the default", sysctl(), args("a"), REPLACE, says=("surge 1", "unavailable 0")),
    edit(
        "surge rounds up, unavailable down",
        sysctl(),
        args("a"),
        REPLACE,
        live=(rolling(maxSurge="30%", maxUnavailable="30%"),),
        says=("surge 4", "unavailable 3"),
    ),
    edit(
        "in place, at least one",
        sysctl(),
        args("a"),
        [reboot(DB, 3)],
        "db",
        live=(node_pool("db", management={"inPlace": {"maxUnavailable": "10%"}}),),
        says=("1 at a time",),
    ),
    edit(
        "OnDelete",
        sysctl(),
        args("a"),
        REPLACE,
        live=(node_pool("web", management={"replace": {"strategy": "OnDelete"}}),),
        says=("OnDelete",),
    ),
    edit(
        "paused", sysctl(), args("a"), REPLACE, live=(node_pool("web", pausedUntil="true"),), says=("paused",)
    ),
    edit(
        "trap 11: a pause does not hold a sysctl",
        sysctl(1),
        sysctl(2),
        RETUNE,
        live=(node_pool("web", pausedUntil="true"),),
    ),
    edit("autoscaled", sysctl(), args("a"), [replace(BATCH, 4)], "batch", says=("autoscal",)),
    edit(
        "empty",
        sysctl(),
        args("a"),
        [replace(CANARY, 0)],
        "canary",
        live=(node_pool("canary", {"replicas": 0}, replicas=0),),
        says=("no nodes",),
    ),
]


def file(text, path="/etc/app.conf", name="app", role="worker"):
    return machine_config(name, role, files={path: text})


def two(*names):
    return [
        *configured(file("1"), name="one"),
        *configured(kubelet(for_pool("worker")), name="two"),
        pool("web", config=names),
    ]


def change(name, before, after, hits, on="web", **options):
    return S(name, configured(before, on), configured(after, on), hits, **options)


MIRRORS = dump(
    manifest(
        "config.openshift.io/v1",
        "ImageDigestMirrorSet",
        "mirrors",
        spec={"imageDigestMirrors": [{"source": "a.example.com", "mirrors": ["b.example.com"]}]},
    )
)
ONE, TWO = dump(file("1")), dump(file("2", "/etc/other.conf", "other"))
CONFIG = [
    change("a file", file("1"), file("2"), REPLACE),
    change("a file, in place", file("1"), file("2"), [reboot(DB, 3)], "db"),
    change(
        "a file is only encoded anew, in place",
        sourced("data:,1"),
        sourced("data:;base64,MQ=="),
        [reboot(DB, 3)],
        "db",
    ),
    change("an SSH key replaces", ssh_key("one"), ssh_key("two"), REPLACE),
    change("an SSH key, in place", ssh_key("one"), ssh_key("two"), [], "db"),
    change(
        "disruption policies do not count in place",
        file("1"),
        file("2"),
        [reboot(DB, 3)],
        "db",
        live=(policies(files=[{"path": "/etc/app.conf", "actions": [{"type": "None"}]}]),),
    ),
    change("YAML layout is free", ONE, "# why\n" + ONE, []),
    change("the role is overwritten", file("1"), file("1", role="other"), []),
    change("the pool selector is overwritten", kubelet(for_pool("worker")), kubelet(for_pool("other")), []),
    change("metadata counts", file("1"), file("1", name="renamed"), REPLACE),
    change("metadata reboots nothing in place", file("1"), file("1", name="renamed"), [], "db"),
    change("a mirror set is hashed as text", MIRRORS, MIRRORS + "# why\n", REPLACE),
    change(
        "every document is read",
        f"{ONE}---\n{TWO}",
        f"{ONE}---\n{dump(file('3', '/etc/other.conf', 'other'))}",
        REPLACE,
    ),
    change("documents are sorted", f"{ONE}---\n{TWO}", f"{TWO}---\n{ONE}", []),
    change("a KubeletConfig", kubelet(None), kubelet(None, 100), REPLACE),
    change("a KubeletConfig, in place", kubelet(None), kubelet(None, 100), [reboot(DB, 3)], "db"),
    S(
        "the ConfigMap's name is irrelevant",
        configured(file("1"), "web"),
        configured(file("1"), "web", name="new"),
        [],
    ),
    S("list order is irrelevant", two("one", "two"), two("two", "one"), []),
    S("a reference goes", two("one", "two"), two("one"), REPLACE),
    S(
        "one ConfigMap is split in two",
        configured(f"{ONE}---\n{TWO}", "web"),
        [*configured(ONE), *configured(TWO, name="more"), pool("web", config=["config", "more"])],
        [],
    ),
    S(
        "a sysctl and a file give one answer",
        *([*hosted(sysctl(n)), *configured(file(n)), pool("web", ["tuning"], ["config"])] for n in (1, 2)),
        REPLACE,
    ),
    S(
        "a sysctl beside an unchanged file",
        *([*hosted(sysctl(n)), *configured(file(1)), pool("web", ["tuning"], ["config"])] for n in (1, 2)),
        RETUNE,
    ),
    S(
        "drift in a file",
        configured(file(1), "web"),
        configured(file(1), "web"),
        REPLACE,
        drift=configured(file(2)),
    ),
    change(
        "platform None may touch no node",
        file("1"),
        file("2"),
        [maybe(*REPLACE)],
        says=("platform None",),
        live=(node_pool("web", platform={"type": "None"}),),
    ),
]

OFFLINE = [
    edit("a sysctl", sysctl(1), sysctl(2), [maybe(retune(WEB))], offline=True),
    edit(
        "arguments, at the worse upgrade type", args("a"), args("b"), [maybe(replace(DB))], "db", offline=True
    ),
    change("a file", file("1"), file("2"), [maybe(replace(WEB))], offline=True),
    change("YAML layout", ONE, "# why\n" + ONE, [], offline=True),
    S(
        "a reference to a ConfigMap outside Git",
        BARE,
        [pool("web", ["theirs"])],
        [maybe(replace(WEB))],
        offline=True,
    ),
    S(
        "arguments for pools outside Git",
        hosted(args("a")),
        hosted(args("b")),
        [maybe(replace("clusters/*"))],
        offline=True,
    ),
    S(
        "no right to list NodePools",
        hosted(args("a")),
        hosted(args("b")),
        [maybe(replace("clusters/*"))],
        denied=("NodePool",),
        says=("no right",),
    ),
]

TABLES = {"hosted tuning": TUNING, "hosted pace": PACE, "hosted config": CONFIG, "hosted unknowns": OFFLINE}
