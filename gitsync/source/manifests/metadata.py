"""Reads a manifest's metadata: what goes to the cluster, and the instructions to gitsync."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from gitsync.kinds.schema import METADATA
from gitsync.model.config import Variable
from gitsync.model.desired import ADOPT, MARK, PAUSED, SILENCE, VARS
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, closest, did_you_mean
from gitsync.model.objects import Object, Path, annotations
from gitsync.model.rules import RULES
from gitsync.source.config.reader import Node
from gitsync.source.config.variables import read_variables
from gitsync.source.manifests import names
from gitsync.source.manifests.placeholders import placeholder
from gitsync.source.manifests.remarks import Remarks
from gitsync.yaml.reader import read_documents

_DROPPED = frozenset({ADOPT, SILENCE, VARS, MARK, PAUSED, "kubectl.kubernetes.io/last-applied-configuration"})
_OURS = re.compile(r"gitsync(?:\.[a-z]+)?/", re.IGNORECASE)


def silenced_rules(obj: Object) -> frozenset[str]:
    rules = annotations(obj).get(SILENCE)
    return frozenset(rules.replace(",", " ").split()) if isinstance(rules, str) else frozenset()


def read_own_variables(obj: Object, kind: str, remarks: Remarks) -> dict[str, Variable] | None:
    """What the annotation gitsync/vars defines."""
    text, path = annotations(obj).get(VARS), ("metadata", "annotations", VARS)
    if not isinstance(text, str):
        return None
    if kind != "NodePool":
        fix = "move the values to the cluster's `vars` in gitsync.yaml"
        remarks.error("unknown-instruction", f"only a NodePool can have the annotation {VARS}", fix, path)
        return None
    try:
        documents = read_documents(text)
    except InputError as error:
        remarks.error("unknown-instruction", f"in {VARS}: {error.cause}", error.fix, path, error.line)
        return None
    variables: dict[str, Variable] = {}
    for document in documents:
        problems: list[Finding] = []
        origin = remarks.origin.within(path, document.locate)
        variables |= read_variables(Node(document.value, (), origin, problems, document, VARS))
        remarks.findings += [replace(problem, rule="unknown-instruction") for problem in problems]
    return variables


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


def _check_silenced(rules: Iterable[str], path: Path, remarks: Remarks) -> None:
    """A name that resembles no rule may be a newer gitsync's."""
    for rule in sorted(rules):
        if rule not in RULES and (likely := closest(rule, RULES)):
            cause = f"{SILENCE} names {names.quoted(rule)}, which is not a rule"
            remarks.warning("unknown-instruction", cause, f"did you mean {likely!r}?", path)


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
        if key == VARS and isinstance(value, dict):
            cause = f"{VARS} is a mapping, and an annotation must be text"
            remarks.error("not-a-string", cause, f"write `{VARS}: |`, and the mapping below it", path)
            continue
        if not remarks.is_text(f"the {noun} {key}", value, path, check):
            continue
        if field == "annotations" and key in _DROPPED:
            if key == ADOPT and value not in ("true", "false"):
                cause = f"{ADOPT} cannot be {names.quoted(value)}"
                remarks.error("unknown-instruction", cause, 'write "true" or "false"', path)
            elif key == SILENCE:
                _check_silenced(silenced_rules({"metadata": metadata}), path, remarks)
        elif _OURS.match(key):
            known = (ADOPT, SILENCE, VARS)
            fix = did_you_mean(key, known, f"gitsync knows the annotations {', '.join(known)}")
            cause = f"the {noun} {key} is not an instruction to gitsync"
            remarks.error(
                "unknown-instruction", cause, "make it an annotation" if key in _DROPPED else fix, path
            )
        else:
            pairs[key] = value
    return pairs
