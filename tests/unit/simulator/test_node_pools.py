"""The simulated HyperShift operator, and the inside of a hosted cluster."""

import json

import pytest

from gitsync.model.objects import annotations, conditions, labels
from gitsync.sandbox import fleet
from gitsync.sandbox.simulator.simulator import Simulator
from gitsync.sandbox.simulator.statuses import CURRENT_CONFIG, NODE_POOL, NTO_NAMESPACE
from tests.support.simulated import (
    ARGUMENTS,
    FATAL,
    RT,
    SYSCTL,
    attach,
    for_workers,
    kubelet_config,
    performance,
    run,
    says,
    tuned,
)
from tests.support.store import SharingStore


def test_a_node_pool_starts_late_and_goes_node_by_node(store, simulator):
    before = annotations(store.get("NodePool", "clusters", "db"))[CURRENT_CONFIG]
    attach(store, "db", for_workers({"kernelArguments": ["nosmt"]}), "config", "config")
    seen = []
    for _ in range(7):
        simulator.step()
        moved = annotations(store.get("NodePool", "clusters", "db"))[CURRENT_CONFIG] != before
        seen.append(
            (
                says(store, "NodePool", "db", "UpdatingConfig")[0],
                simulator.disrupted.get("clusters/db"),
                moved,
            )
        )
    assert seen == [
        *[("False", None, False)] * 2,
        *[("True", left, False) for left in (3, 2, 1)],
        ("True", None, True),
        ("False", None, True),
    ]


@pytest.mark.parametrize(
    ("arguments", "rolls"),
    [
        ([tuned(SYSCTL)], False),
        ([tuned(ARGUMENTS, {"match": [{"label": "kubernetes.io/os"}]})], False),
        ([tuned(ARGUMENTS, {"priority": 50})], False),
        ([tuned(ARGUMENTS, RT)], True),
        ([performance()], True),
        ([for_workers({"fips": False}), "config", "config"], True),
    ],
)
def test_only_what_a_node_boots_with_rolls_a_node_pool(store, simulator, arguments, rolls):
    attach(store, "web", *arguments)
    assert run(simulator) == ({"clusters/web": 12} if rolls else {})


@pytest.mark.parametrize(
    ("pool", "updating"), [("web", ("True", "AsExpected")), ("db", ("False", "InplaceUpgradeFailed"))]
)
def test_a_node_pool_fails_and_a_revert_recovers_it(store, simulator, pool, updating):
    attach(store, pool, tuned(FATAL))
    run(simulator)
    assert simulator.degraded == set(simulator.disrupted) == {f"clusters/{pool}"}
    assert says(store, "NodePool", pool, "UpdatingConfig") == updating
    attach(store, pool, tuned(SYSCTL))
    run(simulator)
    assert not simulator.degraded
    assert not simulator.disrupted
    assert says(store, "NodePool", pool, "AllNodesHealthy")[0] == "True"


@pytest.mark.parametrize("until_when", ["true", "2030-06-01T00:00:00Z"])
def test_a_paused_node_pool_waits(store, simulator, until_when):
    store.patch("NodePool", "clusters", "db", {"spec": {"pausedUntil": until_when}})
    attach(store, "db", tuned(ARGUMENTS))
    assert run(simulator) == {}
    assert says(store, "NodePool", "db", "ReconciliationActive")[0] == "False"
    store.patch("NodePool", "clusters", "db", {"spec": {"pausedUntil": "2029-06-01T00:00:00Z"}})
    assert set(run(simulator)) == {"clusters/db"}


@pytest.mark.parametrize("data", [None, {"tunning": "{}"}, {"tuning": "a: ["}, {"tuning": "kind: Pod"}])
def test_a_bad_reference_is_reported(store, simulator, data):
    if data:
        store.apply(
            {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": {"name": "bad", "namespace": "clusters"},
                "data": data,
            }
        )
    store.patch("NodePool", "clusters", "web", {"spec": {"tuningConfig": [{"name": "bad"}]}})
    assert run(simulator) == {}
    assert says(store, "NodePool", "web", "ValidTuningConfig") == ("False", "ValidationFailed")


