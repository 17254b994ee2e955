"""Paged LIST requests."""

from collections.abc import Callable
from dataclasses import replace

from gitsync.cluster.connection import ATTEMPTS, Connection, path_of
from gitsync.kinds.kind import Resource
from gitsync.model.errors import ClusterError
from gitsync.model.objects import Object, dig
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently

_PAGE = "500"
_JSON = "application/json"
_METADATA_ONLY = f"{_JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{_JSON}"
_RENDERED = "rendered-"
_ROLE = "machineconfiguration.openshift.io/role"
# What to keep of an item as its page arrives. None drops it.
Keep = Callable[[Object], Object | None]


def list_objects(
    connection: Connection, resource: Resource, namespace: str, deadline: Deadline, keep: Keep
) -> list[Object]:
    if resource.name == "MachineConfig":
        return _machine_configs(connection, resource, deadline, keep)
    return _pages(connection, resource, namespace, deadline, keep)


def _name(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def _machine_configs(
    connection: Connection, resource: Resource, deadline: Deadline, keep: Keep
) -> list[Object]:
    """All of them whole, but of the rendered ones only the metadata.

    Every rendered config that a pool ever had stays in the cluster, at some 300 kB each. They have no
    labels, and nearly all others have a role. The few that do not are read one by one.
    """
    outlines = _pages(connection, resource, "", deadline, keep, _METADATA_ONLY)
    found = {_name(obj): obj for obj in outlines if _name(obj).startswith(_RENDERED)}
    with_role = replace(resource, selector=_ROLE) if found else resource
    found |= {_name(obj): obj for obj in _pages(connection, with_role, "", deadline, keep)}

    def read(name: str) -> Object | None:
        obj = connection.find(path_of(resource, "", name), f"{resource.name} {name}", deadline)
        return obj and keep(obj)

    others = concurrently(read, [name for name in map(_name, outlines) if name not in found], 4)
    return sorted([*found.values(), *filter(None, others)], key=_name)


def _pages(
    connection: Connection,
    resource: Resource,
    namespace: str,
    deadline: Deadline,
    keep: Keep,
    accept: str = _JSON,
) -> list[Object]:
    what = f"listing {resource.qualified}" + (f" in {namespace}" if namespace else "")
    query = {"limit": _PAGE, **({"labelSelector": resource.selector} if resource.selector else {})}
    found: list[Object] = []
    token, restarts = "", 0
    while True:
        try:
            more = {"continue": token} if token else {}
            path = path_of(resource, namespace)
            page = connection.request("GET", path, what, deadline, query | more, accept=accept)
        except ClusterError as error:
            restarts += 1
            if error.status != 410 or restarts == ATTEMPTS:
                raise
            # The snapshot that the pages came from has expired. Pages of two would not add up.
            found, token = [], ""
            continue
        if "items" not in page:
            raise ClusterError(f"{what}: the answer is not a list", "check that this is an API server")
        found += filter(None, map(keep, page.pop("items") or ()))
        if not (token := dig(page, "metadata", "continue")):
            return found
