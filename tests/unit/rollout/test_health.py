"""What each operator's status says about a rollout. Not begun is not done, and unknown is not healthy."""

from dataclasses import replace

import pytest

from gitsync.kinds import node_config
from gitsync.kinds.table import RESOURCES
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.nodes import health
from gitsync.nodes.observation import Health
from gitsync.nodes.state import ClusterState
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.statuses import condition
from tests.support import manifests as m
from tests.support.memory_fleet import MONDAY_NOON
from tests.support.store import MemoryStore

CANARY = Ref("NodePool", "clusters", "canary")
WORKER = Ref("MachineConfigPool", "", "worker")
KATA_POOL = Ref("MachineConfigPool", "", "kata-oc")
ZONE_A = ("worker-0", "worker-1", "worker-2")
MEDIUM, LOW = "MediumUpdateAverageReaction", "LowUpdateSlowReaction"


@pytest.fixture
def store():
    return MemoryStore()


def state_in(store, *unknown):
    known = RESOURCES.keys() - set(unknown)
    objects = {
        Ref(*ref): RESOURCES[ref[0]].trim(obj) for ref, obj in store.objects.items() if ref[0] in known
    }
    return ClusterState(objects, dict.fromkeys(unknown, "no right to list them"), time=MONDAY_NOON)


def tracked(store, pool, effect, cause, nodes=()):
    """As a write of `cause` leaves it, with the store as it is now for a baseline."""
    rollout = TrackedRollout(
        pool, "", effect, True, len(nodes) or None, nodes, (cause,), Baseline(), MONDAY_NOON
    )
    return replace(rollout, baseline=health.POOLS[pool.kind].baseline(rollout, state_in(store)))


def unknown(name):
    return condition(name, True) | {"status": "Unknown"}


def node_pool(*exceptions, finished=False, **spec):
    metadata = {"annotations": statuses.node_pool_annotations("new")} if finished else {}
    return {"metadata": metadata, "spec": spec, "status": statuses.node_pool(2, 1, *exceptions)}


UPDATING = condition("UpdatingConfig", True)
NODE_POOLS = {
    "healthy because nothing has begun": (node_pool(), Health.NOT_BEGUN),
    "updating": (node_pool(UPDATING), Health.ROLLING),
    "a new hash": (node_pool(finished=True), Health.DONE),
    "a new hash, and updating again": (node_pool(UPDATING, finished=True), Health.ROLLING),
    **{
        f"{item['type']}={item['status']}": (node_pool(item, finished=True), Health.ROLLING)
        for name in ("Ready", "AllMachinesReady", "AllNodesHealthy")
        for item in (condition(name, False), unknown(name))
    },
    "no conditions": (node_pool(finished=True) | {"status": {"conditions": []}}, Health.ROLLING),
    **{
        f"not {name}": (node_pool(condition(name, False, "ValidationFailed")), Health.DEGRADED)
        for name in ("ValidTuningConfig", "ValidMachineConfig", "ValidGeneratedPayload")
    },
    "failed in place": (
        node_pool(condition("UpdatingConfig", False, "InplaceUpgradeFailed")),
        Health.DEGRADED,
    ),
    "paused": (node_pool(UPDATING, pausedUntil="true"), Health.NOT_WAITED_FOR),
    "not paused": (node_pool(UPDATING, pausedUntil="false"), Health.ROLLING),
    "OnDelete": (
        node_pool(UPDATING, management={"replace": {"strategy": "OnDelete"}}),
        Health.NOT_WAITED_FOR,
    ),
    "empty": (node_pool(replicas=0), Health.NOT_WAITED_FOR),
}


@pytest.mark.parametrize(("patch", "state"), NODE_POOLS.values(), ids=NODE_POOLS)
def test_node_pool(store, patch, state):
    rollout = tracked(store, CANARY, Effect.REPLACE, "ConfigMap")
    store.patch(*CANARY, patch)
    assert health.observe(rollout, state_in(store)).health is state


@pytest.mark.parametrize(
    ("patch", "state"),
    [
        (node_pool(), Health.UNSEEN),
        (node_pool(pausedUntil="true"), Health.UNSEEN),
        (node_pool(condition("AllNodesHealthy", False)), Health.ROLLING),
        (node_pool(condition("ValidTuningConfig", False)), Health.DEGRADED),
    ],
)
def test_a_hosted_retune_is_never_seen_to_be_done(store, patch, state):
    rollout = tracked(store, CANARY, Effect.RETUNE, "ConfigMap")
    store.patch(*CANARY, patch)
    assert health.observe(rollout, state_in(store)).health is state


