"""The simulated sandboxed containers operator: the kata-oc label and pool, and the KataConfig's status."""

from gitsync.model.objects import Object, conditions, dig, labels, mapping
from gitsync.model.selectors import selects
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.machine_config import file_spec, machine_config
from gitsync.sandbox.simulator.pools import progress
from gitsync.sandbox.simulator.statuses import MCO, POOL_LABEL_PREFIX, ROLE
from gitsync.sandbox.simulator.view import View, name_of, owned_by

_POOL = "kata-oc"
_ELIGIBLE = "feature.node.kubernetes.io/runtime.kata"
# By a node's state: where it is listed on its way in, and on its way out.
_LISTS = {
    "Done": ("waitingToInstall", "waitingToUninstall"),
    "Working": ("installing", "uninstalling"),
    "Degraded": ("failedToInstall", "failedToUninstall"),
}


def arrange(view: View) -> None:
    """Before the pools' step: label the nodes, and make the pool and its MachineConfig."""
    configs = view.all("KataConfig")[:1]
    someone_elses = not configs and view.named("MachineConfigPool", _POOL)
    if someone_elses or not all(map(view.noticed, configs)):
        return
    writes = view.writes
    for config in configs:
        view.put(owned_by(config, _pool()))
        view.put(owned_by(config, _extension(config)))
    for node in view.all("CoreNode"):
        selected = any(_selects(mapping(config, "spec"), labels(node)) for config in configs)
        if selected != (ROLE + _POOL in labels(node)):
            view.patch(node, {"metadata": {"labels": {ROLE + _POOL: "" if selected else None}}})
    if configs and view.writes != writes:
        live = configs[0]
        reason = "Updating" if dig(live, "status", "runtimeClasses") else "Installing"
        view.set_status(
            live,
            {"waitingForMcoToStart": True, "conditions": [statuses.condition("InProgress", True, reason)]},
        )


def report(view: View) -> None:
    """After the pools' step: say where each node is."""
    pool = view.named("MachineConfigPool", _POOL)
    if pool is None or not view.all("KataConfig"):
        return
    config = view.all("KataConfig")[0]
    late = view.lagging(("pool", _POOL)) or view.lagging(("pool", "worker"))
    if late and dig(config, "status", "waitingForMcoToStart"):
        return
    target = dig(pool, "spec", "configuration", "name")
    lists: dict[str, list[str]] = {name: [] for pair in _LISTS.values() for name in pair}
    installed: list[str] = []
    for node in view.all("CoreNode"):
        current, desired, state = progress(node)
        if ROLE + _POOL in labels(node):
            done = (current, desired, state) == (target, target, "Done")
            (installed if done else lists[_LISTS[state][0]]).append(name_of(node))
        elif any(name.startswith(f"rendered-{_POOL}-") for name in (current, desired)):
            lists[_LISTS[state][1]].append(name_of(node))
    busy = any(lists.values())
    if any(lists[name] for name in _LISTS["Degraded"]):
        reason = "Failed"
    else:
        began = conditions(config).get("InProgress", {}).get("reason")
        reason = "" if not busy else "Installing" if began == "Installing" else "Updating"
    counts = {
        "nodeCount": sum(ROLE + _POOL in labels(node) for node in view.all("CoreNode")),
        "readyNodeCount": len(installed),
    }
    view.set_status(
        config,
        {
            "waitingForMcoToStart": False,
            "kataNodes": {name: nodes or None for name, nodes in {**lists, "installed": installed}.items()}
            | counts,
            "conditions": [statuses.condition("InProgress", busy, reason)],
            **({} if busy else {"runtimeClasses": ["kata"]}),
        },
    )


def _selects(spec: Object, node_labels: Object) -> bool:
    return (
        node_labels.get(f"{ROLE}worker") == ""
        and selects(spec.get("kataConfigPoolSelector"), node_labels)
        and (not spec.get("checkNodeEligibility") or node_labels.get(_ELIGIBLE) == "true")
    )


def _pool() -> Object:
    roles = {"key": f"{MCO}role", "operator": "In", "values": [_POOL, "worker"]}
    return {
        "apiVersion": f"{MCO}v1",
        "kind": "MachineConfigPool",
        "metadata": {"name": _POOL, "labels": {POOL_LABEL_PREFIX + _POOL: ""}},
        "spec": {
            "machineConfigSelector": {"matchExpressions": [roles]},
            "nodeSelector": {"matchLabels": {ROLE + _POOL: ""}},
        },
    }


def _extension(config: Object) -> Object:
    settings = [dig(config, "spec", "logLevel") or "info", bool(dig(config, "spec", "enablePeerPods"))]
    spec = {"extensions": ["sandboxed-containers"], **file_spec("/etc/kata-containers/settings", settings)}
    return machine_config("50-enable-sandboxed-containers-extension", {f"{MCO}role": _POOL}, spec)
