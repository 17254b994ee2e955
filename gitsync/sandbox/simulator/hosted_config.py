"""What HyperShift reads from a NodePool's ConfigMaps, and which of it goes into the rollout hash."""

import functools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gitsync.model.errors import GitsyncError
from gitsync.model.objects import Object, dig, labels, mapping, mappings
from gitsync.sandbox.simulator import generated, quantities, recommend, tuned_daemon
from gitsync.sandbox.simulator.machine_config import file_spec, machine_config, merge
from gitsync.sandbox.simulator.statuses import MCO, NTO_NAMESPACE
from gitsync.yaml.reader import read_documents

ConfigMaps = Mapping[tuple[str, str], Object]

_METADATA = ("name", "namespace", "labels", "annotations", "creationTimestamp", "uid", "resourceVersion")
# HyperShift decodes these into Go types and encodes them again, so only these fields of `spec` are left.
_TYPED = {
    "MachineConfig": (
        *("config", "kernelArguments", "extensions", "kernelType", "fips"),
        *("osImageURL", "baseOSExtensionsContainerImage"),
    ),
    "KubeletConfig": ("kubeletConfig", "autoSizingReserved", "logLevel", "tlsSecurityProfile"),
    "ContainerRuntimeConfig": ("containerRuntimeConfig",),
}
_RUNTIME = ("pidsLimit", "logLevel", "defaultRuntime", *generated.QUANTITIES)
# These are hashed as text. By kind, the file that each ends in.
_VERBATIM = {
    "ImageContentSourcePolicy": "/etc/containers/registries.conf",
    "ImageDigestMirrorSet": "/etc/containers/registries.conf",
    "ClusterImagePolicy": "/etc/containers/policy.json",
}


class InvalidReference(Exception):
    """Why a NodePool's ConfigMap cannot be used."""


class Manifest(NamedTuple):
    """A document under a ConfigMap's key `config`, and the text of it that is hashed."""

    text: str
    value: Object


class PoolTuning(NamedTuple):
    """What a NodePool's `tuningConfig` leads to. `profile_source` is the ConfigMap that holds `profile`."""

    tuneds: Sequence[Object] = ()
    profile: Object | None = None
    profile_source: str = ""


def configs(pool: Object, config_maps: ConfigMaps) -> list[Manifest]:
    return [
        manifest
        for name, data in _referenced(pool, config_maps, "config")
        for manifest in manifests(name, data.get("config", ""))
    ]


def tuning(pool: Object, config_maps: ConfigMaps) -> PoolTuning:
    tuneds, profiles = [], []
    for name, data in _referenced(pool, config_maps, "tuningConfig"):
        document = _first_document(data.get("tuning", ""))
        ranked = all(
            isinstance(rule.get("priority"), int) for rule in mappings(document, "spec", "recommend")
        )
        if dig(document, "kind") == "Tuned" and ranked:
            tuneds.append(document)
        elif dig(document, "kind") == "PerformanceProfile" and dig(document, "metadata", "name"):
            profiles.append((document, name))
        else:
            raise InvalidReference(
                f"ConfigMap {name} holds no valid Tuned or PerformanceProfile under the key tuning"
            )
    if len(profiles) > 1:
        raise InvalidReference("a NodePool can have one PerformanceProfile")
    return PoolTuning(tuneds, *profiles[0]) if profiles else PoolTuning(tuneds)


def hosted_tuneds(pool: str, tuneds: Sequence[Object]) -> list[Object]:
    """A pool's Tuneds as they arrive in the hosted cluster. One for another namespace never does."""
    digest = 0x811C9DC5  # FNV-1a
    for byte in pool.encode():
        digest = (digest ^ byte) * 0x01000193 % 2**32
    by_name: dict[str, Object] = {}
    for tuned in tuneds:
        if (dig(tuned, "metadata", "namespace") or NTO_NAMESPACE) == NTO_NAMESPACE:
            name = f"{dig(tuned, 'metadata', 'name')}-{digest:08x}"
            pool_label = {"hypershift.openshift.io/nodePoolName": pool}
            # Encoding drops an empty `match`, and a hosted cluster has no use for machineConfigLabels.
            rules = [
                {key: x for key, x in rule.items() if x not in (None, []) and key != "machineConfigLabels"}
                for rule in mappings(tuned, "spec", "recommend")
            ]
            metadata = {"name": name, "namespace": NTO_NAMESPACE, "labels": pool_label}
            spec = {"profile": mappings(tuned, "spec", "profile"), "recommend": rules}
            hosted = {
                "apiVersion": "tuned.openshift.io/v1",
                "kind": "Tuned",
                "metadata": metadata,
                "spec": spec,
            }
            by_name.setdefault(name, hosted)
    return list(by_name.values())


