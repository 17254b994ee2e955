"""The record holds a large fleet, and what a release stored opens in every later one."""

import json
import uuid
from pathlib import Path
from random import Random

from gitsync.cluster import codec
from gitsync.cluster.access import Access
from gitsync.cluster.reader import Reader
from gitsync.cluster.stored import Stored
from gitsync.cluster.writer import Writer
from gitsync.model.objects import Ref
from gitsync.model.record import Instance, Managed, Record
from gitsync.runtime.deadline import Deadline

SAMPLE = Path(__file__).parents[2] / "formats/record-v1.json"


def test_fifty_thousand_objects_fit_and_old_parts_go(cluster):
    chance, access, deadline = Random(1), Access(str(cluster.kubeconfig)), Deadline()
    objects = tuple(
        Managed(
            Ref("ConfigMap", "clusters", f"tuning-{n}"),
            str(uuid.UUID(bytes=chance.randbytes(16))),
            f"{n:016x}",
        )
        for n in range(50_000)
    )
    reader, writer = Reader(access, Instance()), Writer(access, Instance(), 3600)
    with writer.holding(deadline):
        for record in (Record(objects), Record(objects[1:]), Record(objects[:3])):
            saved = writer.save_record(reader.stored(deadline), record, deadline)
            stored = reader.stored(deadline)
            assert (stored.record(), set(stored.maps)) == (record, set(saved.maps))
            assert len(stored.parts()) == (2 if len(record.objects) > 3 else 0)
    reader.close()
    writer.close()


def test_the_frozen_sample_opens_whole(project, cluster):
    sample = json.loads(SAMPLE.read_text())
    maps = {item["metadata"]["name"]: item for item in sample}
    plain, packed = (Stored(Instance(name), maps) for name in ("gitsync", "packed"))
    assert plain.record() == packed.record()
    for key, value in (("record", plain.record()), ("control", plain.control())):
        assert json.loads(codec.to_json(value)) == json.loads(maps[f"gitsync-{key}"]["data"][key])

    for item in sample:
        cluster.admin.create(item)
    status = project.run("status")
    assert status.code == 0
    assert all(text in status.out for text in ("raise hugepages", "storage incident", "clusters/web"))


def test_the_sample_with_the_optional_fields_opens_whole(project, cluster):
    sample = json.loads(SAMPLE.with_name("record-v1-later-fields.json").read_text())
    stored = Stored(Instance(), {item["metadata"]["name"]: item for item in sample})
    for item, key, value in zip(
        sample, ("record", "control"), (stored.record(), stored.control()), strict=True
    ):
        assert json.loads(codec.to_json(value)) == json.loads(item["data"][key])
        cluster.admin.create(item)
    for command, text in (("status", "disk swap"), ("history", "isolate more CPUs"), ("report", "worker-rt")):
        assert text in project.run(command).out
