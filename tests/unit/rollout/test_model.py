"""Random commits, crashes, clock steps and operator delays, judged by the simulated operators alone.

GITSYNC_TEST_SEEDS=N runs N seeds.
"""

import os
import random
from collections import Counter
from datetime import timedelta

from gitsync.model.objects import Ref
from gitsync.model.plan import Phase, Result
from gitsync.sandbox import fleet
from gitsync.sandbox.simulator import hosted_config, machine_config
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sandbox.simulator.view import View
from tests.support import manifests as m
from tests.unit.rollout.bench import Bench, Killed

SEEDS = int(os.environ.get("GITSYNC_TEST_SEEDS", 7))
EVENTS = 60
# By the simulator's names: the number of nodes and the wave.
POOLS = {
    "clusters/canary": (2, 0),
    "clusters/db": (3, 1),
    "clusters/batch": (4, 1),
    "clusters/web": (12, 2),
    "worker": (6, 2),
    "worker-rt": (2, 2),
}
OPEN_HOURS = (range(10, 16), range(22, 24), range(4))
WINDOWS = [{"from": "10:00", "to": "16:00"}, {"from": "22:00", "to": "04:00"}]
# What a commit can change. The values of the last five are kernel arguments.
HARMLESS = ("library sysctl", "shared sysctl", "own sysctl", "standalone sysctl")
DISRUPTIVE = ("library", "shared", "hosted config", "worker", "worker-rt")
MUST_REACH = (
    "a disruption",
    "two pools at once",
    "a pool larger than the budget",
    "a write to a pool that is still rolling",
    "a fix for a failed pool",
    "a wave held by a failed one",
    "a harmless write while the window is closed",
    "killed before the first object",
    "killed between objects",
    *(f"waiting for {code}" for code in ("wave", "window", "budget", "approval")),
    *(f"phase {phase}" for phase in Phase),
)


def seeded():
    """Pools that roll in a few steps, and no masters, which no commit here touches."""
    for obj in fleet.objects():
        name = obj["metadata"]["name"]
        if name in ("db", "batch"):
            obj["metadata"]["labels"] = {"tier": "early"}
        if name == "web":
            obj["spec"]["management"]["replace"] = {"rollingUpdate": {"maxSurge": 4}}
        if name == "worker":
            obj["spec"]["maxUnavailable"] = 3
        if not name.startswith("master"):
            yield obj


def files(values):
    def tuned(name, **options):
        sysctl = {"vm.dirty_ratio": values.get(f"{name} sysctl", 10)}
        return m.tuned(name, m.profile(sysctl, values.get(name)), **options)

    def config(name, role="worker"):
        return (
            m.machine_config(f"60-{role}", role, kernelArguments=[values[name]]) if name in values else None
        )

    def hosted(name, key="hosted config"):
        return m.config_map(name, config(key), key="config") if key in values else None

    own, shared = (["own-config"] if "hosted config" in values else []), ["shared"]
    return {
        "tunings/library.yaml": tuned("library"),
        "shared.yaml": m.config_map("shared", tuned("shared")),
        "own.yaml": m.config_map("own", tuned("own", priority=10, match=[{"label": "example.com/own"}])),
        "own-config.yaml": hosted("own-config"),
        "standalone.yaml": tuned("standalone", match=[{"label": "node-role.kubernetes.io/worker-rt"}]),
        "worker.yaml": config("worker"),
        "worker-rt.yaml": config("worker-rt", "worker-rt"),
        "canary.yaml": m.pool("canary", ["library"], own),
        "web.yaml": m.pool("web", ["library", "own"]),
        "db.yaml": m.pool("db", shared, own),
        "batch.yaml": m.pool("batch", shared),
    }