def boot_with(store, pool, argument):
    attach(store, pool, for_workers({"kernelArguments": [argument]}), "config", "config")


def step_until(simulator, reached):
    while not reached():
        assert simulator.step()


def test_the_payload_is_not_found_at_the_first_reconcile_and_while_paused(store, simulator):
    boot_with(store, "web", "a")
    step_until(simulator, lambda: simulator.disrupted)
    assert says(store, "NodePool", "web", "ValidGeneratedPayload") == ("False", "NotFound")
    simulator.step()
    assert says(store, "NodePool", "web", "ValidGeneratedPayload") == ("True", "AsExpected")
    store.patch("NodePool", "clusters", "db", {"spec": {"pausedUntil": "true"}})
    boot_with(store, "db", "a")
    run(simulator)
    assert says(store, "NodePool", "db", "ValidGeneratedPayload") == ("False", "NotFound")


def test_an_invalid_payload_has_an_empty_status_and_reaches_no_node(store, simulator):
    attach(store, "web", for_workers({"config": {"ignition": {"version": "3.9.0"}}}), "config", "config")
    assert (run(simulator), simulator.degraded) == ({}, {"clusters/web"})
    assert says(store, "NodePool", "web", "ValidGeneratedPayload") == ("", "InvalidConfig")
    assert says(store, "NodePool", "web", "UpdatingConfig")[0] == "True"


def test_replicas_counts_available_nodes(store, simulator):
    for outages, replicas, ready in (({"clusters/batch"}, 0, "False"), (set(), 4, "True")):
        simulator.outages = outages
        run(simulator)
        assert store.get("NodePool", "clusters", "batch")["status"]["replicas"] == replicas
        assert says(store, "NodePool", "batch", "Ready")[0] == ready


def test_after_a_revert_only_the_machine_deployment_shows_the_rest(store, simulator):
    boot_with(store, "web", "a")
    step_until(simulator, lambda: simulator.disrupted.get("clusters/web") == 8)
    store.patch("NodePool", "clusters", "web", {"spec": {"config": None}})
    step_until(simulator, lambda: says(store, "NodePool", "web", "UpdatingConfig")[0] == "False")
    assert simulator.disrupted["clusters/web"] > 1
    assert store.get("MachineDeployment", "clusters-hosted", "web")["status"]["updatedReplicas"] < 12
    run(simulator)
    assert store.get("MachineDeployment", "clusters-hosted", "web")["status"]["updatedReplicas"] == 12
    assert set(simulator.reboots()["clusters/web"].values()) == {0, 2}


def test_a_pool_on_platform_none_is_never_ready_and_is_done_at_once(store, simulator):
    pool = fleet.node_pool("bare")
    pool["spec"]["platform"]["type"] = "None"
    fleet.add(store, pool)
    boot_with(store, "bare", "a")
    assert run(simulator) == {}
    live = store.get("NodePool", "clusters", "bare")
    assert "Ready" not in conditions(live)
    assert annotations(live)[CURRENT_CONFIG] != annotations(pool)[CURRENT_CONFIG]


def test_the_version_moves_when_an_upgrade_has_finished(store, simulator):
    store.patch("NodePool", "clusters", "db", {"spec": {"release": {"image": "example.com/release:4.20.1"}}})
    step_until(simulator, lambda: says(store, "NodePool", "db", "UpdatingVersion")[0] == "True")
    assert store.get("NodePool", "clusters", "db")["status"]["version"] == "4.20.0"
    assert run(simulator) == {"clusters/db": 2}
    assert store.get("NodePool", "clusters", "db")["status"]["version"] == "4.20.1"


