"""Findings for manifests, worked out in this process, and builders for the kinds that checks look into."""

from gitsync.diff.draft import Request, validated
from gitsync.model.config import ClusterConfig, Config
from tests.support import manifests as m
from tests.support import planning

MCO = "machineconfiguration.openshift.io/v1"


def offline_findings(*manifests):
    return validated(Request(ClusterConfig(), Config(), planning.desired(manifests)))


def hosted(*manifests):
    """The manifests as one NodePool's ConfigMaps."""
    keys = {f"c{n}": ("config", "tuning")[obj["apiVersion"] != MCO] for n, obj in enumerate(manifests)}
    maps = [m.config_map(name, obj, key=keys[name]) for name, obj in zip(keys, manifests, strict=True)]
    lists = ([name for name in keys if keys[name] == key] for key in ("tuning", "config"))
    return [m.pool("web", *lists), *maps]


def assert_finds(findings, expected):
    """`expected` is None, or the one finding as "severity rule: part of its message"."""
    said = [(f"{finding.severity} {finding.rule}", finding.message) for finding in findings]
    head, _, words = (expected or "").partition(": ")
    assert [(own, words in message) for own, message in said] == [(head, True)] * bool(expected), said


def ignition(version="3.2.0", name="m", role="worker", **parts):
    return m.machine_config(name, role, config={"ignition": {"version": version}, **parts})


def file(source="data:,a", path="/etc/a", **more):
    return {"path": path, "contents": {"source": source, **more.pop("contents", {})}, **more}


def files(*entries, **options):
    return ignition(storage={"files": list(entries)}, **options)


def for_pool(name):
    return {"matchLabels": {f"pools.operator.machineconfiguration.openshift.io/{name}": ""}}


def kubelet(settings, name="k", pool="worker", **spec):
    spec = {"machineConfigPoolSelector": for_pool(pool), "kubeletConfig": settings, **spec}
    return m.manifest(MCO, "KubeletConfig", name, spec=spec)


def runtime(settings, name="r", pool="worker"):
    spec = {"machineConfigPoolSelector": for_pool(pool), "containerRuntimeConfig": settings}
    return m.manifest(MCO, "ContainerRuntimeConfig", name, spec=spec)


def performance(annotations=None, role="worker-rt", **spec):
    usual = {
        "cpu": {"reserved": "0", "isolated": "1-3"},
        "nodeSelector": {f"node-role.kubernetes.io/{role}": ""},
    }
    api_version = "performance.openshift.io/v2"
    return m.manifest(api_version, "PerformanceProfile", "fast", annotations=annotations, spec=usual | spec)
