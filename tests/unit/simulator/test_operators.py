"""The simulated operators of a standalone cluster."""

import pytest

from gitsync.model.objects import annotations, conditions
from gitsync.sandbox.simulator import tuned_daemon
from gitsync.sandbox.simulator.machine_config import file_spec
from gitsync.sandbox.simulator.statuses import MCO, NTO_NAMESPACE
from tests.support.simulated import (
    ARGUMENTS,
    FATAL,
    RT,
    SYSCTL,
    ZONE_A,
    for_workers,
    kata,
    kubelet_config,
    manifest,
    performance,
    run,
    says,
    set_latency,
    tuned,
)


@pytest.mark.parametrize(
    ("profiles", "expected"),
    [
        ({"a": "[main]\ninclude=b\n[bootloader]\ncmdline_y=-x\n", "b": "[bootloader]\ncmdline=+x z"}, "z"),
        ({"a": "[main]\ninclude=b\n[bootloader]\nreplace=1\ncmdline_y=y", "b": ARGUMENTS}, "y"),
        ({"a": "[main]\ninclude=b\n[bootloader]\ndrop=cmdline_a", "b": ARGUMENTS}, ""),
        ({"a": "[variables]\nn=2\nm=${n}M\n[x]\ntype=bootloader\ncmdline=size=${m} # note"}, "size=2M"),
        ({"a": "[main]\ninclude=aws", "aws": "[main]\ninclude=aws"}, "stock=aws"),
        ({"a": "[bootloader]\ncmdline=x\n[second]\ntype=bootloader\ncmdline=y"}, "y"),
        ({"a": "[bootloader]\nenabled=false\ncmdline=x"}, ""),
    ],
)
def test_kernel_arguments(profiles, expected):
    assert " ".join(tuned_daemon.load("a", profiles).arguments) == expected


