"""A NodePool once HyperShift and the hosted cluster's operator have come to rest: generate, then merge.

To the machine config server, a hosted pool is the pool `worker` of a cluster of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from gitsync.model.objects import Object, Ref, conditions, dig, labels, mapping
from gitsync.nodes.hosted.access import NODE_POOL_LABEL
from gitsync.nodes.hosted.content import Content, content_of, named
from gitsync.nodes.hosted.documents import REGISTRY_KINDS
from gitsync.nodes.hosted.pool import generated_config
from gitsync.nodes.machine import controllers
from gitsync.nodes.machine.config import (
    ConfigPart,
    Generated,
    PoolConfig,
    generated_ignition,
    pool_config,
    stated_part,
)
from gitsync.nodes.machine.controllers import SUFFIXES, PoolSettings
from gitsync.nodes.machine.policy import REGISTRIES, SIGNATURE_POLICY
from gitsync.nodes.performance import components
from gitsync.nodes.performance.components import Components
from gitsync.nodes.placement import host_of
from gitsync.nodes.releases import Release
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import CONFIG_ROLE, Topology, standard_pool
from gitsync.nodes.tuning import arguments
from gitsync.nodes.tuning.arguments import Target, TunedArguments
from gitsync.nodes.tuning.groups import NodeGroup, TunedNodes, grouped
from gitsync.nodes.tuning.operand import Retuning, retunings
from gitsync.nodes.tuning.rules import Tuning
from gitsync.tuned.host import Host
from gitsync.tuned.stock import generated_by

_WORKERS = Topology({"worker": standard_pool("worker")}, {})
_ROLE = {CONFIG_ROLE: "worker"}
_BLOCKED = "HyperShift could not read the pool's tuning"


@dataclass(frozen=True)
class HostedModel:
    content: Content
    release: Release
    profile: Components | None
    tuned: TunedNodes
    target: Target
    arguments: TunedArguments | None
    blocked: frozenset[str] = frozenset()  # the lists that HyperShift cannot read, so that it does nothing
    retunings: list[Retuning] = field(default_factory=list)  # in the step to this state

    def _stated(self) -> Iterator[ConfigPart]:
        registries: dict[str, Generated] = {}
        for manifest, source in self.content.configs:
            kind, name = manifest.get("kind"), str(dig(manifest, "metadata", "name"))
            if kind == "MachineConfig":
                yield stated_part(manifest, source, name, "worker")
            elif kind in REGISTRY_KINDS:
                path = SIGNATURE_POLICY if kind == "ClusterImagePolicy" else REGISTRIES
                registries.setdefault(path, Generated())[f"{kind} {name}"] = manifest.get("spec", manifest)
        yield ConfigPart(
            "99-worker-generated-registries", _ROLE, self.content.ref, (), generated_ignition(registries)
        )

    def _config(self, *, stated: bool, generated: bool) -> PoolConfig:
        parts, settings = list(self._stated()) if stated else [], {}
        for manifest, source in self.content.configs if stated else ():
            if (kind := str(manifest.get("kind"))) in SUFFIXES:
                ref = Ref(kind, "", str(dig(manifest, "metadata", "name")))
                settings[ref] = PoolSettings(mapping(manifest, "spec"), {"matchLabels": _ROLE}, source)
        if generated and self.profile and self.profile.part and self.profile.kubelet:
            parts.append(self.profile.part)
            settings[Ref("KubeletConfig", "", f"performance-{self.profile.name}")] = self.profile.kubelet
        parts += [self.arguments.part] if generated and self.arguments else []
        written = controllers.observed(
            _WORKERS, self.release, {}, dict(sorted(settings.items())), {}, {}
        ).all_parts()
        own = (part for part in written if part.labels == _ROLE)
        return pool_config((replace(part, labels=_ROLE) for part in (*parts, *own)), self.release)

    @cached_property
    def config(self) -> PoolConfig:
        return self._config(stated=True, generated=True)

    @cached_property
    def stated_config(self) -> PoolConfig:
        """What spec.config alone leads to."""
        return self._config(stated=True, generated=False)

    @cached_property
    def generated_config(self) -> PoolConfig:
        """What spec.tuningConfig alone leads to."""
        return self._config(stated=False, generated=True)


def _wanted(content: Content, release: Release) -> Components | None:
    if content.profile is None:
        return None
    source = Ref("PerformanceProfile", "", str(dig(content.profile, "metadata", "name")))
    return components.wanted(source, content.profile, _WORKERS, release, hosted=True)


def node_groups(content: Content, tuning: Tuning) -> list[NodeGroup]:
    """Where no node can be seen, one without a name stands for any that joins the pool."""
    if not content.nodes:
        host = Host(dig(content.pool, "spec", "arch"))
        return [NodeGroup([""], "worker", content.site, host, tuning.contenders(content.site))]
    topology = Topology(
        {"worker": {"spec": {"nodeSelector": {"matchLabels": {NODE_POOL_LABEL: content.ref.name}}}}},
        {name: labels(node) for name, node in content.nodes.items()},
        hosts={name: host_of(node) for name, node in content.nodes.items()},
    )
    return grouped(tuning, topology, hosted=True).groups


def _tuned_nodes(content: Content, profile: Components | None, release: Release) -> tuple[TunedNodes, Target]:
    tuning = content.tuning_with(profile.tuned) if profile else content.tuning
    tuning = tuning.on(release)
    groups = node_groups(content, tuning)
    rules = [rule for rule in tuning.rules if rule.match is None and rule.tuned != tuning.first]
    holder, name = generated_config(content.ref, content.pool), f"50-nto-{content.ref.name}"
    return TunedNodes(tuning, groups), Target(holder, name, tuning, groups, rules, frozenset(rules))


def _blocked(content: Content, state: ClusterState) -> frozenset[str]:
    """Without the cluster, a ConfigMap that is not at hand is unknown and not absent."""
    found = conditions(content.pool) if state.parent is None else {}
    return frozenset(
        name
        for name, condition in (("tuningConfig", "ValidTuningConfig"), ("config", "ValidMachineConfig"))
        if dig(found.get(condition), "status") == "False"
        or (content.unread[name] and "ConfigMap" not in state.unknown)
    )


def observed(content: Content, state: ClusterState, release: Release) -> HostedModel:
    blocked, readable = _blocked(content, state), "GeneratedConfig" not in state.unknown
    stored = dig(state.get(generated_config(content.ref, content.pool)), "kernelArguments")
    rendered, profile = stored is not None or not readable, _wanted(content, release)
    if profile:
        profile = replace(profile, stalled=profile.stalled or (_BLOCKED if blocked else ""))
        profile = components.observed_tuned(profile, None, rendered=rendered)
    tuned, target = _tuned_nodes(content, profile, release)
    target = replace(target, blocked=_BLOCKED) if blocked else target
    lagging = bool(profile and profile.stalled)
    held = arguments.observed(
        target, release, stored, _ROLE, readable=readable, lagging=lagging, live_texts=None
    )
    if profile:
        readiness = arguments.reported(target).readiness
        profile = components.observed_config(profile, readiness, release, rendered=rendered)
    return HostedModel(content, release, profile, tuned, target, held, blocked)


def advanced(before: HostedModel, content: Content, state: ClusterState) -> HostedModel:
    release, old, profile = before.release, before.profile, _wanted(content, before.release)
    old = old if old and profile and old.name == profile.name else None
    profile = profile and components.next_tuned(old, profile)
    tuned, target = _tuned_nodes(content, profile, release)
    resumed = generated_by(old.name) if old and old.stalled and profile and not profile.stalled else set()
    nodes = retunings(before.tuned, tuned, release, tuned.tuning.profiles if before.blocked else resumed)
    step = arguments.advanced(before.arguments, before.target, target, nodes)
    profile = profile and components.next_config(old, profile, step.readiness, release)
    held = step.arguments if target.rules else None
    return HostedModel(content, release, profile, tuned, target, held, _blocked(content, state), nodes)


def model_of(ref: Ref, state: ClusterState, release: Release, imagined: Object | None = None) -> HostedModel:
    """`imagined` takes the place of a NodePool that cannot be read."""
    pool = imagined or state.get(ref) or {}
    if state.parent is None:
        return observed(content_of(ref, pool, state), state, release)
    earlier = model_of(ref, state.parent, release, imagined)
    if state.edits.keys().isdisjoint((ref, *named(ref, pool))):
        return earlier
    return advanced(earlier, content_of(ref, pool, state), state)
