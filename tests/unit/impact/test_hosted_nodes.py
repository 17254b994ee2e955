"""What a look into the hosted cluster adds to the impact, the checks and a snapshot."""

import json
from dataclasses import replace

import pytest

from gitsync.cluster import snapshot
from gitsync.kinds.table import RESOURCES
from gitsync.model.errors import InputError
from gitsync.model.live import HostedView
from gitsync.model.objects import Ref
from gitsync.sandbox import fleet
from tests.support import manifests as m
from tests.support.planning import after_sync, draft, seeded, through_snapshot

FAST = [{"label": "disk", "value": "fast"}]


def node(name, pool="db", cpus=8, memory="16Gi", architecture="amd64", **labels):
    own = {"hypershift.openshift.io/nodePool": pool, "node-role.kubernetes.io/worker": ""}
    status = {"capacity": {"cpu": str(cpus), "memory": memory}, "nodeInfo": {"architecture": architecture}}
    return RESOURCES["CoreNode"].trim({"metadata": {"name": name, "labels": own | labels}, "status": status})


def view(*nodes):
    return HostedView({Ref("CoreNode", "", each["metadata"]["name"]): each for each in nodes})


def seeing(*nodes, live=None):
    """The pool db asks for three nodes, and updates them in place."""
    nodes = nodes or (node("a", disk="fast"), node("b"), node("c"), node("other", "web", disk="fast"))
    return replace(live or seeded(), hosted={"clusters/hosted": view(*nodes)})


def on_db(inner):
    if inner["kind"] in ("Tuned", "PerformanceProfile"):
        return [m.config_map("mine", inner), m.pool("db", ["mine"])]
    return [m.config_map("mine", inner, key="config"), m.pool("db", config=["mine"])]


def rows(live, manifests):
    found = draft(live, manifests).assessment.impact
    return [(row.pool.name, row.effect, row.count, row.nodes, row.certain) for row in found]


def notes(live, manifests):
    return " ".join(note for row in draft(live, manifests).assessment.impact for note in row.notes)


def test_a_match_hits_only_the_nodes_of_its_pool_that_have_the_label():
    manifests = on_db(m.tuned("t", match=FAST))
    assert rows(seeing(), manifests) == [("db", "retune", 1, ("a",), True)]
    assert notes(seeing(), manifests) == ""
    assert rows(seeing(node("a"), node("b"), node("c")), manifests) == []


def test_without_access_a_retune_is_said_to_go_unverified():
    manifests = on_db(m.tuned("t", match=FAST))
    assert rows(seeded(), manifests) == [("db", "retune", 3, (), False)]
    assert "not verified" in notes(seeded(), manifests)


@pytest.mark.parametrize(
    ("seen", "why"), [(HostedView(problem="it is down"), "it is down"), (view(), "0 of the pool's 3")]
)
def test_nodes_that_cannot_be_seen_get_the_worst_case(seen, why):
    live, manifests = replace(seeded(), hosted={"clusters/hosted": seen}), on_db(m.tuned("t", match=FAST))
    assert rows(live, manifests) == [("db", "retune", 3, (), False)]
    assert why in notes(live, manifests)


def test_a_rollout_also_counts_nodes_that_have_yet_to_join():
    manifests = on_db(m.tuned("t", m.profile(cmdline="nosmt")))
    assert rows(seeing(), manifests) == [("db", "reboot", 3, ("a", "b", "c"), True)]
    assert rows(seeing(node("a")), manifests) == [("db", "reboot", 3, ("a",), True)]


def test_one_node_that_disagrees_keeps_kernel_arguments_from_the_pool():
    """syncMachineConfigHyperShift writes nothing unless all nodes of the pool report the same."""
    special = m.config_map("special", m.tuned("special", priority=10, match=FAST))
    wide = m.config_map("wide", m.tuned("wide", m.profile(cmdline="nosmt")))
    live = seeing(live=after_sync(seeded(), [special, m.pool("db", ["special"])]))
    found = rows(live, [special, wide, m.pool("db", ["special", "wide"])])
    assert found == [("db", "retune", 2, ("b", "c"), True)]


