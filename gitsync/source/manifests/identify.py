"""Tells a kind that gitsync manages from another kind, and both from a slip of the keyboard."""

import unicodedata
from typing import Any

from gitsync.kinds.kind import Kind
from gitsync.kinds.table import KINDS
from gitsync.model.findings import closest
from gitsync.model.live import SNAPSHOT_KIND
from gitsync.model.objects import Object, mapping
from gitsync.source.files.listing import IGNORE_IT
from gitsync.source.manifests.names import described, quoted
from gitsync.source.manifests.placeholders import placeholder
from gitsync.source.manifests.remarks import Remarks

_MANIFEST_KEYS = frozenset({"apiversion", "kind", "metadata", "spec", "data", "items"})
# Real kinds that would pass for a misspelling of a managed one.
_NEIGHBOURS = frozenset(
    {"Config", "ControllerConfig", "MachineConfigNode", "MachineConfigPool", "MachineOSConfig"}
)


def identify(value: Any, remarks: Remarks) -> Kind | None:
    """The kind of a document that gitsync manages. For any other, a remark says why not."""
    if not isinstance(value, dict):
        # A damaged file must not read as a request to prune what it held.
        cause = f"this document is {described(value)}, not a manifest"
        remarks.error("not-a-manifest", cause, f"mend it, or {IGNORE_IT}")
        return None
    name, version = value.get("kind"), value.get("apiVersion")
    if name == SNAPSHOT_KIND:
        remarks.warning("not-a-manifest", "this is a snapshot, and is skipped", IGNORE_IT)
        return None
    if not isinstance(name, str) or not isinstance(version, str) or not name or not version:
        _incomplete(value, remarks)
        return None
    kind = KINDS.get(name)
    if kind and version == kind.api_version:
        if kind.accepts(value):
            return kind
        _not_tuning(value, kind, remarks)
    elif found := placeholder(f"{version} {name}"):
        remarks.not_rendered(found, ("kind",) if found in name else ("apiVersion",))
    elif kind and not _is_machine(value, kind):
        cause = f"the apiVersion of a {name} cannot be {quoted(version)}"
        fix = f"write {kind.api_version}; if it is another product's {name}, {IGNORE_IT}"
        remarks.error("wrong-api-version", cause, fix, ("apiVersion",))
    elif not kind and (likely := _meant(name, version)):
        remarks.error(
            "unknown-kind", f"there is no kind {quoted(name)}", f"did you mean {likely!r}?", ("kind",)
        )
    else:
        cause = f"gitsync does not manage the kind {quoted(name)} of {quoted(version)}, and skips it"
        remarks.warning("skipped-kind", cause, f"apply it another way, and {IGNORE_IT}", ("kind",))
    return None


def _is_machine(value: Object, kind: Kind) -> bool:
    """Two API groups have a Node."""
    own_fields = kind.schema["properties"].keys() if kind.name == "Node" else ()
    return (value["apiVersion"], kind.name) == ("v1", "Node") and mapping(value, "spec").keys().isdisjoint(
        own_fields
    )


def _incomplete(value: Object, remarks: Remarks) -> None:
    if not _MANIFEST_KEYS.intersection(map(str.lower, value)):
        remarks.warning("not-a-manifest", "this document is not a manifest, and is skipped", IGNORE_IT)
        return
    for key in ("apiVersion", "kind"):
        if not value.get(key) or not isinstance(value[key], str):
            slip = closest(key, value.keys() - {key})
            fix = (
                f"write {key} for {quoted(slip)}"
                if slip
                else f"state it; if this is no manifest, {IGNORE_IT}"
            )
            remarks.error("missing-field", f"the manifest has no {key}", fix, (slip or key,))


def _meant(name: str, version: str) -> str | None:
    name = unicodedata.normalize("NFKC", name)
    likely = None if name in _NEIGHBOURS else closest(name, KINDS)
    if likely and (likely.lower() == name.lower() or closest(version, ("v1", KINDS[likely].api_version))):
        return likely
    return None


def _not_tuning(value: Object, kind: Kind, remarks: Remarks) -> None:
    if kind.body not in value and (slip := closest(kind.body, value.keys() - {"metadata", "binaryData"})):
        cause = f"{quoted(slip)} is not a key at the top of a manifest"
        remarks.error("unknown-key", cause, f"did you mean {kind.body!r}?", (slip,))
        return
    for key, text in mapping(value, kind.body).items():
        likely = closest(key.partition(".")[0], ("tuning", "config"))
        # Many ConfigMaps that have nothing to do with nodes have a config.yaml.
        if likely and (likely == "tuning" or "." not in key or ".openshift.io/" in str(text)):
            cause = f"HyperShift does not read the key {quoted(key)}"
            remarks.error("misspelt-key", cause, f"did you mean {likely!r}?", (kind.body, key))
            return
    cause = f"this {kind.name} has no key `tuning` or `config`, so gitsync skips it"
    remarks.warning("skipped-kind", cause, f"apply it another way, and {IGNORE_IT}", (kind.body,))
