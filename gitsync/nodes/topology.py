"""Which nodes a standalone cluster has, and which MachineConfigPool each follows.

The rules are those of machine-config-operator's pkg/helpers/helpers.go, and for Kata those of
sandboxed-containers-operator's controllers/openshift_controller.go.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gitsync.model import selectors
from gitsync.model.objects import Object, Ref, dig, labels, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.nodes.state import ClusterState, Transition

NODE_ROLE = "node-role.kubernetes.io/"
CONFIG_ROLE = "machineconfiguration.openshift.io/role"
POOL_LABEL = "pools.operator.machineconfiguration.openshift.io/"
KATA_POOL = "kata-oc"
NO_POOL = "(none)"
ANY_POOL = "*"
KATA_ELIGIBLE = "feature.node.kubernetes.io/runtime.kata"
_BUILT_IN = ("master", "worker")
_MENTION = re.compile(
    rf'(?:{re.escape(NODE_ROLE)}|{re.escape(POOL_LABEL)}|{re.escape(CONFIG_ROLE)}": ")([a-z0-9][a-z0-9.-]*)'
)


def pool_ref(name: str) -> Ref:
    return Ref("MachineConfigPool", "", name)


def _selects(selector: Any, given: Mapping[str, Any]) -> bool:
    """To the Machine Config Operator, an empty selector matches nothing."""
    return bool(selectors.keys(selector)) and selectors.selects(selector, given)


@dataclass(frozen=True)
class Topology:
    """With `assumed`, the cluster is not known: there is one imaginary node for each pool, and the reason."""

    pools: Mapping[str, Object]
    nodes: Mapping[str, Mapping[str, str]]
    assumed: str | None = None

    @cached_property
    def memberships(self) -> Mapping[str, tuple[str, ...]]:
        """Each node's pools, the one that it follows first. None at all if two custom pools claim it."""
        relevant = sorted(
            {key for p in self.pools.values() for key in selectors.keys(dig(p, "spec", "nodeSelector"))}
        )
        answers: dict[tuple[str | None, ...], tuple[str, ...]] = {}
        found = {}
        for node, given in self.nodes.items():
            key = tuple(map(given.get, relevant))
            if key not in answers:
                answers[key] = _precedence(self.claiming(node))
            found[node] = answers[key]
        return found

    @cached_property
    def members(self) -> Mapping[str, tuple[str, ...]]:
        found: dict[str, list[str]] = {name: [] for name in self.pools}
        for node, pools in self.memberships.items():
            if pools:
                found[pools[0]].append(node)
        return {name: tuple(nodes) for name, nodes in found.items()}

    def claiming(self, node: str) -> list[str]:
        given = self.nodes[node]
        return [
            name for name, pool in self.pools.items() if _selects(dig(pool, "spec", "nodeSelector"), given)
        ]

    def taking(self, config_labels: Mapping[str, Any]) -> list[str]:
        """The pools that take a MachineConfig with these labels, by name."""
        return sorted(
            name
            for name, pool in self.pools.items()
            if _selects(dig(pool, "spec", "machineConfigSelector"), config_labels)
        )

    def labelled(self, selector: Any) -> list[str]:
        return sorted(name for name, pool in self.pools.items() if _selects(selector, labels(pool)))

    @property
    def converged(self) -> bool:
        return not self.assumed and set(self.pools) == set(_BUILT_IN) and not self.members["worker"]

    def impact(
        self,
        pool: str,
        effect: Effect,
        reason: str,
        *,
        certain: bool = True,
        nodes: Iterable[str] | None = None,
    ) -> Impact:
        """An effect on some of a pool's nodes, by default on all."""
        if self.assumed or (pool not in self.pools and nodes is None):
            why = self.assumed or "the pool is not known"
            return Impact(pool_ref(pool), effect, reason, certain=False, notes=(f"nodes unknown: {why}",))
        hit = tuple(self.members[pool] if nodes is None else nodes)
        notes = []
        if not hit:
            notes.append("the pool has no nodes now")
        elif effect.disruptive:
            spec = mapping(self.pools[pool], "spec")
            at_once = scaled(spec.get("maxUnavailable", 1), len(self.members[pool]))
            notes.append(f"{max(1, at_once)} at a time")
            if spec.get("paused"):
                notes.append("the pool is paused: nodes reboot once it is resumed")
        return Impact(pool_ref(pool or NO_POOL), effect, reason, len(hit), hit, certain, tuple(notes))


