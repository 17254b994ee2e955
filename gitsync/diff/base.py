"""Lets the base of a Git diff stand in for the cluster, so that one planner serves both."""

from dataclasses import replace
from datetime import datetime

from gitsync.diff.compare import FROM_GIT, differences, schema_of
from gitsync.diff.edit import stated_metadata, written
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.desired import MARK, DesiredState
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, annotations, mapping
from gitsync.model.record import Managed, Record
from gitsync.model.write import MANAGER


def no_cluster(now: datetime) -> LiveState:
    return LiveState(now, unknown=dict.fromkeys(RESOURCES, "no cluster was consulted"))


def as_if_synced(live: LiveState, base: DesiredState) -> LiveState:
    """`live` once it has taken all of `base`, with a record of nothing else."""
    instance, objects, entries = str(live.instance), dict(live.objects), []
    displaced: dict[Ref, Object | None] = {}
    for ref, obj in live.objects.items():
        if annotations(obj).get(MARK) == instance and ref not in base.objects:
            # Ours, from a commit after the base: for this diff it is only part of the scenery.
            kept = {key: value for key, value in annotations(obj).items() if key != MARK}
            objects[ref] = {**obj, "metadata": {**obj["metadata"], "annotations": kept}}
    for ref, desired in base.objects.items():
        kind, found = KINDS[ref.kind], live.objects.get(ref)
        if found is None and not kind.creatable and kind.name in live.read:
            continue
        schema = schema_of(kind, live)
        obj = written(kind, found, desired.manifest, schema)
        stated: dict[str, Object] = {
            **stated_metadata(desired.manifest),
            kind.body: mapping(desired.manifest, kind.body),
        }
        paths = [f"{part}/{key}" for part, values in stated.items() for key in values]
        obj["metadata"] |= {"uid": FROM_GIT, "managers": [(MANAGER, paths)]}
        if kind.whole:
            obj["metadata"]["annotations"] = {**annotations(obj), MARK: instance}
        objects[ref] = obj
        if (
            kind.name in live.read
            and differences(
                kind, found, kind.digested(desired.manifest) if live.digested else desired.manifest, schema
            )[0]
        ):
            displaced[ref] = found
        entries.append(Managed(ref, FROM_GIT, fields=() if kind.whole else tuple(stated[kind.body])))
    return replace(
        live,
        objects=objects,
        displaced=displaced,
        record=replace(live.record or Record(), objects=tuple(entries)),
    )
