"""A saved cluster: what planning needs, with embedded files as digests. It is JSON, with a version."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from gitsync.cluster import codec
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.control import Control
from gitsync.model.errors import InputError
from gitsync.model.live import SNAPSHOT_KIND, HostedView, LiveState
from gitsync.model.objects import Object, Ref
from gitsync.model.record import Instance, Record

VERSION = 1


def _saved_objects(objects: Mapping[Ref, Object]) -> list[Object]:
    return [
        {"kind": ref.kind, **(KINDS[ref.kind].digested(obj) if ref.kind in KINDS else obj)}
        for ref, obj in sorted(objects.items())
        if ref.kind != "Profile"
    ]


def _saved(live: LiveState) -> Object:
    """A reader that does not know the key `hosted` takes the worst case, so it needs no new version."""
    hosted = {
        name: {"objects": _saved_objects(view.objects), "problem": view.problem}
        for name, view in sorted(live.hosted.items())
    }
    record = live.record and replace(live.record, history=(), last=None, watches=(), source="")
    return {
        "time": live.time.isoformat(),
        "instance": str(live.instance),
        "read": sorted(live.read - {"Profile"}),
        "missing": sorted(live.missing),
        "unknown": dict(live.unknown),
        "schemas": dict(live.schemas),
        "record": json.loads(codec.to_json(record)) if record else None,
        "control": json.loads(codec.to_json(live.control)),
        "claimed": [[*ref, owner] for ref, owner in sorted(live.claimed.items())],
        "objects": _saved_objects(live.objects),
        **({"hosted": hosted} if hosted else {}),
    }


def dumps(clusters: Mapping[str, LiveState]) -> str:
    saved = {name: _saved(live) for name, live in clusters.items()}
    return json.dumps({"kind": SNAPSHOT_KIND, "version": VERSION, "clusters": saved}, indent=1) + "\n"


def _restored_objects(saved: Object) -> dict[Ref, Object]:
    objects = {}
    for obj in saved["objects"]:
        if (kind := obj.pop("kind")) in RESOURCES:
            ref = Ref(kind, obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
            objects[codec.from_json(Ref, json.dumps(ref))] = obj
    return objects


def _restored(saved: Object) -> LiveState:
    namespace, name = saved["instance"].split("/")
    if (time := datetime.fromisoformat(saved["time"])).tzinfo is None:
        raise ValueError
    return LiveState(
        time,
        _restored_objects(saved),
        frozenset(saved["read"]),
        frozenset(saved["missing"]),
        dict(saved["unknown"]),
        dict(saved["schemas"]),
        Instance(name, namespace),
        None if saved["record"] is None else codec.from_json(Record, json.dumps(saved["record"])),
        codec.from_json(Control, json.dumps(saved["control"])),
        {Ref(*row[:3]): row[3] for row in saved["claimed"]},
        digested=True,
        hosted={
            cluster: HostedView(_restored_objects(view), str(view["problem"]))
            for cluster, view in saved.get("hosted", {}).items()
        },
    )


def loads(data: bytes, file: str) -> dict[str, LiveState]:
    try:
        saved = json.loads(data)
        if saved["kind"] != SNAPSHOT_KIND:
            raise ValueError
        if saved["version"] > VERSION:
            cause = f"the snapshot has format {saved['version']}, from a newer gitsync"
            raise InputError(
                cause, f"upgrade this one, which reads {VERSION}", rule="bad-snapshot", file=file
            )
        return {name: _restored(cluster) for name, cluster in saved["clusters"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause, fix = "this is not a snapshot, or a damaged one", "make a new one with `gitsync snapshot`"
        raise InputError(
            cause, fix, rule="bad-snapshot", file=file, line=getattr(error, "lineno", None)
        ) from None
