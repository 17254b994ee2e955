"""The simulated operators on real API servers."""

import base64
import json

from gitsync.model.objects import conditions
from gitsync.sandbox import fleet
from gitsync.sandbox.simulator.simulator import Simulator
from tests.support.simulated import (
    ARGUMENTS,
    RT,
    attach,
    kata,
    kubelet_config,
    performance,
    run,
    says,
    set_latency,
    tuned,
)
from tests.support.waiting import until


def test_the_seeded_fleet_is_at_rest(cluster):
    simulator = Simulator(cluster.admin)
    assert run(simulator) == {}
    assert "nodes" not in {request["resource"] for request in cluster.audit()}
    cluster.clear_audit()
    assert run(Simulator(cluster.admin)) == {}
    assert cluster.audit() == []


def test_every_operator_runs_in_the_background_on_a_real_server(cluster):
    admin = cluster.admin
    attach(admin, "canary", tuned(ARGUMENTS))
    set_latency(admin, "MediumUpdateAverageReaction")
    for obj in (kata("a"), performance(), tuned(ARGUMENTS, {**RT, "priority": 10})):
        admin.apply(obj)
    with Simulator(admin, interval=0) as simulator:
        until(lambda: admin.find("MachineConfig", "", "50-nto-worker-rt"), "the kernel arguments")
    run(simulator)
    assert not simulator.disrupted
    assert admin.get("KataConfig", "", "kata")["status"]["kataNodes"]["readyNodeCount"] == 3
    assert {conditions(pool)["Updated"]["status"] for pool in admin.list("MachineConfigPool")} == {"True"}
    assert says(admin, "KubeAPIServer", "cluster", "WorkerLatencyProfileComplete") == (
        "True",
        "ProfileUpdated",
    )


def test_a_deleted_kubelet_config_takes_its_machine_config_along(cluster):
    admin, simulator = cluster.admin, Simulator(cluster.admin, delay=0)
    admin.apply(kubelet_config("pods", "worker-rt", maxPods=300))
    assert run(simulator) == {"worker-rt": 2}
    admin.delete("KubeletConfig", "", "pods")
    assert admin.find("KubeletConfig", "", "pods")
    assert run(simulator) == {"worker-rt": 2}
    assert not admin.find("KubeletConfig", "", "pods")
    assert not admin.find("MachineConfig", "", "99-worker-rt-generated-kubelet")


def test_a_second_server_stands_for_the_hosted_cluster(cluster, second_cluster):
    admin, hosted = cluster.admin, second_cluster.admin
    simulator = Simulator(admin, delay=0, hosted=fleet.attach(admin, hosted, second_cluster.token))
    simulator.settle()
    attach(admin, "canary", performance())
    attach(admin, "db", tuned("[main]\ninclude=absent\n"))
    assert set(run(simulator)) == {"clusters/canary"}
    assert says(hosted, "Profile", "db-0", "Degraded") == ("True", "TunedError")
    nodes = {node for pool, found in simulator.reboots().items() if "/" in pool for node in found}
    assert {node["metadata"]["name"] for node in hosted.list("CoreNode")} == nodes

    secret = admin.get("HostedCluster", "clusters", "hosted")["status"]["kubeconfig"]["name"]
    kubeconfig = json.loads(base64.b64decode(admin.get("Secret", "clusters", secret)["data"]["kubeconfig"]))
    [server] = (item["cluster"] for item in kubeconfig["clusters"])
    assert server["server"] == second_cluster.url
    assert base64.b64decode(server["certificate-authority-data"]) == second_cluster.ca_file.read_bytes()
