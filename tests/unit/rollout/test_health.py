"""What each operator's status says about a rollout. Not begun is not done, and unknown is not healthy."""

from dataclasses import replace
from datetime import timedelta

import pytest

from gitsync.kinds import node_config
from gitsync.kinds.table import RESOURCES
from gitsync.model.live import HostedView
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect, Phase, Result
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.nodes import health
from gitsync.nodes.observation import Health
from gitsync.nodes.state import ClusterState
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.statuses import condition
from tests.support import manifests as m
from tests.support.memory_fleet import MONDAY_NOON
from tests.support.store import MemoryStore
from tests.unit.rollout.single import WAVES, Single

CANARY = Ref("NodePool", "clusters", "canary")
WORKER = Ref("MachineConfigPool", "", "worker")
KATA_POOL = Ref("MachineConfigPool", "", "kata-oc")
ZONE_A = ("worker-0", "worker-1", "worker-2")
MEDIUM, LOW = "MediumUpdateAverageReaction", "LowUpdateSlowReaction"


@pytest.fixture
def store():
    return MemoryStore()


def state_in(store, *unknown, **more):
    known = RESOURCES.keys() - set(unknown)
    objects = {
        Ref(*ref): RESOURCES[ref[0]].trim(obj) for ref, obj in store.objects.items() if ref[0] in known
    }
    return ClusterState(objects, dict.fromkeys(unknown, "no right to list them"), time=MONDAY_NOON, **more)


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


# From here on the statuses are written by hand, after HyperShift's conditions.go and capi.go, and the real
# pass judges them.
HYPERSHIFT = "hypershift.openshift.io/"
PLANE = "clusters-hosted"
ROLLING = ("UpdatingConfig", "True", "AsExpected", "Updating config in progress. Target config: 5f3c9a1e")
AT_REST = ("UpdatingConfig", "False", "AsExpected", "")
NO_TOKEN = ("ValidGeneratedPayload", "False", "NotFound", 'Secret "token-canary-5f3c9a1e" not found')
UNAVAILABLE = ("Ready", "False", "WaitingForAvailableMachines", "Minimum availability requires 2 replicas")
SICK = ("AllNodesHealthy", "False", "NodeConditionsFailed", "Machine canary-7xk2p: NodeConditionsFailed")


def hosted_change(argument):
    def files(name):
        inner = m.machine_config("60-own", kernelArguments=[argument])
        return [m.config_map(name, inner, key="config"), m.pool(name, config=[name])]

    return {f"{name}.yaml": files(name) for name in ("canary", "web")}


def written(files, spec=None, waves=WAVES):
    """The first wave is written, and no operator runs."""
    single = Single()
    single.store.patch(*CANARY, {"spec": spec or {}})
    single.commit({"gitsync.yaml": {"version": 1, "rollout": {"waves": waves}}} | files)
    single.sync()
    return single


def report(single, *stated, config=None, ref=CANARY, **status):
    found = {each["type"]: each for each in single.store.get(*ref).get("status", {}).get("conditions", ())}
    found |= {
        each[0]: dict(zip(("type", "status", "reason", "message"), each, strict=True)) for each in stated
    }
    annotations = {f"{HYPERSHIFT}nodePoolCurrentConfig": config} if config else {}
    status["conditions"] = list(found.values())
    single.store.patch(*ref, {"metadata": {"annotations": annotations}, "status": status})


def canary_phase(single):
    single.sync()
    return next(seen.phase for seen in single.plan.progress if seen.pool == CANARY)


def machines(single, updated, replicas):
    deployment = m.manifest("cluster.x-k8s.io/v1beta1", "MachineDeployment", "canary", PLANE)
    generation = single.store.apply(deployment | {"spec": {"replicas": 3}})["metadata"]["generation"]
    status = {"observedGeneration": generation, "replicas": replicas, "updatedReplicas": updated}
    single.store.patch_status("MachineDeployment", PLANE, "canary", status)


@pytest.mark.parametrize(
    "payload",
    [NO_TOKEN, ("ValidGeneratedPayload", "Unknown", "", "Unable to get status data from token secret")],
)
def test_a_roll_begins_without_a_payload(payload):
    single = written(hosted_change("a=1"))
    report(single, ROLLING, payload)
    assert (canary_phase(single), single.plan.result) == (Phase.ROLLING, Result.WAITING)


def test_a_paused_pool_has_no_payload_and_has_not_failed():
    single = written(hosted_change("a=1"), {"pausedUntil": "2031-01-01T00:00:00Z"})
    report(single, ROLLING, NO_TOKEN, ("ReconciliationActive", "False", "ReconciliationPaused", ""))
    assert (canary_phase(single), single.plan.result) == (Phase.DONE, Result.SYNCED)
    single.now += timedelta(hours=5)
    assert canary_phase(single) is Phase.DONE


