"""One cluster in memory, and short ways to ask how its last pass went."""

from gitsync.model.plan import Result
from gitsync.sync import control
from tests.support import manifests as m
from tests.support.memory_fleet import MemoryFleet

WAVES = [{"name": "canary", "selector": {"matchLabels": {"tier": "canary"}}}, {"name": "rest"}]
AT_NIGHT = [{"from": "22:00", "to": "04:00"}]


class Single(MemoryFleet):
    def __init__(self, delay=1, **more):
        super().__init__(delay=delay, **more)
        self.site = self.sites["default"]
        self.store, self.simulator, self.commit = self.site.store, self.site.simulator, self.git.commit

    def configure(self, **rollout):
        self.commit({"gitsync.yaml": {"version": 1, "tunings": "tunings", "rollout": rollout}})

    def sync(self, writes=None):
        self.written = []
        self.site.after_write = lambda write: (
            write.manager == "gitsync" and self.written.append(write.ref.name)
        )
        [self.plan] = self.one_pass(writes).plans
        return self.report.result

    def finish(self):
        """Passes and operators in turn, until nothing moves."""
        for _ in range(20):
            result = self.sync()
            if not (self.step() or any(each.done for each in self.plan.operations)):
                return result
            self.settle()
        raise AssertionError("it never comes to rest")

    def approve(self, **flags):
        assert self.order(control.approve(self.plan.digest, **flags))

    @property
    def phases(self):
        return {(seen.pool.name, seen.effect): seen.phase for seen in self.plan.progress}

    @property
    def waits(self):
        return {ref.name: step.wait.code for step in self.plan.steps if step.wait for ref in step.changes}


def library(cmdline=None, ratio=10):
    return {"tunings/base.yaml": m.tuned("base", m.profile({"vm.dirty_ratio": ratio}, cmdline))}


def started(files=None, *, delay=1, **rollout):
    """The pools canary and web have the library tuning. Then `rollout` comes into force."""
    single = Single(delay)
    single.configure()
    pools = {"canary.yaml": m.pool("canary", ["base"]), "web.yaml": m.pool("web", ["base"])}
    single.commit(library() | pools | (files or {}))
    assert single.finish() is Result.SYNCED, single.report
    single.configure(**rollout)
    return single
