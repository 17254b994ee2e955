"""A standalone cluster once its operators have come to rest: generate, then merge.

`observed` builds the model of a live cluster, and `advanced` the one that follows from it after some edits.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from gitsync.model.objects import Object, Ref, annotations, dig, mapping, mappings
from gitsync.model.words import listed
from gitsync.nodes import latency
from gitsync.nodes.machine import controllers
from gitsync.nodes.machine.config import ConfigPart, PoolConfig, pool_config, stated_part
from gitsync.nodes.machine.controllers import GENERATED_NAME, SUFFIXES, Controllers, PoolSettings
from gitsync.nodes.performance import components
from gitsync.nodes.performance.components import Components
from gitsync.nodes.performance.machine import NOTE
from gitsync.nodes.placement import topology_of
from gitsync.nodes.releases import PROFILE_SETS_CGROUP_V1, Release
from gitsync.nodes.standalone.kata import EXTENSION, kata_parts
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import Topology
from gitsync.nodes.tuning import arguments
from gitsync.nodes.tuning.arguments import Readiness, Target, TunedArguments
from gitsync.nodes.tuning.groups import TunedNodes, grouped, target_pools
from gitsync.nodes.tuning.operand import Retuning, retunings
from gitsync.nodes.tuning.rules import NAMESPACE, Rule, default_tuned, tuning_of
from gitsync.tuned.stock import PERFORMANCE_PREFIX, generated_by

ARGUMENTS_PREFIX = "50-nto-"
TUNING_KINDS = frozenset({"Tuned", "PerformanceProfile", "KataConfig", "MachineConfigPool"})
KINDS = TUNING_KINDS | {"MachineConfig", "Node", *SUFFIXES}
# What the model reads of a cluster.
READS = (
    *sorted(KINDS),
    "CoreNode",
    "ClusterVersion",
    "MachineConfiguration",
    "MachineOSConfig",
    "KataFeatureGates",
)
_NO_POOL = Readiness("it has no pool")


@dataclass(frozen=True)
class StandaloneModel:
    """One state of a cluster, with all that its operators have generated in it."""

    state: ClusterState
    release: Release
    topology: Topology
    profiles: Mapping[Ref, Components]
    tuned: TunedNodes
    arguments: Mapping[str, TunedArguments]  # by the pool in the name of its MachineConfig
    controllers: Controllers
    kata: list[ConfigPart]
    # What the step to this state did.
    retunings: list[Retuning] = field(default_factory=list)
    postponed: frozenset[str] = frozenset()

    @cached_property
    def _by_pool(self) -> Mapping[str, list[ConfigPart]]:
        """All but TuneD's arguments."""
        replaced = {
            EXTENSION,
            *(f"50-performance-{ref.name}" for ref in self.state.root.all("PerformanceProfile")),
        }
        stated = (
            part
            for name, part in stated_parts(self.state).items()
            if not (name in replaced or name.startswith(ARGUMENTS_PREFIX) or GENERATED_NAME.fullmatch(name))
        )
        generated = (found.part for found in self.profiles.values() if found.part)
        found: dict[str, list[ConfigPart]] = {}
        for part in (*stated, *generated, *self.controllers.all_parts(), *self.kata):
            for pool in self.topology.taking(part.labels):
                found.setdefault(pool, []).append(part)
        return found

    @cached_property
    def _configs(self) -> dict[str, PoolConfig]:
        return {}

    def config(self, pool: str) -> PoolConfig:
        if pool not in self._configs:
            self._configs[pool] = self.config_with(pool, self.arguments.values())
        return self._configs[pool]

    def config_with(self, pool: str, tuned: Iterable[TunedArguments]) -> PoolConfig:
        own = (each.part for each in tuned if pool in self.topology.taking(each.labels))
        return pool_config((*self._by_pool.get(pool, ()), *own), self.release)

    @cached_property
    def targets(self) -> Mapping[str, Target]:
        return _targets(self.tuned, self.topology)


def _stated_parts(state: ClusterState) -> dict[str, ConfigPart]:
    known = stated_parts(state.parent) if state.parent else {}
    return {
        ref.name: part
        if (part := known.get(ref.name)) and part.manifest is obj
        else stated_part(obj, ref, ref.name)
        for ref, obj in state.all("MachineConfig").items()
        if not ref.name.startswith("rendered-")
    }


