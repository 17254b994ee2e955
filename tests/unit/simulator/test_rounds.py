"""How often the simulated operators reboot each node for one change."""

import json

import pytest

from gitsync.model.objects import annotations, dig
from gitsync.sandbox import fleet
from gitsync.sandbox.simulator.machine_config import file_spec, machine_config
from gitsync.sandbox.simulator.simulator import Simulator
from gitsync.sandbox.simulator.statuses import MCO, ROLE
from tests.support.simulated import (
    ARGUMENTS,
    NOW,
    RT,
    attach,
    for_workers,
    performance,
    run,
    tuned,
)

PATCH = "[main]\ninclude=openshift-node-performance-fast\n" + ARGUMENTS


@pytest.fixture(params=[0, 2], ids=lambda delay: f"delay {delay}")
def simulator(store, request):
    simulator = Simulator(store, request.param, now=lambda: NOW)
    simulator.settle()
    return simulator


def counts(simulator, pool):
    return sorted(simulator.reboots()[pool].values())


def tune_standalone(store):
    config = machine_config("60-rt", RT["machineConfigLabels"], file_spec("/etc/rt", 1))
    for obj in (config, performance(), tuned(PATCH, {**RT, "priority": 19})):
        store.apply(obj)


def tune_hosted(store, pool):
    config = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "config", "namespace": "clusters"},
    }
    store.apply({**config, "data": {"config": json.dumps(for_workers(file_spec("/etc/rt", 1)))}})
    store.patch("NodePool", "clusters", pool, {"spec": {"config": [{"name": "config"}]}})
    attach(store, pool, performance())


def test_an_unpaused_pool_goes_round_more_than_once(store, simulator):
    tune_standalone(store)
    run(simulator)
    assert max(counts(simulator, "worker-rt")) in (2, 3)
    assert counts(simulator, "worker") == [0] * 6


def test_a_paused_pool_gets_everything_rendered_and_reboots_once(store, simulator):
    boot_ids = [dig(node, "status", "nodeInfo", "bootID") for node in store.list("CoreNode")]
    store.patch("MachineConfigPool", "", "worker-rt", {"spec": {"paused": True}})
    tune_standalone(store)
    assert run(simulator) == {}
    pool = store.get("MachineConfigPool", "", "worker-rt")
    wanted, running = (
        {x["name"] for x in pool[part]["configuration"]["source"]} for part in ("spec", "status")
    )
    assert wanted - running == {
        "50-nto-worker-rt",
        "50-performance-fast",
        "60-rt",
        "99-worker-rt-generated-kubelet",
    }
    rendered = store.get("MachineConfig", "", pool["spec"]["configuration"]["name"])
    assert "nosmt" in rendered["spec"]["kernelArguments"]
    store.patch("MachineConfigPool", "", "worker-rt", {"spec": {"paused": False}})
    run(simulator)
    assert counts(simulator, "worker-rt") == [1, 1]
    rebooted = [
        node for node in store.list("CoreNode") if node["status"]["nodeInfo"]["bootID"] not in boot_ids
    ]
    assert [node["metadata"]["name"] for node in rebooted] == ["rt-0", "rt-1"]


def test_a_node_that_has_begun_finishes_though_its_pool_is_paused(store, simulator):
    store.apply(for_workers({"kernelArguments": ["nosmt"]}))
    while not simulator.disrupted:
        simulator.step()
    store.patch("MachineConfigPool", "", "worker", {"spec": {"paused": True}})
    run(simulator)
    assert counts(simulator, "worker") == [0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("pool", ["web", "db"])
def test_an_unpaused_node_pool_goes_round_more_than_once(store, simulator, pool):
    tune_hosted(store, pool)
    run(simulator)
    assert 1 <= min(found := counts(simulator, f"clusters/{pool}")) < max(found)


@pytest.mark.parametrize("pool", ["web", "db"])
def test_a_paused_node_pool_gets_everything_generated_and_rolls_once(store, simulator, pool):
    store.patch("NodePool", "clusters", pool, {"spec": {"pausedUntil": "true"}})
    tune_hosted(store, pool)
    assert run(simulator) == {}
    made = {obj["metadata"]["name"] for obj in store.list("ConfigMap", "clusters-hosted")}
    assert {f"nto-mc-{pool}", f"machineconfig-{pool}-{pool}", f"kubeletconfig-{pool}-{pool}"} <= made
    store.patch("NodePool", "clusters", pool, {"spec": {"pausedUntil": None}})
    run(simulator)
    assert set(counts(simulator, f"clusters/{pool}")) == {1}


def test_nodes_follow_a_new_pool_and_its_selector(store, simulator):
    store.apply(machine_config("60-edge", {f"{MCO}role": "edge"}, {"kernelArguments": ["nosmt"]}))
    pool = fleet.machine_config_pool("edge")
    pool["spec"]["nodeSelector"] = {"matchLabels": {"topology.kubernetes.io/zone": "a"}}
    store.apply(pool)
    run(simulator)
    assert simulator.reboots()["edge"] == {"worker-0": 1, "worker-1": 1, "worker-2": 1}
    simulator.forget_reboots()
    selector = {"matchLabels": {"kubernetes.io/hostname": "worker-0"}}
    store.patch("MachineConfigPool", "", "edge", {"spec": {"nodeSelector": selector}})
    run(simulator)
    assert (counts(simulator, "edge"), counts(simulator, "worker")) == ([0], [0, 0, 0, 1, 1])


def test_a_new_pool_that_adds_nothing_reboots_nothing(store, simulator):
    store.apply(fleet.machine_config_pool("edge"))
    store.patch("CoreNode", "", "worker-0", {"metadata": {"labels": {f"{ROLE}edge": ""}}})
    assert run(simulator) == {}
    assert annotations(store.get("CoreNode", "", "worker-0"))[f"{MCO}currentConfig"].startswith(
        "rendered-edge-"
    )
