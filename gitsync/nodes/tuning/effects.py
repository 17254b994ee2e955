"""What Tuned objects do to the nodes of a standalone cluster."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from gitsync.kinds.performance import kind as performance
from gitsync.kinds.performance.pools import config_labels
from gitsync.model.objects import Object, Ref, dig, mappings
from gitsync.model.plan import Effect, Impact
from gitsync.nodes.state import ClusterState, Transition
from gitsync.nodes.topology import ANY_POOL, CONFIG_ROLE, NODE_ROLE, Topology, topologies
from gitsync.nodes.tuning import compare
from gitsync.nodes.tuning.rules import NAMESPACE, Hit, Rule, Site, Term, Tuning, default_tuned, tuning_of
from gitsync.tuned.stock import generated_by


def standalone_tuning(state: ClusterState) -> Tuning:
    """Every Tuned counts, in Git or not, and so does the one that a PerformanceProfile will generate."""
    tuneds = {ref.name: obj for ref, obj in state.all("Tuned").items() if ref.namespace == NAMESPACE}
    tuneds.setdefault("default", default_tuned())
    opaque: set[str] = set()
    for ref, profile in state.all(performance.KIND.name).items():
        name = f"openshift-node-performance-{ref.name}"
        if name not in tuneds:
            opaque |= generated_by(ref.name)
            rule = {
                "profile": name,
                "priority": 20,
                "machineConfigLabels": config_labels(profile),
            }
            tuneds[name] = {"metadata": {"name": name}, "spec": {"recommend": [rule]}}
    return tuning_of(tuneds.values(), opaque, open="Tuned" in state.unknown)


@dataclass(frozen=True)
class Group:
    """Nodes that no rule tells apart, and so share one answer."""

    nodes: list[str]
    pool: str
    site: Site
    contenders: tuple[Hit, ...]


def _mentioned(match: Iterable[Term]) -> Iterator[tuple[str, str | None]]:
    for term in match:
        yield term.label, term.value
        yield from _mentioned(term.nested)


def groups(tuning: Tuning, topology: Topology) -> list[Group]:
    pairs = {pair for rule in tuning.rules for pair in _mentioned(rule.match or ())}
    keys = {key for key, _ in pairs}
    stated = {rule.config_labels for rule in tuning.rules if rule.config_labels}
    takers = {given: set(topology.taking(dict(given))) for given in stated}
    found: dict[Hashable, Group] = {}
    for node, labels in topology.nodes.items():
        pools = topology.memberships[node]
        seen = frozenset((k, v if (k, v) in pairs else None) for k, v in labels.items() if k in keys)
        if (pools, seen) not in found:
            takes = frozenset(given for given, taking in takers.items() if taking.intersection(pools))
            site = Site(labels, not topology.assumed, (NODE_ROLE,), takes)
            found[pools, seen] = Group([], pools[0] if pools else "", site, tuning.contenders(site))
        found[pools, seen].nodes.append(node)
    return list(found.values())


def target_pools(rule: Rule, topology: Topology) -> list[str]:
    """The pools that would take a rule's MachineConfig. With several, the operator writes none."""
    given = dict(rule.config_labels or ())
    pools = topology.taking(given)
    # Imagined custom pools may not exist, and must not hide a reboot of the workers.
    return [given[CONFIG_ROLE]] if topology.assumed and given.get(CONFIG_ROLE) in pools else pools


@dataclass(frozen=True)
class Side:
    tuning: Tuning
    topology: Topology
    groups: list[Group]

    def boots(self) -> dict[str, compare.Boot]:
        rules: dict[str, list[Rule]] = {}
        refused = set()
        for rule in self.tuning.rules:
            if pools := target_pools(rule, self.topology):
                rules.setdefault(pools[0], []).append(rule)
                if len(pools) > 1:
                    refused.add(rule)
        return {
            pool: compare.boot(
                self.tuning,
                own,
                [
                    [
                        hit._replace(for_pool=hit.for_pool and hit.rule not in refused)
                        for hit in group.contenders
                    ]
                    for group in self.groups
                    if group.pool == pool
                ],
            )
            for pool, own in rules.items()
        }


def sides(transition: Transition) -> tuple[Side, Side]:
    def side(state: ClusterState, topology: Topology) -> Side:
        tuning = state.derived(standalone_tuning)
        return Side(tuning, topology, groups(tuning, topology))

    before, after = transition.derived(topologies)
    return side(transition.before, before), side(transition.after, after)


