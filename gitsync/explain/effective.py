"""The effective tuning of a node, a MachineConfigPool or a NodePool, as the node model has it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gitsync.explain import profiles, settings
from gitsync.explain.boot import Boot
from gitsync.explain.sources import Held, Sources
from gitsync.model.desired import Desired
from gitsync.model.explanation import Case, Explanation, Source
from gitsync.model.live import HostedView
from gitsync.model.objects import Object, Ref, dig, mapping
from gitsync.model.words import listed
from gitsync.nodes.hosted import model as hosted_model
from gitsync.nodes.hosted.access import hosted_nodes, view_of
from gitsync.nodes.hosted.pool import releases_of
from gitsync.nodes.releases import Release
from gitsync.nodes.standalone import model as standalone_model
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import NODE_ROLE, pool_ref
from gitsync.nodes.tuning.groups import NodeGroup, grouped
from gitsync.nodes.tuning.rules import NAMESPACE
from gitsync.tuned.stock import PERFORMANCE_PREFIX

# What can be explained, and the prefix that tells it from a namesake. A NodePool has its namespace for that,
# and a hosted node its hosted cluster.
TARGETS = {"CoreNode": "node/", "MachineConfigPool": "mcp/", "NodePool": ""}
_STANDALONE = ("CoreNode", "MachineConfigPool", "Tuned", "MachineConfig", "PerformanceProfile")
_HOSTED = ("ConfigMap", "GeneratedConfig")


def spelling(ref: Ref) -> str:
    return ref.short if ref.namespace else TARGETS[ref.kind] + ref.name


def explain(target: Ref, state: ClusterState, desired: Mapping[Ref, Desired], *, after: bool) -> Explanation:
    """With `after`, `state` is the cluster with a plan's edits. `desired` only gives files and lines."""
    hosted = bool(target.namespace)
    found = (_hosted if hosted else _standalone)(target, state, desired, after)
    unknown = [state.unknown[kind] for kind in (_HOSTED if hosted else _STANDALONE) if kind in state.unknown]
    uncertain = (*(f"{why}, so this may be incomplete" for why in unknown), *found.uncertain)
    return replace(found, uncertain=tuple(dict.fromkeys(uncertain)), after=after)


def _described(
    target: Ref, pool: Ref | None, groups: Sequence[NodeGroup], boot: Boot, performance: Sequence[Held]
) -> Explanation:
    sources, tuning = boot.sources, boot.sources.tuning
    nodes: dict[Case, list[str]] = {}
    for group in groups:
        case = profiles.case_of(group.site, group.host, sources)
        nodes.setdefault(case, []).extend(filter(None, group.nodes))
    winners = dict.fromkeys(hit.rule.profile for group in groups for hit in tuning.contenders(group.site))
    doubts = [doubt for group in groups for doubt in profiles.doubts(tuning, group.site)]

    def source_of(ref: Ref) -> Source:
        holder = next((held.holder for held in performance if ref.kind == "PerformanceProfile"), ref)
        return sources.whole(holder)

    return Explanation(
        target,
        pool,
        tuple(replace(case, nodes=tuple(sorted(names))) for case, names in nodes.items()),
        boot.command_line(),
        (*doubts, *boot.doubts([(name, tuning.resolved(name)) for name in winners])),
        settings=(
            *(value for held in performance for value in settings.profile_settings(held, sources)),
            *settings.generated_settings(boot.config, source_of),
            *settings.sysctl_settings(boot.config, source_of),
        ),
        overridden=tuple(settings.overridden(boot.config, source_of)),
    )


def _stand_in(profile: Held) -> str:
    return f"of the profiles that {profile.holder} generates, only what it decides itself is listed"


def _hosted(target: Ref, state: ClusterState, desired: Mapping[Ref, Desired], after: bool) -> Explanation:
    pool = target if target.kind == "NodePool" else hosted_nodes(state)[target]
    model = hosted_model.model_of(pool, state, Release(releases_of(state.get(pool), state)[-1]))
    groups = model.tuned.groups
    if target != pool:
        groups = [replace(group, nodes=[target.name]) for group in groups if target.name in group.nodes]
    content, performance = model.content, [Held(*pair) for pair in model.content.profiles[:1]]
    sources = Sources(
        desired, model.tuned.tuning, {name: Held(*pair) for name, pair in content.tuneds.items()}, performance
    )
    boot = Boot(model.config, [model.arguments] if model.arguments else [], model.target, sources)
    found = _described(target, pool, groups, boot, performance)
    unread = (
        f"ConfigMap {listed(sorted(names))} in spec.{name} is missing or broken: the pool may have more"
        for name, names in content.unread.items()
        if names
    )
    view = view_of(pool, state) or HostedView()
    seen = [view.problem] if view.problem else () if after else _lagging(found.cases, view.objects.get)
    return replace(found, uncertain=(*unread, *found.uncertain, *map(_stand_in, performance), *seen))


def _newest_model(state: ClusterState) -> standalone_model.StandaloneModel:
    return standalone_model.model_of(state, Release(state.versions.standalone[-1]))


def _standalone(target: Ref, state: ClusterState, desired: Mapping[Ref, Desired], after: bool) -> Explanation:
    model = state.derived(_newest_model)
    topology, uncertain = model.topology, []
    if target.kind == "MachineConfigPool":
        pool, nodes = target.name, {*topology.members[target.name]} or {""}
        if "" in nodes:
            given = {NODE_ROLE + "worker": ""} if pool != "master" else {}
            given |= mapping(topology.pools[pool], "spec", "nodeSelector", "matchLabels")
            topology = replace(topology, nodes={**topology.nodes, "": given})
            model = standalone_model.model_of(state, model.release, topology)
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

    # The operator's own text says more than the model's stand-in, for as long as it is up to date.
    kept = [ref for ref in model.profiles if state.get(ref) is state.root.get(ref)]
    tuning = model.tuned.tuning.including(standalone_model.live_texts(state, kept))
    groups = [
        replace(g, nodes=sorted(own)) for g in grouped(tuning, topology).groups if (own := nodes & {*g.nodes})
    ]
    tuneds = {ref.name: Held(obj, ref) for ref, obj in state.all("Tuned").items()}
    performance = [Held(each.profile, ref) for ref, each in model.profiles.items() if each.pool == pool]
    for ref in model.profiles.keys() - set(kept):
        tuneds.pop(PERFORMANCE_PREFIX + ref.name, None)
    uncertain += [_stand_in(held) for held in performance if PERFORMANCE_PREFIX + held.name not in tuneds]
    sources = Sources(
        desired, tuning, tuneds, [Held(each.profile, ref) for ref, each in model.profiles.items()]
    )
    boot = Boot(model.config(pool), list(model.arguments.values()), model.targets.get(pool), sources)
    found = _described(target, pool_ref(pool) if pool else None, groups, boot, performance)
    return replace(
        found, uncertain=(*uncertain, *found.uncertain, *(() if after else _lagging(found.cases, state.get)))
    )


def _lagging(cases: Iterable[Case], get: Callable[[Ref], Object | None]) -> Iterator[str]:
    """Each node's Profile says what it runs."""
    for case in cases:
        expected = [None, "", *(each.name for each in (case.profile, *case.alternatives) if each)]
        reporting: dict[str, list[str]] = {}
        for node in case.nodes:
            reported = dig(get(Ref("Profile", NAMESPACE, node)), "status", "tunedProfile")
            if reported not in expected:
                reporting.setdefault(reported, []).append(node)
        yield from (f"the profile {name} is still reported by {listed(on)}" for name, on in reporting.items())
