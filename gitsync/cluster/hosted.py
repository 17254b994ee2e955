"""Reads the Nodes and Profiles inside hosted clusters. It sends nothing but GET."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

from gitsync.cluster.access import Access
from gitsync.cluster.connection import Connection, path_of
from gitsync.cluster.listing import list_objects
from gitsync.cluster.secret_access import access_from
from gitsync.kinds.kind import Resource
from gitsync.kinds.table import RESOURCES
from gitsync.model.errors import ClusterError, GitsyncError, Stopped
from gitsync.model.live import HostedView
from gitsync.model.objects import Object, Ref, dig
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.secrets import redact
from gitsync.runtime.threads import concurrently

SECONDS_EACH = 10
_SHARE_OF_PASS = 0.25  # for all of them together, of the time that is left
_AT_ONCE = 8
_HOSTED_CLUSTERS = Resource("HostedCluster", "hypershift.openshift.io/v1beta1", "hostedclusters")
_SECRETS = Resource("Secret", "v1", "secrets")


@dataclass(frozen=True)
class HostedAccess:
    """The ways into hosted clusters: a context by "namespace/name", and else, if allowed, its Secret."""

    contexts: Mapping[str, str] = field(default_factory=dict)
    secrets: bool = False


class HostedReader:
    """The hosted clusters of one management cluster. Their contexts are in the same kubeconfig as its own."""

    def __init__(self, management: Connection, access: Access, ways: HostedAccess) -> None:
        self._management, self._warned, self._secrets = management, access.warned, ways.secrets
        self._by_context = {
            name: Connection(replace(access, context=context)) for name, context in ways.contexts.items()
        }

    def close(self) -> None:
        for connection in self._by_context.values():
            connection.close()

    def views(self, names: Iterable[str], deadline: Deadline) -> dict[str, HostedView]:
        """Of those that there is a way into. A failure is that view's problem, and never the caller's."""
        reachable = sorted({name for name in names if self._secrets or name in self._by_context})
        share = Deadline(deadline.remaining() * _SHARE_OF_PASS)

        def view(name: str) -> HostedView:
            limit = Deadline(min(SECONDS_EACH, share.remaining()), deadline.stop)
            try:
                with self._connected(name, limit) as connection:
                    return HostedView(dict(_contents(connection, limit)))
            except Stopped:
                deadline.check(f"reading hosted cluster {name}")
                why = f"no answer within {limit.seconds:.2g}s" if limit.seconds else "no time was left for it"
            except GitsyncError as error:
                why = error.cause
            except OSError as error:
                why = str(error)
            except (LookupError, TypeError, AttributeError, RecursionError):
                why = "its answer is not that of an API server"
            return HostedView(problem=redact(f"cannot read hosted cluster {name}: {why}"))

        return dict(zip(reachable, concurrently(view, reachable, _AT_ONCE), strict=True))

    @contextmanager
    def _connected(self, name: str, deadline: Deadline) -> Iterator[Connection]:
        """A Secret is read anew each time, as HyperShift rotates it, and nothing of it is kept."""
        if name in self._by_context:
            yield self._by_context[name]
            return
        namespace, _, own = name.partition("/")
        cluster = self._get(_HOSTED_CLUSTERS, namespace, own, deadline)
        if not (secret := dig(cluster, "status", "kubeconfig", "name")):
            raise ClusterError("its HostedCluster names no kubeconfig Secret yet")
        found = self._get(_SECRETS, namespace, secret, deadline)
        with closing(Connection(access_from(found, f"Secret {namespace}/{secret}", self._warned))) as made:
            yield made

    def _get(self, resource: Resource, namespace: str, name: str, deadline: Deadline) -> Object:
        what = f"reading {resource.name} {namespace}/{name}"
        return self._management.request("GET", path_of(resource, namespace, name), what, deadline)


def _contents(connection: Connection, deadline: Deadline) -> Iterator[tuple[Ref, Object]]:
    for resource in (RESOURCES["CoreNode"], RESOURCES["Profile"]):
        namespace = resource.home or ""
        try:
            found = list_objects(connection, resource, namespace, deadline, resource.trim)
        except ClusterError as error:
            if error.status == 403:
                raise ClusterError(f"no right to list {resource.qualified}") from None
            # Without the CRD, there are certainly no Profiles.
            if error.status != 404 or not resource.group:
                raise
            continue
        yield from ((Ref(resource.name, namespace, obj["metadata"]["name"]), obj) for obj in found)