def _transitions(transition: Transition) -> list[tuple[Group, Group, list[str]]]:
    """The nodes that go from one group to another."""
    before, after = transition.derived(sides)
    was = {node: index for index, group in enumerate(before.groups) for node in group.nodes}
    found = []
    for group in after.groups:
        parts: dict[int, list[str]] = {}
        for node in group.nodes:
            parts.setdefault(was[node], []).append(node)
        found += [(before.groups[index], group, nodes) for index, nodes in parts.items()]
    return found


def predict(transition: Transition) -> Iterator[Impact]:
    before, after = transition.derived(sides)
    retuned: dict[tuple[str, compare.Outcome], list[str]] = {}
    for old, new, nodes in transition.derived(_transitions):
        if found := compare.retune(before.tuning, old.contenders, after.tuning, new.contenders):
            retuned.setdefault((new.pool, found), []).extend(nodes)
    for (pool, found), nodes in retuned.items():
        effect = Effect.DEFERRED if found.deferred else Effect.RETUNE
        reason = found.reason + ("; deferred until the next reboot" if found.deferred else "")
        yield after.topology.impact(pool, effect, reason, certain=found.certain, nodes=sorted(nodes))
    waiting = {pool for pool, found in retuned if found.deferred} - {p for p, f in retuned if not f.deferred}
    yield from _reboots(transition, before, after, waiting)
    if outside := compare.beyond_known_rules(before.tuning, after.tuning):
        yield after.topology.impact(ANY_POOL, Effect.REBOOT if outside[0] else Effect.RETUNE, outside[1])


def _deferring(side: Side) -> set[str]:
    return {
        g.pool for g in side.groups if any(hit.rule.deferred in ("always", "update") for hit in g.contenders)
    }


def _reboots(transition: Transition, before: Side, after: Side, deferred: set[str]) -> Iterator[Impact]:
    olds, news = before.boots(), after.boots()
    known = "MachineConfig" not in transition.before.unknown
    released = _deferring(before) - _deferring(after)
    for pool in sorted({*olds, *news}):
        old, new = olds.get(pool, compare.Boot()), news.get(pool, compare.Boot())
        generated = transition.before.get(Ref("MachineConfig", "", f"50-nto-{pool}"))
        stored = None if generated is None else dig(generated, "spec", "kernelArguments") or []
        if stored is not None and pool in released:
            # While it was deferred, the profile's arguments may have gone ahead of those on the nodes.
            old = compare.Boot(ruled=True)
        if not (found := compare.reboot(old, new, stored, known=known)):
            continue
        reason, certain = found.reason, found.certain
        if pool in deferred and new.ruled:
            reason, certain = f"{reason}; only after the nodes next reboot, as the change is deferred", False
        if "Tuned" not in transition.kinds:
            reason, certain = f"{reason}; a Tuned rule now selects other pools", False
        yield after.topology.impact(pool, Effect.REBOOT, reason, certain=certain)


def _defined(tuned: Object) -> Iterator[str]:
    return (str(item.get("name")) for item in mappings(tuned, "spec", "profile"))


def _tokens(transition: Transition) -> dict[str, set[Hashable]]:
    """Edited Tuneds belong together if they decide the same nodes, or one uses a profile of another."""
    edited = {ref.name: transition.versions(ref) for ref, _, _ in transition.pairs("Tuned")}
    names = {name for versions in edited.values() for version in versions for name in _defined(version)}
    names.update(
        name for ref, _, _ in transition.pairs(performance.KIND.name) for name in generated_by(ref.name)
    )
    tokens: dict[str, set[Hashable]] = {name: set() for name in edited}

    def tie(tuned: str, profiles: Iterable[str]) -> None:
        tokens.get(tuned, set()).update(("profile", name) for name in profiles if name in names)

    both = transition.derived(sides)
    for tuning in (side.tuning for side in both):
        for rule in tuning.rules:
            tie(rule.tuned, (name for name, _ in tuning.resolved(rule.profile).chain))
        for name, owners in tuning.owners.items():
            for owner in (owner for owner, _ in owners if owner in edited):
                tie(owner, (link for link, _ in tuning.resolved(name).chain))
    for number, (old, new, _) in enumerate(transition.derived(_transitions)):
        for side, group in zip(both, (old, new), strict=True):
            for hit in group.contenders:
                chain = side.tuning.resolved(hit.rule.profile).chain
                owners = [owner for name, _ in chain for owner in side.tuning.owners.get(name, ())]
                for tuned in (hit.rule.tuned, *(owner for owner, _ in owners)):
                    tokens.get(tuned, set()).add(("nodes", number))
    return tokens


def group_keys(ref: Ref, transition: Transition) -> set[Hashable]:
    return transition.derived(_tokens)[ref.name]
