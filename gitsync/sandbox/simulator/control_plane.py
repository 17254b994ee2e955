"""What is kept for a NodePool in its control plane namespace: ConfigMaps, and a Cluster API object."""

import json
from typing import Any

from gitsync.model.objects import Object, labels
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.machines import Machines
from gitsync.sandbox.simulator.statuses import CURRENT_CONFIG, HYPERSHIFT, NODE_POOL
from gitsync.sandbox.simulator.view import View, name_of

GENERATED = "nto-generated-machine-config"
KUBELET = "kubeletconfig-config"


class ControlPlane:
    def __init__(self, view: View, pool: Object) -> None:
        self._view, self.pool = view, name_of(pool)
        self.full_name = f"{pool['metadata']['namespace']}/{self.pool}"
        self.cluster = f"{pool['metadata']['namespace']}/{pool['spec']['clusterName']}"
        self.namespace = self.cluster.replace("/", "-").replace(".", "-")
        if view.named("Namespace", self.namespace) is None:
            view.put({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}})

    def config_maps(self, flag: str) -> list[Object]:
        """The pool's ConfigMaps that have a label such as GENERATED."""
        return [
            obj
            for obj in self._view.all("ConfigMap")
            if obj["metadata"]["namespace"] == self.namespace
            and labels(obj).get(NODE_POOL) == self.pool
            and labels(obj).get(HYPERSHIFT + flag) == "true"
        ]

    def find(self, name: str) -> Object | None:
        return self._view.named("ConfigMap", name, self.namespace)

    def put(self, name: str, flags: list[str], key: str, *documents: Any, profile: str = "") -> None:
        own = {NODE_POOL: self.pool, **{HYPERSHIFT + flag: "true" for flag in flags}}
        own |= {f"{HYPERSHIFT}performanceProfileName": profile} if profile else {}
        data = {key: "\n---\n".join(map(json.dumps, documents))}
        metadata = self._metadata(name, {}) | {"labels": own}
        self._view.put({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})

    def remove(self, *names: str) -> None:
        for name in names:
            if obj := self.find(name):
                self._view.delete(obj)

    def publish(self, machines: Machines, available: int) -> None:
        """The MachineDeployment, or for an InPlace pool the MachineSet."""
        size, behind, target = len(machines.all), machines.behind, machines.target
        payload = statuses.config_hash(list(target))
        template = {
            "version": target.version,
            "bootstrap": {"dataSecretName": f"user-data-{self.pool}-{payload}"},
        }
        noted = {"cluster.x-k8s.io/paused": "true"} if machines.paused else {}
        status: Object = {"replicas": size, "readyReplicas": available, "availableReplicas": available}
        if machines.in_place:
            live = self._view.named("MachineSet", self.pool, self.namespace)
            current = f"{CURRENT_CONFIG}Version"
            noted[f"{NODE_POOL}TargetConfigVersion"] = payload
            noted[current] = live["metadata"]["annotations"][current] if live and behind else payload
        else:
            status["replicas"] += sum(machine.next is not None for machine in behind)
            status["updatedReplicas"] = sum((item.next or item.running) == target for item in machines.all)
            status["unavailableReplicas"] = status["replicas"] - available
        obj = self._view.put(
            {
                "apiVersion": "cluster.x-k8s.io/v1beta1",
                "kind": "MachineSet" if machines.in_place else "MachineDeployment",
                "metadata": self._metadata(self.pool, noted),
                "spec": {"clusterName": self.namespace, "replicas": size, "template": {"spec": template}},
            }
        )
        if "cluster.x-k8s.io/paused" not in noted:
            self._view.patch(obj, {"metadata": {"annotations": {"cluster.x-k8s.io/paused": None}}})
        self._view.set_status(obj, status | {"observedGeneration": obj["metadata"]["generation"]})

    def _metadata(self, name: str, noted: Object) -> Object:
        return {
            "name": name,
            "namespace": self.namespace,
            "annotations": {NODE_POOL: self.full_name, **noted},
        }
