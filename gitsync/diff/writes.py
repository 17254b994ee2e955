"""Turns an edit into the requests that carry it out."""

from dataclasses import dataclass, replace
from typing import Any

from gitsync.diff.edit import Edit, comparable, owned_body, owned_metadata, stated_metadata
from gitsync.kinds.schema import without_nulls
from gitsync.model.desired import MARK
from gitsync.model.objects import Object, Ref, annotations, dig, managers, mapping, same
from gitsync.model.plan import Action
from gitsync.model.record import Instance
from gitsync.model.write import MANAGER, Write


def _merge_patch(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {
        key: _merge_patch(old.get(key), item) for key, item in new.items() if not same(old.get(key), item)
    }
    return {**dict.fromkeys(old.keys() - new.keys()), **changed}


def _drops(old: Any, new: Any) -> bool:
    """Whether a key goes. Lists are replaced whole, so they need no look inside."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    return any(key not in new or _drops(item, new[key]) for key, item in old.items())


def _disown(edit: Edit) -> tuple[Object, ...]:
    """Leaving a field out of an apply would delete it. Giving up its ownership leaves the value."""
    kind, entries = edit.kind, managers(edit.live)
    pointers = {f"{kind.body}/{name}": f"f:{kind.body}/f:{name}" for name in edit.change.released}
    if kind.labelled and edit.manifest is None:
        for key in mapping(owned_metadata(kind, edit.live, {}), "labels"):
            pointers[f"labels/{key}"] = f"f:metadata/f:labels/f:{key.replace('/', '~1')}"
    paths = set(pointers)
    ours = [
        (n, owned) for n, (name, owned) in enumerate(entries) if name == MANAGER and paths.intersection(owned)
    ]
    emptied = [index for index, owned in ours if paths.issuperset(owned)]
    if emptied and len(emptied) == len(entries):
        # The server takes an empty list for "no change".
        return ({"op": "replace", "path": "/metadata/managedFields", "value": [{}]},)
    targets = []
    for index, owned in reversed(ours):
        entry = f"/metadata/managedFields/{index}"
        own = [f"{entry}/fieldsV1/{pointer}" for path, pointer in pointers.items() if path in owned]
        targets += [entry] if index in emptied else own
    # Entries move when someone else writes.
    tests = (
        {"op": "test", "path": f"/metadata/managedFields/{n}/manager", "value": MANAGER} for n, _ in ours
    )
    return (*tests, *({"op": "remove", "path": target} for target in targets))


def write_of(edit: Edit, instance: Instance) -> Write:
    kind, ref, obj = edit.kind, edit.ref, edit.live
    write = Write(ref, dig(obj, "metadata", "uid") or "", dig(obj, "metadata", "resourceVersion") or "")
    if edit.change.action is Action.REMOVED:
        return replace(write, delete=True)
    write = replace(write, disown=_disown(edit))
    if edit.manifest is None:
        return replace(write, by_generation=write.disown)

    metadata = stated_metadata(edit.manifest)
    if kind.whole:
        metadata["annotations"] = {**metadata.get("annotations", {}), MARK: str(instance)}
    old, body = owned_body(kind, obj, edit.manifest), without_nulls(mapping(edit.manifest, kind.body))
    was, will = (comparable(kind, side, edit.manifest, edit.schema) for side in (old, body))
    if obj and same(was, will):
        # Only ownership or metadata changes, so not one byte of the body does.
        body = {key: value for key, value in old.items() if value is not None} if kind.whole or old else body
    held = {"metadata": owned_metadata(kind, obj, edit.manifest), kind.body: old}
    wanted = {
        "metadata": {part: metadata.get(part, {}) for part in {*metadata, *held["metadata"]}},
        kind.body: body,
    }
    relisted = any(was.get(name) != will.get(name) for name in kind.merged_lists)
    if obj and (_drops(held["metadata"], wanted["metadata"]) or _drops(was, will) or relisted):
        write = replace(write, remove=_merge_patch(held, wanted))
    if body or metadata or obj is None:
        names = {"name": ref.name, **({"namespace": ref.namespace} if ref.namespace else {})}
        head = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {**names, **metadata}}
        write = replace(write, apply={**head, kind.body: body})
    # The generation does not count changes of labels.
    generation = dig(obj, "metadata", "generation") if held["metadata"] == metadata else None
    if obj and not kind.whole and obj.get(kind.body) and generation:
        operations = [
            {"op": "test", "path": "/metadata/generation", "value": generation},
            *write.disown,
            *({"op": "add", "path": f"/{kind.body}/{key}", "value": value} for key, value in body.items()),
            *({"op": "remove", "path": f"/{kind.body}/{key}"} for key in old if key not in body),
        ]
        write = replace(write, by_generation=tuple(operations))
    return write


def _rebased(edit: Edit, fresh: Object | None, instance: Instance) -> Edit | None:
    """The edit against an object as it is now; None if it is no longer the change that was planned.

    It still is if what gitsync owns is as it was, or already as it should be: an answer may have got lost.
    """
    kind, manifest = edit.kind, edit.manifest or {}
    if fresh is None:
        return edit if edit.live is None else None
    if edit.live is not None and dig(fresh, "metadata", "uid") != dig(edit.live, "metadata", "uid"):
        return None

    def owned(obj: Object | None) -> Any:
        body = comparable(kind, mapping(obj, kind.body), manifest, edit.schema)
        return [body, owned_metadata(kind, obj, manifest)]

    mark = annotations(fresh).get(MARK)
    untouched = (
        edit.live and same(owned(fresh), owned(edit.live)) and mark == annotations(edit.live).get(MARK)
    )
    target = [owned(edit.after)[0], stated_metadata(manifest)]
    arrived = edit.manifest and same(owned(fresh), target) and (mark == str(instance) or not kind.whole)
    return edit.against(fresh) if untouched or arrived else None


@dataclass(frozen=True, slots=True)
class ContentWrite:
    """An edit, as an operation carries it."""

    edit: Edit

    @property
    def ref(self) -> Ref:
        return self.edit.ref

    @property
    def live(self) -> Object | None:
        return self.edit.live

    def write(self, instance: Instance) -> Write:
        return write_of(self.edit, instance)

    def against(self, live: Object | None) -> "ContentWrite":
        return ContentWrite(self.edit.against(live))

    def rebased(self, fresh: Object | None, instance: Instance) -> "ContentWrite | None":
        edit = _rebased(self.edit, fresh, instance)
        return ContentWrite(edit) if edit else None
