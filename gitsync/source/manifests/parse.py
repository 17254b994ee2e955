"""Turns the documents of one file into desired objects."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from gitsync.kinds.kind import Kind
from gitsync.model.desired import ADOPT, Desired, Origin
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, closest
from gitsync.model.objects import Object, Path, Ref, annotations, dig
from gitsync.model.words import listed
from gitsync.source.files.texts import check_totals
from gitsync.source.manifests.identify import identify
from gitsync.source.manifests.metadata import read_metadata, refuse_unknown, silenced_rules
from gitsync.source.manifests.names import described, quoted
from gitsync.source.manifests.placeholders import may_hold_placeholder, placeholders
from gitsync.source.manifests.remarks import Remarks
from gitsync.yaml.reader import Document, read_documents

_ENVELOPE = ("apiVersion", "kind", "metadata", "status")
# What a ConfigMap may have beside its data.
_BESIDE_BODY = {"data": ("binaryData", "immutable")}


@dataclass(slots=True)
class Manifests:
    """What one file holds. An object whose namespace is up to its cluster has none yet."""

    objects: list[Desired] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def read_manifests(file: str, text: str, origin_of: Callable[[Object], Origin] | None = None) -> Manifests:
    """`origin_of` is for text that a program has built from other files."""
    result = Manifests()
    try:
        documents = read_documents(text)
    except InputError as error:
        error.file, error.line = file, None if origin_of else error.line
        result.findings.append(error.finding())
        return result
    templated = may_hold_placeholder(text)
    items = [(document, *item) for document in documents for item in _items(document.value, ())]
    check_totals(objects=len(items))
    for document, value, path in items:
        origin = origin_of(value) if origin_of and isinstance(value, dict) else _origin(file, document, path)
        remarks = Remarks(origin, result.findings, silenced_rules(value))
        kind = identify(value, remarks)
        if kind and (desired := _desired(value, kind, remarks, templated)):
            result.objects.append(desired)
        elif isinstance(name := dig(value, "metadata", "name"), str):
            result.skipped.append(name)
    return result


def _items(value: Any, path: Path) -> Iterator[tuple[Any, Path]]:
    """The value itself, or what a List holds. The items of a typed list need not repeat their kind."""
    kind = dig(value, "kind")
    is_list = (
        isinstance(kind, str) and kind.endswith("List") and isinstance(value.get("items", ""), list | None)
    )
    if not is_list:
        yield value, path
        return
    shared = (
        {} if kind == "List" else {"apiVersion": value.get("apiVersion"), "kind": kind.removesuffix("List")}
    )
    for at, item in enumerate(value["items"] or ()):
        yield from _items(shared | item if isinstance(item, dict) else item, (*path, "items", at))


def _origin(file: str, document: Document, path: Path) -> Origin:
    if not path:
        return Origin(file, document.locate)
    return Origin(file, lambda below, inner: document.locate((*path, *below), inner))


def _desired(value: Object, kind: Kind, remarks: Remarks, templated: bool) -> Desired | None:
    beside = _BESIDE_BODY.get(kind.body, ())
    misspelt = refuse_unknown(value, (*_ENVELOPE, kind.body, *beside), (), remarks)
    metadata = read_metadata(value.get("metadata"), kind.namespaced, remarks)
    body = value.get(kind.body)
    if body is None and not kind.whole:
        body = {}
    if not isinstance(body, dict):
        if body is not None or not misspelt:
            cause = f"the {kind.body} of this {kind.name} is {'missing' if body is None else described(body)}"
            fix = f"write its fields, indented, under `{kind.body}:`"
            remarks.error("missing-field", cause, fix, (kind.body,))
        return None
    if metadata is None:
        return None
    left_alone: list[Path] = [(key,) for key in beside if key in value]
    if kind.fields is not None:
        left_alone += _other_fields(body, kind, remarks)
        body = {key: item for key, item in body.items() if key in kind.fields}
    if not kind.whole:
        left_alone += [("metadata", key) for key in ("labels", "annotations") if metadata.pop(key, None)]
    if left_alone:
        fields = listed((".".join(map(str, path)) for path in left_alone), most=20)
        cause = f"gitsync leaves these fields of {kind.name} {metadata['name']} alone: {fields}"
        remarks.warning("fields-left-alone", cause, "remove them from the file", left_alone[0])
    if templated:
        for found in placeholders(kind.name, body, (kind.body,)):
            remarks.not_rendered(*found)
    if kind.namespaced and kind.home:
        metadata.setdefault("namespace", kind.home)
    return Desired(
        Ref(kind.name, metadata.get("namespace", ""), metadata["name"]),
        {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, kind.body: body},
        remarks.origin,
        adopt=annotations(value).get(ADOPT) == "true",
        silenced=remarks.silenced,
    )


def _other_fields(body: Object, kind: Kind, remarks: Remarks) -> list[Path]:
    others: list[Path] = []
    for key in body:
        if key in (kind.fields or ()):
            continue
        if likely := _meant(key, kind.fields):
            cause = f"a {kind.name} has no field {quoted(key)}"
            remarks.error("misspelt-key", cause, f"did you mean {likely!r}?", (kind.body, key))
        else:
            others.append((kind.body, key))
    return others


# Whole NodePools repeat the same dozen fields, and comparing words is slow.
_meant = lru_cache(maxsize=256)(closest)
