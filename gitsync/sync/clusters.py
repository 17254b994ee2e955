"""Which clusters a command is for, and the reader and writer of each."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Self

from gitsync.cluster.access import Access
from gitsync.cluster.hosted import HostedAccess
from gitsync.cluster.reader import Reader
from gitsync.cluster.writer import Writer
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.errors import InputError
from gitsync.model.findings import did_you_mean
from gitsync.model.record import Instance
from gitsync.model.words import listed
from gitsync.runtime.threads import concurrently

__all__ = ["Clusters", "concurrently"]


@dataclass
class Clusters:
    """The clusters that a command addresses.

    `names`, `context` and `shard` narrow down the clusters of gitsync.yaml. Connections are kept.
    """

    instance: Instance = field(default_factory=Instance)
    kubeconfig: str | None = None
    writer_kubeconfig: str | None = None
    context: str | None = None
    names: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    lease_seconds: int = 30
    hosted_secrets: bool = False
    _warned: set[str] = field(default_factory=set)
    _readers: dict[Hashable, Reader] = field(default_factory=dict)
    _writers: dict[str | None, Writer] = field(default_factory=dict)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for reader in self._readers.values():
            reader.close()
        for writer in self._writers.values():
            writer.close()

    def chosen(self, config: Config) -> list[ClusterConfig]:
        known = [cluster.name for cluster in config.clusters]
        for name in set(self.names).difference(known):
            fix = did_you_mean(name, known, f"it has {listed(known, 10)}")
            raise InputError(f"the repository has no cluster {name!r}", fix, rule="unknown-cluster")
        found = [cluster for cluster in config.clusters if not self.names or cluster.name in self.names]
        if self.context and len(found) > 1:
            # Sending every cluster's tuning to one context would be a disaster.
            found = [cluster for cluster in found if cluster.context == self.context]
            if not found:
                cause = f"no cluster in gitsync.yaml has the context {self.context!r}"
                raise InputError(cause, "say with --cluster which one it stands for", rule="unknown-cluster")
        if self.shard:
            found = [c for c in found if config.clusters.index(c) % self.shard[1] == self.shard[0]]
        return found

    def addressed(self, config: Config) -> list[ClusterConfig]:
        """For commands that need no manifests: a cluster may then be named that no repository has."""
        if config == Config() and len(self.names) == 1:
            return [ClusterConfig(self.names[0])]
        if (
            self.context
            and not self.names
            and all(cluster.context != self.context for cluster in config.clusters)
        ):
            return [ClusterConfig()]
        return self.chosen(config)

    def reader(self, cluster: ClusterConfig, *, chosen: bool = True) -> Reader:
        """--context stands for the chosen cluster's context, never for another's."""
        context = (self.context if chosen else None) or cluster.context
        if (key := (context, *sorted(cluster.hosted_contexts.items()))) not in self._readers:
            hosted = HostedAccess(cluster.hosted_contexts, self.hosted_secrets)
            self._readers[key] = Reader(Access(self.kubeconfig, context, self._warned), self.instance, hosted)
        return self._readers[key]

    def writer(self, cluster: ClusterConfig) -> Writer:
        context = self.context or cluster.context
        if context not in self._writers:
            access = Access(self.writer_kubeconfig or self.kubeconfig, context, self._warned)
            self._writers[context] = Writer(access, self.instance, self.lease_seconds)
        return self._writers[context]
