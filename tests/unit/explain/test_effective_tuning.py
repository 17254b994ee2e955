"""What `explain` concludes from a cluster's objects. The expected answers are model-labelled."""

import pytest

from gitsync.explain.effective import explain
from gitsync.model.objects import Ref
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import standard_pool
from gitsync.report.explanation import as_json, as_text
from gitsync.sandbox import fleet
from gitsync.sandbox.admin import identify
from tests.support import checking
from tests.support import manifests as m

RT, WORKER = Ref("CoreNode", "", "rt-0"), Ref("CoreNode", "", "worker-0")
WEB = Ref("NodePool", "clusters", "web")
BOOTING = m.tuned("a", m.profile(cmdline="nosmt"), role="worker-rt")


def by_ref(objects):
    return {Ref(*identify(obj)): obj for obj in objects}


def explained(target, *objects, after=None, unknown=None):
    world = ClusterState(by_ref([*fleet.objects(), *objects]), unknown or {})
    return explain(target, world if after is None else world.edited(after), {}, after=after is not None)


def arguments(found):
    return [each.text for each in found.arguments]


def generated(*tokens):
    return m.machine_config("50-nto-worker-rt", "worker-rt", kernelArguments=list(tokens))


def test_each_rule_has_its_reason():
    found = explained(
        WORKER,
        m.tuned("pods", priority=5, match=[{"label": "app", "type": "pod"}]),
        m.tuned("pool", priority=6, role="worker-rt"),
        m.tuned("zone", priority=7, match=[{"label": "topology.kubernetes.io/zone", "value": "b"}]),
        m.tuned("b"),
        m.tuned("a"),
    )
    (case,) = found.cases
    assert [(rule.profile, rule.result, rule.reason) for rule in case.rules if rule.priority != 30] == [
        ("pods", "may-win", "if its match holds: pod app"),
        ("pool", "loses", f"no pool of the node takes its machineConfigLabels {m.ROLE}=worker-rt"),
        ("zone", "loses", "its match fails: topology.kubernetes.io/zone=b"),
        ("a", "wins", "it takes every node"),
        ("b", "loses", "the same priority, and the rule of Tuned a sorts first by name"),
        ("openshift-node", "loses", "priority 20 comes first"),
    ]
    assert (case.profile.name, [each.name for each in case.alternatives]) == ("a", ["pods"])


def test_arguments_are_in_the_order_in_which_machine_configs_merge():
    configs = [
        m.machine_config(name, role, kernelArguments=[tokens])
        for name, role, tokens in (
            ("99-a", "worker", "first second"),
            ("10-b", "worker-rt", "third"),
            ("60-c", "worker-rt", "last"),
            ("10-d", "master", "never"),
        )
    ]
    found = explained(RT, BOOTING, generated("nosmt"), *configs)
    assert arguments(found) == ["first", "second", "third", "nosmt", "last"]


def test_the_generated_config_stands_in_for_what_only_a_node_can_compute():
    tuned = m.tuned("a", m.profile(cmdline="nosmt", include="network-latency"), role="worker-rt")
    assert arguments(explained(RT, tuned)) == ["<arguments of network-latency>", "nosmt"]
    found = explained(RT, tuned, generated("skew_tick=1", "nosmt"))
    assert [(each.text, each.source.ref.kind) for each in found.arguments] == [
        ("skew_tick=1", "MachineConfig"),
        ("nosmt", "Tuned"),
    ]


def test_arguments_go_with_the_last_rule_but_stay_when_it_is_outranked():
    live = (BOOTING, generated("nosmt"))
    assert arguments(explained(RT, *live, after=dict.fromkeys(by_ref([BOOTING])))) == []
    assert arguments(explained(RT, *live, after=by_ref([m.tuned("b", priority=1)]))) == ["nosmt"]


def test_a_node_that_joins_the_kata_pool_is_in_it_after_the_plan():
    after = by_ref([m.kata(kataConfigPoolSelector=m.zone("a"))])
    assert explained(WORKER, after=after).pool.name == "kata-oc"


def test_an_empty_pool_is_explained_by_a_node_that_would_join():
    pool = {"apiVersion": "v1", "kind": "MachineConfigPool", **standard_pool("edge")}
    found = explained(Ref(*identify(pool)), pool, m.tuned("a", m.profile(cmdline="nosmt"), role="edge"))
    assert (found.cases[0].nodes, arguments(found), "no nodes" in found.uncertain[0]) == ((), ["nosmt"], True)


def twin(name, text):
    return {**m.tuned("a", text), "metadata": {"name": name, "namespace": m.NTO}}


def node(**labels):
    return m.manifest("v1", "Node", "rt-0", labels=labels)