def test_an_invalid_payload_has_an_empty_status():
    single = written(hosted_change("a=1"))
    report(single, ROLLING, ("ValidGeneratedPayload", "", "InvalidConfig", "Failed to generate payload"))
    assert (canary_phase(single), single.plan.result) == (Phase.DEGRADED, Result.HELD)
    assert "Failed to generate payload" in single.plan.message


@pytest.mark.parametrize("until", ["2020-01-01T00:00:00Z", "2030-01-07T13:00:00+02:00", "false", "soon"])
def test_a_pause_that_is_over_or_unreadable_is_none(until):
    single = written(hosted_change("a=1"), {"pausedUntil": until})
    report(single, ROLLING)
    assert (canary_phase(single), single.waits["web"]) == (Phase.ROLLING, "wave")


@pytest.mark.parametrize("least", [0, 2])
def test_an_autoscaled_pool_with_every_node_down_is_not_empty(least):
    single = written(hosted_change("a=1"), {"replicas": None, "autoScaling": {"min": least, "max": 5}})
    not_ready = ("AllMachinesReady", "False", "WaitingForNodeRef", "2 of 2 machines are not ready")
    report(single, UNAVAILABLE, not_ready, config="5f3c9a1e", replicas=0)
    assert (canary_phase(single), single.waits["web"]) == (Phase.ROLLING, "wave")


def test_after_a_revert_only_the_machine_deployment_shows_the_rest():
    single = written(hosted_change("a=1"), {"replicas": 3})
    report(single, config="0a0a0a0a")
    assert single.sync() is Result.SYNCED
    single.commit(hosted_change("a=2"))
    single.sync()
    report(single, ROLLING)
    machines(single, 2, 4)
    single.sync()
    single.commit(hosted_change("a=1"))
    single.sync()
    report(single, AT_REST)
    machines(single, 1, 4)
    assert (canary_phase(single), "1 of 3 nodes" in single.plan.progress[0].detail) == (Phase.ROLLING, True)
    machines(single, 3, 3)
    assert canary_phase(single) is Phase.DONE, single.plan.progress


def test_platform_none_is_never_ready_and_is_not_waited_for():
    single = written(hosted_change("a=1"), {"platform": {"type": "None"}})
    single.store.patch_status(*CANARY, {"conditions": [], "replicas": 0})
    report(single, ("AllMachinesReady", "False", "NotFound", "No Machines are created"))
    assert (canary_phase(single), single.plan.result) == (Phase.DONE, Result.SYNCED)


def test_only_the_hosted_clusters_profiles_show_that_tuned_cannot_load_a_profile(store):
    rollout = tracked(store, CANARY, Effect.RETUNE, "ConfigMap")
    blind = health.observe(rollout, state_in(store))
    assert (blind.verified, "not verified" in blind.detail) == (False, True)

    error = {"type": "Degraded", "status": "True", "reason": "TunedError", "message": "Cannot load profile"}
    inside = {
        Ref("CoreNode", "", "ip-1"): {
            "metadata": {"name": "ip-1", "labels": {f"{HYPERSHIFT}nodePool": "canary"}}
        },
        Ref("Profile", m.NTO, "ip-1"): {"metadata": {"name": "ip-1"}, "status": {"conditions": [error]}},
    }
    state = state_in(store, hosted={"clusters/hosted": HostedView(inside)})
    seen = health.observe(rollout, state)
    assert (seen.health, seen.detail) == (Health.DEGRADED, "Profile ip-1: Degraded=True: Cannot load profile")


RT_FIRST = [{"name": "canary", "selector": {"matchLabels": {"gitsync/pool": "worker-rt"}}}, {"name": "rest"}]
RT = Ref("MachineConfigPool", "", "worker-rt")
LATER = {"master.yaml": m.machine_config("60-master", "master", kernelArguments=["a=1"])}


def for_rt(kind, **spec):
    selector = {"matchLabels": {"pools.operator.machineconfiguration.openshift.io/worker-rt": ""}}
    spec["machineConfigPoolSelector"] = selector
    return m.manifest("machineconfiguration.openshift.io/v1", kind, "own", spec=spec)


KUBELET = for_rt("KubeletConfig", kubeletConfig={"maxPods": 300})
REFUSAL = "Error: KubeletConfiguration: maxPods is not allowed"


@pytest.mark.parametrize(
    "stated",
    [
        [("Success", "True", "", "Success"), ("Failure", "False", "", REFUSAL)],
        [("Accepted", "False", "", REFUSAL), ("Failure", "True", "", REFUSAL)],
        [("Accepted", "False", "", REFUSAL)],
    ],
    ids=["Failure", "both", "Accepted"],
)
def test_a_kubelet_config_that_its_controller_rejects(stated):
    single = written({"own.yaml": KUBELET} | LATER, waves=RT_FIRST)
    report(single, *stated, ref=("KubeletConfig", "", "own"), observedGeneration=1)
    assert (single.sync(), single.waits) == (Result.HELD, {"60-master": "wave"})
    assert f"KubeletConfig own: {REFUSAL}" in single.plan.message


