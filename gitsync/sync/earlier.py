"""Fetches the commits that rollbacks hold pools at."""

import threading
from dataclasses import dataclass, field, replace

from gitsync.diff.draft import Request
from gitsync.model.control import Control
from gitsync.model.desired import DesiredState, Repository
from gitsync.model.errors import GitsyncError, InputError, SourceError
from gitsync.model.findings import errors
from gitsync.rollout.rollbacks import in_force, overlaid
from gitsync.runtime.deadline import Deadline
from gitsync.sync.sources import GitSource


def state_at(repository: Repository, cluster: str) -> DesiredState:
    if broken := errors(repository.findings):
        raise InputError(f"it has errors: {broken[0]}", "name another commit with --to", rule="bad-rollback")
    if cluster not in repository.clusters:
        raise InputError(f"it has no cluster {cluster}", "name another commit with --to", rule="bad-rollback")
    return repository.clusters[cluster]


@dataclass
class EarlierCommits:
    """The earlier commits that one pass has needed. Each is fetched once, and its signature checked."""

    source: GitSource
    deadline: Deadline
    _loaded: dict[str, Repository | GitsyncError] = field(default_factory=dict)
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def _state(self, revision: str, cluster: str) -> DesiredState:
        with self._turn:
            if revision not in self._loaded:
                try:
                    self._loaded[revision] = self.source.at(revision).load(self.deadline).repository
                except (InputError, SourceError) as error:
                    self._loaded[revision] = error
        if isinstance(found := self._loaded[revision], GitsyncError):
            raise found
        return state_at(found, cluster)

    def request_for(self, request: Request, control: Control) -> Request:
        """`request`, with the objects that are rolled back as their commit has them."""
        if not (rollbacks := in_force(control, request.desired)):
            return request
        earlier, unavailable = {}, {}
        for revision in {rollback.to for rollback in rollbacks}:
            try:
                earlier[revision] = self._state(revision, request.cluster.name)
            except (InputError, SourceError) as error:
                unavailable[revision] = error.cause
        desired = overlaid(request.desired, rollbacks, earlier)
        return replace(request, desired=desired, head=request.desired, unavailable=unavailable, _checked=[])