PROFILE = m.manifest(
    "v2", "PerformanceProfile", "p", spec={"nodeSelector": {"node-role.kubernetes.io/worker-rt": ""}}
)
ZONED = m.config_map("a", m.tuned("a", match=[{"label": "zone"}]))


@pytest.mark.parametrize(
    ("target", "objects", "said"),
    [
        (RT, [m.tuned("a", m.profile(cmdline="nosmt"))], "the kernel arguments of a are not written"),
        (RT, [BOOTING, generated("old")], "50-nto-worker-rt still has other kernel arguments"),
        (RT, [BOOTING], "openshift-node is still reported by rt-0"),
        (RT, [m.tuned("a", m.profile(include="gone"))], "there is no profile gone"),
        (RT, [m.tuned("a", "oops")], "TuneD cannot read a"),
        (RT, [m.tuned("a", "[vm]\nuname_regex=arm\nx=1\n")], "[vm] of a applies only where its uname_regex"),
        (RT, [m.tuned("a", m.profile(include="${f:virt_check:a:b}"))], "the node computes an include of a"),
        (RT, [m.tuned("a", annotations={"tuned.openshift.io/deferred": "always"})], "defers changes"),
        (RT, [twin("x", "[main]\n"), twin("y", "[vm]\n")], "different texts"),
        (RT, [PROFILE], "only what it decides itself is listed"),
        (RT, [node()], "follows no pool"),
        (RT, [node(**{"kubernetes.io/os": "windows"})], "only Linux"),
        (WEB, [m.pool("web", ["gone"])], "ConfigMap gone in spec.tuningConfig is missing"),
        (WEB, [m.pool("web", ["a"]), ZONED], "whether a wins depends on unknown labels: zone"),
    ],
)
def test_what_is_uncertain_is_said(target, objects, said):
    assert said in " ".join(as_text(explained(target, *objects), width=80, colour=False).split())


def test_a_kind_that_could_not_be_read_is_said():
    found = explained(RT, unknown={"MachineConfig": "no right", "ConfigMap": "beside the point"})
    assert found.uncertain == ("no right, so this may be incomplete",)


def test_credentials_are_masked():
    text = "[variables]\npassword=hunter2\n[sysctl]\nnet.ipv4.tcp_fastopen_key=hunter3\n"
    text += "[bootloader]\ncmdline=login=${password} rd.token=hunter4\n"
    config = m.machine_config("60-a", kernelArguments=["netroot=iscsi:me:hunter5@192.0.2.1"])
    found = explained(RT, m.tuned("a", text, role="worker-rt"), config)
    assert len(found.arguments) == 3
    assert "hunter" not in as_json(found) + as_text(found, width=80, colour=False)


def test_a_quoted_argument_stays_whole_and_is_masked_whole():
    found = explained(
        RT, m.machine_config("60-a", kernelArguments=['dyndbg="file a.c +p" password="my hunter"'])
    )
    assert arguments(found) == ['dyndbg="file a.c +p"', 'password="my hunter"']
    assert "hunter" not in as_json(found) + as_text(found, width=80, colour=False)


def test_a_performance_profile_shows_its_cpus_pages_and_arguments():
    pages = [{"size": "1G", "count": 4}, {"size": "1G", "count": 2, "node": 1}]
    profile = checking.performance(
        hugepages={"defaultHugepagesSize": "1G", "pages": pages}, additionalKernelArgs=["audit=0"]
    )
    found = explained(RT, after=by_ref([profile]))
    assert {
        ("reserved CPUs", "0"),
        ("isolated CPUs", "1-3"),
        ("huge pages of 1G", "4"),
        ("huge pages of 1G on NUMA node 1", "2"),
        ("reservedSystemCPUs", "0"),
        ("cpuManagerReconcilePeriod", "5s"),
    } <= {(each.key, each.value) for each in found.settings}
    assert "the make of the CPUs is not known: these kernel arguments are for intel" in found.uncertain
    assert "amd_pstate" not in as_json(found)
    assert {"isolcpus=managed_irq,1-3", "hugepagesz=1G", "hugepages=4", "audit=0"} <= set(arguments(found))
    assert {each.source.ref.kind for each in found.arguments if each.text == "audit=0"} == {
        "PerformanceProfile"
    }


def test_the_later_kubelet_config_overrides_the_whole_file():
    first, second = checking.kubelet({"maxPods": 300}, "z"), checking.kubelet({"podsPerCore": 9}, "a")
    found = explained(WORKER, first, after=by_ref([second]))
    assert [(each.key, each.value, each.source.ref.name) for each in found.settings] == [
        ("podsPerCore", "9", "a")
    ]
    said = "/etc/kubernetes/kubelet.conf of KubeletConfig z is overridden by KubeletConfig a"
    assert said in as_text(found, width=100, colour=False)
