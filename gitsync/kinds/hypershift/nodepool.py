"""The NodePool kind. gitsync owns its two lists of ConfigMaps, and nothing else of it."""

from functools import lru_cache
from typing import Any

from gitsync.kinds import views
from gitsync.kinds.hypershift import checks
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import STRING, fields, list_of
from gitsync.model.objects import Object, annotations, dig, fingerprint, labels, mapping, mappings
from gitsync.nodes.hosted.access import NODE_POOL_LABEL
from gitsync.nodes.hosted.content import LISTS, named
from gitsync.nodes.hosted.documents import manifests
from gitsync.nodes.hosted.effects import READS
from gitsync.nodes.hosted.health import CONDITIONS

_SPEC = (*LISTS, "clusterName", "replicas", "autoScaling", "management", "pausedUntil", "nodeLabels", "arch")
_CONDITION = ("type", "status", "reason", "message")
_REFERENCES = list_of(fields("name", name={**STRING, "minLength": 1}))


@lru_cache(maxsize=256)
def _condition(*values: str | None) -> Object:
    """Most pools have the same conditions, and then share one copy."""
    return {key: value for key, value in zip(_CONDITION, values, strict=True) if value is not None}


def _trim(pool: Object) -> Object:
    spec = mapping(pool, "spec")
    shown = [
        _condition(*(item.get(key) for key in _CONDITION))
        for item in mappings(pool, "status", "conditions")
        if item.get("type") in CONDITIONS
    ]
    return {
        "metadata": {**pool["metadata"], "annotations": annotations(pool)},
        "spec": {
            **{key: spec[key] for key in _SPEC if key in spec},
            "platform": {"type": dig(spec, "platform", "type")},
            # A change of these replaces the machines too, and so explains a rollout that no write promised.
            "template": fingerprint([spec.get("release"), spec.get("platform")]),
        },
        "status": {**{key: dig(pool, "status", key) for key in ("replicas", "version")}, "conditions": shown},
    }


def trim_generated(config_map: Object) -> Object:
    """Of what was generated for a pool, only the kernel arguments are compared. The rest just changes."""
    found = manifests(str(dig(config_map, "data", "config"))) or ({},)
    return {
        "metadata": {key: config_map["metadata"][key] for key in ("name", "namespace")},
        "kernelArguments": dig(found[0], "spec", "kernelArguments") or [],
        "holds": found[0].get("kind"),
        "pool": labels(config_map).get(NODE_POOL_LABEL),
        "digest": fingerprint(config_map.get("data")),
    }


def _references(items: Any) -> Any:
    """HyperShift sorts what the lists lead to, so their order is free."""
    return views.keyed(items, lambda item: item.get("name"), lambda _, item: item.get("name"))


def _view(spec: Object) -> Object:
    result: Object = views.reshaped(spec, **dict.fromkeys(LISTS, _references))
    return result


KIND = Kind(
    "NodePool",
    "hypershift.openshift.io/v1beta1",
    "nodepools",
    namespaced=True,
    trim=_trim,
    whole=False,
    fields=tuple(LISTS),
    creatable=False,
    schema=fields(**dict.fromkeys(LISTS, _REFERENCES)),
    context=("ConfigMap",),
    impact_context=READS,
    normal=lambda spec: {key: value for key, value in spec.items() if value != []},
    view=_view,
    check=checks.check_node_pool,
    check_all=checks.check_all,
    references=named,
)
