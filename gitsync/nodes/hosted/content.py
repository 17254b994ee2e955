"""What a NodePool's two lists lead to. See HyperShift's controllers/nodepool/nto.go and config.go."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

from gitsync.model.objects import Object, Ref, dig, mapping, mappings
from gitsync.nodes.hosted.access import NODE_POOL_LABEL, nodes_of
from gitsync.nodes.hosted.documents import ConfigDocument, config_documents, hashed, manifests
from gitsync.nodes.performance.tuned import generated_tuned
from gitsync.nodes.releases import NEWER, Release
from gitsync.nodes.state import ClusterState, Transition
from gitsync.nodes.topology import ANY_POOL, NODE_ROLE
from gitsync.nodes.tuning.rules import NAMESPACE, Site, Tuning, default_tuned, tuning_of

PREFIX = "hypershift.openshift.io/"
# Each list of a NodePool, and the key that it reads in the ConfigMaps that it names.
LISTS = {"tuningConfig": "tuning", "config": "config"}


def named(ref: Ref, pool: Object | None, *lists: str) -> list[Ref]:
    """The ConfigMaps in a pool's lists, by default in both."""
    items = (item for name in lists or LISTS for item in mappings(pool, "spec", name))
    return [Ref("ConfigMap", ref.namespace, str(item.get("name"))) for item in items]


def users(state: ClusterState) -> dict[Ref, list[Ref]]:
    """The pools that name each ConfigMap. Use it through `state.derived`."""
    found: dict[Ref, list[Ref]] = {}
    for ref, pool in state.all("NodePool").items():
        for config_map in dict.fromkeys(named(ref, pool)):
            found.setdefault(config_map, []).append(ref)
    return found


def pools_reached(transition: Transition) -> list[Ref]:
    """Every pool that is edited or names an edited ConfigMap, managed or not."""
    named_by = transition.before.derived(users)
    pools = {ref for ref in transition.edits if ref.kind == "NodePool"}
    pools.update(pool for ref in transition.edits for pool in named_by.get(ref, ()))
    return sorted(pools)


def arrives(tuned: Object) -> bool:
    """The hosted cluster's operator creates a Tuned in its own namespace, and fails on any other."""
    return dig(tuned, "metadata", "namespace") in (None, "", NAMESPACE)


def _fnv32a(text: str) -> str:
    return f"{reduce(lambda h, byte: (h ^ byte) * 0x01000193 & 0xFFFFFFFF, text.encode(), 0x811C9DC5):08x}"


@dataclass
class Content:
    """One pool's tuning and config. `unread` has the ConfigMaps that are absent or broken, by list."""

    ref: Ref
    pool: Object
    nodes: dict[str, Object] = field(default_factory=dict)  # empty also where they cannot be seen
    tuneds: dict[str, tuple[Object, Ref]] = field(default_factory=dict)
    profiles: list[tuple[Object, Ref]] = field(default_factory=list)
    documents: list[tuple[ConfigDocument, Ref]] = field(default_factory=list)
    repeated: list[tuple[str, Ref]] = field(default_factory=list)
    unread: dict[str, set[str]] = field(default_factory=lambda: {name: set() for name in LISTS})

    @property
    def profile(self) -> Object | None:
        return self.profiles[0][0] if self.profiles else None

    @cached_property
    def configs(self) -> list[tuple[Object, Ref]]:
        return [(document.manifest, source) for document, source in self.documents]

    @cached_property
    def hashes(self) -> list[str]:
        return [hashed(document) for document, _ in self.documents]

    @cached_property
    def site(self) -> Site:
        """The management cluster cannot see hosted nodes, but knows the labels that they join with."""
        given = {
            NODE_POOL_LABEL: self.ref.name,
            f"{NODE_ROLE}worker": "",
            "kubernetes.io/os": "linux",
            **mapping(self.pool, "spec", "nodeLabels"),
        }
        return Site(given, complete=False, absent=(f"{NODE_ROLE}master", f"{NODE_ROLE}control-plane"))

    def tuning_with(self, generated: Object | None) -> Tuning:
        """`generated` is the Tuned of its PerformanceProfile."""
        default = default_tuned(hosted=not self.nodes and f"{NODE_ROLE}infra" not in self.site.labels)
        if "default" in self.tuneds:
            default["metadata"] = {"name": "(default)"}
        own = [tuned for tuned, _ in self.tuneds.values() if arrives(tuned)]
        return tuning_of(
            (default, *own, *([generated] if generated else ())),
            open=bool(self.unread["tuningConfig"]) or self.ref.name == ANY_POOL,
            suffix=f"-{_fnv32a(self.ref.name)}",
        )

    @cached_property
    def tuning(self) -> Tuning:
        """As its manifests ask for it."""
        name, spec = str(dig(self.profile, "metadata", "name")), mapping(self.profile, "spec")
        return self.tuning_with(generated_tuned(name, spec, None, Release(NEWER)) if self.profile else None)


def _values(ref: Ref, pool: Object, state: ClusterState, name: str) -> Iterator[tuple[Ref, Any]]:
    for source in named(ref, pool, name):
        config_map = state.get(source)
        # An absent `config` key is silently empty; an absent `tuning` key is an error.
        yield (
            source,
            dig(config_map, "data", LISTS[name]) or ("" if config_map and name == "config" else None),
        )


def content_of(ref: Ref, pool: Object, state: ClusterState) -> Content:
    content = Content(ref, pool, nodes_of(ref, state) or {})
    for source, text in _values(ref, pool, state, "tuningConfig"):
        # Only the first document counts.
        first = next(iter(manifests(text) or ()), {}) if isinstance(text, str) else {}
        name = str(dig(first, "metadata", "name"))
        if first.get("kind") == "PerformanceProfile":
            content.profiles.append((first, source))
        elif first.get("kind") != "Tuned":
            content.unread["tuningConfig"].add(source.name)
        elif name in content.tuneds:
            content.repeated.append((name, source))
        else:
            content.tuneds[name] = (first, source)
    for source, text in _values(ref, pool, state, "config"):
        if (documents := config_documents(text) if isinstance(text, str) else None) is None:
            content.unread["config"].add(source.name)
        else:
            content.documents += [(document, source) for document in documents]
    return content