def scaled(amount: Any, total: int, *, up: bool = False) -> int:
    """A number, or a percentage of `total`."""
    if isinstance(amount, str) and (percent := re.fullmatch(r"([0-9]+)%", amount)):
        return (int(percent[1]) * total + (99 if up else 0)) // 100
    return amount if isinstance(amount, int) else 1


def custom(pools: Iterable[str]) -> list[str]:
    return [name for name in pools if name not in _BUILT_IN]


def _precedence(pools: list[str]) -> tuple[str, ...]:
    own = custom(pools)
    if len(own) > 1:
        return ()
    return tuple(name for name in ("master", *own, "worker") if name in pools)


def standard_pool(name: str) -> Object:
    """A pool as the installer, or the documented recipe for a custom one, would make it."""
    roles = [name] if name in _BUILT_IN else ["worker", name]
    return {
        "metadata": {"name": name, "labels": {POOL_LABEL + name: "", CONFIG_ROLE: name}},
        "spec": {
            "nodeSelector": {"matchLabels": {NODE_ROLE + name: ""}},
            "machineConfigSelector": {
                "matchExpressions": [{"key": CONFIG_ROLE, "operator": "In", "values": roles}]
            },
        },
    }


def kata_config(state: ClusterState) -> Object | None:
    return next(iter(state.all("KataConfig").values()), None)


def kata_nodes(config: Object | None, topology: Topology) -> frozenset[str]:
    """The workers that a KataConfig selects. A null or empty selector means all of them."""
    if config is None:
        return frozenset()
    wanted = {NODE_ROLE + "worker": ""}
    if dig(config, "spec", "checkNodeEligibility"):
        wanted[KATA_ELIGIBLE] = "true"
    selector = dig(config, "spec", "kataConfigPoolSelector")
    return frozenset(
        node
        for node, given in topology.nodes.items()
        if wanted.items() <= given.items() and selectors.selects(selector, given)
    )


def topologies(transition: Transition) -> tuple[Topology, Topology]:
    """Before and after. Use it through `transition.derived`."""
    unknown = transition.before.unknown
    if why := unknown.get("CoreNode") or unknown.get("MachineConfigPool"):
        imagined = _imagined(transition, why)
        return imagined, imagined
    return topology_of(transition.before), topology_of(transition.after)


def topology_of(state: ClusterState) -> Topology:
    """The live topology, with nodes moved as the Kata operator would move them after an edit."""
    live = state.root.derived(_as_read)
    config = kata_config(state)
    if config == kata_config(state.root) or live.converged:
        return live
    chosen, role = kata_nodes(config, live), NODE_ROLE + KATA_POOL
    nodes = {
        node: {**given, role: ""} if node in chosen else {k: v for k, v in given.items() if k != role}
        for node, given in live.nodes.items()
    }
    return replace(live, pools={KATA_POOL: standard_pool(KATA_POOL), **live.pools}, nodes=nodes)


def _as_read(state: ClusterState) -> Topology:
    return Topology(
        {ref.name: pool for ref, pool in state.all("MachineConfigPool").items()},
        {
            ref.name: labels(node)
            for ref, node in state.all("CoreNode").items()
            if labels(node).get("kubernetes.io/os", "linux") == "linux"
        },
    )


def _imagined(transition: Transition, why: str) -> Topology:
    names = set(_BUILT_IN)
    for state in (transition.before, transition.after):
        for kind in {*transition.kinds, "Tuned"} - {"ConfigMap", "NodePool"}:
            for obj in state.all(kind).values():
                names.update(_MENTION.findall(json.dumps([labels(obj), obj.get("spec")])))
    names.discard("control-plane")
    roles = {
        name: ("master", "control-plane") if name == "master" else ("worker", name) for name in sorted(names)
    }
    return Topology(
        {name: standard_pool(name) for name in roles},
        {name: {NODE_ROLE + role: "" for role in own} for name, own in roles.items()},
        why,
    )
