"""One full manifest of each kind, and seeded edits of them."""

import copy

from gitsync.yaml.writer import dump
from tests.support.manifests import (
    ROLE,
    config_map,
    kata,
    machine_config,
    manifest,
    node_config,
    pool,
    profile,
    tuned,
)

MCO = "machineconfiguration.openshift.io/v1"
ODD = (
    None,
    True,
    0,
    1,
    -1,
    1.5,
    "",
    "x",
    "a\nb",
    [],
    [None],
    ["x"],
    [[]],
    [{}],
    {},
    {"x": None},
    {"x": {"y": 1}},
)


def selector():
    terms = [{"key": "a", "operator": "In", "values": ["1", "2"]}, {"key": "b", "operator": "Exists"}]
    return {
        "matchLabels": {"pools.operator.machineconfiguration.openshift.io/worker": ""},
        "matchExpressions": terms,
    }


def _tuned():
    made = tuned("t", profile({"vm.a": 1, "vm.b": 2}, "x y"), role="worker-rt")
    match = [{"label": "a", "value": "1", "type": "node", "match": [{"label": "b"}]}, {"label": "c"}]
    made["spec"]["profile"].append({"name": "u", "data": profile(cmdline="z")})
    made["spec"]["recommend"] += [
        {"profile": "u", "priority": 20, "machineConfigLabels": {ROLE: "worker-rt"}},
        {
            "profile": "u",
            "priority": 10,
            "match": match,
            "operand": {"debug": True, "tunedConfig": {"reapply_sysctl": True}},
        },
    ]
    return made


def _performance():
    spec = {
        "cpu": {"reserved": "0-1", "isolated": "2-7"},
        "nodeSelector": {"node-role.kubernetes.io/worker-rt": ""},
        "machineConfigLabel": {ROLE: "worker-rt"},
        "machineConfigPoolSelector": {ROLE: "worker-rt"},
        "hugepages": {"pages": [{"size": "1G", "count": 4, "node": 0}, {"size": "2M", "count": 8}]},
        "additionalKernelArgs": ["x", "y"],
        "net": {"devices": [{"interfaceName": "eth0"}, {"interfaceName": "eth1"}]},
    }
    return manifest("performance.openshift.io/v2", "PerformanceProfile", "fast", spec=spec)


def _machine_config():
    files = [
        {"path": "/etc/a", "mode": 420, "contents": {"source": "data:,1", "compression": ""}},
        {"path": "/etc/b", "append": [{"source": "data:,2"}, {"source": "data:,3"}]},
    ]
    units = [
        {
            "name": "a.service",
            "enabled": True,
            "contents": "[Unit]\n",
            "dropins": [{"name": "a.conf", "contents": "a"}],
        },
        {"name": "b.service", "mask": True},
    ]
    config = {
        "ignition": {"version": "3.2.0"},
        "storage": {"files": files},
        "systemd": {"units": units},
        "passwd": {"users": [{"name": "core", "passwordHash": "x", "sshAuthorizedKeys": ["one", "two"]}]},
    }
    return machine_config(
        "m",
        config=config,
        kernelArguments=["x", "y"],
        extensions=["usbguard", "wasm"],
        kernelType="realtime",
        fips=False,
    )


def _pool_config(kind, **spec):
    return manifest(MCO, kind, "c", spec={"machineConfigPoolSelector": selector(), **spec})


_KUBELET = _pool_config("KubeletConfig", kubeletConfig={"maxPods": 250})
_RUNTIME = _pool_config("ContainerRuntimeConfig", containerRuntimeConfig={"logLevel": "warn"})
_MIRRORS = manifest(
    "config.openshift.io/v1", "ImageDigestMirrorSet", "i", spec={"imageDigestMirrors": [{"source": "a"}]}
)

# By name: the manifest, and the ConfigMap key that it is embedded under, if any.
BODIES = {
    **{
        obj["kind"]: (obj, None)
        for obj in (
            _tuned(),
            _performance(),
            _machine_config(),
            _KUBELET,
            _RUNTIME,
            config_map("c"),
            kata(kataConfigPoolSelector=selector(), checkNodeEligibility=False, logLevel="info"),
            node_config(workerLatencyProfile="MediumUpdateAverageReaction", cgroupMode="v2"),
            pool("web", ["a", "b"], ["c", "d"]),
        )
    },
    **{f"{obj['kind']} under tuning": (obj, "tuning") for obj in (_tuned(), _performance())},
    **{
        f"{obj['kind']} under config": (obj, "config")
        for obj in (_machine_config(), _KUBELET, _RUNTIME, _MIRRORS)
    },
}


def in_git(obj, key):
    """The manifest, or its ConfigMap, and then a pool that names that."""
    if key:
        return [config_map("c", dump(obj), key=key), pool("web", **{key: ["c"]})]
    return [obj, pool("web", ["c"])] if obj["kind"] == "ConfigMap" else [obj]


def paths(value, path=()):
    """The path of every part of a value."""
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in parts:
        yield (*path, key)
        yield from paths(item, (*path, key))


def places(obj, key):
    """Where an edit leaves the file loadable: in the body, or anywhere in an embedded manifest."""
    return [path for path in paths(obj) if key or (path[0] in ("spec", "data") and path[1:])]


def at(value, path):
    for key in path:
        value = value[key]
    return value


def replaced(obj, path, value):
    obj = copy.deepcopy(obj)
    at(obj, path[:-1])[path[-1]] = value
    return obj


def edits(obj, path):
    """Edits that keep the types: they reorder, repeat, drop or respell the part at `path`."""
    value, parent = at(obj, path), at(obj, path[:-1])
    if isinstance(parent, dict):
        yield (
            replaced(obj, path[:-1], {k: v for k, v in parent.items() if k != path[-1]}) if path[1:] else obj
        )
    if isinstance(value, list):
        yield from (replaced(obj, path, new) for new in (value[::-1], value + value[:1], value[1:]))
    elif isinstance(value, str):
        texts = (
            value + " ",
            value + "\n# why\n",
            value.replace("=", " = "),
            value.replace(",1", ";base64,MQ=="),
        )
        yield from (replaced(obj, path, new) for new in texts if new != value)
    elif isinstance(value, int):
        yield replaced(obj, path, not value if isinstance(value, bool) else value + 1)
