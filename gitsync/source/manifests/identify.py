"""Tells a kind that gitsync manages from another kind, and both from a slip of the keyboard."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from gitsync.kinds.kind import Kind
from gitsync.kinds.table import DEFAULT_KINDS
from gitsync.model.findings import closest
from gitsync.model.live import SNAPSHOT_KIND
from gitsync.model.objects import Object, dig, mapping
from gitsync.source.files.listing import IGNORE_IT, is_values
from gitsync.source.manifests.items import is_butane
from gitsync.source.manifests.names import described, quoted
from gitsync.source.manifests.placeholders import placeholder
from gitsync.source.manifests.remarks import Remarks
from gitsync.source.unassessed.kinds import ACM, POLICIES

_MANIFEST_KEYS = frozenset({"apiversion", "kind", "metadata", "spec", "data", "items"})
# Real kinds that would pass for a misspelling of a managed one.
_NEIGHBOURS = frozenset(
    {"Config", "ControllerConfig", "MachineConfigNode", "MachineConfigPool", "MachineOSConfig"}
)
# Versions that clusters still serve.
_DEPRECATED = {"PerformanceProfile": ("performance.openshift.io/v1", "performance.openshift.io/v1alpha1")}
# Many products have a ConfigMap with the key `config`. A NodePool's holds manifests for nodes.
_NODE_MANIFEST = re.compile(
    r"""\b(?:kind["']?\s*:\s*["']?(?:Tuned|PerformanceProfile|MachineConfig|KubeletConfig|ContainerRuntimeConfig"""
    r"|ImageContentSourcePolicy|ImageDigestMirrorSet|ClusterImagePolicy)\b"
    r"|(?:tuned|performance|machineconfiguration)\.openshift\.io/v[0-9])"
)


def is_managed(value: Any, kinds: Mapping[str, Kind] = DEFAULT_KINDS) -> bool:
    """Whether a document means to be one of gitsync's kinds, however well it is written."""
    kind = kinds.get(str(dig(value, "kind")))
    return kind is not None and not _is_namesake(value, kind) and _is_tuning(value, kind)


def _is_tuning(value: Object, kind: Kind) -> bool:
    if kind.name != "ConfigMap" or "tuning" in mapping(value, "data"):
        return kind.accepts(value)
    text = dig(value, "data", "config")
    return text == "" or bool(_NODE_MANIFEST.search(str(text)))


def identify(value: Any, remarks: Remarks, kinds: Mapping[str, Kind] = DEFAULT_KINDS) -> Kind | None:
    """The kind of a document that gitsync manages. A mistake gets a remark, and a foreign document none."""
    if not isinstance(value, dict):
        # A damaged file must not read as a request to prune what it held.
        cause = f"this document is {described(value)}, not a manifest"
        remarks.error("not-a-manifest", cause, f"fix it, or {IGNORE_IT}")
        return None
    name, version = value.get("kind"), value.get("apiVersion")
    if is_butane(value):
        return None
    if name == SNAPSHOT_KIND:
        remarks.warning("not-a-manifest", "this is a snapshot, and is skipped", IGNORE_IT)
        return None
    if not isinstance(name, str) or not isinstance(version, str) or not name or not version:
        _incomplete(value, remarks)
        return None
    kind = kinds.get(name)
    if kind and version == kind.api_version:
        if _is_tuning(value, kind):
            return kind
        _not_tuning(value, kind, remarks)
    elif found := placeholder(f"{version} {name}"):
        remarks.not_rendered(found, ("kind",) if found in name else ("apiVersion",))
    elif version in _DEPRECATED.get(name, ()):
        cause = f"gitsync does not read the deprecated {version}"
        remarks.error("wrong-api-version", cause, f"write {kinds[name].api_version}", ("apiVersion",))
    elif kind and not _is_namesake(value, kind):
        cause = f"the apiVersion of a {name} cannot be {quoted(version)}"
        fix = f"write {kind.api_version}; if it is another product's {name}, {IGNORE_IT}"
        remarks.error("wrong-api-version", cause, fix, ("apiVersion",))
    elif not kind and (likely := _meant(name, version, kinds)):
        remarks.error(
            "unknown-kind", f"there is no kind {quoted(name)}", f"did you mean {likely!r}?", ("kind",)
        )
    return None


def _is_namesake(value: Object, kind: Kind) -> bool:
    """Whether it is another API group's kind of the same name: a machine's Node, or Karpenter's NodePool."""
    version = str(value.get("apiVersion"))
    if (version, kind.name) == ("v1", "Node"):
        return mapping(value, "spec").keys().isdisjoint(kind.schema["properties"])
    group = version.rpartition("/")[0]
    return "." in group and "openshift" not in group and not closest(group, [kind.group])


def _is_install_config(value: Object) -> bool:
    """The OpenShift installer's file has an apiVersion and metadata, and never a kind."""
    return "baseDomain" in value and not value.keys() & {"kind", "spec", "data"}


def _incomplete(value: Object, remarks: Remarks) -> None:
    if not _MANIFEST_KEYS.intersection(map(str.lower, value)) or _is_install_config(value):
        return
    if is_values(remarks.origin.file) and not {"apiversion", "kind"}.intersection(map(str.lower, value)):
        return
    for key in ("apiVersion", "kind"):
        if not value.get(key) or not isinstance(value[key], str):
            slip = closest(key, value.keys() - {key})
            fix = (
                f"write {key} for {quoted(slip)}"
                if slip
                else f"state it; if this is not a manifest, {IGNORE_IT}"
            )
            remarks.error("missing-field", f"the manifest has no {key}", fix, (slip or key,))


def _meant(name: str, version: str, kinds: Mapping[str, Kind]) -> str | None:
    if version.startswith(f"{ACM}/"):
        letters = re.sub(r"\W", "", unicodedata.normalize("NFKC", name)).lower()
        return next((each for each in POLICIES if each != name and each.lower() == letters), None)
    name = unicodedata.normalize("NFKC", name)
    likely = None if name in _NEIGHBOURS else closest(name, kinds)
    if likely and (likely.lower() == name.lower() or closest(version, ("v1", kinds[likely].api_version))):
        return likely
    return None


def _not_tuning(value: Object, kind: Kind, remarks: Remarks) -> None:
    if kind.body not in value and (slip := closest(kind.body, value.keys() - {"metadata", "binaryData"})):
        cause = f"{quoted(slip)} is not a key at the top of a manifest"
        remarks.error("unknown-key", cause, f"did you mean {kind.body!r}?", (slip,))
        return
    for key, text in mapping(value, kind.body).items():
        likely = closest(key.partition(".")[0], ("tuning", "config"))
        # Many ConfigMaps that have nothing to do with nodes have a `conf`, or a `tuning.cnf`.
        plainly = likely == "tuning" and re.fullmatch(r"(?i)t\w+", key)
        if likely and (plainly or _NODE_MANIFEST.search(str(text))):
            cause = f"HyperShift does not read the key {quoted(key)}"
            remarks.error("misspelt-key", cause, f"did you mean {likely!r}?", (kind.body, key))
            return
