"""What a NodePool's two lists lead to. See HyperShift's controllers/nodepool/nto.go and config.go."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from gitsync.kinds.kind import Kind
from gitsync.kinds.kubelet import kind as kubelet
from gitsync.kinds.machineconfig import kind as machineconfig
from gitsync.kinds.performance import kind as performance
from gitsync.kinds.schema import without_nulls
from gitsync.kinds.tuned import kind as tuned
from gitsync.kinds.views import without
from gitsync.model.errors import InputError
from gitsync.model.objects import Object, Ref, dig, fingerprint, labels, mapping, mappings
from gitsync.nodes.state import ClusterState, Transition
from gitsync.nodes.topology import ANY_POOL, CONFIG_ROLE, NODE_ROLE
from gitsync.nodes.tuning.rules import Site, Tuning, default_tuned, tuning_of
from gitsync.tuned.stock import generated_by
from gitsync.yaml.reader import read_documents

PREFIX = "hypershift.openshift.io/"
# Each list of a NodePool, and the key that it reads in the ConfigMaps that it names.
LISTS = {"tuningConfig": "tuning", "config": "config"}
CARRIED: dict[str, dict[str, Kind]] = {
    "tuning": {kind.name: kind for kind in (tuned.KIND, performance.KIND)},
    "config": {kind.name: kind for kind in (machineconfig.KIND, kubelet.KUBELET, kubelet.CONTAINER_RUNTIME)},
}
# Also allowed under `config`. HyperShift hashes these as text.
REGISTRY_KINDS = ("ImageContentSourcePolicy", "ImageDigestMirrorSet", "ClusterImagePolicy")


@lru_cache(maxsize=256)
def manifests(text: str) -> tuple[Object, ...] | None:
    """The documents in a ConfigMap's value, as HyperShift reads them; None if it cannot."""
    try:
        values = [document.value for document in read_documents(text, lenient=True)]
    except InputError:
        return None
    return tuple(values) if all(isinstance(value, dict) for value in values) else None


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
    named_by = transition.before.root.derived(users)
    pools = {ref for ref in transition.edits if ref.kind == "NodePool"}
    pools.update(pool for ref in transition.edits for pool in named_by.get(ref, ()))
    return sorted(pools)


def hashed(manifest: Object, text: str) -> str:
    """What of one document under `config` goes into the hash that decides a rollout."""
    if str(manifest.get("kind")) not in CARRIED["config"]:
        return fingerprint(next((part.strip() for part in text.split("\n---") if _is(part, manifest)), text))
    metadata = {**mapping(manifest, "metadata"), "labels": without(labels(manifest), CONFIG_ROLE)}
    spec = without(mapping(manifest, "spec"), "machineConfigPoolSelector")
    return fingerprint(without_nulls([manifest.get("kind"), metadata, spec]))


def _is(part: str, manifest: Object) -> bool:
    return manifests(part) == (manifest,)


@dataclass
class Content:
    """One pool's tuning and config. `unread` has the ConfigMaps that are absent or broken, by list."""

    ref: Ref
    pool: Object
    tuneds: dict[str, tuple[Object, Ref]] = field(default_factory=dict)
    profiles: list[tuple[Object, Ref]] = field(default_factory=list)
    configs: list[tuple[Object, Ref]] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    repeated: list[tuple[str, Ref]] = field(default_factory=list)
    unread: dict[str, set[str]] = field(default_factory=lambda: {name: set() for name in LISTS})

    @property
    def profile(self) -> Object | None:
        return self.profiles[0][0] if self.profiles else None

    @cached_property
    def site(self) -> Site:
        """The management cluster cannot see hosted nodes, but knows the labels that they join with."""
        given = {
            f"{PREFIX}nodePool": self.ref.name,
            f"{NODE_ROLE}worker": "",
            "kubernetes.io/os": "linux",
            **mapping(self.pool, "spec", "nodeLabels"),
        }
        return Site(given, complete=False, absent=(f"{NODE_ROLE}master", f"{NODE_ROLE}control-plane"))

    @cached_property
    def tuning(self) -> Tuning:
        all_tuneds = [default_tuned(hosted=f"{NODE_ROLE}infra" not in self.site.labels)]
        all_tuneds += [obj for obj, _ in self.tuneds.values()]
        opaque: frozenset[str] = frozenset()
        if self.profile:
            own = str(dig(self.profile, "metadata", "name"))
            name, opaque = f"openshift-node-performance-{own}", generated_by(own)
            all_tuneds.append(
                {"metadata": {"name": name}, "spec": {"recommend": [{"profile": name, "priority": 20}]}}
            )
        return tuning_of(
            all_tuneds, opaque, open=bool(self.unread["tuningConfig"]) or self.ref.name == ANY_POOL
        )


def content_of(ref: Ref, pool: Object, state: ClusterState) -> Content:
    content = Content(ref, pool)
    for name, key in LISTS.items():
        for source in named(ref, pool, name):
            config_map = state.get(source)
            # An absent `config` key is silently empty; an absent `tuning` key is an error.
            text: Any = dig(config_map, "data", key) or ("" if config_map and key == "config" else None)
            found = manifests(text) if isinstance(text, str) else None
            if found is None or (key == "tuning" and not _add_tuning(content, found, source)):
                content.unread[name].add(source.name)
            elif key == "config":
                content.configs += [(manifest, source) for manifest in found]
                content.hashes += [hashed(manifest, text) for manifest in found]
    return content


def _add_tuning(content: Content, found: tuple[Object, ...], source: Ref) -> bool:
    """Only the first document counts."""
    kind = found[0].get("kind") if found else None
    if kind == performance.KIND.name:
        content.profiles.append((found[0], source))
    elif kind == tuned.KIND.name:
        name = str(dig(found[0], "metadata", "name"))
        if name in content.tuneds:
            content.repeated.append((name, source))
        else:
            content.tuneds[name] = (found[0], source)
    return kind in (performance.KIND.name, tuned.KIND.name)
