"""The MachineConfigs that KubeletConfigs, ContainerRuntimeConfigs and the Node config become.

They keep a history: one is written when its object changes, and deleted only with that object. So the next
state follows from the last one and an edit, not from the objects alone. See pkg/controller/kubelet-config.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gitsync.model.durations import go_seconds
from gitsync.model.objects import Object, Ref, annotations, dig, mapping, mappings, same
from gitsync.nodes import latency
from gitsync.nodes.machine.config import ConfigPart, Unknown, generated_ignition
from gitsync.nodes.machine.kubelet import FREQUENCY, KUBELET_CONF, SIZING, base_settings, kubelet_files
from gitsync.nodes.machine.runtime import runtime_files
from gitsync.nodes.releases import Release
from gitsync.nodes.topology import CONFIG_ROLE, Topology, custom

SUFFIXES = {"KubeletConfig": "kubelet", "ContainerRuntimeConfig": "containerruntime"}
MOST_SUFFIXES = 9
GENERATED_NAME = re.compile(r"(9[789])-(.+)-generated-(kubelet|containerruntime)(?:-([0-9]+))?")
_SUFFIX = "machineconfiguration.openshift.io/mc-name-suffix"
_CGROUP_ARGUMENTS = {
    "v1": ("systemd.unified_cgroup_hierarchy=0", "systemd.legacy_systemd_cgroup_controller=1"),
    "v2": ("systemd.unified_cgroup_hierarchy=1", 'cgroup_no_v1="all"'),
}


@dataclass(frozen=True)
class PoolSettings:
    """A KubeletConfig or a ContainerRuntimeConfig. `source` is the object itself, or what generates it."""

    spec: Object | Unknown
    selector: Any
    source: Ref
    doubt: str = ""

    @staticmethod
    def of(ref: Ref, obj: Object) -> "PoolSettings":
        return PoolSettings(mapping(obj, "spec"), dig(obj, "spec", "machineConfigPoolSelector"), ref)

    def files(self, kind: str, pool: str, frequency: float | Unknown, release: Release) -> Object:
        if isinstance(self.spec, Unknown):
            return dict.fromkeys((KUBELET_CONF, SIZING), self.spec)
        if kind == "KubeletConfig":
            return kubelet_files(self.spec, pool, frequency, release)
        return runtime_files(self.spec)


@dataclass
class Controllers:
    """What these controllers have written, by name, and the objects that they wrote it from."""

    topology: Topology
    release: Release
    node_config: Object
    node_source: Ref = latency.CONFIG
    settings: Mapping[Ref, PoolSettings] = field(default_factory=dict)
    parts: dict[str, ConfigPart] = field(default_factory=dict)
    owners: dict[str, Ref] = field(default_factory=dict)
    suffixes: dict[Ref, int] = field(default_factory=dict)  # 0 stands for none
    blind: bool = False  # the cluster's own 97- and 98- configs are not in sight
    refused: frozenset[Ref] = frozenset()  # what they hold is from an earlier version of these, if any

    def all_parts(self) -> Iterator[ConfigPart]:
        yield from self.parts.values()
        if not self.blind:
            return
        # Whether a custom pool has a 98- config of its own depends on when the controller last started.
        inherited = (
            part
            for part in self.parts.values()
            if part.labels[CONFIG_ROLE] == "worker" and KUBELET_CONF in part.ignition["files"]
        )
        if (winner := max(inherited, key=lambda part: part.name, default=None)) is None:
            return
        for pool in custom(self.topology.taking({CONFIG_ROLE: "worker"})):
            if winner.ignition != _base_ignition(self.frequency(pool)):
                settings = mapping(winner.ignition["files"][KUBELET_CONF], "contents", "source")
                tag = repr(sorted(settings.items()))
                files = _base_ignition(Unknown("unless the pool's own kubelet config outranks it", tag))
                name = f"98-{pool}-generated-kubelet"
                yield ConfigPart(name, {CONFIG_ROLE: pool}, winner.source, (), files)

    def frequency(self, pool: str) -> float:
        return latency.status_frequency(self.node_config if pool == "worker" else None)

    def write_bases(
        self, pool: str, arguments: tuple[str, ...], prefixes: tuple[str, ...] = ("97", "98")
    ) -> None:
        files = _base_ignition(self.frequency(pool))
        for prefix in prefixes:
            name, own = f"{prefix}-{pool}-generated-kubelet", arguments if prefix == "97" else ()
            old = self.parts.get(name)
            if not old or (old.arguments, old.ignition) != (own, files):
                self.parts[name] = ConfigPart(
                    name, {CONFIG_ROLE: pool}, self.node_source, own, files, assumed=self.blind
                )

    def write(self, ref: Ref, pool: str, name: str, frequency: float | Unknown, doubt: str = "") -> None:
        settings = self.settings[ref]
        files = generated_ignition(settings.files(ref.kind, pool, frequency, self.release))
        self.parts[name] = ConfigPart(
            name, {CONFIG_ROLE: pool}, settings.source, (), files, doubt=settings.doubt or doubt
        )
        self.owners[name] = ref

    def leave(self, name: str, generated: PoolSettings) -> None:
        """A pool that a PerformanceProfile's KubeletConfig stops selecting may lose its settings."""
        part = self.parts[name]
        selected = self.topology.labelled(generated.selector)
        if part.manifest is None and part.labels[CONFIG_ROLE] not in selected:
            unknown = Unknown("if the pool loses the KubeletConfig that no longer selects it")
            self.parts[name] = part.with_files(unknown)

    def sync(self, ref: Ref, present: Mapping[Ref, PoolSettings], *, only_missing: bool) -> None:
        """`present` are the objects in the cluster at that moment, which decide a new one's suffix."""
        for pool in self.topology.labelled(self.settings[ref].selector):
            if ref not in self.suffixes:
                rivals = [
                    other
                    for other in self.suffixes
                    if other.kind == ref.kind and pool in self.topology.labelled(present[other].selector)
                ]
                self.suffixes[ref] = 1 + max(self.suffixes[other] for other in rivals) if rivals else 0
            name = f"99-{pool}-generated-{SUFFIXES[ref.kind]}" + (
                f"-{n}" if (n := self.suffixes[ref]) else ""
            )
            old = self.parts.get(name)
            if old and only_missing:
                continue
            left_behind = old and old.manifest is not None and self.owners.get(name) == ref
            doubt = f"unless {name} was left with the same settings" if left_behind else ""
            self.write(ref, pool, name, self.frequency(pool), doubt)