def test_a_revert_is_done_at_the_hash_that_the_pool_started_from(store):
    store.patch(*CANARY, node_pool(UPDATING))
    rollout = replace(tracked(store, CANARY, Effect.REPLACE, "ConfigMap"), begun=True)
    store.patch(*CANARY, node_pool())
    assert health.observe(rollout, state_in(store)).health is Health.DONE


def machine_pool(shown="new", generation=2, nodes=6, spec=None, conditions=None, **counts):
    """The pool once it has rendered "new", which has raised its generation to 2."""
    status = statuses.machine_config_pool(shown, generation, nodes, **counts)
    status |= {} if conditions is None else {"conditions": conditions}
    return {"spec": {"configuration": {"name": "new"}, **(spec or {})}, "status": status}


MACHINE_POOLS = {
    "Updated because nothing has begun": ({}, Health.NOT_BEGUN),
    "rendered, with the status of before": ({"spec": machine_pool()["spec"]}, Health.ROLLING),
    "updating": (machine_pool("old", behind=4, busy=1), Health.ROLLING),
    "finished": (machine_pool(), Health.DONE),
    "the status names the old config": (machine_pool("old"), Health.ROLLING),
    "the generation lags": (machine_pool(generation=1), Health.ROLLING),
    "a node is missing": (machine_pool(behind=1, conditions=[condition("Updated", True)]), Health.ROLLING),
    "Updated=Unknown": (machine_pool(conditions=[unknown("Updated")]), Health.ROLLING),
    "no conditions": (machine_pool(conditions=[]), Health.ROLLING),
    **{
        name: (machine_pool(conditions=[condition("Updated", True), condition(name, True)]), Health.DEGRADED)
        for name in ("Degraded", "NodeDegraded", "RenderDegraded")
    },
    "nothing could be rendered": (
        {"status": {"conditions": [condition("RenderDegraded", True)]}},
        Health.DEGRADED,
    ),
    "paused": (machine_pool("old", spec={"paused": True}, behind=6, paused=True), Health.NOT_WAITED_FOR),
    "empty": (machine_pool(nodes=0), Health.NOT_WAITED_FOR),
}


@pytest.mark.parametrize(("patch", "state"), MACHINE_POOLS.values(), ids=MACHINE_POOLS)
def test_machine_config_pool(store, patch, state):
    rollout = tracked(store, WORKER, Effect.REBOOT, "MachineConfig")
    store.patch(*WORKER, patch)
    assert health.observe(rollout, state_in(store)).health is state


TEXT = m.profile({"vm.dirty_ratio": 40})


def profile(text=TEXT, running="web", **reasons):
    """Its observedGeneration stays behind, as it may for ever."""
    spec = {"config": {"tunedProfile": "web"}, "profile": [{"name": "web", "data": text}]}
    return {"spec": spec, "status": statuses.profile(running, **reasons)}


OLD = profile(m.profile({"vm.dirty_ratio": 55}))
PROFILES = {
    "the old profile": ([{}, {}], Health.NOT_BEGUN),
    "the old text, Applied": ([OLD, OLD], Health.NOT_BEGUN),
    "one of two nodes": ([profile(), OLD], Health.ROLLING),
    "both nodes": ([profile(), profile()], Health.DONE),
    "the old profile still runs": ([profile(), profile(running="openshift-node")], Health.ROLLING),
    "Failed, which also means not yet": ([profile(), profile(applied="Failed")], Health.ROLLING),
    "no conditions": ([profile(), profile() | {"status": {"conditions": []}}], Health.ROLLING),
    "an error": ([profile(), profile(applied="Failed", degraded="TunedError")], Health.DEGRADED),
    "an overridden sysctl": ([profile(), profile(degraded="TunedSysctlOverride")], Health.DEGRADED),
    "only deferred": (
        [profile(), profile(applied="Deferred", degraded="TunedDeferredUpdate")],
        Health.ROLLING,
    ),
}


@pytest.mark.parametrize(("patches", "state"), PROFILES.values(), ids=PROFILES)
def test_profiles(store, patches, state):
    rollout = tracked(store, WORKER, Effect.RETUNE, "Tuned", ZONE_A[:2])
    store.apply(m.tuned("web", TEXT))
    for node, patch in zip(ZONE_A, patches, strict=False):
        store.patch("Profile", m.NTO, node, patch)
    assert health.observe(rollout, state_in(store)).health is state


def test_a_deferred_change_is_not_waited_for(store):
    rollout = tracked(store, WORKER, Effect.DEFERRED, "Tuned", ZONE_A)
    assert health.observe(rollout, state_in(store)).health is Health.NOT_WAITED_FOR


