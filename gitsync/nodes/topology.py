"""Which nodes a standalone cluster has, and which MachineConfigPool each follows.

The rules are those of machine-config-operator's pkg/helpers/helpers.go.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gitsync.model import selectors
from gitsync.model.objects import Object, Ref, dig, labels, mapping
from gitsync.model.plan import Effect, Impact
from gitsync.nodes.state import ClusterState
from gitsync.tuned.host import Host

NODE_ROLE = "node-role.kubernetes.io/"
CONFIG_ROLE = "machineconfiguration.openshift.io/role"
POOL_LABEL_PREFIX = "pools.operator.machineconfiguration.openshift.io/"
NO_POOL = "(none)"
ANY_POOL = "*"
BUILT_IN = ("master", "worker")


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
        return not self.assumed and set(self.pools) == set(BUILT_IN) and not self.members["worker"]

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
    return [name for name in pools if name not in BUILT_IN]


def _precedence(pools: list[str]) -> tuple[str, ...]:
    own = custom(pools)
    if len(own) > 1:
        return ()
    first = next((name for name in ("master", *own, "worker") if name in pools), None)
    # The Node Tuning Operator counts a node among the workers too, but only if it has a custom role.
    return (first, "worker") if first and own and "worker" in pools else (first,) if first else ()


def standard_pool(name: str) -> Object:
    """A pool as the installer, or the documented recipe for a custom one, would make it."""
    roles = [name] if name in BUILT_IN else ["worker", name]
    return {
        "metadata": {"name": name, "labels": {POOL_LABEL_PREFIX + name: "", CONFIG_ROLE: name}},
        "spec": {
            "nodeSelector": {"matchLabels": {NODE_ROLE + name: ""}},
            "machineConfigSelector": {
                "matchExpressions": [{"key": CONFIG_ROLE, "operator": "In", "values": roles}]
            },
        },
    }


def pools_in(state: ClusterState) -> dict[str, Object]:
    return {ref.name: pool for ref, pool in state.all("MachineConfigPool").items()}