def stated_parts(state: ClusterState) -> Mapping[str, ConfigPart]:
    """The MachineConfigs as they are in the cluster. One that an edit leaves alone stays the same part."""
    return state.derived(_stated_parts)


def _tuned_nodes(
    state: ClusterState, topology: Topology, profiles: Mapping[Ref, Components], release: Release
) -> TunedNodes:
    """Every Tuned counts, in Git or not. Those of PerformanceProfiles are the model's own."""
    generated = {PERFORMANCE_PREFIX + ref.name for ref in (*profiles, *state.root.all("PerformanceProfile"))}
    tuneds = {
        ref.name: obj
        for ref, obj in state.all("Tuned").items()
        if ref.namespace == NAMESPACE and ref.name not in generated
    }
    tuneds.setdefault("default", default_tuned())
    own = (found.tuned for found in profiles.values() if found.tuned)
    return grouped(tuning_of((*tuneds.values(), *own), open="Tuned" in state.unknown).on(release), topology)


def _target(pool: str, rules: list[Rule], tuned: TunedNodes, topology: Topology) -> Target:
    name, foreign = ARGUMENTS_PREFIX + pool, topology.foreign_members(pool)
    writing = frozenset(rule for rule in rules if len(target_pools(rule, topology)) == 1)
    blocked = f"{listed(foreign)} never reports kernel arguments, as it does not run Linux" if foreign else ""
    groups = tuned.by_pool.get(pool, [])
    return Target(Ref("MachineConfig", "", name), name, tuned.tuning, groups, rules, writing, blocked)


def _targets(tuned: TunedNodes, topology: Topology) -> dict[str, Target]:
    """The generated MachineConfig of a rule is named after the first of the pools that take its labels."""
    rules: dict[str, list[Rule]] = {}
    for rule in tuned.tuning.rules:
        for pool in target_pools(rule, topology)[:1]:
            rules.setdefault(pool, []).append(rule)
    return {pool: _target(pool, own, tuned, topology) for pool, own in rules.items()}


def _pool_settings(state: ClusterState, profiles: Mapping[Ref, Components]) -> dict[Ref, PoolSettings]:
    found = {ref: PoolSettings.of(ref, obj) for kind in SUFFIXES for ref, obj in state.all(kind).items()}
    for ref in (*state.root.all("PerformanceProfile"), *profiles):
        found.pop(generated := Ref("KubeletConfig", "", f"performance-{ref.name}"), None)
        if ref in profiles and (kubelet := profiles[ref].kubelet):
            found[generated] = kubelet
    return found


def _node_config(
    state: ClusterState, profiles: Mapping[Ref, Components], release: Release
) -> tuple[Object, Ref]:
    """The Node config as the operators leave it, and what last had a say in it."""
    config = state.get(latency.CONFIG) or {}
    for ref, found in profiles.items():
        sets_it = found.tuned and annotations(found.profile).get(f"{NOTE}ignore-cgroups-version") != "true"
        if sets_it and controllers.cgroup_mode(config) != "v1" and release.has(PROFILE_SETS_CGROUP_V1):
            return {"spec": {**mapping(config, "spec"), "cgroupMode": "v1"}}, ref
    return config, latency.CONFIG


def live_texts(state: ClusterState, profiles: Iterable[Ref]) -> dict[str, str]:
    """The operator's own text of the profiles that it generated."""
    tuneds = (state.get(Ref("Tuned", NAMESPACE, PERFORMANCE_PREFIX + ref.name)) for ref in profiles)
    items = (item for tuned in tuneds for item in mappings(tuned, "spec", "profile"))
    return {str(item.get("name")): str(item.get("data")) for item in items}


