"""Kubelet and runtime settings beyond the recorded ones, wherever they can stand."""

import json

import pytest

from tests.support.checking import assert_finds, hosted, kubelet, offline_findings, performance, runtime

BAD = "error bad-kubelet-config: "
NOTE = "kubeletconfig.experimental"


def static(reserved, **more):
    limits = [{"numaNode": node, "limits": {"memory": amount}} for node, amount in enumerate(reserved)]
    amounts = {"systemReserved": {"memory": "1Gi"}, "kubeReserved": {"memory": "1Gi"}}
    return {"memoryManagerPolicy": "Static", "reservedMemory": limits, **amounts, **more}


SETTINGS = [
    ({"maxpods": 400, "cgroupDriver": "", "featureGates": {}, "syncFrequency": "1h1.5m", "port": None}, None),
    ({"evictionHard": {"nodefs.available": "10%", "memory.available": "1Gi"}}, None),
    ({"podPidLimit": 1}, "warning unknown-field: did you mean 'podPidsLimit'?"),
    ({"authentication": {"webhook": {"cacheTLL": "1m"}}}, "warning unknown-field: 'cacheTTL'"),
    ({"failSwapOn": False}, BAD + "failSwapOn be set"),
    ({"ClusterDNS": ["10.0.0.1"]}, BAD + "clusterDNS be set"),
    ({"systemCgroups": "/a", "systemReservedCgroup": "/b"}, BAD + "differs"),
    ({"allowedUnsafeSysctls": ["kernel.msg*", "net/core/somaxconn", "fs.mqueue.*"]}, None),
    ({"allowedUnsafeSysctls": ["net.*", "vm.max_map_count"]}, BAD + "vm.max_map_count"),
    ({"enforceNodeAllocatable": ["pod"]}, BAD + "did you mean 'pods'?"),
    ({"enforceNodeAllocatable": ["pods", "kube-reserved"]}, BAD + "kubeReservedCgroup"),
    ({"tlsMinVersion": "1.2"}, BAD + "tlsMinVersion"),
    ({"systemReserved": {"memory": "900m"}}, "warning bad-kubelet-config: did you mean 900Mi?"),
    ({"reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}] * 2}, BAD + "twice"),
    ({"maxPods": -1}, BAD + "would not start"),
    ({"kubeReserved": {"memory": "1GB"}}, BAD + "kubeReserved.memory is '1GB'"),
    ({"systemReserved": {"memory": "-1Gi"}}, BAD + "not negative"),
    ({"systemReserved": {"memroy": "1Gi"}}, BAD + "did you mean 'memory'?"),
    ({"evictionHard": {"nodefs.available": "110%"}}, BAD + "110%"),
    ({"evictionSoft": {"memory.available": "1Gi"}}, BAD + "no grace period"),
    ({"imageGCHighThresholdPercent": 70}, BAD + "(80) is not below"),
    ({"shutdownGracePeriod": "30s", "shutdownGracePeriodCriticalPods": "1m"}, BAD + "longer"),
    ({"topologyManagerScope": "pods"}, BAD + "did you mean 'pod'?"),
    ({"memoryManagerPolicy": "Static"}, BAD + "reserves no memory"),
    (static(["1Gi", "1124Mi"]), None),
    (static(["2Gi"]), BAD + "reserve 2148Mi"),
    (static(["2Gi"], evictionHard={"memory.available": "5%"}), None),
]
UNREADABLE = [
    ({"maxPods": 2**31}, "32 bits"),
    ({"systemReserved": {"cpu": 1}}, "put the value in quotes"),
    ({"authorization": {"webhook": {"cacheAuthorizedTTL": "1d"}}}, "not a duration"),
    ({"reservedMemory": [{"limits": {"memory": "much"}}]}, "not a quantity"),
]


@pytest.mark.parametrize(("settings", "expected"), SETTINGS)
def test_a_setting(settings, expected):
    for obj in (kubelet(settings), performance({NOTE: json.dumps(settings)})):
        assert_finds(offline_findings(obj), expected)
        assert_finds(offline_findings(*hosted(obj)), expected)


@pytest.mark.parametrize(("settings", "words"), UNREADABLE)
def test_a_setting_that_cannot_be_decoded(settings, words):
    assert_finds(offline_findings(kubelet(settings)), BAD + words)
    annotated = performance({NOTE: json.dumps(settings)})
    assert_finds(offline_findings(annotated), f"warning bad-kubelet-config: {words}")


def reserving(amount):
    settings = {"reservedMemory": [{"numaNode": 0, "limits": {"memory": amount}}]}
    return performance({NOTE: json.dumps(settings)}, numa={"topologyPolicy": "restricted"})


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (reserving("1100Mi"), None),
        (reserving("1Gi"), BAD + "reserve 1100Mi"),
        (kubelet({}, logLevel=11), BAD + "0 to 10"),
        (kubelet({"staticPodPath": ""}), None),
        (kubelet({"staticPodPath": ""}, pool="master"), BAD + "pool master"),
        (kubelet({"systemCgroups": "/a"}), BAD + "(/system.slice) differs"),
        (kubelet({"reservedSystemCPUs": "0, 1"}), BAD + "not a list of CPUs"),
        (kubelet({}, machineConfigPoolSelector={"matchLabels": {}}), "error bad-selector: every pool"),
        (kubelet({}, machineConfigPoolSelector={"matchLabels": {"a": "b c"}}), "error bad-selector: 'b c'"),
        (runtime({"pidsLimit": 0, "logSizeMax": -1, "overlaySize": "8G", "logLevel": ""}), None),
        (runtime({"logSizeMax": "8Ki"}), "error bad-runtime-config: 8Ki"),
        (runtime({"overlaySize": "-1G"}), "error bad-runtime-config: negative"),
        (runtime({"additionalImageStores": [{"path": "/a//b"}]}), "error bad-runtime-config: single slashes"),
    ],
)
def test_an_object(obj, expected):
    assert_finds(offline_findings(obj), expected)


def test_hypershift_replaces_the_selector():
    assert offline_findings(*hosted(kubelet({}, machineConfigPoolSelector={}))) == []


def test_cpu_manager_options():
    right, wrong = (
        {"cpuManagerPolicyOptions": {name: "true"}} for name in ("full-pcpus-only", "full-pcpu-only")
    )
    assert_finds(offline_findings(kubelet(right)), BAD + "add cpuManagerPolicy: static")
    assert_finds(offline_findings(kubelet(right | {"cpuManagerPolicy": "static"})), None)
    assert_finds(offline_findings(performance({NOTE: json.dumps(right)})), None)
    assert_finds(offline_findings(performance({NOTE: json.dumps(wrong)})), BAD + "'full-pcpus-only'?")