def _base_ignition(frequency: float | Unknown) -> Object:
    return generated_ignition({KUBELET_CONF: base_settings(frequency)})


def cgroup_mode(node_config: Object | None) -> str:
    return "v1" if dig(node_config, "spec", "cgroupMode") == "v1" else "v2"


def _cgroup_arguments(pool: str, node_config: Object) -> tuple[str, ...]:
    return _CGROUP_ARGUMENTS[cgroup_mode(node_config)] if pool in ("master", "worker", "arbiter") else ()


def _frequency_in(part: ConfigPart, pool: str, current: Controllers) -> float | Unknown:
    """The operator passes over an unchanged KubeletConfig, so its file may hold an earlier value."""
    if read := go_seconds(str(dig(part.manifest, FREQUENCY))):
        return read
    if pool == "worker" and dig(current.node_config, "spec", latency.FIELD):
        return Unknown(f"if {part.name} still has the value of an earlier latency profile")
    return current.frequency(pool)


def rejection(obj: Object | None) -> Object | None:
    """The condition in which a controller refuses an object. It appends one for each attempt."""
    last = next(reversed(mappings(obj, "status", "conditions")), {})
    refused = last.get("type") == "Failure" or (last.get("type"), last.get("status")) == ("Accepted", "False")
    return last if refused else None


