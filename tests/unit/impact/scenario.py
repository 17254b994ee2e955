"""The words that the scenario tables are written in, and the parts of a cluster that they add."""

from dataclasses import dataclass
from typing import NamedTuple

from gitsync.sandbox import fleet
from gitsync.yaml.writer import dump
from tests.support.manifests import ROLE, config_map, machine_config, manifest, pool, profile, tuned
from tests.support.planning import patched

MCO = "machineconfiguration.openshift.io/v1"
NODE_ROLE = "node-role.kubernetes.io/"
ZONE = "topology.kubernetes.io/zone"
MASTERS = ("master-0", "master-1", "master-2")
ZONE_A = ("worker-0", "worker-1", "worker-2")
ZONE_B = ("worker-3", "worker-4", "worker-5")
WORKERS = ZONE_A + ZONE_B
RT = ("rt-0", "rt-1")
CUSTOM_POOL = ("worker-rt", *RT)


class Hit(NamedTuple):
    effect: str
    pool: str
    count: int | None
    nodes: tuple[str, ...]
    certain: bool


@dataclass(frozen=True)
class Scenario:
    """Git goes from `before` to `after`. The cluster is the sandbox's fleet, in step with `before`."""

    name: str
    before: list
    after: list
    hits: list[Hit]
    live: tuple = ()  # objects that Git does not manage, or patches to the fleet's
    without: tuple = ()  # names that the fleet lacks
    denied: tuple = ()  # kinds that may not be listed
    drift: tuple = ()  # patches made by hand after the sync
    offline: bool = False  # `diff --base` with neither cluster nor snapshot
    says: tuple = ()  # in the reasons or notes
    warns: tuple = ()
    errors: tuple = ()


def _hit(effect):
    def hit(pool, nodes=None, certain=True):
        """`nodes` are names, a number, or None where not even that is known."""
        named = isinstance(nodes, tuple)
        return Hit(effect, pool, len(nodes) if named else nodes, nodes if named else (), certain)

    return hit


deferred, retune, reboot, replace = map(_hit, ("deferred", "retune", "reboot", "replace"))


RETUNE, REBOOT = [retune("worker-rt", RT)], [reboot("worker-rt", RT)]


def maybe(hit):
    return hit._replace(certain=False)


def sysctl(value=55, **parts):
    return profile({"vm.dirty_ratio": value}, **parts)


def args(cmdline):
    return sysctl(cmdline=cmdline)


def rt(text, name="rt", **options):
    """A Tuned with a pool-level rule for worker-rt."""
    return tuned(name, text, role="worker-rt", **options)


def library(name, text):
    """A Tuned that defines a profile and recommends nothing."""
    return patched(tuned(name, text), {"spec": {"recommend": None}})


def in_zone(zone):
    return [{"label": ZONE, "value": zone}]


def hosted(text, *pools, name="tuning", **options):
    """A ConfigMap with a Tuned, and stubs of the pools that name it."""
    return [config_map(name, tuned(name, text, **options)), *(pool(each, [name]) for each in pools)]


def configured(inner, *pools, name="config"):
    return [config_map(name, inner, key="config"), *(pool(each, config=[name]) for each in pools)]


def node_pool(name, status=None, **spec):
    """A patch to one of the fleet's NodePools."""
    return pool(name) | {"spec": spec, "status": status or {}}


def node(name, labels):
    return manifest("v1", "Node", name, labels=labels)


def machine_pool(name, **parts):
    return manifest(MCO, "MachineConfigPool", name, **parts)


def roles(*names):
    return {"matchExpressions": [{"key": ROLE, "operator": "In", "values": list(names)}]}


def custom_pool(name, *nodes):
    """A pool like worker-rt, and its label on these nodes."""
    like = next(obj for obj in fleet.objects() if obj["metadata"]["name"] == "worker-rt")
    selector = {"matchLabels": {NODE_ROLE + name: ""}}
    spec = {"machineConfigSelector": roles("worker", name), "nodeSelector": selector}
    status = like["status"] | {"machineCount": len(nodes)}
    return (
        machine_pool(name, labels={ROLE: name}, spec=spec, status=status),
        *(node(each, {NODE_ROLE + name: ""}) for each in nodes),
    )


def generated(name, *arguments):
    """What the Node Tuning Operator wrote for a NodePool."""
    prefix = "hypershift.openshift.io/"
    labels = {f"{prefix}nodePool": name, f"{prefix}nto-generated-machine-config": "true"}
    inner = dump(machine_config(f"50-nto-{name}", kernelArguments=list(arguments)))
    return config_map(f"nto-mc-{name}", inner, key="config", namespace="clusters-hosted", labels=labels)


def performance(role="worker-rt", annotations=None, **spec):
    spec = {"cpu": {"reserved": "0-1", "isolated": "2-7"}, "nodeSelector": {NODE_ROLE + role: ""}} | spec
    return manifest(
        "performance.openshift.io/v2", "PerformanceProfile", "fast", annotations=annotations, spec=spec
    )


def for_pool(name):
    return {"matchLabels": {f"pools.operator.machineconfiguration.openshift.io/{name}": ""}}


def kubelet(selector, pods=300, **metadata):
    spec = {"machineConfigPoolSelector": selector, "kubeletConfig": {"maxPods": pods}}
    return manifest(MCO, "KubeletConfig", "pods", spec=spec, **metadata)


def runtime(selector, level="warn"):
    spec = {"machineConfigPoolSelector": selector, "containerRuntimeConfig": {"logLevel": level}}
    return manifest(MCO, "ContainerRuntimeConfig", "logs", spec=spec)


def file(text, name="50-app", role="worker-rt", path="/etc/app.conf"):
    return machine_config(name, role, files={path: text})


def karg(name, *arguments, role="worker-rt"):
    return machine_config(name, role, kernelArguments=list(arguments))


def ignition(name, role="worker-rt", **config):
    return machine_config(name, role, config={"ignition": {"version": "3.2.0"}, **config})


def sourced(source, **more):
    return ignition(
        "50-app", storage={"files": [{"path": "/etc/app.conf", "contents": {"source": source}, **more}]}
    )


def ssh_key(key, role="worker-rt"):
    return ignition("ssh", role, passwd={"users": [{"name": "core", "sshAuthorizedKeys": [key]}]})


def policies(**policies):
    status = {"nodeDisruptionPolicyStatus": {"clusterPolicies": policies}}
    return manifest("operator.openshift.io/v1", "MachineConfiguration", "cluster", status=status)