class Run(Bench):
    """Checks each write and each step as it happens. `log` tells the story of a failure."""

    def __init__(self, seed, reached):
        self.random, self.reached, self.log = random.Random(seed), reached, [f"seed {seed}"]
        self.delay, self.budget = self.random.randint(1, 3), self.random.choice((8, 10, 14))
        # By pool: the objects that it was given or that were edited since all operators were last at rest.
        self.suspects = {pool: set() for pool in POOLS}
        super().__init__(self.delay, seeded())
        self.history = [{}]
        self.configure()
        self.commit(files({}))
        if self.random.random() < 0.75:
            self.sync()
            self.settle()
        soak = self.random.choice(("0s", "3m"))
        self.configure(
            maxDisruptedNodes=self.budget,
            approvalAbove=self.random.choice((10, 100)),
            windows=WINDOWS,
            waves=[
                {"name": "canary", "selector": {"matchLabels": {"tier": "canary"}}, "soak": soak},
                {"name": "early", "selector": {"matchLabels": {"tier": "early"}}},
            ],
        )

    def check(self, holds, what):
        assert holds, "\n".join([what, f"delay {self.delay}, budget {self.budget}", *self.log])

    def note(self, text):
        self.log.append(f"{self.now:%a %H:%M} {text}")

    def boots_with(self):
        """What each pool's nodes are going to boot with, by the simulated operators' rules."""
        view = View(self.store, 0, bool, lambda: self.now)
        maps = {("clusters", obj["metadata"]["name"]): obj for obj in view.all("ConfigMap")}
        return {
            pool: hosted_config.configuration(view.named("NodePool", pool.removeprefix("clusters/")), maps)
            if "/" in pool
            else machine_config.render(view, view.named("MachineConfigPool", pool))
            for pool in POOLS
        }

    def write(self, edit):
        before = self.boots_with()
        uid = super().write(edit)
        after = self.boots_with()
        rolls = {pool for pool in POOLS if before[pool] != after[pool]}
        [step] = [step for step in self.schedule.steps if edit.ref in step.changes]
        self.note(f"write {edit.ref}, which rolls {sorted(rolls)}")
        if any(self.now.hour in hours for hours in OPEN_HOURS):
            self.reached["a disruption"] += bool(rolls)
        else:
            self.check(not rolls, "a disruption starts outside the window")
            self.reached["a harmless write while the window is closed"] += 1
        self.reached["a write to a pool that is still rolling"] += bool(
            rolls & self.simulator.disrupted.keys()
        )
        self.check_waves(step, rolls, before)
        was, now = (set(edit.kind.references(edit.ref, obj or {})) for obj in (edit.live, edit.after))
        for pool in rolls:
            self.suspects[pool] |= {edit.ref, *(now - was)}
        return uid

    def check_waves(self, step, rolls, before):
        """A pool that has failed, or is bound to, holds later waves. Only a fix may pass."""
        failed = {pool for pool in POOLS if pool in self.simulator.degraded or FAILURE in str(before[pool])}
        stuck = {seen.pool.short for seen in self.schedule.progress if seen.phase.failed}
        hit = rolls | ({row.pool.short for row in step.impact} & POOLS.keys())
        self.reached["a fix for a failed pool"] += bool(rolls & failed & stuck)
        # A fix enters the stuck wave. Other waves come along only with an object that may be to blame.
        blamed = any(self.suspects[pool].intersection(step.changes) for pool in hit & stuck)
        entered = {POOLS[pool][1] for pool in hit & stuck}
        for pool in (pool for pool in hit if not blamed and POOLS[pool][1] not in entered):
            passed = {other for other in failed if POOLS[other][1] < POOLS[pool][1]}
            # What a shared object's pools get, they get together.
            passed = {
                other for other in passed if self.suspects[other] - set(step.changes) or other not in hit
            }
            self.check(not passed, f"{pool} passes {passed}")

    def step(self):
        active = super().step()
        rolling = self.simulator.disrupted
        nodes = sum(POOLS[pool][0] for pool in rolling)
        self.check(nodes <= self.budget or len(rolling) == 1, f"over budget: {rolling}")
        self.reached["two pools at once"] += len(rolling) > 1
        self.reached["a pool larger than the budget"] += nodes > self.budget
        if not active:
            for pool in POOLS.keys() - rolling.keys():
                self.suspects[pool].clear()
        return active

    def push(self, values):
        self.note(f"commit {values}")
        self.history.append(values)
        self.commit(files(values))

    def edit(self):
        values = dict(self.history[-1])
        for key in self.random.sample(HARMLESS + DISRUPTIVE * 2, self.random.randint(1, 3)):
            number = 10 + len(self.history)
            failing = self.random.random() < 0.25
            values[key] = number if key in HARMLESS else f"{FAILURE if failing else 'argument'}={number}"
        self.push(values)

    def revert(self):
        self.push(self.history[-2:][0])

    def repair(self):
        self.push({key: value for key, value in self.history[-1].items() if FAILURE not in str(value)})

    def one_pass(self):
        result = self.sync()
        moving = [
            f"{pool} {effect} {phase}" for (pool, effect), phase in self.phases.items() if phase != "done"
        ]
        self.note(f"pass: {result} {self.waits} {moving}")
        self.reached.update(f"waiting for {code}" for code in self.waits.values())
        self.reached.update(f"phase {phase}" for phase in self.phases.values())
        self.reached["a wave held by a failed one"] += result is Result.HELD and "wave" in self.waits.values()
        if "approval" in self.waits.values():
            self.approve()
        return result

    def crash(self):
        try:
            self.sync(writes=self.random.randint(0, 3))
        except Killed:
            self.note("killed")
            self.reached["killed between objects" if self.written else "killed before the first object"] += 1

    def operate(self):
        for _ in range(self.random.randint(1, 4)):
            self.step()
        self.note(f"operators: {dict(self.simulator.disrupted)}, degraded {set(self.simulator.degraded)}")

    def leap(self):
        """Operators are late, but never later than startTimeout, so they see what is written first."""
        # A hosted Tuned's kernel arguments take three more steps to come back from the nodes.
        for _ in range(self.delay + 4):
            self.step()
        self.now += timedelta(minutes=self.random.choice((-5, 20, 20, 100, 200, 300)))
        self.note("the clock has stepped")

    def wander(self):
        weights = {
            self.edit: 3,
            self.revert: 1,
            self.repair: 2,
            self.one_pass: 10,
            self.crash: 3,
            self.operate: 6,
            self.leap: 3,
        }
        for event in self.random.choices(list(weights), list(weights.values()), k=EVENTS):
            event()

    def converge(self):
        self.repair()
        for _ in range(40):
            result = self.one_pass()
            if (
                result is Result.SYNCED
                and not self.schedule.steps
                and set(self.phases.values()) <= {Phase.DONE}
            ):
                break
            self.settle()
            self.now += timedelta(minutes=20 if "window" not in self.waits.values() else 170)
        else:
            self.check(False, "it does not converge")
        self.settle()
        self.check(not (self.simulator.disrupted or self.simulator.degraded), "the fleet is not at rest")
        values, boots = self.history[-1], self.boots_with()
        for key, pools in {
            "library": ("clusters/canary", "clusters/web"),
            "shared": ("clusters/db", "clusters/batch"),
            "hosted config": ("clusters/canary", "clusters/db"),
            "worker": ("worker", "worker-rt"),
            "worker-rt": ("worker-rt",),
        }.items():
            self.check(
                all(values.get(key, "") in str(boots[pool]) for pool in pools), f"{key} has not arrived"
            )
        left = Ref("ConfigMap", "clusters", "own-config") in self.store.objects
        self.check(left == ("hosted config" in values), "a ConfigMap that left Git is not pruned")


def test_no_sequence_breaks_a_guard_and_every_one_converges():
    reached = Counter()
    for seed in range(SEEDS):
        run = Run(seed, reached)
        run.wander()
        run.converge()
    assert [state for state in MUST_REACH if reached[state] < 2] == []
