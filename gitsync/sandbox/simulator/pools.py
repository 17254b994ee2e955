"""The simulated Machine Config Operator: it renders each MachineConfigPool, and rolls it node by node."""

import json
from collections import Counter
from typing import NamedTuple

from gitsync.model.objects import Object, annotations, conditions, dig, labels, mapping
from gitsync.sandbox.simulator import disruption, generated, generators, statuses
from gitsync.sandbox.simulator.ignition import InvalidConfig
from gitsync.sandbox.simulator.machine_config import (
    GENERATED,
    machine_config,
    merge,
    pools_of,
    rendered_name,
    sources,
)
from gitsync.sandbox.simulator.statuses import MCO
from gitsync.sandbox.simulator.view import View, batch_size, name_of, owned_by


class _Rendering(NamedTuple):
    """A pool's merged MachineConfigs and their names, or why they cannot be merged."""

    name: str
    spec: Object
    sources: list[str]
    error: str = ""


def progress(node: Object) -> tuple[str, str, str]:
    """A node's current configuration, its desired one, and its state."""
    noted = annotations(node)
    return (
        noted.get(f"{MCO}currentConfig", ""),
        noted.get(f"{MCO}desiredConfig", ""),
        noted.get(f"{MCO}state", "Done"),
    )


def installed_configs(pools: list[Object]) -> list[Object]:
    """The MachineConfigs of a cluster that nobody has changed."""
    own = (config for pool in pools for config in generated.from_node_config(name_of(pool), {}))
    return [*generated.templates(), *own]


def installed_name(pool: Object, pools: list[Object]) -> str:
    return _render(pool, sources(pool, installed_configs(pools))).name


def install(view: View) -> None:
    """At the operator's first start, write what the seeded nodes run."""
    pools = view.all("MachineConfigPool")
    if pools and view.named("MachineConfig", "00-worker") is None:
        configs = [view.put(config) for config in installed_configs(pools)]
        for pool in pools:
            _publish(view, pool, _render(pool, sources(pool, configs)))


class Pools:
    def __init__(self) -> None:
        #: By pool, the nodes that follow it.
        self.members: dict[str, list[str]] = {}
        self.reboots: Counter[str] = Counter()
        self._renderings: dict[str, tuple[object, _Rendering]] = {}

    def step(self, view: View) -> None:
        pools, nodes = view.all("MachineConfigPool"), view.all("CoreNode")
        self.members = {name_of(pool): [] for pool in pools}
        for node in nodes:
            if labels(node).get("kubernetes.io/os") != "windows":
                for name in pools_of(node, pools)[:1]:
                    self.members[name].append(name_of(node))
        configs = [config for config in view.all("MachineConfig") if labels(config)]
        versions = [config["metadata"]["resourceVersion"] for config in configs]
        for pool in pools:
            name, awaited = name_of(pool), generators.unfinished(view, pool)
            inputs = (versions, pool["spec"].get("machineConfigSelector"))
            if name not in self._renderings or self._renderings[name][0] != inputs:
                self._renderings[name] = inputs, _render(pool, sources(pool, configs))
            seen = view.late(
                ("pool", name), (None if awaited else self._renderings[name][1], self.members[name])
            )
            if any("Failure" in conditions(config) for config in awaited):
                view.degraded.add(name)
            if seen is None:
                continue
            rendering, members = seen
            if rendering and not rendering.error:
                _publish(view, pool, rendering)
            mine = [
                node for node in nodes if name_of(node) in members and name_of(node) in self.members[name]
            ]
            self._roll(view, pool, mine, rendering.error if rendering else "")

    def _roll(self, view: View, pool: Object, nodes: list[Object], render_error: str) -> None:
        name, paused = name_of(pool), bool(pool["spec"].get("paused"))
        target = dig(pool, "spec", "configuration", "name") or ""
        for node in nodes if target else []:
            self._finish(view, node, target, paused)
        free = batch_size(pool["spec"].get("maxUnavailable"), len(nodes))
        free -= sum(progress(node)[2] != "Done" for node in nodes)
        waiting = [node for node in nodes if progress(node)[2] == "Done" and progress(node)[0] != target]
        for node in waiting[: max(free, 0)] if target and not paused else []:
            _mark(view, node, progress(node)[0], target, "Working")

        behind = [node for node in nodes if progress(node) != (target, target, "Done")]
        failed = [name_of(node) for node in behind if progress(node)[2] == "Degraded"]
        status = statuses.machine_config_pool(
            target,
            pool["metadata"]["generation"],
            len(nodes),
            behind=len(behind),
            busy=sum(progress(node)[2] == "Working" for node in behind),
            degraded=len(failed),
            paused=paused,
            failure=", ".join(f'Node {node} is reporting: "simulated failure"' for node in failed),
            render_error=render_error,
        )
        shown = mapping(pool, "status" if behind else "spec", "configuration")
        view.set_status(pool, status | {"configuration": shown})
        if failed or render_error:
            view.degraded.add(name)
        moving = [node for node in behind if target and not (paused and progress(node)[2] == "Done")]
        if count := sum(_reboots(view, node, target) for node in moving):
            view.disrupted[name] = count

    def _finish(self, view: View, node: Object, target: str, paused: bool) -> None:
        """The daemon's part. It knows nothing of a pause, so a node that has begun goes on."""
        current, desired, state = progress(node)
        if not current:
            _mark(view, node, target, target, "Done")
        elif state == "Working":
            if _reboots(view, node, desired):
                self.reboots[name_of(node)] += 1
                boot = dig(node, "status", "nodeInfo", "bootID") or name_of(node)
                view.set_status(node, {"nodeInfo": {"bootID": statuses.boot_id(boot)}})
            if view.fails(json.dumps(_spec(view, desired))):
                _mark(view, node, current, desired, "Degraded", "simulated failure")
            else:
                _mark(view, node, desired, desired, "Done")
        elif state == "Degraded" and desired != target and not paused:
            _mark(view, node, current, target, "Working")


def _render(pool: Object, configs: list[Object]) -> _Rendering:
    try:
        if not configs:
            raise InvalidConfig("no MachineConfigs match the selector")
        spec = merge(configs)
    except InvalidConfig as error:
        return _Rendering("", {}, [], f"Failed to render configuration for pool {name_of(pool)}: {error}")
    return _Rendering(rendered_name(name_of(pool), spec), spec, sorted(map(name_of, configs)))


def _publish(view: View, pool: Object, rendering: _Rendering) -> None:
    if rendering.error:
        return
    if view.named("MachineConfig", rendering.name) is None:
        view.put(owned_by(pool, machine_config(rendering.name, {}, rendering.spec, annotations=GENERATED)))
    source = [{"apiVersion": f"{MCO}v1", "kind": "MachineConfig", "name": name} for name in rendering.sources]
    view.patch(pool, {"spec": {"configuration": {"name": rendering.name, "source": source}}})


def _spec(view: View, name: str) -> Object | None:
    return mapping(view.named("MachineConfig", name), "spec") or None


def _reboots(view: View, node: Object, target: str) -> bool:
    current = progress(node)[0]
    # A node on its way back from a failure keeps the name of the configuration it never left.
    return current == target or disruption.reboots(
        _spec(view, current), _spec(view, target), disruption.policies(view)
    )


def _mark(view: View, node: Object, current: str, desired: str, state: str, reason: str = "") -> None:
    view.patch(
        node, {"metadata": {"annotations": statuses.node_annotations(current, desired, state, reason)}}
    )
