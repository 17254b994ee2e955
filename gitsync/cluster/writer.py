"""The single writer: every mutating request comes from here, through a client of its own."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from gitsync.cluster import codec
from gitsync.cluster.access import Access
from gitsync.cluster.connection import ATTEMPTS, Connection, path_of, pause, ref_path, transient
from gitsync.cluster.lease import LEASES, Lease
from gitsync.cluster.stored import Stored
from gitsync.kinds.kind import Resource
from gitsync.kinds.table import KINDS
from gitsync.model.control import Control
from gitsync.model.errors import ClusterError
from gitsync.model.objects import Object, Ref, dig
from gitsync.model.record import Instance, Record
from gitsync.model.write import MANAGER, Write
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.secrets import redact, redacted

# For what has to be done even though the pass is out of time: noting why, and freeing the Lease.
GRACE_SECONDS = 5
_EVENTS = Resource("Event", "v1", "events", namespaced=True)
_CONFIG_MAPS = KINDS["ConfigMap"]
# An apply that names a version still creates a missing object, but fails on one that has appeared.
_NO_SUCH_VERSION = "1"
_LONGEST_EVENT = 1000
_METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
Fence = Callable[[], None] | None


class Writer:
    def __init__(self, access: Access, instance: Instance, lease_seconds: int) -> None:
        self.instance = instance
        self._connection = Connection(access)
        self._lease_seconds = lease_seconds
        self._lease: Lease | None = None

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def holding(self, deadline: Deadline) -> Iterator[datetime | None]:
        """Gives the time at which the Lease was last held. Raises Busy if it still is."""

        def get(limit: Deadline) -> Object | None:
            return self._connection.find(
                path_of(LEASES, self.instance.namespace, self.instance.name), "the Lease", limit
            )

        def put(lease: Object, limit: Deadline) -> Object:
            return self._put(LEASES, lease, "the Lease", limit, None)

        self._lease = Lease(self.instance, self._lease_seconds, get, put, self._connection.now, deadline)
        try:
            yield self._lease.last_held
        finally:
            lease, self._lease = self._lease, None
            lease.release(Deadline(GRACE_SECONDS))

    def _fence(self, deadline: Deadline, options: Mapping[str, str] | None = None) -> Fence:
        """The check of the Lease that goes before a request. A dry run needs none."""
        if options:
            return None
        if self._lease is None:
            raise RuntimeError("a write without the Lease")
        return partial(self._lease.check, deadline)

    def _put(self, resource: Resource, obj: Object, what: str, deadline: Deadline, fence: Fence) -> Object:
        """Creates `obj`, or replaces the version that it names. A lost answer is settled by looking."""
        metadata = obj["metadata"]
        version = metadata.get("resourceVersion")
        path = path_of(resource, metadata["namespace"], metadata["name"])
        method, target = ("PUT", path) if version else ("POST", path.rpartition("/")[0])
        attempt = 0
        while True:
            try:
                return self._connection.request(
                    method, target, f"writing {what}", deadline, body=obj, fence=fence
                )
            except ClusterError as error:
                attempt += 1
                if error.status == 404 and not version:
                    cause = f"the state namespace {metadata['namespace']} does not exist"
                    fix = "create it, or choose another with --state-namespace"
                    raise ClusterError(cause, fix, rule="no-state-namespace", status=404) from None
                if not (transient(error) or error.status == 409) or attempt == ATTEMPTS:
                    raise
                found = self._connection.find(path, what, deadline)
                if found and all(
                    _content(found, key) == _content(obj, key) for key in ("spec", "data", "binaryData")
                ):
                    return found
                if error.status == 409:
                    raise
            deadline.sleep(pause(attempt), f"writing {what}")

    def dry_run(self, write: Write, deadline: Deadline) -> None:
        """Asks the server whether it would take a write."""
        self._send(replace(write, version=""), deadline, {"dryRun": "All"})

    def write(self, write: Write, deadline: Deadline) -> str:
        """Returns the object's UID."""
        return self._send(write, deadline, {})

    def write_by_generation(self, write: Write, deadline: Deadline) -> str:
        operations = [{"op": "test", "path": "/metadata/uid", "value": write.uid}, *write.by_generation]
        self._patch(write, operations, "json", deadline, {})
        return write.uid

    def _send(self, write: Write, deadline: Deadline, options: Mapping[str, str]) -> str:
        expected = {
            key: value for key, value in (("uid", write.uid), ("resourceVersion", write.version)) if value
        }
        if write.delete:
            body = {"preconditions": expected, **{key: [value] for key, value in options.items()}}
            self._connection.request(
                "DELETE",
                ref_path(write.ref),
                f"deleting {write.ref}",
                deadline,
                options,
                body,
                fence=self._fence(deadline, options),
            )
            return write.uid

        def step(body: Any, style: str) -> None:
            metadata = self._patch(write, body, style, deadline, options)["metadata"]
            if not options:
                expected.update(uid=metadata["uid"], resourceVersion=metadata["resourceVersion"])

        if write.disown:
            guards = [
                {"op": "replace", "path": f"/metadata/{key}", "value": value}
                for key, value in expected.items()
            ]
            step([*guards, *write.disown], "json")
        if write.remove is not None:
            step({**write.remove, "metadata": {**write.remove.get("metadata", {}), **expected}}, "merge")
        if write.apply is not None:
            guard = expected or {"resourceVersion": _NO_SUCH_VERSION}
            step({**write.apply, "metadata": {**write.apply["metadata"], **guard}}, "apply")
        return expected.get("uid", "")

    def _patch(
        self, write: Write, body: Any, style: str, deadline: Deadline, options: Mapping[str, str]
    ) -> Object:
        # The plan has shown whose values are overwritten, and the version proves that nothing moved since.
        ref, query = write.ref, {"fieldManager": write.manager, "fieldValidation": "Strict", **options}
        query |= {"force": "true"} if style == "apply" else {}
        content_type = f"application/{style}-patch+{'yaml' if style == 'apply' else 'json'}"
        what, fence = f"{'trying' if options else 'writing'} {ref}", self._fence(deadline, options)
        return self._connection.request(
            "PATCH", ref_path(ref), what, deadline, query, body, content_type, fence, _METADATA_ONLY
        )

    def save_record(self, stored: Stored, record: Record, deadline: Deadline) -> Stored:
        # The rest is names and digests, which later passes compare, or was masked when it was read.
        record = replace(record, last=redacted(record.last), history=redacted(record.history))
        *parts, head = codec.record_maps(self.instance, record)
        maps = dict(stored.maps)
        for config_map in (*(part for part in parts if part["metadata"]["name"] not in maps), head):
            saved = self._replace(maps, config_map, "the record", deadline, self._fence(deadline))
            maps[saved["metadata"]["name"]] = saved
        for name in set(stored.parts()) - {part["metadata"]["name"] for part in parts}:
            path = path_of(_CONFIG_MAPS, self.instance.namespace, name)
            # One that stays behind does no harm, and the next save tries again.
            with suppress(ClusterError):
                self._connection.request(
                    "DELETE",
                    path,
                    "deleting an old part of the record",
                    deadline,
                    fence=self._fence(deadline),
                )
                del maps[name]
        return replace(stored, maps=maps)

    def save_control(self, stored: Stored, control: Control, deadline: Deadline) -> Stored:
        """Needs no Lease, so that a person can suspend a busy writer. Raises 409 if it has changed."""
        config_map = codec.control_map(self.instance, redacted(control))
        saved = self._replace(stored.maps, config_map, "the order", deadline, lambda: None)
        return replace(stored, maps={**stored.maps, saved["metadata"]["name"]: saved})

    def _replace(
        self,
        maps: Mapping[str, Object],
        config_map: Object,
        what: str,
        deadline: Deadline,
        fence: Fence,
    ) -> Object:
        old = maps.get(config_map["metadata"]["name"])
        guard = {key: old["metadata"][key] for key in ("uid", "resourceVersion")} if old else {}
        return self._put(
            _CONFIG_MAPS,
            {**config_map, "metadata": {**config_map["metadata"], **guard}},
            what,
            deadline,
            fence,
        )

    def emit_event(self, ref: Ref | None, uid: str, reason: str, message: str, deadline: Deadline) -> None:
        """An Event on an object, or without one a warning on the Lease."""
        resource: Resource = KINDS[ref.kind] if ref else LEASES
        ref = ref or Ref(LEASES.name, self.instance.namespace, self.instance.name)
        namespace, now = ref.namespace or "default", f"{self._connection.now():%Y-%m-%dT%H:%M:%SZ}"
        subject = {"apiVersion": resource.api_version, **ref._asdict(), "uid": uid}
        event = {
            "metadata": {
                "name": f"{ref.name[:200].rstrip('.-')}.{os.urandom(8).hex()}",
                "namespace": namespace,
            },
            "involvedObject": subject,
            "type": "Warning" if resource is LEASES else "Normal",
            "reason": reason,
            "message": redact(message)[:_LONGEST_EVENT],
            "source": {"component": MANAGER},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        for attempt in range(ATTEMPTS):
            try:
                self._connection.request(
                    "POST",
                    path_of(_EVENTS, namespace),
                    "writing an Event",
                    deadline,
                    body=event,
                    fence=self._fence(deadline),
                )
                return
            except ClusterError as error:
                if error.status == 409:
                    return
                if not transient(error) or attempt == ATTEMPTS - 1:
                    raise
            deadline.sleep(pause(attempt), "writing an Event")


def _content(obj: Object, key: str) -> Object:
    """The server leaves out an empty holder."""
    return {name: value for name, value in (dig(obj, key) or {}).items() if value != ""}
