"""The kinds that a ConfigMap can carry for a NodePool, by the key that holds them."""

from gitsync.kinds.kind import Kind
from gitsync.kinds.kubelet.kind import CONTAINER_RUNTIME, KUBELET
from gitsync.kinds.machineconfig import kind as machineconfig
from gitsync.kinds.performance import kind as performance
from gitsync.kinds.tuned import kind as tuned

CARRIED: dict[str, dict[str, Kind]] = {
    "tuning": {kind.name: kind for kind in (tuned.KIND, performance.KIND)},
    "config": {kind.name: kind for kind in (machineconfig.KIND, KUBELET, CONTAINER_RUNTIME)},
}
