"""One object's way from what is live to what is desired."""

from dataclasses import dataclass, replace
from typing import Any

from gitsync.diff.ownership import our_keys
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import with_defaults
from gitsync.kinds.table import KINDS
from gitsync.model.desired import MARK
from gitsync.model.objects import Object, Ref, fingerprint, mapping
from gitsync.model.plan import Change

METADATA = ("labels", "annotations")


@dataclass(frozen=True, slots=True)
class Edit:
    """A change with what it takes to carry it out. `manifest` is None for an object that has left Git."""

    change: Change
    live: Object | None
    manifest: Object | None
    after: Object | None  # the object once it is written
    schema: Object

    @property
    def ref(self) -> Ref:
        return self.change.ref

    @property
    def kind(self) -> Kind:
        return KINDS[self.ref.kind]

    def against(self, live: Object | None) -> "Edit":
        return replace(self, live=live)

    @property
    def identity(self) -> str:
        """Names the outcome, whatever the live object is like at the moment."""
        return fingerprint([self.ref, self.manifest])


def owned_body(kind: Kind, obj: Object | None, manifest: Object) -> Object:
    """The part of a live object that a manifest has the say over."""
    body = mapping(obj, kind.body)
    return body if kind.whole else {key: body[key] for key in mapping(manifest, kind.body) if key in body}


def comparable(kind: Kind, body: Object, manifest: Object, schema: Object) -> Object:
    """A body without the differences that server defaults, nulls and equivalent spellings make."""
    return kind.normal(owned_body(kind, {kind.body: with_defaults(body, schema)}, manifest))


def owned_metadata(kind: Kind, obj: Object | None, manifest: Object) -> dict[str, Object]:
    """The live labels and annotations that a manifest states, or that an earlier one did."""
    found = {}
    for part in kind.metadata if obj else ():
        held = mapping(obj, "metadata", part)
        keys = (*mapping(manifest, "metadata", part), *our_keys(obj or {}, part))
        if values := {key: held[key] for key in keys if key in held and key != MARK}:
            found[part] = values
    return found


def stated_metadata(manifest: Object) -> dict[str, Object]:
    return {part: values for part in METADATA if (values := mapping(manifest, "metadata", part))}


def written(kind: Kind, obj: Object | None, manifest: Object, schema: Object) -> Object:
    """What a live object becomes when a manifest is written over it."""
    metadata: dict[str, Any] = {**mapping(manifest, "metadata"), **mapping(obj, "metadata")}
    ours, stated = owned_metadata(kind, obj, manifest), stated_metadata(manifest)
    for part in {*ours, *stated}:
        theirs = {k: v for k, v in mapping(obj, "metadata", part).items() if k not in ours.get(part, ())}
        metadata[part] = {**theirs, **stated.get(part, {})}
    kept = {} if kind.whole else mapping(obj, kind.body)
    body = with_defaults({**kept, **mapping(manifest, kind.body)}, schema)
    return {**(obj or {}), "metadata": metadata, kind.body: body}