def observed(state: ClusterState, topology: Topology, release: Release) -> StandaloneModel:
    live, readable = stated_parts(state), "MachineConfig" not in state.unknown
    written = {n.removeprefix(ARGUMENTS_PREFIX): p for n, p in live.items() if n.startswith(ARGUMENTS_PREFIX)}

    def rendered(found: Components) -> bool:
        has_arguments = found.pool in written if found.pool else bool(written)
        return not readable or has_arguments or f"50-performance-{found.name}" in live

    profiles = {}
    for ref, profile in state.all("PerformanceProfile").items():
        asked = components.wanted(ref, profile, topology, release, hosted=False)
        generated = state.get(Ref("Tuned", NAMESPACE, PERFORMANCE_PREFIX + ref.name))
        profiles[ref] = components.observed_tuned(asked, generated, rendered=rendered(asked))
    tuned = _tuned_nodes(state, topology, profiles, release)
    targets, texts = _targets(tuned, topology), live_texts(state, profiles)
    actual = tuned.tuning.including(texts) if texts else None
    held: dict[str, TunedArguments] = {}
    for pool in {*targets, *written}:
        part = written.get(pool)
        found = arguments.observed(
            targets.get(pool) or _target(pool, [], tuned, topology),
            release,
            part.arguments if part else None,
            part.labels if part else None,
            readable=readable,
            lagging=any(each.stalled and each.pool in (pool, None) for each in profiles.values()),
            live_texts=actual,
        )
        held |= {pool: found} if found else {}
    for ref, each in profiles.items():
        readiness = arguments.reported(targets[each.pool]).readiness if each.pool in targets else _NO_POOL
        profiles[ref] = components.observed_config(each, readiness, release, rendered=rendered(each))
    generating = controllers.observed(
        topology,
        release,
        _node_config(state, profiles, release)[0],
        _pool_settings(state, profiles),
        {ref: obj for kind in SUFFIXES for ref, obj in state.all(kind).items()},
        {name: part for name, part in live.items() if GENERATED_NAME.fullmatch(name)},
    )
    kata = kata_parts(state, topology)
    return StandaloneModel(state, release, topology, profiles, tuned, held, generating, kata)


def _retuned(before: StandaloneModel, state: ClusterState, topology: Topology) -> StandaloneModel:
    """The Node Tuning Operator's part of a step."""
    release, profiles = before.release, {}
    for ref, profile in state.all("PerformanceProfile").items():
        asked = components.wanted(ref, profile, topology, release, hosted=False)
        profiles[ref] = components.next_tuned(before.profiles.get(ref), asked)
    tuned = _tuned_nodes(state, topology, profiles, release)
    resumed = {
        name
        for ref, old in before.profiles.items()
        if old.stalled and ref in profiles and not profiles[ref].stalled
        for name in generated_by(ref.name)
    }
    nodes = retunings(before.tuned, tuned, release, resumed)
    by_pool: dict[str, list[Retuning]] = {}
    for each in nodes:
        by_pool.setdefault(each.after.pool, []).append(each)
    steps = {
        pool: arguments.advanced(
            before.arguments.get(pool),
            before.targets.get(pool) or _target(pool, [], before.tuned, before.topology),
            target,
            by_pool.get(pool, ()),
        )
        for pool, target in _targets(tuned, topology).items()
    }
    for ref, found in profiles.items():
        readiness = steps[found.pool].readiness if found.pool in steps else _NO_POOL
        profiles[ref] = components.next_config(before.profiles.get(ref), found, readiness, release)
    held = {pool: step.arguments for pool, step in steps.items() if step.arguments}
    postponed = frozenset(pool for pool, step in steps.items() if step.postponed)
    return replace(
        before, profiles=profiles, tuned=tuned, arguments=held, retunings=nodes, postponed=postponed
    )


def advanced(before: StandaloneModel, state: ClusterState, topology: Topology) -> StandaloneModel:
    kinds = {ref.kind for ref in state.edits}
    after = replace(before, retunings=[], postponed=frozenset())
    after = _retuned(before, state, topology) if kinds & TUNING_KINDS else after
    config, source = _node_config(state, after.profiles, before.release)
    if (
        dig(before.controllers.node_config, "spec", "cgroupMode") == "v1"
        and latency.CONFIG not in state.edits
    ):
        # Nothing switches it back when the profile goes.
        config = before.controllers.node_config
    settings = _pool_settings(state, after.profiles)
    generating = controllers.advanced(before.controllers, topology, config, source, settings)
    kata = kata_parts(state, topology) if "KataConfig" in kinds else before.kata
    return replace(after, state=state, topology=topology, controllers=generating, kata=kata)


def model_of(state: ClusterState, release: Release, imagined: Topology | None = None) -> StandaloneModel:
    """`imagined` takes the place of a topology that cannot be read."""
    topology = imagined or topology_of(state)
    if state.parent is None:
        return observed(state, topology, release)
    return advanced(model_of(state.parent, release, imagined), state, topology)
