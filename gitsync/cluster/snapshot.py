"""A saved cluster: what planning needs, with embedded files as digests. It is JSON, with a version."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from gitsync.cluster import codec
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.errors import InputError
from gitsync.model.live import SNAPSHOT_KIND, LiveState
from gitsync.model.objects import Object, Ref
from gitsync.model.record import Control, Instance, Record

VERSION = 1


def _saved(live: LiveState) -> Object:
    objects = [
        {"kind": ref.kind, **(KINDS[ref.kind].digested(obj) if ref.kind in KINDS else obj)}
        for ref, obj in sorted(live.objects.items())
        if ref.kind != "Profile"
    ]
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
        "objects": objects,
    }


def dumps(clusters: Mapping[str, LiveState]) -> str:
    saved = {name: _saved(live) for name, live in clusters.items()}
    return json.dumps({"kind": SNAPSHOT_KIND, "version": VERSION, "clusters": saved}, indent=1) + "\n"


def _restored(saved: Object) -> LiveState:
    namespace, name = saved["instance"].split("/")
    objects = {}
    for obj in saved["objects"]:
        if (kind := obj.pop("kind")) in RESOURCES:
            ref = Ref(kind, obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
            objects[codec.from_json(Ref, json.dumps(ref))] = obj
    if (time := datetime.fromisoformat(saved["time"])).tzinfo is None:
        raise ValueError
    return LiveState(
        time,
        objects,
        frozenset(saved["read"]),
        frozenset(saved["missing"]),
        dict(saved["unknown"]),
        dict(saved["schemas"]),
        Instance(name, namespace),
        None if saved["record"] is None else codec.from_json(Record, json.dumps(saved["record"])),
        codec.from_json(Control, json.dumps(saved["control"])),
        {Ref(*row[:3]): row[3] for row in saved["claimed"]},
        digested=True,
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
        cause, fix = "this is no snapshot, or a damaged one", "make a new one with `gitsync snapshot`"
        raise InputError(
            cause, fix, rule="bad-snapshot", file=file, line=getattr(error, "lineno", None)
        ) from None
