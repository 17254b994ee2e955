"""The real pass, on clusters that are kept in memory and under a set clock.

Only the two ends are replaced: Git by a dictionary of commits, and the API server by a store. So a test can
take thousands of passes. What a real server does with each request is for tests/cluster.
"""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from gitsync.cluster.reader import Reader, _condensed
from gitsync.cluster.stored import Stored
from gitsync.cluster.writer import Writer
from gitsync.kinds.table import RESOURCES
from gitsync.model.desired import Commit
from gitsync.model.errors import ClusterError, SourceError
from gitsync.model.objects import Ref, fingerprint, labels
from gitsync.model.record import Instance
from gitsync.runtime.deadline import Deadline
from gitsync.sandbox.simulator.simulator import Simulator
from gitsync.source.files.tree import Entry, EntryKind
from gitsync.source.loader import load
from gitsync.sync import control
from gitsync.sync.clusters import Clusters
from gitsync.sync.passes import Syncer
from gitsync.sync.rounds import PassOptions
from gitsync.sync.sources import Loaded
from tests.support.store import SharingStore

MONDAY_NOON = datetime(2030, 1, 7, 12, tzinfo=UTC)
_STORED_AS = {"RenderedConfig": "MachineConfig"}


class Killed(BaseException):
    """The pass got no further than its last write."""


class Site:
    """One cluster: its objects, its simulated operators, and the faults that it has now."""

    def __init__(self, fleet, name, objects, delay):
        self.fleet, self.name, self.store = fleet, name, SharingStore(objects)
        self.simulator = Simulator(self.store, delay, now=lambda: fleet.now)
        self.maps, self.seen = {}, {}
        self.answers = {}  # by kind: the status with which a LIST is answered, or "empty"
        self.down, self.writes_left = False, None
        self.before_write = self.after_write = lambda write: None

    def spend_a_write(self):
        if self.writes_left == 0:
            raise Killed
        if self.writes_left is not None:
            self.writes_left -= 1

    def read(self, name, ref):
        obj = self.store.objects[ref]
        if self.seen.get((name, ref), (None,))[0] is not obj:
            self.seen[name, ref] = obj, _condensed(RESOURCES[name], obj)
        return self.seen[name, ref][1]

    @property
    def record(self):
        return Stored(Instance(), self.maps).record()

    @property
    def control(self):
        return Stored(Instance(), self.maps).control()

    def lose_record(self):
        self.maps.pop("gitsync-record", None)


class _Reader(Reader):
    def __init__(self, site):
        self.instance, self.site = Instance(), site
        self.hosted = SimpleNamespace(views=lambda names, deadline: {})

    def now(self):
        return self.site.fleet.now

    def get(self, ref, deadline):
        stored = (_STORED_AS.get(ref.kind, ref.kind), *ref[1:])
        return self.site.read(ref.kind, stored) if stored in self.site.store.objects else None

    def lease(self, deadline):
        return None

    def stored(self, deadline):
        if self.site.down:
            raise ClusterError("the API server does not answer")
        return Stored(self.instance, dict(self.site.maps))

    def _schema(self, kind, deadline):
        return None

    def _objects(self, name, namespaces, deadline):
        resource, answer = RESOURCES[name], self.site.answers.get(name)
        if answer in (403, 404):
            return ClusterError(f"listing {name}: {answer}", status=answer)
        if answer == 500:
            raise ClusterError(f"listing {name}: 500", status=500)
        kind = "ConfigMap" if resource.plural == "configmaps" else name
        places = {resource.home} if resource.home else set(namespaces) if resource.namespaced else {""}
        label = resource.selector.partition("=")[0]
        return {
            Ref(name, *ref[1:]): self.site.read(name, ref)
            for ref, obj in self.site.store.objects.items()
            if ref[0] == kind
            and not answer
            and ("" in places or ref[1] in places)
            and (not label or label in labels(obj))
        }


