"""Which nodes a standalone cluster has, and which MachineConfigPool each follows.

The rules are those of machine-config-operator's pkg/helpers/helpers.go, and for Kata those of
sandboxed-containers-operator's controllers/openshift_controller.go.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gitsync.model import selectors
from gitsync.model.objects import Object, Ref, dig, fingerprint, labels, mapping, mappings
from gitsync.model.plan import Effect, Impact
from gitsync.nodes.state import ClusterState, Transition
from gitsync.tuned.host import Host

NODE_ROLE = "node-role.kubernetes.io/"
CONFIG_ROLE = "machineconfiguration.openshift.io/role"
POOL_LABEL = "pools.operator.machineconfiguration.openshift.io/"
KATA_POOL = "kata-oc"
NO_POOL = "(none)"
ANY_POOL = "*"
KATA_ELIGIBLE = "feature.node.kubernetes.io/runtime.kata"
_VENDOR = "feature.node.kubernetes.io/cpu-model.vendor_id"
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
    """Pools, and each node's labels. `assumed` says why they are not known: each pool then has one node."""

    pools: Mapping[str, Object]
    nodes: Mapping[str, Mapping[str, str]]
    assumed: str | None = None
    hosts: Mapping[str, Host] = field(default_factory=dict)
    foreign: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # nodes that do not run Linux
    _answers: dict[str, list[str]] = field(default_factory=dict, init=False, compare=False)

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
        given = self.nodes[node] if node in self.nodes else self.foreign[node]
        return [
            name for name, pool in self.pools.items() if _selects(dig(pool, "spec", "nodeSelector"), given)
        ]

    def taking(self, config_labels: Mapping[str, Any]) -> list[str]:
        """The pools that take a MachineConfig with these labels, by name."""
        if (key := f"taking {config_labels}") not in self._answers:
            self._answers[key] = sorted(
                name
                for name, pool in self.pools.items()
                if _selects(dig(pool, "spec", "machineConfigSelector"), config_labels)
            )
        return self._answers[key]

    def labelled(self, selector: Any) -> list[str]:
        if (key := f"labelled {selector}") not in self._answers:
            self._answers[key] = sorted(
                n for n, pool in self.pools.items() if _selects(selector, labels(pool))
            )
        return self._answers[key]

    def foreign_members(self, pool: str) -> list[str]:
        return [node for node in self.foreign if _precedence(self.claiming(node))[:1] == (pool,)]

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
            pool = ANY_POOL if pool.startswith(ANY_POOL) else pool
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
    first = next((name for name in ("master", *own, "worker") if name in pools), None)
    # The Node Tuning Operator counts a node among the workers too, but only if it has a custom role.
    return (first, "worker") if first and own and "worker" in pools else (first,) if first else ()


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


def selection(selector: Any) -> Object:
    """A selector without its empty parts, which mean nothing."""
    found = {key: part for key, part in mapping(selector).items() if part}
    if terms := mappings(found, "matchExpressions"):
        found["matchExpressions"] = [{key: part for key, part in term.items() if part} for term in terms]
    return found


def node_choice(obj: Object | None) -> object:
    """All by which a KataConfig chooses its nodes."""
    spec = mapping(obj, "spec")
    return obj and (selection(spec.get("kataConfigPoolSelector")), bool(spec.get("checkNodeEligibility")))


def topologies(transition: Transition) -> tuple[Topology, Topology]:
    """Before and after. Use it through `transition.derived`."""
    unknown = transition.before.unknown
    if why := unknown.get("CoreNode") or unknown.get("MachineConfigPool"):
        imagined = _imagined(transition, why)
        return imagined, imagined
    return topology_of(transition.before), topology_of(transition.after)


def topology_of(state: ClusterState) -> Topology:
    return state.derived(_with_kata)


def _kata_stalled(config: Object | None, topology: Topology) -> bool:
    """With the eligibility check on and no eligible node, the operator waits and moves nothing."""
    checks = dig(config, "spec", "checkNodeEligibility") and not dig(config, "spec", "enablePeerPods")
    return bool(checks) and not any(given.get(KATA_ELIGIBLE) == "true" for given in topology.nodes.values())


