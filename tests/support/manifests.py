"""Builders for the objects that tests put in Git."""

from gitsync.yaml.writer import dump

NTO = "openshift-cluster-node-tuning-operator"
ROLE = "machineconfiguration.openshift.io/role"


def manifest(api_version, kind, name, namespace=None, labels=None, annotations=None, **body):
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    stated = {key: value for key, value in metadata.items() if value is not None}
    return {"apiVersion": api_version, "kind": kind, "metadata": stated, **body}


def profile(sysctl=None, cmdline=None, include="openshift-node"):
    text = f"[main]\ninclude={include}\n"
    if sysctl:
        text += "[sysctl]\n" + "".join(f"{key}={value}\n" for key, value in sysctl.items())
    return text + (f"[bootloader]\ncmdline_own={cmdline}\n" if cmdline else "")


def tuned(name, text=None, *, priority=20, role=None, match=None, **metadata):
    """One profile of the same name, for every node unless `role` or `match` narrows it."""
    rule = {"profile": name, "priority": priority}
    rule |= {"machineConfigLabels": {ROLE: role}} if role else {}
    rule |= {"match": match} if match is not None else {}
    spec = {"profile": [{"name": name, "data": text or profile({"vm.dirty_ratio": 55})}], "recommend": [rule]}
    return manifest("tuned.openshift.io/v1", "Tuned", name, NTO, spec=spec, **metadata)


def config_map(name, inner=None, *, key="tuning", namespace="clusters", **metadata):
    """`inner` is a manifest or text. By default it is a Tuned of the same name."""
    inner = inner or tuned(name)
    text = inner if isinstance(inner, str) else dump(inner)
    return manifest("v1", "ConfigMap", name, namespace, data={key: text}, **metadata)


def pool(name, tuning=None, config=None, *, namespace="clusters", **metadata):
    """A NodePool stub."""
    lists = {"tuningConfig": tuning, "config": config}
    spec = {key: [{"name": item} for item in names] for key, names in lists.items() if names is not None}
    return manifest("hypershift.openshift.io/v1beta1", "NodePool", name, namespace, spec=spec, **metadata)


def machine_config(name, role="worker", *, files=None, **spec):
    """`files` maps a path to text that needs no escaping."""
    if files:
        entries = [{"path": path, "contents": {"source": f"data:,{text}"}} for path, text in files.items()]
        spec["config"] = {"ignition": {"version": "3.2.0"}, "storage": {"files": entries}}
    return manifest(
        "machineconfiguration.openshift.io/v1", "MachineConfig", name, labels={ROLE: role}, spec=spec
    )


def kata(name="kata", **spec):
    return manifest("kataconfiguration.openshift.io/v1", "KataConfig", name, spec=spec)


def zone(name):
    return {"matchLabels": {"topology.kubernetes.io/zone": name}}


def node_config(**spec):
    return manifest("config.openshift.io/v1", "Node", "cluster", spec=spec)