def test_the_default_tuned_takes_a_node_that_was_labelled_infra():
    live = seeing(node("a", **{"node-role.kubernetes.io/infra": ""}), node("b"), node("c"))
    assert rows(live, on_db(m.tuned("t", priority=35))) == [("db", "retune", 2, ("b", "c"), True)]


def test_namesakes_in_three_clusters_are_three_nodes():
    far = fleet.node_pool("far", replicas=1)
    far["spec"]["clusterName"] = "second"
    views = {"clusters/hosted": view(node("rt-0")), "clusters/second": view(node("rt-0", "far"))}
    manifests = [*on_db(m.tuned("t")), m.pool("far", ["mine"]), m.tuned("own", role="worker-rt")]
    found = {pool: nodes for pool, _, _, nodes, _ in rows(replace(seeded([far]), hosted=views), manifests)}
    assert found == {"db": ("rt-0",), "far": ("rt-0",), "worker-rt": ("rt-0", "rt-1")}


def performance(isolated="2-7", **more):
    spec = {"cpu": {"reserved": "0-1", "isolated": isolated}, "nodeSelector": {"a/b": ""}, **more}
    return m.manifest("performance.openshift.io/v2", "PerformanceProfile", "fast", spec=spec)


def kubelet(**settings):
    spec = {"kubeletConfig": settings}
    return m.manifest("machineconfiguration.openshift.io/v1", "KubeletConfig", "mine", spec=spec)


def misfits(live, manifests):
    return [(f.severity, f.cause) for f in draft(live, manifests).findings if f.rule == "does-not-fit"]


@pytest.mark.parametrize(
    ("inner", "said"),
    [
        (performance("2-15"), "CPU 15, but node a has 8"),
        (performance(hugepages={"pages": [{"size": "1G", "count": 16}]}), "node a has 16Gi"),
        (performance(kernelPageSize="64k"), "amd64 has no kernelPageSize"),
        (m.tuned("t", m.profile(cmdline="hugepagesz=1G hugepages=20")), "take 20Gi"),
        (m.tuned("t", m.profile({"vm.nr_hugepages": 10240}), match=FAST), "take 20Gi"),
        (m.machine_config("m", kernelArguments=["hugepagesz=1G", "hugepages=20"]), "take 20Gi"),
        (kubelet(reservedSystemCPUs="0-8"), "CPU 8, but node a has 8"),
    ],
)
def test_what_exceeds_a_hosted_node_is_an_error(inner, said):
    [(severity, cause)] = misfits(seeing(), on_db(inner))
    assert severity == "error" and said in cause
    assert misfits(seeded(), on_db(inner)) == []


def test_settings_are_held_only_against_the_nodes_that_get_them():
    live = seeing(node("a", memory="64Gi", disk="fast"), node("b"), node("c"), node("small", "web", cpus=2))
    assert misfits(live, on_db(m.tuned("t", m.profile({"vm.nr_hugepages": 10240}), match=FAST))) == []
    assert misfits(live, on_db(performance())) == []


def test_a_misfit_is_an_error_only_where_it_is_new_to_the_pool():
    manifests = on_db(performance("2-15"))
    assert misfits(seeing(live=after_sync(seeded(), manifests[:1])), manifests)[0][0] == "error"
    assert misfits(seeing(live=after_sync(seeded(), manifests)), manifests)[0][0] == "warning"


def test_cpus_that_the_pools_own_nosmt_hides_are_only_warned_of():
    live = seeing(live=after_sync(seeded(), on_db(performance("2-14", additionalKernelArgs=["nosmt"]))))
    assert [severity for severity, _ in misfits(live, on_db(performance("2-15")))] == ["warning"]


def test_a_snapshot_keeps_views_and_problems_in_the_first_format():
    live = seeing()
    live = replace(live, hosted={**live.hosted, "clusters/second": HostedView(problem="it is down")})
    assert through_snapshot(live).hosted == live.hosted
    saved = json.loads(snapshot.dumps({"default": live}))
    assert (
        saved["version"] == 1 and "hosted" not in json.loads(snapshot.dumps({"a": seeded()}))["clusters"]["a"]
    )
    saved["clusters"]["default"]["hosted"] = ["damaged"]
    with pytest.raises(InputError, match="damaged"):
        snapshot.loads(json.dumps(saved).encode(), "snapshot.json")