def times_out(single, nodes):
    """By default after an hour, and a quarter for each node."""
    return f"times out at {single.now + timedelta(minutes=60 + 15 * nodes):%Y-%m-%d %H:%M} UTC"


def test_a_wait_for_a_node_pool_says_what_it_is_for():
    single = written(hosted_change("a=1"), {"replicas": 3})
    report(single, ROLLING, UNAVAILABLE, SICK)
    machines(single, 1, 4)
    single.sync()
    told = ("1 of 3 nodes", "Ready=False", "AllNodesHealthy=False", SICK[3], times_out(single, nodes=3))
    assert [part for part in told if part not in single.plan.message] == []


def test_a_wait_for_a_machine_config_pool_says_what_it_is_for():
    own = m.machine_config("60-own", "worker-rt", kernelArguments=["a=1"])
    single = written({"own.yaml": own} | LATER, waves=RT_FIRST)
    single.store.patch(*RT, {"spec": {"configuration": {"name": "rendered-new", "source": None}}})
    report(single, ("Updated", "False", "", ""), ("Updating", "True", "", ""), ref=RT, updatedMachineCount=1)
    daemon = {"state": "Working", "reason": "draining", "desiredConfig": "rendered-new"}
    annotations = {f"machineconfiguration.openshift.io/{key}": value for key, value in daemon.items()}
    single.store.patch("CoreNode", "", "rt-1", {"metadata": {"annotations": annotations}})
    single.sync()
    told = ("1 of 2 nodes", "rt-1 is Working: draining", times_out(single, nodes=2))
    assert [part for part in told if part not in single.plan.message] == []


PERFORMANCE = m.manifest(
    "performance.openshift.io/v2",
    "PerformanceProfile",
    "own",
    spec={
        "cpu": {"reserved": "0-1", "isolated": "2-63"},
        "nodeSelector": {"node-role.kubernetes.io/worker-rt": ""},
    },
)
BOOTING = m.profile(cmdline="a=1")
CRUDE = {
    "MachineConfig": m.machine_config("60-own", "worker-rt", files={"/etc/own": "text"}),
    "KubeletConfig": KUBELET,
    "ContainerRuntimeConfig": for_rt("ContainerRuntimeConfig", containerRuntimeConfig={"logLevel": "debug"}),
    "Tuned": m.tuned("own", BOOTING, role="worker-rt"),
    "PerformanceProfile": PERFORMANCE,
}


def crude(files, waves):
    """A cluster whose operators leave nothing but the pools' statuses."""
    single = Single()
    for ref in [ref for ref in single.store.objects if ref[0] in ("MachineConfig", "MachineDeployment")]:
        single.store.delete(*ref)
    for pool in single.store.list("MachineConfigPool"):
        single.store.patch(
            RT.kind, "", pool["metadata"]["name"], {"spec": {"configuration": {"source": None}}}
        )
    single.site.answers = {"MachineDeployment": 404, "MachineSet": 404}
    single.commit({"gitsync.yaml": {"version": 1, "rollout": {"waves": waves}}} | files)
    assert single.sync() is Result.WAITING
    return single


@pytest.mark.parametrize("own", CRUDE.values(), ids=CRUDE)
def test_a_machine_config_pool_finishes_by_its_status_alone(own):
    single, named = crude({"own.yaml": own} | LATER, RT_FIRST), {"configuration": {"name": "rendered-new"}}
    generation = single.store.patch(*RT, {"spec": named})["metadata"]["generation"]
    single.store.patch_status(*RT, named | {"observedGeneration": generation})
    assert (single.sync(), single.written) == (Result.SYNCED, ["60-master"]), single.plan.message


@pytest.mark.parametrize("answer", [None, 403], ids=["control planes in sight", "out of sight"])
@pytest.mark.parametrize("inner", [CRUDE["Tuned"], PERFORMANCE], ids=["Tuned", "PerformanceProfile"])
def test_a_node_pool_finishes_by_its_status_alone(inner, answer):
    single = crude({f"{n}.yaml": [m.config_map(n, inner), m.pool(n, [n])] for n in ("canary", "web")}, WAVES)
    single.site.answers |= dict.fromkeys(("GeneratedConfig", "ProfileStatus"), answer)
    report(single, config="5f3c9a1e")
    if answer and inner is PERFORMANCE:
        # Its second replacement may be yet to come, and nothing in sight says so.
        assert single.sync() is Result.WAITING
        single.now += timedelta(minutes=15)
    assert (single.sync(), "web" in single.written) == (Result.SYNCED, True), single.plan.message
