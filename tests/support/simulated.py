"""Objects to give the simulated operators, and short ways to ask what they did."""

import json
from datetime import UTC, datetime

from gitsync.model.objects import conditions
from gitsync.sandbox.simulator.machine_config import machine_config
from gitsync.sandbox.simulator.statuses import MCO, NTO_NAMESPACE, POOL_LABEL_PREFIX

NOW = datetime(2030, 1, 1, tzinfo=UTC)
SYSCTL = "[sysctl]\nvm.swappiness=1\n"
ARGUMENTS = "[bootloader]\ncmdline_a=nosmt\n"
FATAL = "[bootloader]\ncmdline_a=simulate_failure\n"
RT = {"machineConfigLabels": {f"{MCO}role": "worker-rt"}}
ZONE = "topology.kubernetes.io/zone"
ZONE_A = {"match": [{"label": ZONE, "value": "a"}]}


def manifest(api_version, kind, name, spec, **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def tuned(data, rule=None, name="mine", **metadata):
    spec = {
        "profile": [{"name": "mine", "data": data}],
        "recommend": [{"profile": "mine", "priority": 20, **(rule or {})}],
    }
    return manifest("tuned.openshift.io/v1", "Tuned", name, spec, namespace=NTO_NAMESPACE, **metadata)


def kata(zone):
    spec = {"kataConfigPoolSelector": {"matchLabels": {ZONE: zone}}}
    return manifest("kataconfiguration.openshift.io/v1", "KataConfig", "kata", spec)


def performance(**more):
    spec = {
        "cpu": {"isolated": "2-3", "reserved": "0-1"},
        "nodeSelector": {"node-role.kubernetes.io/worker-rt": ""},
    }
    return manifest("performance.openshift.io/v2", "PerformanceProfile", "fast", spec | more)


def for_workers(spec):
    return machine_config("99-mine", {f"{MCO}role": "worker"}, spec)


def attach(store, pool, obj, field="tuningConfig", key="tuning"):
    metadata = {"name": pool, "namespace": "clusters"}
    store.apply(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: json.dumps(obj)}}
    )
    store.patch("NodePool", "clusters", pool, {"spec": {field: [{"name": pool}]}})


def set_latency(store, profile):
    store.patch("Node", "", "cluster", {"spec": {"workerLatencyProfile": profile}})


def says(store, kind, name, condition):
    namespace = {"NodePool": "clusters", "Profile": NTO_NAMESPACE}.get(kind, "")
    found = conditions(store.get(kind, namespace, name))[condition]
    return found["status"], found["reason"]


def run(simulator):
    """Step until nothing moves. Returns the most nodes that each pool ever had to go."""
    worst = {}
    for _ in range(100):
        if not simulator.step():
            return worst
        worst |= {pool: max(count, worst.get(pool, 0)) for pool, count in simulator.disrupted.items()}
    raise AssertionError("the operators never came to rest")


def kubelet_config(name, pool="worker", kind="KubeletConfig", **settings):
    selector = {"matchLabels": {POOL_LABEL_PREFIX + pool: ""}}
    spec = {"machineConfigPoolSelector": selector, kind[0].lower() + kind[1:]: settings}
    return manifest(f"{MCO}v1", kind, name, spec)