def kata_in_force(state: ClusterState) -> Object | None:
    """The KataConfig that the operator last acted on."""
    config = kata_config(state)
    if "CoreNode" in state.unknown or not _kata_stalled(config, state.root.derived(_as_read)):
        return config
    return kata_in_force(state.parent) if state.parent else None


def _with_kata(state: ClusterState) -> Topology:
    """With the nodes moved as the Kata operator moves them."""
    if state.parent and {ref.kind for ref in state.edits}.isdisjoint(("KataConfig", "MachineConfigPool")):
        return topology_of(state.parent)
    live = replace(state.root.derived(_as_read), pools=_pools(state))
    config = kata_in_force(state)
    if config is None or live.converged:
        return live
    chosen, role = kata_nodes(config, live), NODE_ROLE + KATA_POOL
    nodes = {
        node: {**given, role: ""} if node in chosen else {k: v for k, v in given.items() if k != role}
        for node, given in live.nodes.items()
    }
    return replace(live, pools={KATA_POOL: standard_pool(KATA_POOL), **live.pools}, nodes=nodes)


def _pools(state: ClusterState) -> dict[str, Object]:
    return {ref.name: pool for ref, pool in state.all("MachineConfigPool").items()}


def host_of(node: Object) -> Host:
    vendor = str(labels(node).get(_VENDOR, "")).lower() or None
    architecture = dig(node, "status", "nodeInfo", "architecture") or labels(node).get("kubernetes.io/arch")
    return Host(architecture, vendor, dig(node, "spec", "provider"))


def _as_read(state: ClusterState) -> Topology:
    nodes = {ref.name: node for ref, node in state.all("CoreNode").items()}
    linux = {n: node for n, node in nodes.items() if labels(node).get("kubernetes.io/os", "linux") == "linux"}
    return Topology(
        _pools(state),
        {name: labels(node) for name, node in linux.items()},
        hosts={name: host_of(node) for name, node in linux.items()},
        foreign={name: labels(node) for name, node in nodes.items() if name not in linux},
    )


def _filled_in(name: str, stated: Object | None) -> Object:
    """The standard pool, with the labels and the choice of configs that are known of the real one."""
    pool = standard_pool(name)
    pool["metadata"]["labels"] |= labels(stated)
    if selector := dig(stated, "spec", "machineConfigSelector"):
        pool["spec"]["machineConfigSelector"] = selector
    return pool


def _imagined(transition: Transition, why: str) -> Topology:
    """A pool for each role that an object names, and a nameless one for each other label that it goes by."""
    objects = [
        (kind, obj)
        for state in (transition.before, transition.after)
        for kind in sorted({*transition.kinds, "Tuned"} - {"ConfigMap", "NodePool"})
        for obj in state.all(kind).values()
    ]
    names = {
        name for _, obj in objects for name in _MENTION.findall(json.dumps([labels(obj), obj.get("spec")]))
    }
    names |= {*_BUILT_IN, *([KATA_POOL] if "KataConfig" in transition.kinds else ())}
    stated = _pools(transition.after)
    names = names - {"control-plane"} | stated.keys()
    named = Topology({name: _filled_in(name, stated.get(name)) for name in sorted(names)}, {})
    pools = dict(named.pools)
    for kind, obj in objects:
        selector = dig(obj, "spec", "machineConfigPoolSelector") if kind.endswith("Config") else None
        rules = [mapping(rule, "machineConfigLabels") for rule in mappings(obj, "spec", "recommend")]
        for given in (
            [labels(obj)] if kind == "MachineConfig" else [*rules, mapping(obj, "spec", "machineConfigLabel")]
        ):
            if given and not named.taking(given):
                name = ANY_POOL + fingerprint(given)
                pool = pools[name] = standard_pool(name)
                pool["spec"]["machineConfigSelector"] = {"matchLabels": given}
        if selectors.keys(selector) and not named.labelled(selector):
            name = ANY_POOL + fingerprint(selector)
            pool = pools[name] = standard_pool(name)
            pool["metadata"]["labels"] = selectors.example(selector)
    roles = {name: ("master", "control-plane") if name == "master" else ("worker", name) for name in pools}
    return Topology(pools, {name: {NODE_ROLE + role: "" for role in own} for name, own in roles.items()}, why)