def kata(busy=False, reason="", waiting=False, **lists):
    conditions = [condition("InProgress", busy, reason)]
    return {"conditions": conditions, "waitingForMcoToStart": waiting, "kataNodes": lists}


ALL, TWO, LAST = list(ZONE_A), list(ZONE_A[:2]), list(ZONE_A[2:])
KATA = {
    "no status": ({}, Health.NOT_BEGUN),
    "idle because nothing has begun": (kata(), Health.NOT_BEGUN),
    "stale while the pool has not started": (kata(waiting=True, installed=ALL), Health.ROLLING),
    "installing": (kata(True, "Installing", installed=TWO, installing=LAST), Health.ROLLING),
    "idle, with a node waiting": (kata(installed=TWO, waitingToInstall=LAST), Health.ROLLING),
    "idle, with a node missing": (kata(installed=TWO), Health.ROLLING),
    "idle, with a node too many": (kata(installed=[*ALL, "worker-3"]), Health.ROLLING),
    "a leaver is at work": (kata(installed=ALL, uninstalling=["worker-3"]), Health.ROLLING),
    "finished": (kata(installed=ALL), Health.DONE),
    "InProgress, but Failed": (kata(True, "Failed", installed=TWO), Health.DEGRADED),
    "not InProgress, but blocked": (kata(False, "BlockedByExistingKataPods", installed=ALL), Health.DEGRADED),
    "a node failed to install": (kata(True, "Installing", failedToInstall=LAST), Health.DEGRADED),
    "a leaver failed": (kata(installed=ALL, failedToUninstall=["worker-3"]), Health.DEGRADED),
}


@pytest.mark.parametrize(("status", "state"), KATA.values(), ids=KATA)
def test_kata(store, status, state):
    rollout = tracked(store, KATA_POOL, Effect.REBOOT, "KataConfig", ZONE_A)
    store.apply(m.kata(kataConfigPoolSelector=m.zone("a")) | {"status": status})
    assert health.observe(rollout, state_in(store)).health is state


@pytest.mark.parametrize(
    ("pool", "effect", "cause", "unreadable"),
    [
        (CANARY, Effect.REPLACE, "ConfigMap", "NodePool"),
        (CANARY, Effect.RETUNE, "ConfigMap", "NodePool"),
        (WORKER, Effect.REBOOT, "MachineConfig", "MachineConfigPool"),
        (WORKER, Effect.RETUNE, "Tuned", "Profile"),
        (WORKER, Effect.RETUNE, "Tuned", "CoreNode"),
        (WORKER, Effect.REBOOT, "Node", "KubeControllerManager"),
        (KATA_POOL, Effect.REBOOT, "KataConfig", "KataConfig"),
        (KATA_POOL, Effect.REBOOT, "KataConfig", "CoreNode"),
    ],
)
def test_what_cannot_be_read_is_not_healthy(store, pool, effect, cause, unreadable):
    rollout = tracked(store, pool, effect, cause, ZONE_A)
    store.patch(*WORKER, machine_pool())
    store.apply(m.kata(kataConfigPoolSelector=m.zone("a")))
    seen = health.observe(rollout, state_in(store, unreadable))
    assert (seen.health in (Health.UNKNOWN, Health.ROLLING), "no right" in seen.detail) == (True, True)


@pytest.mark.parametrize("operator", statuses.LATENCY_OPERATORS)
@pytest.mark.parametrize(
    ("reason", "finished"),
    [("ProfileUpdateTriggered", False), ("ProfileUpdateProhibited", False), ("ProfileUpdated", True)],
)
def test_medium_has_finished_only_once_the_control_plane_has(store, operator, reason, finished):
    rollout = tracked(store, WORKER, Effect.REBOOT, "Node")
    store.apply(m.node_config(workerLatencyProfile=MEDIUM))
    store.patch(*WORKER, machine_pool())
    store.patch_status(operator, "", "cluster", statuses.latency(reason))
    assert health.observe(rollout, state_in(store)).health is (Health.DONE if finished else Health.ROLLING)
    assert (
        node_config.KIND.blocked_by(m.node_config(workerLatencyProfile=LOW), state_in(store), []) is None
    ) == finished


def test_a_medium_that_someone_else_set_is_waited_for_too(store):
    store.apply(m.node_config(workerLatencyProfile=MEDIUM))
    store.patch(*WORKER, machine_pool("old", behind=4, busy=1))
    assert "has not finished" in node_config.KIND.blocked_by(
        m.node_config(workerLatencyProfile=LOW), state_in(store), []
    )
