"""Turns the documents of one file into desired objects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from gitsync.kinds.kind import Kind
from gitsync.model.desired import ADOPT, Desired
from gitsync.model.findings import Finding, closest
from gitsync.model.objects import Object, Path, Ref, annotations
from gitsync.model.unassessed import Unassessed
from gitsync.model.words import listed
from gitsync.source.manifests.identify import identify
from gitsync.source.manifests.items import Item
from gitsync.source.manifests.metadata import (
    read_metadata,
    read_own_variables,
    refuse_unknown,
    silenced_rules,
)
from gitsync.source.manifests.names import described, quoted
from gitsync.source.manifests.placeholders import placeholders
from gitsync.source.manifests.policies import is_policy, open_policy
from gitsync.source.manifests.remarks import Remarks
from gitsync.source.unassessed.kinds import kinds_within
from gitsync.source.unassessed.objects import of_foreign, of_other_fields

_ENVELOPE = ("apiVersion", "kind", "metadata", "status")
# What a ConfigMap may have beside its data.
_BESIDE_BODY = {"data": ("binaryData", "immutable")}


@dataclass(slots=True)
class Manifests:
    """What one file holds. An object whose namespace is up to its cluster has none yet.

    The fields from `unassessed` on are filled only for a review.
    """

    objects: list[Desired] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    foreign: list[Item] = field(default_factory=list)
    unapplied: list[Desired] = field(default_factory=list)
    unassessed: list[Unassessed] = field(default_factory=list)
    in_policies: list[Desired] = field(default_factory=list)
    policies: list[str] = field(default_factory=list)  # the names of those that have to do with nodes
    hub_templates: bool = False  # and one of them has templates


def read_items(
    items: Iterable[Item], result: Manifests, kinds: Mapping[str, Kind], *, templated: bool, review: bool
) -> None:
    """Adds them to `result`. `templated` is False if they certainly hold no placeholder."""
    for item in items:
        if is_policy(item.value) and _read_policy(item, result, review):
            continue
        before = len(result.findings)
        kind = identify(item.value, Remarks(item.origin, result.findings, silenced_rules(item.value)), kinds)
        if kind and (desired := read_object(item, kind, result.findings, templated=templated)):
            result.objects.append(desired)
            result.unassessed += of_other_fields(item, kind) if review and kind.fields is not None else ()
            continue
        result.skipped += [item.name] if item.name else []
        if not kind and len(result.findings) == before:
            result.foreign.append(item)
            result.unassessed += of_foreign(item) if review else ()


def _read_policy(policy: Item, result: Manifests, review: bool) -> bool:
    """Whether it was read for what it holds. If not, it is one more foreign object."""
    opened, before = open_policy(policy), len(result.findings)
    if not review:
        # An object that moves into a Policy is handed over to ACM, and must not be pruned.
        result.skipped += opened.names
        return False
    result.policies += [policy.name or ""] if opened.unassessed else []
    result.hub_templates |= opened.templated
    result.unassessed += opened.unassessed
    for item in (*opened.objects, *opened.others):
        silenced = silenced_rules(item.value) | silenced_rules(policy.value)
        kind = identify(item.value, Remarks(item.origin, result.findings, silenced))
        if kind and (desired := read_object(item, kind, result.findings, templated=True)):
            result.in_policies.append(replace(desired, silenced=silenced))
            result.unassessed += of_other_fields(item, kind) if kind.fields is not None else ()
    mistaken = len(result.findings) > before
    return bool(mistaken or opened.unassessed or (opened.names and kinds_within(policy.value)))


def read_object(item: Item, kind: Kind, findings: list[Finding], *, templated: bool) -> Desired | None:
    value, remarks = item.value, Remarks(item.origin, findings, silenced_rules(item.value))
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
    left_alone += [(kind.body, key) for key in kind.left_alone if key in body]
    body = {key: part for key, part in body.items() if kind.manages(key)}
    for key in ("labels", "annotations"):
        left_alone += [("metadata", key)] if key not in kind.metadata and metadata.pop(key, None) else []
    if left_alone and not item.policy:
        fields = listed((".".join(map(str, path)) for path in left_alone), most=20)
        cause = f"gitsync leaves these fields of {kind.name} {metadata['name']} alone: {fields}"
        remarks.warning(
            "fields-left-alone", cause, "remove them, unless another tool applies this file", left_alone[0]
        )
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
        vars=read_own_variables(value, kind.name, remarks),
        applied_by=item.policy,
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
