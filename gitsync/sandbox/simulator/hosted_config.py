"""What HyperShift reads from a NodePool's ConfigMaps, and which of it goes into the rollout hash."""

import functools
from collections.abc import Mapping
from typing import Any

from gitsync.model.errors import GitsyncError
from gitsync.model.objects import Object, dig, labels, mapping, mappings
from gitsync.sandbox.simulator import performance, recommend, tuned_daemon
from gitsync.sandbox.simulator.statuses import MCO, ROLE
from gitsync.yaml.reader import read_documents

ConfigMaps = Mapping[tuple[str, str], Object]

_TUNING_KINDS = ("Tuned", "PerformanceProfile")
_RESERIALISED = ("MachineConfig", "KubeletConfig", "ContainerRuntimeConfig")
_CONFIG_KINDS = (*_RESERIALISED, "ImageContentSourcePolicy", "ImageDigestMirrorSet", "ClusterImagePolicy")
_OPERATORS_OWN = {
    "metadata": {"name": "default"},
    "spec": {"recommend": [{"profile": "openshift-node", "priority": 40}]},
}


class Invalid(Exception):
    """The arguments are the condition that turns False, and its message."""


def configuration(pool: Object, config_maps: ConfigMaps) -> tuple[list[Any], tuple[str, ...] | None]:
    """What the nodes boot with but for TuneD, and TuneD's kernel arguments: None keeps the old ones."""
    tunings = [doc for doc, _ in _referenced(pool, config_maps, "tuningConfig")]
    configs = _referenced(pool, config_maps, "config")
    profiles = [doc for doc in tunings if doc["kind"] == "PerformanceProfile"]
    if len(profiles) > 1:
        raise Invalid("ValidTuningConfig", "a NodePool can have one PerformanceProfile")
    if len(profiles) + sum(doc["kind"] == "KubeletConfig" for doc, _ in configs) > 1:
        raise Invalid("ValidMachineConfig", "a NodePool can have one KubeletConfig")
    content = [*(_hashed(*config) for config in configs), *map(performance.machine_spec, profiles)]
    tuneds = [*(doc for doc in tunings if doc["kind"] == "Tuned"), *map(performance.tuned, profiles)]
    return content, _kernel_arguments(pool, tuneds)


def _referenced(pool: Object, config_maps: ConfigMaps, field: str) -> list[tuple[Object, str]]:
    """Each document, with the text it came from."""
    tuning = field == "tuningConfig"
    condition, key, kinds = (
        ("ValidTuningConfig", "tuning", _TUNING_KINDS)
        if tuning
        else ("ValidMachineConfig", "config", _CONFIG_KINDS)
    )
    found = []
    for name in (reference.get("name", "") for reference in mappings(pool, "spec", field)):
        config_map = config_maps.get((pool["metadata"]["namespace"], name))
        if config_map is None:
            raise Invalid(condition, f"ConfigMap {name} not found")
        text = dig(config_map, "data", key) or ""
        documents = _parse(text)[: 1 if tuning else None]
        if (tuning and not documents) or not all(
            dig(doc, "kind") in kinds and dig(doc, "metadata", "name") for doc in documents
        ):
            raise Invalid(condition, f"ConfigMap {name} holds no valid {key}")
        found += [(document, text) for document in documents]
    return found


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> tuple[Any, ...]:
    try:
        return tuple(document.value for document in read_documents(text, lenient=True))
    except GitsyncError:
        return (None,)


def _hashed(document: Object, text: str) -> Any:
    if document["kind"] not in _RESERIALISED:
        return text
    # HyperShift overwrites the role and the selector, so these make no difference.
    metadata = {**document["metadata"], "labels": {**labels(document), f"{MCO}role": "worker"}}
    return {
        **document,
        "metadata": metadata,
        "spec": {**mapping(document, "spec"), "machineConfigPoolSelector": None},
    }


def _kernel_arguments(pool: Object, tuneds: list[Object]) -> tuple[str, ...] | None:
    texts = recommend.profiles(tuneds)
    rules = [rule._replace(machine_config_labels={}) for rule in recommend.rules([*tuneds, _OPERATORS_OWN])]
    pool_wide = [rule for rule in rules if rule.match is None and rule.profile != "openshift-node"]
    node_labels = {
        "kubernetes.io/os": "linux",
        f"{ROLE}worker": "",
        "hypershift.openshift.io/nodePool": pool["metadata"]["name"],
        **mapping(pool, "spec", "nodeLabels"),
    }
    rule, _ = recommend.winner(rules, node_labels, [])
    if texts is not None and not pool_wide:
        return ()
    if texts is None or rule is None or rule not in pool_wide:
        return None
    loaded = tuned_daemon.load(rule.profile, texts)
    return None if loaded.broken else loaded.arguments
