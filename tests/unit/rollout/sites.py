"""Several clusters in memory, each with one tuned pool, and short ways to ask how they stand."""

import re
from datetime import timedelta

from gitsync.model.plan import Result
from tests.support import manifests as m
from tests.support.memory_fleet import MemoryFleet
from tests.unit.rollout.single import library

RT_FIRST = [{"name": "rt", "selector": {"matchLabels": {"gitsync/pool": "worker-rt"}}}, {"name": "rest"}]


def wave(name, *clusters, **rules):
    term = {"key": "gitsync/cluster", "operator": "In", "values": list(clusters)}
    return {"name": name, "selector": {"matchExpressions": [term]}, **rules}


def ratio(site, pool="canary"):
    """The vm.dirty_ratio of the library tuning that a pool has."""
    text = site.store.get("ConfigMap", "clusters", f"base-{pool}")["data"]["tuning"]
    return int(re.search(r"vm.dirty_ratio=(\d+)", text)[1])


def told(site):
    """The events since the last call."""
    pending = site.record.outbox.pending
    fresh = [each for each in pending if each.id not in site.__dict__.setdefault("heard", set())]
    site.heard.update(each.id for each in fresh)
    return fresh


def events(site):
    return [each.event for each in told(site)]


def run_into_timeout(single):
    """A machine that does not come up fails no condition of its NodePool."""
    single.sync()
    single.settle()
    single.now += timedelta(hours=2)


class Sites(MemoryFleet):
    """With `sharded`, each cluster is synced by a process of its own, the last one first."""

    def __init__(self, names, sharded=False, **rollout):
        super().__init__(names, delay=0)
        self.sharded = sharded
        self.configure()
        self.good = self.git.commit(library() | {"fleet/canary.yaml": m.pool("canary", ["base"])})
        self.run(2)
        assert set(self.results.values()) == {Result.SYNCED}, self.report
        self.configure(**rollout)

    def configure(self, **rollout):
        clusters = [{"name": name, "context": name, "paths": ["fleet"]} for name in self.sites]
        config = {"version": 1, "tunings": "tunings", "clusters": clusters, "rollout": rollout}
        self.git.commit({"gitsync.yaml": config})

    def sync(self):
        self.plans, count = {}, len(self.sites)
        for shard in [(n, count) for n in reversed(range(count))] if self.sharded else [None]:
            self.clusters.shard = shard
            self.plans |= {plan.cluster: plan for plan in self.one_pass().plans}
        self.clusters.shard = None

    def run(self, passes):
        for _ in range(passes):
            self.sync()
            self.settle()

    @property
    def results(self):
        return {name: plan.result for name, plan in self.plans.items()}

    @property
    def ratios(self):
        return [ratio(site) for site in self.sites.values()]