def test_the_status_config_map_shows_a_degraded_profile_while_the_pools_copy_goes_stale(store, simulator):
    profile = performance()
    attach(store, "canary", profile)
    run(simulator)
    attach(
        store,
        "canary",
        {**profile, "metadata": {"name": "fast", "annotations": {"kubeletconfig.experimental": "{"}}},
    )
    assert run(simulator) == {}
    status = json.loads(store.get("ConfigMap", "clusters-hosted", "status-canary-canary")["data"]["status"])
    assert conditions({"status": status})["Degraded"]["status"] == "True"
    assert says(store, "NodePool", "canary", "performance.operator.openshift.io/Degraded")[0] == "False"


def test_a_kubelet_config_cannot_take_the_place_of_a_profile_in_one_edit(store, simulator):
    attach(store, "canary", performance())
    run(simulator)
    attach(store, "canary", kubelet_config("pods", maxPods=300), "config", "config")
    store.patch("NodePool", "clusters", "canary", {"spec": {"tuningConfig": None}})
    assert run(simulator) == {}
    assert says(store, "NodePool", "canary", "ValidMachineConfig") == ("False", "ValidationFailed")


def test_an_ssh_key_or_a_label_reboots_nothing_in_place(store, simulator):
    users = [{"name": "core", "sshAuthorizedKeys": ["ssh-ed25519 AAAA"]}]
    config = for_workers({"config": {"ignition": {"version": "3.2.0"}, "passwd": {"users": users}}})
    hashes = set()
    for metadata in ({"name": "key"}, {"name": "key", "labels": {"team": "db"}}):
        attach(store, "db", {**config, "metadata": metadata}, "config", "config")
        assert run(simulator) == {}
        hashes.add(annotations(store.get("NodePool", "clusters", "db"))[CURRENT_CONFIG])
    assert len(hashes) == 2


@pytest.fixture
def inside(store):
    """A store for the hosted cluster, and a simulator that keeps it."""
    hosted = SharingStore([])
    simulator = Simulator(store, hosted={fleet.HOSTED_CLUSTER: hosted})
    simulator.settle()
    return hosted, simulator


def boot_ids(hosted, pool):
    nodes = [node for node in hosted.list("CoreNode") if labels(node)[NODE_POOL] == pool]
    return {node["metadata"]["name"]: node["status"]["nodeInfo"]["bootID"] for node in nodes}


@pytest.mark.parametrize(("pool", "size", "kept"), [("canary", 2, 0), ("db", 3, 3)])
def test_hosted_nodes_are_replaced_or_rebooted(store, inside, pool, size, kept):
    hosted, simulator = inside
    before = boot_ids(hosted, pool)
    store.patch("NodePool", "clusters", pool, {"spec": {"nodeLabels": {"rack": "1"}}})
    attach(store, pool, tuned(ARGUMENTS))
    run(simulator)
    after = boot_ids(hosted, pool)
    assert (len(after), len(after.keys() & before.keys())) == (size, kept)
    assert not {*before.values()} & {*after.values()}
    assert sum("rack" in labels(node) for node in hosted.list("CoreNode")) == size - kept
    assert {hosted.get("Profile", NTO_NAMESPACE, node)["status"]["tunedProfile"] for node in after} == {
        "mine"
    }
    assert len(hosted.list("Profile")) == len(hosted.list("CoreNode")) == 21


@pytest.mark.parametrize("text", ["[main]\ninclude=absent\n", "no section"])
def test_only_hosted_profiles_show_that_tuned_cannot_load_a_profile(store, inside, text):
    hosted, simulator = inside
    healthy = {
        name: item["status"] for name, item in conditions(store.get("NodePool", "clusters", "db")).items()
    }
    for data, degraded in ((text, ("True", "TunedError")), (SYSCTL, ("False", "AsExpected"))):
        attach(store, "db", tuned(data))
        assert run(simulator) == {}
        assert {says(hosted, "Profile", node, "Degraded") for node in boot_ids(hosted, "db")} == {degraded}
        assert {name: says(store, "NodePool", "db", name)[0] for name in healthy} == healthy
