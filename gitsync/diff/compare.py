"""Compares each desired object with its live one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from gitsync.diff import ownership
from gitsync.diff.edit import Edit, comparable, owned_body, owned_metadata, stated_metadata, written
from gitsync.diff.fields import field_changes
from gitsync.kinds.kind import Kind
from gitsync.kinds.schema import with_defaults
from gitsync.kinds.table import KINDS
from gitsync.model.desired import MARK, Desired, DesiredState
from gitsync.model.findings import Finding, did_you_mean
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Path, Ref, dig, fingerprint, labels, mapping, same
from gitsync.model.plan import Action, Change, FieldChange
from gitsync.model.record import Managed

# The uid of an object that stands for a manifest at the base of a Git diff.
FROM_GIT = "git"

_BEING_DELETED = "the live object is being deleted"


@dataclass
class Comparison:
    edits: dict[Ref, Edit] = field(default_factory=dict)
    unchanged: int = 0
    findings: list[Finding] = field(default_factory=list)
    forgotten: set[Ref] = field(default_factory=set)  # in the record, and in neither Git nor the cluster
    recovered: tuple[Managed, ...] = ()  # with the record lost: the objects that their marks tell of


def schema_of(kind: Kind, live: LiveState) -> Object:
    return live.schemas.get(kind.name, kind.schema)


def content_name(ref: Ref, obj: Object | None, live: LiveState) -> str:
    """Names all of an object that Git can have a say in, the same before a write and once it is stored."""
    if obj is None or dig(obj, "metadata", "deletionTimestamp"):
        return ""
    kind = KINDS[ref.kind]
    body = with_defaults(mapping(obj, kind.body), schema_of(kind, live))
    managed = kind.normal({name: value for name, value in body.items() if kind.manages(name)})
    return fingerprint([managed, labels(obj) if kind.metadata else None])[:8]


def compare(desired: DesiredState, live: LiveState, *, advisory: bool = False) -> Comparison:
    """With `advisory`, another tool applies the manifests, so who owns an object is of no concern."""
    result = Comparison()
    recorded = {entry.ref: entry for entry in live.record.objects} if live.record else {}
    for ref, wanted in desired.objects.items():
        kind, obj, entry = KINDS[ref.kind], live.objects.get(ref), recorded.get(ref)
        ours = obj is not None and (
            advisory or bool(wanted.applied_by) or _is_ours(kind, wanted, obj, entry, live)
        )
        problems = list(_obstacles(kind, wanted, obj, live))
        if obj is not None and not ours:
            problems += ownership.refusals(kind, wanted, obj, live)
        edit = None if problems else _edit(kind, wanted, obj, entry, live, ours=ours, advisory=advisory)
        if edit and obj:
            problems += _frozen(kind, wanted, edit, obj)
        result.findings += problems
        if edit:
            result.edits[ref] = edit
        elif not problems:
            result.unchanged += 1
            if kind.whole and dig(obj, "metadata", "deletionTimestamp"):
                fix = "the first sync after it is gone creates it again, under the guards"
                result.findings.append(wanted.warning("being-deleted", _BEING_DELETED, fix))
    return result


def _is_ours(kind: Kind, wanted: Desired, obj: Object, entry: Managed | None, live: LiveState) -> bool:
    if kind.whole:
        return ownership.owns_whole(kind, obj, entry, live)
    if entry:
        return entry.uid in ("", dig(obj, "metadata", "uid"))
    # These carry no mark. With no record to go by, managedFields still shows who wrote them.
    return wanted.ref not in live.claimed and bool(ownership.our_fields(kind, obj))


def _obstacles(kind: Kind, wanted: Desired, obj: Object | None, live: LiveState) -> Iterator[Finding]:
    if obj is None and not kind.creatable and kind.name in live.read:
        cause = f"the cluster has no such object, and gitsync never creates a {kind.name}"
        others = (ref.name for ref in live.objects if ref[:2] == wanted.ref[:2])
        fix = did_you_mean(wanted.ref.name, others, "check the name and namespace, or create it first")
        yield wanted.error("missing-target", cause, fix)


def _frozen(kind: Kind, wanted: Desired, edit: Edit, obj: Object) -> Iterator[Finding]:
    if dig(obj, "metadata", "deletionTimestamp"):
        yield wanted.error("being-deleted", _BEING_DELETED, "sync again once it is gone")
    elif obj.get("immutable") and any(change.path[0] == kind.body for change in edit.change.fields):
        yield wanted.error("immutable", "the live object is immutable", "give the new content a new name")


def differences(
    kind: Kind, obj: Object | None, manifest: Object, schema: Object
) -> tuple[list[FieldChange], bool]:
    """The fields that differ, and whether they differ in nothing but their text."""
    old_meta, new_meta = owned_metadata(kind, obj, manifest), stated_metadata(manifest)
    old, new = owned_body(kind, obj, manifest), mapping(manifest, kind.body)
    fields = [] if old_meta == new_meta else field_changes({"metadata": old_meta}, {"metadata": new_meta})
    if same(old, new):
        return fields, False
    if obj is not None:
        old, new = comparable(kind, old, manifest, schema), comparable(kind, new, manifest, schema)
    if same(old, new):
        return fields, False
    meant = field_changes({kind.body: kind.view(old)} if obj else {}, {kind.body: kind.view(new)})
    return [*fields, *(meant or field_changes({kind.body: old}, {kind.body: new}))], not (fields or meant)


def _edit(
    kind: Kind,
    wanted: Desired,
    obj: Object | None,
    entry: Managed | None,
    live: LiveState,
    *,
    ours: bool,
    advisory: bool,
) -> Edit | None:
    schema, manifest = schema_of(kind, live), wanted.manifest
    digested = live.digested and obj is not None and dig(obj, "metadata", "uid") != FROM_GIT
    fields, cosmetic = differences(kind, obj, kind.digested(manifest) if digested else manifest, schema)
    released: tuple[str, ...] = ()
    if obj is not None and ours and not kind.whole and not advisory:
        held = (*(entry.fields if entry else ()), *ownership.our_fields(kind, obj))
        released = tuple(name for name in dict.fromkeys(held) if name not in mapping(manifest, kind.body))
    # A stub that states no value has nothing to take over, though the record will list it.
    stated = (*mapping(manifest, kind.body).values(), *stated_metadata(manifest).values())
    takes = kind.whole or any(value is not None for value in stated)
    adopting = obj is not None and not ours and takes
    if obj is not None and not (fields or released or adopting):
        return None
    if adopting and kind.whole and not fields:
        mark = {"metadata": {"annotations": {MARK: str(live.instance)}}}
        fields = field_changes({}, mark)
    drift = bool((fields or obj is None) and entry and entry.content == fingerprint(manifest))
    change = Change(
        Action.ADDED if obj is None else Action.MODIFIED,
        wanted.ref,
        wanted.origin.file,
        _line(wanted, obj, fields) if obj else None,
        tuple(_attributed(change, obj, drift) for change in fields),
        cosmetic=cosmetic and not released and not adopting,
        drift=drift,
        adopted_from=_previous_owner(kind, wanted, obj, live) if obj and adopting else None,
        released=released,
    )
    return Edit(change, obj, manifest, written(kind, obj, manifest, schema), schema)


def _line(wanted: Desired, obj: Object, fields: list[FieldChange]) -> int | None:
    """Where the file first departs from the live object, also inside a block of text."""
    path: Path = fields[0].path[:2] if fields else ()
    old, new = dig(obj, *map(str, path)), dig(wanted.manifest, *map(str, path))
    while type(old) is type(new) and old != new:
        if isinstance(new, str):
            pairs = zip_longest(old.split("\n"), new.split("\n"))
            inner = next(number for number, (was, now) in enumerate(pairs, 1) if was != now)
            return wanted.origin.line(path, min(inner, max(1, len(new.splitlines()))))
        if not isinstance(new, dict | list):
            break
        olds, news = (side if isinstance(side, dict) else dict(enumerate(side)) for side in (old, new))
        if (key := next((key for key in news if olds.get(key) != news[key]), None)) is None:
            break
        path, old, new = (*path, key), olds.get(key), news[key]
    return wanted.origin.line(path)


def _attributed(change: FieldChange, obj: Object | None, drift: bool) -> FieldChange:
    if obj is None:
        return change
    path = change.path[1:3] if change.path[0] == "metadata" else change.path[:2]
    # Whoever an object was adopted from still shares its values, and has had no hand in them since.
    if not drift and path[-1] in ownership.our_keys(obj, path[0]):
        return change
    manager = ownership.other_managers(obj, "/".join(path))
    return replace(change, manager=manager) if manager else change


def _previous_owner(kind: Kind, wanted: Desired, obj: Object, live: LiveState) -> str:
    paths = (f"{kind.body}/{key}" for key in owned_body(kind, obj, wanted.manifest))
    return ownership.other_tool(wanted.ref, obj, live) or ownership.other_managers(obj, *paths) or ""
