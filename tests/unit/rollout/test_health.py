"""What each operator's status says about a rollout. Not begun is not done, and unknown is not healthy."""

from dataclasses import replace

import pytest

from gitsync.kinds import node_config
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect
from gitsync.model.record import TrackedRollout
from gitsync.nodes import health
from gitsync.nodes.seen import State
from gitsync.nodes.state import ClusterState
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.statuses import condition
from tests.support import manifests as m
from tests.support.store import MemoryStore
from tests.unit.rollout.bench import MONDAY_NOON, live_state

CANARY = Ref("NodePool", "clusters", "canary")
WORKER = Ref("MachineConfigPool", "", "worker")
KATA_POOL = Ref("MachineConfigPool", "", "kata-oc")
ZONE_A = ("worker-0", "worker-1", "worker-2")
MEDIUM, LOW = "MediumUpdateAverageReaction", "LowUpdateSlowReaction"


@pytest.fixture
def store():
    return MemoryStore()


def world(store, *unknown):
    objects = {ref: obj for ref, obj in live_state(store).objects.items() if ref.kind not in unknown}
    return ClusterState(objects, dict.fromkeys(unknown, "no right to list them"))


def watch(store, pool, effect, cause, nodes=()):
    """As a write of `cause` leaves it, with the store as it is now for a baseline."""
    baseline = health.baseline(pool, effect, (cause,), nodes, world(store))
    return TrackedRollout(pool, "", effect, True, len(nodes) or None, nodes, (cause,), baseline, MONDAY_NOON)


def unknown(name):
    return condition(name, True) | {"status": "Unknown"}


def node_pool(*exceptions, finished=False, **spec):
    metadata = {"annotations": statuses.node_pool_annotations("new")} if finished else {}
    return {"metadata": metadata, "spec": spec, "status": statuses.node_pool(2, 1, *exceptions)}


UPDATING = condition("UpdatingConfig", True)
NODE_POOLS = {
    "healthy because nothing has begun": (node_pool(), State.NOT_BEGUN),
    "updating": (node_pool(UPDATING), State.ROLLING),
    "a new hash": (node_pool(finished=True), State.DONE),
    "a new hash, and updating again": (node_pool(UPDATING, finished=True), State.ROLLING),
    **{
        f"{item['type']}={item['status']}": (node_pool(item, finished=True), State.ROLLING)
        for name in ("Ready", "AllMachinesReady", "AllNodesHealthy")
        for item in (condition(name, False), unknown(name))
    },
    "no conditions": (node_pool(finished=True) | {"status": {"conditions": []}}, State.ROLLING),
    **{
        f"not {name}": (node_pool(condition(name, False, "ValidationFailed")), State.DEGRADED)
        for name in ("ValidTuningConfig", "ValidMachineConfig", "ValidGeneratedPayload")
    },
    "failed in place": (
        node_pool(condition("UpdatingConfig", False, "InplaceUpgradeFailed")),
        State.DEGRADED,
    ),
    "paused": (node_pool(UPDATING, pausedUntil="true"), State.STANDING),
    "not paused": (node_pool(UPDATING, pausedUntil="false"), State.ROLLING),
    "OnDelete": (node_pool(UPDATING, management={"replace": {"strategy": "OnDelete"}}), State.STANDING),
    "empty": (node_pool(replicas=0), State.STANDING),
}


@pytest.mark.parametrize(("patch", "state"), NODE_POOLS.values(), ids=NODE_POOLS)
def test_node_pool(store, patch, state):
    watched = watch(store, CANARY, Effect.REPLACE, "ConfigMap")
    store.patch(*CANARY, patch)
    assert health.observe(watched, world(store)).state is state


@pytest.mark.parametrize(
    ("patch", "state"),
    [
        (node_pool(), State.UNSEEN),
        (node_pool(pausedUntil="true"), State.UNSEEN),
        (node_pool(condition("AllNodesHealthy", False)), State.ROLLING),
        (node_pool(condition("ValidTuningConfig", False)), State.DEGRADED),
    ],
)
def test_a_hosted_retune_is_never_seen_to_be_done(store, patch, state):
    watched = watch(store, CANARY, Effect.RETUNE, "ConfigMap")
    store.patch(*CANARY, patch)
    assert health.observe(watched, world(store)).state is state