def configuration(pool: Object, config_maps: ConfigMaps) -> tuple[list[str], Object | None, tuple[str, ...]]:
    """For checks: a pool's configs, its PerformanceProfile, and the arguments of its best pool-wide rule."""
    wanted = tuning(pool, config_maps)
    tuneds = [recommend.default_tuned(), *hosted_tuneds(pool["metadata"]["name"], wanted.tuneds)]
    rule, _ = recommend.winner(recommend.rules(tuneds), {}, [])
    loaded = tuned_daemon.load(rule.profile, recommend.profiles(tuneds) or {})
    return sorted(manifest.text for manifest in configs(pool, config_maps)), wanted.profile, loaded.arguments


def payload(found: Sequence[Manifest]) -> Object:
    """The configuration that the ignition server renders. Raises InvalidConfig."""
    made = generated.templates()[1:] + generated.from_node_config("worker", {})
    for text, value in found:
        kind, spec = value["kind"], mapping(value, "spec")
        name = dig(value, "metadata", "name") or ""
        if kind == "KubeletConfig":
            name, spec = "99-worker-generated-kubelet", generated.kubelet(spec, "worker", {})
        elif kind == "ContainerRuntimeConfig":
            name, spec = "99-worker-generated-containerruntime", generated.container_runtime(spec)
        elif kind in _VERBATIM:
            name, spec = "99-worker-generated-registries", file_spec(_VERBATIM[kind], text)
        made.append(machine_config(str(name), {f"{MCO}role": "worker"}, spec))
    return merge(made)


@functools.lru_cache(maxsize=1024)
def manifests(config_map: str, text: str) -> tuple[Manifest, ...]:
    found = []
    for part in _parts(text):
        document = _first_document(part)
        kind = str(dig(document, "kind"))
        try:
            if kind in _VERBATIM:
                renamed = kind == "ClusterImagePolicy"
                found.append(Manifest(part.replace("/v1alpha1", "/v1") if renamed else part, document))
            elif kind in _TYPED:
                typed = _round_trip(document)
                found.append(Manifest(json.dumps(typed, sort_keys=True), typed))
            else:
                raise ValueError("a document is of no kind that a NodePool takes")
        except ValueError as error:
            raise InvalidReference(f"ConfigMap {config_map}: {error}") from error
    return tuple(found)


def _referenced(pool: Object, config_maps: ConfigMaps, field: str) -> Iterator[tuple[str, Object]]:
    for name in (reference.get("name", "") for reference in mappings(pool, "spec", field)):
        config_map = config_maps.get((pool["metadata"]["namespace"], name))
        if config_map is None:
            raise InvalidReference(f'ConfigMap "{name}" not found')
        yield name, mapping(config_map, "data")


def _parts(text: str) -> list[str]:
    """Split by lines, as Kubernetes does. A marker with nothing above it stays in the part below."""
    parts = [""]
    for line in text.removesuffix("\n").split("\n"):
        if parts[-1] and re.fullmatch(r"---\s*(#.*)?", line):
            parts.append("")
        else:
            parts[-1] += line.removesuffix("\r") + "\n"
    return [part for part in parts if part.strip()]


@functools.lru_cache(maxsize=1024)
def _first_document(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        pass
    try:
        return next((document.value for document in read_documents(text, lenient=True)), None)
    except GitsyncError:
        return None


def _round_trip(document: Object) -> Object:
    kind = document["kind"]
    metadata = {key: x for key, x in mapping(document, "metadata").items() if key in _METADATA and x}
    spec = {key: x for key, x in mapping(document, "spec").items() if key in _TYPED[kind] and x is not None}
    if kind == "MachineConfig":
        metadata["labels"] = {**labels(document), f"{MCO}role": "worker"}
        spec = {key: value for key, value in spec.items() if value not in ("", False)}
    if "containerRuntimeConfig" in spec:
        spec["containerRuntimeConfig"] = {
            key: quantities.canonical(value) if key in generated.QUANTITIES else value
            for key, value in mapping(spec, "containerRuntimeConfig").items()
            if key in _RUNTIME and value not in (None, "")
        }
    status = {} if kind == "MachineConfig" else mapping(document, "status")
    return {"kind": kind, "metadata": metadata, "spec": spec, "status": status}
