"""Nodes that no recommend rule tells apart, and so share one answer."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from gitsync.nodes.topology import CONFIG_ROLE, NODE_ROLE, Topology
from gitsync.nodes.tuning.rules import Hit, Rule, Site, Term, Tuning
from gitsync.tuned.host import UNKNOWN_HOST, Host


@dataclass(frozen=True, eq=False)
class NodeGroup:
    """Nodes that are tuned alike.

    `contenders` are the rules that may win on its nodes. The nodes of a hosted pool may have no names.
    """

    nodes: list[str]
    pool: str
    site: Site
    host: Host
    contenders: tuple[Hit, ...]


@dataclass(frozen=True)
class TunedNodes:
    """The Tuneds that compete for some nodes, and those nodes in groups."""

    tuning: Tuning
    groups: list[NodeGroup]

    @cached_property
    def by_pool(self) -> Mapping[str, list[NodeGroup]]:
        found: dict[str, list[NodeGroup]] = {}
        for group in self.groups:
            found.setdefault(group.pool, []).append(group)
        return found


def _mentioned(match: Iterable[Term]) -> Iterator[tuple[str, str | None]]:
    for term in match:
        yield term.label, term.value
        yield from _mentioned(term.nested)


def grouped(tuning: Tuning, topology: Topology, *, hosted: bool = False) -> TunedNodes:
    pairs = {pair for rule in tuning.rules for pair in _mentioned(rule.match or ())}
    keys = {key for key, _ in pairs}
    stated = {rule.config_labels for rule in tuning.rules if rule.config_labels}
    takers = {given: set(topology.taking(dict(given))) for given in stated}
    takes = {
        pools: frozenset(given for given, taking in takers.items() if taking.intersection(pools))
        for pools in set(topology.memberships.values())
    }
    found: dict[Hashable, NodeGroup] = {}
    for node, labels in topology.nodes.items():
        pools, host = topology.memberships[node], topology.hosts.get(node, UNKNOWN_HOST)
        seen = frozenset((k, v if (k, v) in pairs else None) for k, v in labels.items() if k in keys)
        if (key := (pools, seen, host)) not in found:
            site = Site(labels, not topology.assumed, (NODE_ROLE,), None if hosted else takes[pools])
            found[key] = NodeGroup([], pools[0] if pools else "", site, host, tuning.contenders(site))
        found[key].nodes.append(node)
    return TunedNodes(tuning, list(found.values()))


def target_pools(rule: Rule, topology: Topology) -> list[str]:
    """The pools that would take a rule's MachineConfig. With several, the operator writes none."""
    given = dict(rule.config_labels or ())
    pools = topology.taking(given) if given else []
    # Imagined custom pools may not exist, and must not hide a reboot of the workers.
    return [given[CONFIG_ROLE]] if topology.assumed and given.get(CONFIG_ROLE) in pools else pools
