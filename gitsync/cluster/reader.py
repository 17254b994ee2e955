"""Reads a cluster by paged LIST. It sends nothing but GET."""

import sys
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

from gitsync.cluster import codec
from gitsync.cluster.access import Access
from gitsync.cluster.connection import ATTEMPTS, Connection, path_of, ref_path
from gitsync.cluster.lease import LEASES
from gitsync.cluster.stored import Stored
from gitsync.kinds.kind import Kind, Resource
from gitsync.kinds.schema import essentials
from gitsync.kinds.table import KINDS, RESOURCES
from gitsync.model.errors import ClusterError
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, dig, mapping, mappings
from gitsync.model.record import Instance
from gitsync.runtime.deadline import Deadline

_PAGE = "500"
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
    def __init__(self, access: Access, instance: Instance) -> None:
        self.instance = instance
        self._connection = Connection(access)

    def now(self) -> datetime:
        return self._connection.now()

    def close(self) -> None:
        self._connection.close()

    def get(self, ref: Ref, deadline: Deadline) -> Object | None:
        found = self._connection.find(ref_path(ref), str(ref), deadline)
        return found and _condensed(RESOURCES[ref.kind], found)

    def lease(self, deadline: Deadline) -> Object | None:
        return self._connection.find(
            path_of(LEASES, self.instance.namespace, self.instance.name), "the Lease", deadline
        )

    def _list(
        self, resource: Resource, namespace: str, deadline: Deadline, *, raw: bool = False
    ) -> list[Object]:
        what = f"listing {resource.qualified}" + (f" in {namespace}" if namespace else "")
        query = {"limit": _PAGE, **({"labelSelector": resource.selector} if resource.selector else {})}
        found: list[Object] = []
        token, restarts = "", 0
        while True:
            try:
                more = {"continue": token} if token else {}
                page = self._connection.request(
                    "GET", path_of(resource, namespace), what, deadline, query | more
                )
            except ClusterError as error:
                restarts += 1
                if error.status != 410 or restarts == ATTEMPTS:
                    raise
                # The snapshot that the pages came from has expired. Pages of two would not add up.
                found, token = [], ""
                continue
            if "items" not in page:
                raise ClusterError(f"{what}: the answer is no list", "check that this is an API server")
            found += [item if raw else _condensed(resource, item) for item in page["items"] or ()]
            if not (token := dig(page, "metadata", "continue")):
                return found

    def stored(self, deadline: Deadline) -> Stored:
        resource = replace(KINDS["ConfigMap"], selector=codec.ROLE)
        found = self._list(resource, self.instance.namespace, deadline, raw=True)
        return Stored(self.instance, {item["metadata"]["name"]: item for item in found})

    def _objects(
        self, name: str, namespaces: Collection[str], deadline: Deadline
    ) -> dict[Ref, Object] | ClusterError:
        resource = RESOURCES[name]
        places = [resource.home] if resource.home else sorted(namespaces) if resource.namespaced else [""]
        try:
            items = [item for namespace in places for item in self._list(resource, namespace, deadline)]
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
        names = sorted(set(kinds) - live.read - live.unknown.keys())
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            lists = {name: pool.submit(self._objects, name, namespaces, deadline) for name in names}
            shapes = {name: pool.submit(self._schema, KINDS[name], deadline) for name in sorted(schemas)}
        objects, read, missing, unknown = (
            dict(live.objects),
            set(live.read),
            set(live.missing),
            dict(live.unknown),
        )
        for name, future in lists.items():
            found, qualified = future.result(), RESOURCES[name].qualified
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
            **{name: schema for name, future in shapes.items() if (schema := future.result())},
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
