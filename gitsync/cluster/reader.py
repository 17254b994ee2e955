"""Reads a cluster by paged LIST. It sends nothing but GET."""

import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from gitsync.cluster import codec
from gitsync.cluster.access import Access
from gitsync.cluster.connection import Connection, path_of, ref_path
from gitsync.cluster.hosted import HostedAccess, HostedReader
from gitsync.cluster.lease import LEASES
from gitsync.cluster.listing import list_objects
from gitsync.cluster.stored import Stored
from gitsync.kinds.kind import Kind, Resource
from gitsync.kinds.schema import essentials
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.errors import ClusterError
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, dig, mapping, mappings
from gitsync.model.record import Instance
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently

_AT_ONCE = 4
_DEFINITIONS = Resource("CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions")
_METADATA = ("name", "namespace", "uid", "resourceVersion", "generation", "labels", "deletionTimestamp")
# A copy of the whole object, files and all.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def _owned_paths(entry: Object, body: str) -> list[str]:
    fields = mapping(entry, "fieldsV1")
    parts = {
        body: fields.get(f"f:{body}"),
        **{p: dig(fields, "f:metadata", f"f:{p}") for p in ("labels", "annotations")},
    }
    return [
        sys.intern(f"{part}/{key[2:]}") for part, keys in parts.items() for key in keys or () if key != "."
    ]


def _condensed(resource: Resource, obj: Object) -> Object:
    """Only what planning reads, so that a large cluster fits in little memory."""
    given = obj["metadata"]
    metadata = {key: given[key] for key in _METADATA if key in given}
    if kept := {key: value for key, value in mapping(given, "annotations").items() if key != _LAST_APPLIED}:
        metadata["annotations"] = kept
    if isinstance(resource, Kind):
        # Every entry stays, even an empty one: the writer addresses them by position.
        entries = mappings(given, "managedFields")
        metadata["managers"] = [
            (entry.get("manager", ""), _owned_paths(entry, resource.body)) for entry in entries
        ]
        if owners := mappings(given, "ownerReferences"):
            metadata["ownerReferences"] = [{"kind": o.get("kind"), "name": o.get("name")} for o in owners]
    rest = {key: value for key, value in obj.items() if key not in ("apiVersion", "kind")}
    return resource.trim({**rest, "metadata": metadata})


class Reader:
    def __init__(self, access: Access, instance: Instance, hosted: HostedAccess | None = None) -> None:
        self.instance = instance
        self._connection = Connection(access)
        self.hosted = HostedReader(self._connection, access, hosted or HostedAccess())

    def now(self) -> datetime:
        return self._connection.now()

    def close(self) -> None:
        self._connection.close()
        self.hosted.close()

    def get(self, ref: Ref, deadline: Deadline) -> Object | None:
        found = self._connection.find(ref_path(ref), str(ref), deadline)
        return found and _condensed(RESOURCES[ref.kind], found)

    def lease(self, deadline: Deadline) -> Object | None:
        return self._connection.find(
            path_of(LEASES, self.instance.namespace, self.instance.name), "the Lease", deadline
        )

    def stored(self, deadline: Deadline) -> Stored:
        # Not by label: whoever tidies labels away would lift a suspension.
        found = list_objects(
            self._connection,
            KINDS["ConfigMap"],
            self.instance.namespace,
            deadline,
            lambda item: item if codec.role_of(item["metadata"]["name"]) else None,
        )
        return Stored(self.instance, {item["metadata"]["name"]: item for item in found})

    def _objects(
        self, name: str, namespaces: Collection[str], deadline: Deadline
    ) -> dict[Ref, Object] | ClusterError:
        resource = RESOURCES[name]
        keep = partial(_condensed, resource)
        places = [resource.home] if resource.home else sorted(namespaces) if resource.namespaced else [""]
        try:
            lists = (list_objects(self._connection, resource, each, deadline, keep) for each in places)
            items = [item for found in lists for item in found]
        except ClusterError as error:
            if error.status not in (403, 404):
                raise
            return error
        return {
            Ref(name, item["metadata"].get("namespace", ""), item["metadata"]["name"]): item for item in items
        }

    def _schema(self, kind: Kind, deadline: Deadline) -> Object | None:
        """None without the CRD, or the right to read it: the built-in schema then has to do."""
        try:
            definition = self._connection.find(
                path_of(_DEFINITIONS, "", kind.qualified), f"CRD {kind.qualified}", deadline
            )
        except ClusterError as error:
            if error.status != 403:
                raise
            return None
        for version in mappings(definition, "spec", "versions"):
            if f"{kind.group}/{version.get('name')}" == kind.api_version:
                schema = mapping(version, "schema", "openAPIV3Schema", "properties", kind.body)
                return essentials(schema) if schema else None
        return None

    def extended(
        self,
        live: LiveState,
        kinds: Iterable[str],
        namespaces: Collection[str],
        deadline: Deadline,
        *,
        required: Collection[str] = (),
        schemas: Iterable[str] = (),
    ) -> LiveState:
        """`live` with these kinds read as well. The namespace "" stands for all.

        A missing CRD or right is an error for a `required` kind, and is noted for any other.
        """
        names, shaped = sorted(set(kinds) - live.read - live.unknown.keys()), sorted(schemas)
        reads: list[Callable[[], Any]] = [
            partial(self._objects, name, namespaces, deadline) for name in names
        ]
        reads += [partial(self._schema, KINDS[name], deadline) for name in shaped]
        answers = concurrently(lambda read: read(), reads, _AT_ONCE)
        objects, read, missing, unknown = (
            dict(live.objects),
            set(live.read),
            set(live.missing),
            dict(live.unknown),
        )
        for name, found in zip(names, answers, strict=False):
            qualified = RESOURCES[name].qualified
            if isinstance(found, dict):
                objects |= found
                read.add(name)
            elif name in required:
                raise found if found.status == 403 else missing_crd(name)
            elif found.status == 404:
                read.add(name)
                missing.add(name)
            else:
                unknown[name] = f"no right to list {qualified}" + " in all namespaces" * bool(
                    RESOURCES[name].selector
                )
        known = {
            **live.schemas,
            **{name: schema for name, schema in zip(shaped, answers[len(names) :], strict=True) if schema},
        }
        return replace(
            live,
            objects=objects,
            read=frozenset(read),
            missing=frozenset(missing),
            unknown=unknown,
            schemas=known,
        )


def missing_crd(kind: str) -> ClusterError:
    resource = RESOURCES[kind]
    cause = f"the cluster does not serve {resource.qualified} ({resource.api_version})"
    return ClusterError(
        cause, f"install the operator that brings the {kind} CRD, or check --context", rule="missing-crd"
    )