@pytest.mark.parametrize(
    ("obj", "rebooted"),
    [
        (for_workers({"kernelArguments": ["nosmt"]}), {"worker": 6, "worker-rt": 2}),
        (for_workers(file_spec("/var/lib/kubelet/config.json", "new")), {}),
        (kubelet_config("pods", "master", maxPods=300), {"master": 3}),
        (kubelet_config("default", "master", maxPods=250), {}),
        (
            kubelet_config("pids", kind="ContainerRuntimeConfig", pidsLimit=2048),
            {"worker": 6, "worker-rt": 2},
        ),
        (manifest(f"{MCO}v1", "ContainerRuntimeConfig", "none", {"machineConfigPoolSelector": {}}), {}),
        (tuned(ARGUMENTS, RT), {"worker-rt": 2}),
        (tuned(ARGUMENTS, ZONE_A), {}),
        (tuned(ARGUMENTS, {"machineConfigLabels": {f"{MCO}role": "worker"}}), {}),
        (performance(), {"worker-rt": 2}),
    ],
)
def test_what_reboots_a_pool_does_so_again_when_removed(store, simulator, obj, rebooted):
    seeded = [pool["status"]["configuration"] for pool in store.list("MachineConfigPool")]
    store.apply(obj)
    assert run(simulator) == rebooted
    store.delete(obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
    assert run(simulator) == rebooted
    assert [pool["status"]["configuration"] for pool in store.list("MachineConfigPool")] == seeded


def test_a_pool_degrades_at_its_first_node_and_a_revert_recovers_it(store, simulator):
    store.apply(tuned(FATAL, RT))
    run(simulator)
    status = store.get("MachineConfigPool", "", "worker-rt")["status"]
    assert (status["degradedMachineCount"], status["updatedMachineCount"], simulator.degraded) == (
        1,
        0,
        {"worker-rt"},
    )
    store.apply(tuned(SYSCTL, RT))
    run(simulator)
    assert [says(store, "MachineConfigPool", "worker-rt", name)[0] for name in ("Updated", "Degraded")] == [
        "True",
        "False",
    ]


def test_a_paused_pool_renders_but_does_not_roll(store, simulator):
    store.patch("MachineConfigPool", "", "worker-rt", {"spec": {"paused": True}})
    store.apply(tuned(ARGUMENTS, RT))
    assert run(simulator) == {}
    pool = store.get("MachineConfigPool", "", "worker-rt")
    assert pool["spec"]["configuration"] != pool["status"]["configuration"]
    assert [conditions(pool)[name]["status"] for name in ("Updated", "Updating")] == ["False", "False"]


@pytest.mark.parametrize(
    ("obj", "active", "degraded"),
    [
        (tuned(SYSCTL, ZONE_A), "mine", ("False", "AsExpected")),
        (tuned(SYSCTL + "simulate_failure=1", ZONE_A), "mine", ("True", "TunedError")),
        (tuned("key: value", ZONE_A), "mine", ("True", "TunedError")),
        (
            tuned(SYSCTL, ZONE_A, annotations={"tuned.openshift.io/deferred": "always"}),
            "openshift-node",
            ("True", "TunedDeferredUpdate"),
        ),
    ],
)
def test_a_profile_reaches_only_the_matching_nodes(store, simulator, obj, active, degraded):
    store.apply(obj)
    run(simulator)
    profiles = [store.get("Profile", NTO_NAMESPACE, node) for node in ("worker-2", "worker-3")]
    assert [profile["spec"]["config"]["tunedProfile"] for profile in profiles] == ["mine", "openshift-node"]
    assert (profiles[0]["status"]["tunedProfile"], says(store, "Profile", "worker-2", "Degraded")) == (
        active,
        degraded,
    )
    store.delete("Tuned", NTO_NAMESPACE, "mine")
    run(simulator)
    assert says(store, "Profile", "worker-2", "Applied") == ("True", "AsExpected")


def test_two_texts_for_one_profile_freeze_every_node(store, simulator):
    before = store.list("Profile")
    store.apply(tuned(SYSCTL))
    store.apply(tuned(ARGUMENTS, name="other"))
    run(simulator)
    assert store.list("Profile") == before


def test_nodes_that_enter_or_leave_the_kata_pool_reboot(store, simulator):
    store.apply(kata("a"))
    assert run(simulator) == {"kata-oc": 3}
    store.apply(kata("b"))
    for _ in range(3):
        simulator.step()
    status = store.get("KataConfig", "", "kata")["status"]
    assert status["waitingForMcoToStart"]
    assert status["kataNodes"]["installed"] == ["worker-0", "worker-1", "worker-2"]
    assert run(simulator) == {"kata-oc": 3, "worker": 3}
    nodes = store.get("KataConfig", "", "kata")["status"]["kataNodes"]
    assert nodes == {"installed": ["worker-3", "worker-4", "worker-5"], "nodeCount": 3, "readyNodeCount": 3}
    assert says(store, "KataConfig", "kata", "InProgress") == ("False", "")


def test_low_latency_is_reached_only_through_medium(store, simulator):
    for profile, reason, rebooted in [
        ("LowUpdateSlowReaction", "ProfileUpdateProhibited", {}),
        ("MediumUpdateAverageReaction", "ProfileUpdated", {"worker": 6}),
        ("LowUpdateSlowReaction", "ProfileUpdated", {"worker": 6}),
    ]:
        set_latency(store, profile)
        assert run(simulator) == rebooted
        assert says(store, "KubeControllerManager", "cluster", "WorkerLatencyProfileComplete")[1] == reason


def test_a_deferred_tuned_is_removed_at_once(store, simulator):
    store.apply(tuned(ARGUMENTS, RT))
    run(simulator)
    store.apply(tuned(ARGUMENTS, RT, annotations={"tuned.openshift.io/deferred": "always"}))
    assert run(simulator) == {}
    store.delete("Tuned", NTO_NAMESPACE, "mine")
    assert run(simulator) == {"worker-rt": 2}


def test_a_tuned_that_outranks_a_performance_profile_drops_its_arguments(store, simulator):
    store.apply(performance())
    run(simulator)
    assert "nohz_full=2-3" in store.get("MachineConfig", "", "50-nto-worker-rt")["spec"]["kernelArguments"]
    store.apply(tuned(SYSCTL, {**RT, "priority": 10}))
    assert run(simulator) == {"worker-rt": 2}
    assert store.get("MachineConfig", "", "50-nto-worker-rt")["spec"]["kernelArguments"] == []


def test_overwrite_is_true_by_default(store, simulator):
    for stated, rebooted in (({}, {"worker": 6, "worker-rt": 2}), ({"overwrite": True}, {})):
        files = [{"path": "/etc/a", "contents": {"source": "data:,a"}, **stated}]
        store.apply(for_workers({"config": {"ignition": {"version": "3.2.0"}, "storage": {"files": files}}}))
        assert run(simulator) == rebooted


def test_a_config_that_cannot_be_merged_degrades_its_pools(store, simulator):
    store.apply(for_workers({"config": {"ignition": {"version": "3.9.0"}}}))
    assert (run(simulator), simulator.degraded) == ({}, {"worker", "worker-rt"})
    assert says(store, "MachineConfigPool", "worker", "RenderDegraded")[0] == "True"


def test_the_first_look_at_a_runtime_config_wipes_annotations_and_rewrites_quantities(store, simulator):
    for name in ("first", "second"):
        config = kubelet_config(name, kind="ContainerRuntimeConfig", logSizeMax="1024Mi")
        config["metadata"]["annotations"] = {"example.com/mark": "ours"}
        store.apply(config)
        run(simulator)
    second = store.get("ContainerRuntimeConfig", "", "second")
    assert annotations(second) == {f"{MCO}mc-name-suffix": "1"}
    assert second["spec"]["containerRuntimeConfig"] == {"logSizeMax": "1Gi"}
    assert second["metadata"]["finalizers"] == ["99-worker-generated-containerruntime-1"]
    assert (second["status"]["observedGeneration"], list(conditions(second))) == (2, ["Success"])
    made = store.get("MachineConfig", "", "99-worker-generated-containerruntime")
    assert [owner["name"] for owner in made["metadata"]["ownerReferences"]] == ["first"]


def test_an_invalid_kubelet_config_stops_its_pool_from_rendering(store, simulator):
    store.apply(kubelet_config("bad", clusterDomain="example.com"))
    store.apply(for_workers({"kernelArguments": ["nosmt"]}))
    assert run(simulator) == {"worker-rt": 2}
    assert list(conditions(store.get("KubeletConfig", "", "bad"))) == ["Failure"]
    store.delete("KubeletConfig", "", "bad")
    assert run(simulator) == {"worker": 6}