def test_a_revert_is_done_at_the_hash_that_the_pool_started_from(store):
    store.patch(*CANARY, node_pool(UPDATING))
    watched = replace(watch(store, CANARY, Effect.REPLACE, "ConfigMap"), begun=True)
    store.patch(*CANARY, node_pool())
    assert health.observe(watched, world(store)).state is State.DONE


def machine_pool(shown="new", generation=2, nodes=6, spec=None, conditions=None, **counts):
    """The pool once it has rendered "new", which has raised its generation to 2."""
    status = statuses.machine_config_pool(shown, generation, nodes, **counts)
    status |= {} if conditions is None else {"conditions": conditions}
    return {"spec": {"configuration": {"name": "new"}, **(spec or {})}, "status": status}


MACHINE_POOLS = {
    "Updated because nothing has begun": ({}, State.NOT_BEGUN),
    "rendered, with the status of before": ({"spec": machine_pool()["spec"]}, State.ROLLING),
    "updating": (machine_pool("old", behind=4, busy=1), State.ROLLING),
    "finished": (machine_pool(), State.DONE),
    "the status names the old config": (machine_pool("old"), State.ROLLING),
    "the generation lags": (machine_pool(generation=1), State.ROLLING),
    "a node is missing": (machine_pool(behind=1, conditions=[condition("Updated", True)]), State.ROLLING),
    "Updated=Unknown": (machine_pool(conditions=[unknown("Updated")]), State.ROLLING),
    "no conditions": (machine_pool(conditions=[]), State.ROLLING),
    **{
        name: (machine_pool(conditions=[condition("Updated", True), condition(name, True)]), State.DEGRADED)
        for name in ("Degraded", "NodeDegraded", "RenderDegraded")
    },
    "nothing could be rendered": (
        {"status": {"conditions": [condition("RenderDegraded", True)]}},
        State.DEGRADED,
    ),
    "paused": (machine_pool("old", spec={"paused": True}, behind=6, paused=True), State.STANDING),
    "empty": (machine_pool(nodes=0), State.STANDING),
}


@pytest.mark.parametrize(("patch", "state"), MACHINE_POOLS.values(), ids=MACHINE_POOLS)
def test_machine_config_pool(store, patch, state):
    watched = watch(store, WORKER, Effect.REBOOT, "MachineConfig")
    store.patch(*WORKER, patch)
    assert health.observe(watched, world(store)).state is state


TEXT = m.profile({"vm.dirty_ratio": 40})


def profile(text=TEXT, running="web", **reasons):
    """Its observedGeneration stays behind, as it may for ever."""
    spec = {"config": {"tunedProfile": "web"}, "profile": [{"name": "web", "data": text}]}
    return {"spec": spec, "status": statuses.profile(running, **reasons)}


OLD = profile(m.profile({"vm.dirty_ratio": 55}))
PROFILES = {
    "the old profile": ([{}, {}], State.NOT_BEGUN),
    "the old text, Applied": ([OLD, OLD], State.NOT_BEGUN),
    "one of two nodes": ([profile(), OLD], State.ROLLING),
    "both nodes": ([profile(), profile()], State.DONE),
    "the old profile still runs": ([profile(), profile(running="openshift-node")], State.ROLLING),
    "Failed, which also means not yet": ([profile(), profile(applied="Failed")], State.ROLLING),
    "no conditions": ([profile(), profile() | {"status": {"conditions": []}}], State.ROLLING),
    "an error": ([profile(), profile(applied="Failed", degraded="TunedError")], State.DEGRADED),
    "an overridden sysctl": ([profile(), profile(degraded="TunedSysctlOverride")], State.DEGRADED),
    "only deferred": (
        [profile(), profile(applied="Deferred", degraded="TunedDeferredUpdate")],
        State.ROLLING,
    ),
}


