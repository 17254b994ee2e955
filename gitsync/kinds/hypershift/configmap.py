"""The ConfigMap kind: manifests as text, under the key `tuning` or `config`."""

import json
from typing import Any

from gitsync.kinds import views
from gitsync.kinds.hypershift import checks
from gitsync.kinds.hypershift.carried import CARRIED
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import LABELS, without_nulls
from gitsync.kinds.views import Branch, Leaf
from gitsync.model.objects import Object, Ref, annotations, dig, fingerprint, labels, mapping
from gitsync.nodes.hosted.content import PREFIX
from gitsync.nodes.hosted.documents import DIGESTED, ConfigDocument, config_documents, hashed, manifests
from gitsync.nodes.hosted.effects import READS

_GENERATED = ("tuned-config", "performanceprofile-config", "mirrored-config", "nto-generated-machine-config")


def _reserved(_: Ref, obj: Object) -> str | None:
    return "HyperShift" if any(labels(obj).get(PREFIX + name) == "true" for name in _GENERATED) else None


def _title(manifest: Object) -> str:
    return f"{manifest.get('kind')} {dig(manifest, 'metadata', 'name')}"


def _manifest_view(manifest: Object, text: str | None = None) -> Branch:
    """Also under the wrong key, as the view is what hides credentials."""
    kind = (CARRIED["tuning"] | CARRIED["config"]).get(str(manifest.get("kind")))
    shown = views.reshaped(
        without_nulls(manifest),
        spec=lambda spec: kind.view(spec) if kind and isinstance(spec, dict) else spec,
    )
    plain = mapping(manifest, "metadata").keys() <= {"name", "namespace"}
    return Branch(
        shown, heading=_title(manifest), implied=("apiVersion", "kind", *["metadata"] * plain), text=text
    )


def _tuning_view(text: Any) -> Any:
    found = manifests(text) if isinstance(text, str) else None
    return _manifest_view(found[0], text) if found and len(found) == 1 else text


def _config_view(text: Any) -> Any:
    found = config_documents(text) if isinstance(text, str) else None
    if not found:
        return text
    shown = views.keyed(
        [each.manifest for each in found], _title, lambda _, manifest: _manifest_view(manifest)
    )
    # The rollout hash sees more than a node does: the order of files, or how their content is encoded.
    exact = fingerprint(sorted(map(hashed, found)))
    return Branch({**shown, "serialised form": Leaf(exact[:8], fallback=True)}, text=text)


def _view(data: Object) -> Object:
    result: Object = views.reshaped(data, tuning=_tuning_view, config=_config_view)
    return result


def _text_digests(document: ConfigDocument) -> Object:
    """The blank lines around a document count too, but snapshots of the first release lack them."""
    core = document.text.strip()
    return {"text": fingerprint(core)} | (
        {} if document.text == f"{core}\n" else {"padded": hashed(document)}
    )


def _digested_value(key: str, text: Any) -> Any:
    """Tuning stays. Config keeps its manifests without their files; any other value becomes a digest."""
    if key == "tuning" or not isinstance(text, str) or text.startswith(DIGESTED):
        return text
    stamp = f"{DIGESTED}{fingerprint(text)}\n"
    found = config_documents(text) if key == "config" else None
    if not found:
        return stamp + ("unreadable\n" if key == "config" and found is None else "")
    parts = []
    for document in found:
        manifest = document.manifest
        kind = CARRIED[key].get(str(manifest.get("kind")))
        named = {"kind": manifest.get("kind"), "metadata": {"name": dig(manifest, "metadata", "name")}}
        # An annotation may hold a copy of the whole manifest. Its digest still serves the rollout hash.
        if notes := {name: fingerprint(value) for name, value in annotations(manifest).items()}:
            manifest = (
                {**manifest, "metadata": {**manifest["metadata"], "annotations": notes}} if kind else manifest
            )
        parts.append(json.dumps(kind.digested(manifest) if kind else named | _text_digests(document)))
    return stamp + "\n---\n".join(parts)


def _digested(obj: Object) -> Object:
    data = {key: _digested_value(key, text) for key, text in mapping(obj, "data").items()}
    return {**obj, "data": data}


KIND = Kind(
    "ConfigMap",
    "v1",
    "configmaps",
    namespaced=True,
    trim=lambda obj: views.without(obj, "binaryData"),
    body="data",
    stage=0,
    schema=LABELS,
    context=("NodePool",),
    impact_context=READS,
    accepts=lambda obj: not CARRIED.keys().isdisjoint(mapping(obj, "data")),
    reserved=_reserved,
    view=_view,
    digested=_digested,
    check=checks.check_config_map,
    check_all=checks.check_all,
    named_by=("NodePool",),
    embeds=tuple(CARRIED["tuning"]),
    embedded=checks.embedded,
)
