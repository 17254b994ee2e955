"""The effective tuning of a node, a MachineConfigPool or a NodePool."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from gitsync.explain import boot, profiles
from gitsync.explain.boot import Generated
from gitsync.explain.sources import Held, Sources
from gitsync.model.desired import Desired
from gitsync.model.explanation import Case, Explanation
from gitsync.model.objects import Ref, dig, labels, mapping
from gitsync.model.words import listed
from gitsync.nodes.hosted.content import content_of
from gitsync.nodes.hosted.effects import boot_of, generated_config
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import NODE_ROLE, Topology, pool_ref, topology_of
from gitsync.nodes.tuning import compare
from gitsync.nodes.tuning.effects import Side, groups, standalone_tuning
from gitsync.nodes.tuning.rules import NAMESPACE, Site

# What can be explained, and the prefix that tells it from a namesake. A NodePool has its namespace for that.
TARGETS = {"CoreNode": "node/", "MachineConfigPool": "mcp/", "NodePool": ""}
_STANDALONE = ("CoreNode", "MachineConfigPool", "Tuned", "MachineConfig", "PerformanceProfile")
_HOSTED = ("ConfigMap", "GeneratedConfig")


def spelling(ref: Ref) -> str:
    return TARGETS[ref.kind] + ref.short


def explain(target: Ref, state: ClusterState, desired: Mapping[Ref, Desired], *, after: bool) -> Explanation:
    """With `after`, `state` is the cluster with a plan's edits. `desired` only gives files and lines."""
    hosted = target.kind == "NodePool"
    found = (_hosted if hosted else _standalone)(target, state, desired, after)
    unknown = [state.unknown[kind] for kind in (_HOSTED if hosted else _STANDALONE) if kind in state.unknown]
    uncertain = (*(f"{why}, so this may be incomplete" for why in unknown), *found.uncertain)
    return replace(found, uncertain=tuple(dict.fromkeys(uncertain)), after=after)


def _cases(sites: Iterable[tuple[list[str], Site]], sources: Sources) -> tuple[Case, ...]:
    nodes: dict[Case, list[str]] = {}
    for names, site in sites:
        nodes.setdefault(profiles.case_of((), site, sources), []).extend(names)
    return tuple(replace(case, nodes=tuple(sorted(names))) for case, names in nodes.items())


def _doubts(sites: list[Site], generated: Generated, sources: Sources) -> Iterator[str]:
    tuning = sources.tuning
    for site in sites:
        yield from profiles.doubts(tuning, site)
    names = dict.fromkeys(hit.rule.profile for site in sites for hit in tuning.contenders(site))
    yield from boot.doubts(generated, [(name, tuning.resolved(name)) for name in names])


def _hosted(target: Ref, state: ClusterState, desired: Mapping[Ref, Desired], after: bool) -> Explanation:
    content = content_of(target, state.get(target) or {}, state)
    tuning, site, holder = content.tuning, content.site, generated_config(content)
    sources = Sources(desired, tuning, {name: Held(*pair) for name, pair in content.tuneds.items()})
    stored = dig(state.get(holder), "kernelArguments")
    generated = Generated(target.name, holder._replace(kind="ConfigMap"), boot_of(content), stored, after)
    configs = [Held(*pair) for pair in content.configs if pair[0].get("kind") == "MachineConfig"]
    uncertain = [
        f"ConfigMap {listed(sorted(names))} in spec.{name} is missing or broken: the pool may have more"
        for name, names in content.unread.items()
        if names
    ]
    return Explanation(
        target,
        target,
        _cases([([], site)], sources),
        boot.command_line(generated, configs, sources, hosted=True),
        (*uncertain, *_doubts([site], generated, sources)),
    )


def _with_a_node(topology: Topology, pool: str) -> Topology:
    """For an empty pool: a node without a name, with no labels but those that it takes to join."""
    given = {NODE_ROLE + "worker": ""} if pool != "master" else {}
    given |= mapping(topology.pools[pool], "spec", "nodeSelector", "matchLabels")
    return replace(topology, nodes={**topology.nodes, "": given})


def _standalone(target: Ref, state: ClusterState, desired: Mapping[Ref, Desired], after: bool) -> Explanation:
    tuning, topology, uncertain = standalone_tuning(state), topology_of(state), []
    if target.kind == "MachineConfigPool":
        pool, nodes = target.name, {*topology.members[target.name]} or {""}
        if "" in nodes:
            topology = _with_a_node(topology, pool)
            uncertain.append(
                "the pool has no nodes: this is for one with only the labels that it takes to join"
            )
    elif target.name in topology.nodes:
        pool, nodes = next(iter(topology.memberships[target.name]), ""), {target.name}
        if not pool:
            claiming = listed(topology.claiming(target.name)) or "none"
            uncertain.append(
                f"the node follows no pool and gets no machine config; pools that select it: {claiming}"
            )
    else:
        return Explanation(target, None, (), (), ("the operators tune only Linux nodes",))
    side = Side(tuning, topology, groups(tuning, topology))
    sites = [(sorted(own - {""}), g.site) for g in side.groups if (own := nodes.intersection(g.nodes))]
    sources = Sources(desired, tuning, {ref.name: Held(obj, ref) for ref, obj in state.all("Tuned").items()})
    holder = Ref("MachineConfig", "", f"50-nto-{pool}")
    live = state.get(holder)
    stored = None if live is None else dig(live, "spec", "kernelArguments") or []
    generated = Generated(pool, holder, side.boots().get(pool, compare.Boot()), stored, after)
    configs = [
        Held(obj, ref)
        for ref, obj in state.all("MachineConfig").items()
        if ref != holder and pool in topology.taking(labels(obj))
    ]
    cases = _cases(sites, sources)
    uncertain += _doubts([site for _, site in sites], generated, sources)
    uncertain += _regenerated(state) if after else _lagging(cases, state)
    arguments = boot.command_line(generated, configs, sources, hosted=False)
    return Explanation(target, pool_ref(pool) if pool else None, cases, arguments, tuple(uncertain))


def _regenerated(state: ClusterState) -> Iterator[str]:
    for ref, old in state.root.all("PerformanceProfile").items():
        if dig(state.get(ref), "spec") != old.get("spec"):
            yield f"the plan changes {ref}; what the operator generated from it is shown as it is now"


def _lagging(cases: Iterable[Case], state: ClusterState) -> Iterator[str]:
    """Each node's Profile says what it runs."""
    for case in cases:
        expected = [None, "", *(each.name for each in (case.profile, *case.alternatives) if each)]
        reporting: dict[str, list[str]] = {}
        for node in case.nodes:
            reported = dig(state.get(Ref("Profile", NAMESPACE, node)), "status", "tunedProfile")
            if reported not in expected:
                reporting.setdefault(reported, []).append(node)
        yield from (f"the profile {name} is still reported by {listed(on)}" for name, on in reporting.items())