class _Writer(Writer):
    def __init__(self, site):
        self.instance, self.site = Instance(), site

    @contextmanager
    def holding(self, deadline):
        if self.site.down:
            raise ClusterError("the API server does not answer")
        yield None

    def _fence(self, deadline, options=None):
        return None

    def _put(self, resource, obj, what, deadline, fence):
        self.site.spend_a_write()
        saved = {**obj, "metadata": {**obj["metadata"], "uid": "uid", "resourceVersion": "1"}}
        self.site.maps[obj["metadata"]["name"]] = saved
        return saved

    def emit_event(self, *_):
        pass

    def dry_run(self, write, deadline):
        self.site.fleet.now += self.site.fleet.dry_run_takes

    def write(self, write, deadline):
        site, store = self.site, self.site.store
        with site.fleet.turn:
            site.spend_a_write()
            site.before_write(write)
            if write.delete:
                store.delete(*write.ref)
            if write.remove:
                store.patch(*write.ref, write.remove)
            if write.apply and (RESOURCES[write.ref.kind].whole or write.ref not in store.objects):
                store.apply(write.apply)
            elif write.apply:
                store.patch(*write.ref, {"spec": write.apply["spec"]})
            site.after_write(write)
        return write.uid or store.get(*write.ref)["metadata"]["uid"]


class _Clusters(Clusters):
    def reader(self, cluster, *, chosen=True):
        return _Reader(self.sites[cluster.context or cluster.name])

    def writer(self, cluster):
        return _Writer(self.sites[cluster.context or cluster.name])


class _Files(dict):
    def entries(self):
        return [Entry(path, EntryKind.FILE, len(self[path])) for path in sorted(self)]

    def read(self, paths):
        return (self[path] for path in paths)


class Commits:
    """A repository. A commit that is taken out of `loaded` is gone."""

    def __init__(self, url="memory"):
        self.url, self.files, self.loaded, self.head = url, _Files(), {}, None

    def commit(self, files):
        """None removes a file."""
        for path, content in files.items():
            self.files.pop(path, None)
            if content is not None:
                documents = content if isinstance(content, list) else [content]
                self.files[path] = "\n---\n".join(map(json.dumps, documents)).encode()
        self.head = fingerprint([self.head, self.files]).ljust(40, "0")
        self.loaded[self.head] = _Files(self.files)
        return self.head

    def load(self, deadline, revision=None):
        revision = revision or self.head
        if revision not in self.loaded:
            raise SourceError(f"{revision} does not name a commit", rule="unknown-ref")
        if isinstance(self.loaded[revision], _Files):
            repository = load(self.loaded[revision], ".", Deadline())
            self.loaded[revision] = Loaded(repository, Commit(revision, "author", "subject"), source=self.url)
        return self.loaded[revision]

    def at(self, revision):
        return SimpleNamespace(load=lambda deadline: self.load(deadline, revision))


class MemoryFleet:
    """A step of the simulated operators takes a minute, and a pass a second."""

    def __init__(self, names=("default",), delay=1, objects=lambda: None):
        self.now, self.turn, self.dry_run_takes = MONDAY_NOON, threading.RLock(), timedelta(0)
        self.sites = {name: Site(self, name, objects(), delay) for name in names}
        self.git, self.clusters = Commits(), _Clusters()
        self.clusters.sites = self.sites
        self.settle()

    def step(self):
        self.now += timedelta(minutes=1)
        return any([site.simulator.step() for site in self.sites.values()])  # noqa: C419

    def settle(self):
        while self.step():
            pass

    def one_pass(self, writes=None):
        """With `writes`, the pass is killed after so many in each cluster, to the record or not."""
        self.now += timedelta(seconds=1)
        for site in self.sites.values():
            site.writes_left = writes
        try:
            self.report = Syncer(self.git, self.clusters, PassOptions(patience=0)).one_pass(Deadline())
        finally:
            for site in self.sites.values():
                site.writes_left = None
        return self.report

    def _configs(self, only):
        clusters = self.git.load(None).repository.config.clusters
        return [cluster for cluster in clusters if only in (None, cluster.name)]

    def order(self, decide, only=None):
        """Returns whether any cluster took it."""
        self.now += timedelta(seconds=1)
        reachable = (c for c in self._configs(only) if not self.sites[c.context or c.name].down)
        return any([control.save(self.clusters, c, decide, "oncall", "", Deadline()) for c in reachable])  # noqa: C419

    def status(self, name="default"):
        return control.status_of(self.clusters, self._configs(name)[0], Deadline())
