"""Reads a manifest's metadata: what goes to the cluster, and the instructions to gitsync."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from gitsync.kinds.schema import METADATA
from gitsync.model.desired import ADOPT, MARK, SILENCE
from gitsync.model.findings import did_you_mean
from gitsync.model.objects import Object, Path, annotations
from gitsync.source.manifests import names
from gitsync.source.manifests.placeholders import placeholder
from gitsync.source.manifests.remarks import Remarks

_DROPPED = frozenset({ADOPT, SILENCE, MARK, "kubectl.kubernetes.io/last-applied-configuration"})
_OURS = re.compile(r"gitsync(?:\.[a-z]+)?/", re.IGNORECASE)


def silenced_rules(obj: Object) -> frozenset[str]:
    rules = annotations(obj).get(SILENCE)
    return frozenset(rules.replace(",", " ").split()) if isinstance(rules, str) else frozenset()


def refuse_unknown(keys: Iterable[str], known: Collection[str], path: Path, remarks: Remarks) -> bool:
    unknown = [key for key in keys if key not in known]
    for key in unknown:
        where = "in metadata" if path else "at the top of a manifest"
        fix = did_you_mean(key, known, "check its indentation, or remove it")
        remarks.error("unknown-key", f"{names.quoted(key)} is not a key {where}", fix, (*path, key))
    return bool(unknown)


def read_metadata(given: Any, namespaced: bool, remarks: Remarks) -> Object | None:
    """Name, namespace, labels and annotations, each if stated. None if it does not identify an object."""
    if not isinstance(given, dict):
        given = {}
    refuse_unknown(given, METADATA["properties"], ("metadata",), remarks)
    name, namespace = given.get("name"), given.get("namespace")
    labels = _pairs(given, "labels", names.label_value_fix, remarks)
    notes = _pairs(given, "annotations", _annotation_fix, remarks)
    if name is None:
        remarks.error("missing-field", "the manifest has no metadata.name", "add it", ("metadata",))
        return None
    if not remarks.is_text("the name", name, ("metadata", "name"), names.name_fix):
        return None
    metadata: Object = {"name": name}
    if namespaced and namespace not in (None, ""):
        if not remarks.is_text("the namespace", namespace, ("metadata", "namespace"), names.namespace_fix):
            return None
        metadata["namespace"] = namespace
    if labels:
        metadata["labels"] = labels
    if notes:
        metadata["annotations"] = notes
    return metadata


def _annotation_fix(text: str) -> str | None:
    """An annotation is free text, so only one that is nothing but a placeholder is suspect."""
    return "render it" if placeholder(text) == text else None


def _pairs(metadata: Object, field: str, check: Callable[[str], str | None], remarks: Remarks) -> Object:
    given = metadata.get(field)
    if not isinstance(given, dict):
        if given is not None:
            cause = f"metadata.{field} is {names.described(given)}"
            remarks.error("invalid-metadata", cause, "write `key: value` pairs", ("metadata", field))
        return {}
    pairs, noun = {}, field.removesuffix("s")
    for key, value in given.items():
        path = ("metadata", field, key)
        if not remarks.is_text(f"the {noun} key", key, path, names.label_key_fix):
            continue
        if not remarks.is_text(f"the {noun} {key}", value, path, check):
            continue
        if field == "annotations" and key in _DROPPED:
            if key == ADOPT and value not in ("true", "false"):
                cause = f"{ADOPT} cannot be {names.quoted(value)}"
                remarks.error("unknown-instruction", cause, 'write "true" or "false"', path)
        elif _OURS.match(key):
            fix = did_you_mean(key, (ADOPT, SILENCE), f"gitsync knows the annotations {ADOPT} and {SILENCE}")
            cause = f"the {noun} {key} is no instruction to gitsync"
            remarks.error(
                "unknown-instruction", cause, "make it an annotation" if key in _DROPPED else fix, path
            )
        else:
            pairs[key] = value
    return pairs