def observed(
    topology: Topology,
    release: Release,
    node_config: Object,
    settings: Mapping[Ref, PoolSettings],
    objects: Mapping[Ref, Object],
    live: Mapping[str, ConfigPart],
) -> Controllers:
    """`live` are the generated MachineConfigs in the cluster, and `objects` those that `settings` stand for.

    The model takes their names and owners, and works their content out from the owners.
    """
    # One that selects no pool fails too, but is tried again.
    failed = (ref for ref, obj in objects.items() if ref in settings and rejection(obj))
    refused = frozenset(ref for ref in failed if topology.labelled(settings[ref].selector))
    taken = {ref: each for ref, each in settings.items() if ref not in refused}
    found = Controllers(topology, release, node_config, settings=settings, refused=refused)
    for ref, obj in objects.items():
        if (suffix := annotations(obj).get(_SUFFIX)) is not None and ref in settings:
            found.suffixes[ref] = int(suffix) if str(suffix).isdecimal() else 0
    for name, part in live.items():
        match = GENERATED_NAME.fullmatch(name)
        assert match
        prefix, pool = match[1], match[2]
        owners = mappings(part.manifest, "metadata", "ownerReferences")
        owner = Ref(str(owners[0].get("kind")), "", str(owners[0].get("name"))) if owners else None
        if prefix != "99":
            found.write_bases(pool, part.arguments, (prefix,))
        elif owner and owner in taken and pool in topology.labelled(settings[owner].selector):
            found.suffixes.setdefault(owner, int(match[4] or 0))
            found.write(owner, pool, name, _frequency_in(part, pool, found))
        else:
            found.parts[name] = replace(part, labels={CONFIG_ROLE: pool}, source=owner or part.source)
            found.owners |= {name: owner} if owner else {}
    found.blind = not any(name.startswith(("97-", "98-")) for name in found.parts)
    for pool in ("master", "worker") if found.blind else ():
        found.write_bases(pool, _cgroup_arguments(pool, node_config))
    for ref in taken:
        # A pool that gains a selected label gets its config only at the next edit.
        if ref not in found.owners.values():
            found.sync(ref, settings, only_missing=True)
    return found


def advanced(
    before: Controllers,
    topology: Topology,
    node_config: Object,
    node_source: Ref,
    settings: Mapping[Ref, PoolSettings],
) -> Controllers:
    """What the controllers have written after an edit. New objects are written before old ones are pruned."""
    after = replace(
        before,
        topology=topology,
        node_config=node_config,
        node_source=node_source,
        settings=settings,
        parts=dict(before.parts),
        owners=dict(before.owners),
        suffixes=dict(before.suffixes),
    )
    touched = not same(mapping(before.node_config, "spec"), mapping(node_config, "spec"))
    for pool in topology.pools if touched else ():
        old = before.parts.get(f"97-{pool}-generated-kubelet")
        kept = old and cgroup_mode(before.node_config) == cgroup_mode(node_config)
        if not (before.blind and custom([pool])):
            after.write_bases(pool, old.arguments if old and kept else _cgroup_arguments(pool, node_config))
    present = {**before.settings, **settings}
    for ref, new in settings.items():
        was = before.settings.get(ref)
        edited = was is None or (was.spec, was.selector) != (new.spec, new.selector)
        if ref in before.refused and not edited:
            continue
        after.refused -= {ref}
        # One that selected no pool is tried again until it does.
        if edited or (touched and ref.kind == "KubeletConfig") or ref not in before.owners.values():
            after.sync(ref, present, only_missing=not edited)
    for name, owner in before.owners.items():
        if owner in before.settings and owner not in settings and after.owners[name] == owner:
            del after.parts[name], after.owners[name]
        elif owner in settings and settings[owner].source != owner:
            after.leave(name, settings[owner])
    after.suffixes = {ref: suffix for ref, suffix in after.suffixes.items() if ref in settings}
    return after