@pytest.mark.parametrize(("patches", "state"), PROFILES.values(), ids=PROFILES)
def test_profiles(store, patches, state):
    watched = watch(store, WORKER, Effect.RETUNE, "Tuned", ZONE_A[:2])
    store.apply(m.tuned("web", TEXT))
    for node, patch in zip(ZONE_A, patches, strict=False):
        store.patch("Profile", m.NTO, node, patch)
    assert health.observe(watched, world(store)).state is state


def test_a_deferred_change_is_not_waited_for(store):
    watched = watch(store, WORKER, Effect.DEFERRED, "Tuned", ZONE_A)
    assert health.observe(watched, world(store)).state is State.STANDING


def kata(busy=False, reason="", waiting=False, **lists):
    conditions = [condition("InProgress", busy, reason)]
    return {"conditions": conditions, "waitingForMcoToStart": waiting, "kataNodes": lists}


ALL, TWO, LAST = list(ZONE_A), list(ZONE_A[:2]), list(ZONE_A[2:])
KATA = {
    "no status": ({}, State.NOT_BEGUN),
    "idle because nothing has begun": (kata(), State.NOT_BEGUN),
    "stale while the pool has not started": (kata(waiting=True, installed=ALL), State.ROLLING),
    "installing": (kata(True, "Installing", installed=TWO, installing=LAST), State.ROLLING),
    "idle, with a node waiting": (kata(installed=TWO, waitingToInstall=LAST), State.ROLLING),
    "idle, with a node missing": (kata(installed=TWO), State.ROLLING),
    "idle, with a node too many": (kata(installed=[*ALL, "worker-3"]), State.ROLLING),
    "a leaver is at work": (kata(installed=ALL, uninstalling=["worker-3"]), State.ROLLING),
    "finished": (kata(installed=ALL), State.DONE),
    "InProgress, but Failed": (kata(True, "Failed", installed=TWO), State.DEGRADED),
    "not InProgress, but blocked": (kata(False, "BlockedByExistingKataPods", installed=ALL), State.DEGRADED),
    "a node failed to install": (kata(True, "Installing", failedToInstall=LAST), State.DEGRADED),
    "a leaver failed": (kata(installed=ALL, failedToUninstall=["worker-3"]), State.DEGRADED),
}


@pytest.mark.parametrize(("status", "state"), KATA.values(), ids=KATA)
def test_kata(store, status, state):
    watched = watch(store, KATA_POOL, Effect.REBOOT, "KataConfig", ZONE_A)
    store.apply(m.kata(kataConfigPoolSelector=m.zone("a")) | {"status": status})
    assert health.observe(watched, world(store)).state is state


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
    watched = watch(store, pool, effect, cause, ZONE_A)
    store.patch(*WORKER, machine_pool())
    store.apply(m.kata(kataConfigPoolSelector=m.zone("a")))
    seen = health.observe(watched, world(store, unreadable))
    assert (seen.state, "no right" in seen.detail) == (State.ROLLING, True)


@pytest.mark.parametrize("operator", statuses.LATENCY_OPERATORS)
@pytest.mark.parametrize(
    ("reason", "finished"),
    [("ProfileUpdateTriggered", False), ("ProfileUpdateProhibited", False), ("ProfileUpdated", True)],
)
def test_medium_has_finished_only_once_the_control_plane_has(store, operator, reason, finished):
    watched = watch(store, WORKER, Effect.REBOOT, "Node")
    store.apply(m.node_config(workerLatencyProfile=MEDIUM))
    store.patch(*WORKER, machine_pool())
    store.patch_status(operator, "", "cluster", statuses.latency(reason))
    assert health.observe(watched, world(store)).state is (State.DONE if finished else State.ROLLING)
    assert (
        node_config.KIND.blocked_by(m.node_config(workerLatencyProfile=LOW), world(store), []) is None
    ) == finished


def test_a_medium_that_someone_else_set_is_waited_for_too(store):
    store.apply(m.node_config(workerLatencyProfile=MEDIUM))
    store.patch(*WORKER, machine_pool("old", behind=4, busy=1))
    assert "has not finished" in node_config.KIND.blocked_by(
        m.node_config(workerLatencyProfile=LOW), world(store), []
    )
