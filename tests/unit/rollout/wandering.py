"""A random history of two clusters: commits, edits by hand, orders, failed reads, losses and kills."""

import json
import random
from datetime import timedelta

from gitsync.model.plan import Phase, Result
from gitsync.sandbox import fleet
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sync import control
from tests.support import manifests as m
from tests.support.memory_fleet import Killed, MemoryFleet
from tests.unit.rollout.checker import ARGUMENT, HOSTED, POOLS, SIZES, Checker, arguments

EVENTS = 22
WINDOWS = [{"from": "10:00", "to": "16:00"}, {"from": "22:00", "to": "04:00"}]
HARMLESS = ("library sysctl", "standalone sysctl")
# The kernel arguments that a commit can set, and the pools that each reaches.
REACH = {
    "library": HOSTED,
    "shared": HOSTED,
    "own": ("db",),
    "worker": ("worker", "worker-rt"),
    "rt": ("worker-rt",),
    "tuned": ("worker-rt",),
}
_KEPT = ("canary", "db", "worker", "worker-rt", "worker-0", "worker-1", "rt-0")


def _objects():
    for obj in fleet.objects():
        kind, name = obj["kind"], obj["metadata"]["name"]
        if kind == "NodePool" and name in SIZES:
            obj["spec"]["replicas"] = obj["status"]["replicas"] = SIZES[name]
        if kind == "MachineConfigPool" and name in SIZES:
            obj["status"] |= dict.fromkeys(("machineCount", "updatedMachineCount"), SIZES[name])
        machine = kind == "Node" and obj["apiVersion"] == "v1"
        if name in _KEPT or not (machine or kind in ("NodePool", "MachineConfigPool", "Profile")):
            yield obj


def _files(values):
    def text(name, key):
        return m.profile({"vm.dirty_ratio": values.get(f"{name} sysctl", 10)}, values.get(key))

    def config(key, role="worker"):
        return m.machine_config(f"git-{key}", role, kernelArguments=[values[key]]) if key in values else None

    def hosted(key):
        return m.config_map(key, config(key), key="config") if key in values else None

    return {
        "tunings/library.yaml": m.tuned("library", text("library", "library")),
        "shared.yaml": hosted("shared"),
        "own.yaml": hosted("own"),
        "tuned.yaml": m.tuned("git-tuned", text("standalone", "tuned"), role="worker-rt"),
        "worker.yaml": config("worker"),
        "rt.yaml": config("rt", "worker-rt"),
        "canary.yaml": m.pool("canary", ["library"], [key for key in ["shared"] if key in values]),
        "db.yaml": m.pool("db", ["library"], [key for key in ["shared", "own"] if key in values]),
    }


class Wandering(MemoryFleet):
    """One seed. `log` tells the story of a failure."""

    def __init__(self, seed):
        self.random, self.log, self.history = random.Random(seed), [], [{}]
        self.delay, self.budget = self.random.randint(0, 2), self.random.choice((2, 3, 6))
        self.suspended, self.seen, self.report, self.commits = False, {}, None, {}
        super().__init__(("stage", "prod"), self.delay, _objects)
        self.checker = Checker(self)
        self._configure({})
        self.git.commit(_files({}))
        self.one_pass()
        self.settle()
        self.rollout = self._random_rollout()
        self._configure(self.rollout)
        self.log.append(f"seed {seed}, delay {self.delay}: {self.rollout}")
        for site in self.sites.values():
            self._watch(site)

    def _random_rollout(self):
        pick, stage = self.random.choice, {"gitsync/cluster": "stage"}
        waves = [
            {
                "name": "canary",
                "selector": {"matchLabels": stage | {"gitsync/pool": "canary"}},
                "soak": pick(("0s", "3m")),
            },
            {"name": "stage", "selector": {"matchLabels": stage}},
            {"name": "prod", "approval": pick((True, False))},
        ]
        rollout = {"maxDisruptedNodes": self.budget, "windows": WINDOWS, "waves": waves}
        return rollout | {
            "oneReboot": pick((True, False)),
            "onFailure": pick(("hold", "revert")),
            "approvalAbove": pick((0, 99, 99)),
        }

    def _configure(self, rollout):
        clusters = [{"name": name, "context": name} for name in self.sites]
        self.git.commit(
            {"gitsync.yaml": {"version": 1, "tunings": "tunings", "clusters": clusters, "rollout": rollout}}
        )

    def _watch(self, site):
        before = {}

        def look(write):
            before.update(self.checker.state(site.name))
            # A slow pass can outlast a timeout, so `status` is asked again once the clock has moved.
            if self._asked.get(site.name) != self.now:
                self._asked[site.name], progress = self.now, self.status(site.name).progress
                self._failed |= {(site.name, seen.pool.name) for seen in progress if seen.phase.failed}

        site.before_write = look
        site.after_write = lambda write: self.checker.judge(site.name, str(write.ref), before)

    # What the checker asks.

    def note(self, text):
        self.log.append(f"{self.now:%a %H:%M:%S} {text}")

    def objects(self, site):
        return self.sites[site].store.objects

    def wanted(self, pool, values=None):
        values = self.history[-1] if values is None else values
        return frozenset(values[key] for key, pools in REACH.items() if pool in pools and key in values)

    def runs(self, site, pool):
        """What each node has booted with; None for one that is being updated or has failed."""
        objects = self.objects(site)
        if pool in HOSTED:
            [own] = [
                p.machines
                for p in self.sites[site].simulator._node_pools.all.values()
                if p.plane.pool == pool
            ]
            return [
                None if m.next or m.broken else arguments(own.payloads[m.running.config]) for m in own.all
            ]
        nodes = (
            objects["CoreNode", "", name] for name in _KEPT[4:] if name.startswith("rt") == (pool != "worker")
        )
        noted = [
            {k.rpartition("/")[2]: v for k, v in node["metadata"]["annotations"].items()} for node in nodes
        ]
        return [
            arguments(objects["MachineConfig", "", each["currentConfig"]]["spec"])
            if each["state"] == "Done"
            else None
            for each in noted
        ]

    def is_moving(self, site, pool):
        boots = self.checker.boots(site, pool)
        return any(runs != boots for runs in self.runs(site, pool))

    def was_moving(self, site, pool):
        return (site, pool) in self._moving

    def is_held(self, site, pools):
        """Whether `status` showed one of these pools as failed before a write of this pass."""
        return any((site, pool) in self._failed for pool in pools)

    def rollbacks(self, site):
        control_map = self.sites[site].maps.get("gitsync-control")
        return json.loads(control_map["data"]["control"]).get("rollbacks", []) if control_map else []

    def planned(self, site, pool):
        """What Git asks for, but for the objects that a rollback holds at an earlier commit."""
        values = dict(self.history[-1])
        for rollback in self.rollbacks(site):
            held, earlier = {name for _, _, name in rollback["objects"]}, self.commits.get(rollback["to"], {})
            for key in (key for key in REACH if held & {key, f"git-{key}", f"{key}-{pool}"}):
                values.pop(key, None)
                values |= {key: earlier[key]} if key in earlier else {}
        return self.wanted(pool, values)

    def needs_approval(self, site):
        return self.rollout["approvalAbove"] == 0 or (site == "prod" and self.rollout["waves"][2]["approval"])

    # What happens.

    def push(self, values):
        self.note(f"commit {values}")
        self.history.append(values)
        self.commits[self.git.commit(_files(values))] = values

    def _argument(self, key):
        return f"{FAILURE if self.random.random() < 0.2 else 'argument'}_{key}={len(self.log)}"

    def edit(self):
        values = dict(self.history[-1])
        for key in self.random.sample([*HARMLESS, *REACH], self.random.randint(1, 3)):
            values[key] = 10 + len(self.history) if key in HARMLESS else self._argument(key)
        self.push(values)

    def revert(self):
        self.push(self.history[-2:][0])

    def repair(self):
        self.push({key: value for key, value in self.history[-1].items() if FAILURE not in str(value)})

    def edit_by_hand(self):
        site = self.sites[self.random.choice(("stage", "prod"))]
        ours = (
            ref
            for ref, obj in site.store.objects.items()
            if "gitsync/managed-by" in obj["metadata"].get("annotations", {})
        )
        if candidates := [ref for ref in ours if arguments(site.store.objects[ref])]:
            ref, before = self.random.choice(candidates), {p: self.checker.boots(site.name, p) for p in SIZES}
            text = ARGUMENT.sub(f"argument_hand={len(self.log)}", json.dumps(site.store.objects[ref]))
            site.store.apply(json.loads(text))
            self.note(f"{site.name}: {ref} is edited by hand")
            self.checker.edited_by_hand(site.name, before)

    def sync(self, writes=None):
        self.checker.begin_pass()
        self._moving = {key for key in POOLS if self.is_moving(*key)}
        self._failed, self._asked = set(), {}
        try:
            self.one_pass(writes)
        except Killed:
            self.note("killed")
            self.checker.reached["a kill"] += 1
            return
        for plan in self.report.plans:
            waits = {step.wait.code for step in plan.steps if step.wait}
            self.note(f"{plan.cluster}: {plan.result}: {plan.message} {waits}")
            self.checker.reached.update(f"waiting for {code}" for code in waits)
            self.checker.reached.update(f"phase {seen.phase}" for seen in plan.progress)
            self.checker.check(not any(seen.surprise for seen in plan.progress), "a surprise")
            if plan.digest:
                self.seen[plan.cluster] = (
                    plan.digest,
                    {pool: self.planned(plan.cluster, pool) for pool in SIZES},
                )

    def crash(self):
        self.sync(writes=self.random.randint(0, 4))

    def sync_with_a_failed_read(self):
        site = self.sites[self.random.choice(("stage", "prod"))]
        kind, answer = (
            self.random.choice(("NodePool", "MachineConfigPool", "CoreNode")),
            self.random.choice((403, 404, 500, "empty", "down")),
        )
        self.note(f"{site.name}: listing {kind} gives {answer}")
        site.answers, site.down = {kind: answer}, answer == "down"
        self.sync()
        site.answers, site.down = {}, False

    def sync_slowly(self):
        """Each dry run takes so long that a window may close, and operators may be later than startTimeout.

        After an edit by hand or a lost record they are not: gitsync cannot know then that a pool must roll.
        """
        if any("by hand" in line or "record is lost" in line for line in self.log):
            self.operate(2 * self.delay + 6)
        self.now = self.now.replace(minute=59, second=0)
        self.dry_run_takes = timedelta(seconds=20)
        self.sync()
        self.dry_run_takes = timedelta(0)

    def approve(self, flags=None):
        flags = self.random.choice(({}, {}, {"open_window": True}, {"now": True})) if flags is None else flags
        for name, (digest, planned) in self.seen.items():
            if self.order(control.approve(digest, **flags), only=name):
                self.note(f"{name}: approve {digest} {flags}")
                self.checker.approve(name, planned, flags)

    def suspend_or_resume(self):
        self.suspended = not self.suspended and self.random.random() < 0.5
        self.order(control.suspend() if self.suspended else control.resume())
        self.note(f"suspended: {self.suspended}")

    def lose_record(self):
        name = self.random.choice(("stage", "prod"))
        self.sites[name].lose_record()
        self.note(f"{name}: the record is lost")

    def operate(self, steps=None):
        for _ in range(steps or self.random.randint(1, 6)):
            if not self.step():
                break
        self.note(f"operators: moving {[key for key in POOLS if self.is_moving(*key)]}")

    def leap(self):
        """Operators are late, but never later than startTimeout, so they see what is written first."""
        self.operate(2 * self.delay + 6)
        self.now += timedelta(minutes=self.random.choice((20, 20, 100, 200, 300)))

    def wander(self):
        weights = {
            self.revert: 1,
            self.repair: 1,
            self.edit: 3,
            self.edit_by_hand: 1,
            self.sync: 7,
            self.crash: 2,
            self.sync_with_a_failed_read: 1,
            self.sync_slowly: 1,
            self.approve: 3,
            self.suspend_or_resume: 0.5,
            self.lose_record: 0.5,
            self.operate: 4,
            self.leap: 3,
        }
        self.edit()
        for event in self.random.choices(list(weights), list(weights.values()), k=EVENTS):
            event()

    def _unblock(self):
        """What a person does about a hold that a good commit does not end."""
        self.approve({})
        self.order(control.resume())
        for plan in self.report.plans:
            if "is held at commit" in plan.message or "cannot be rolled back" in plan.message:
                self.order(control.end_rollback(None), only=plan.cluster)
            for seen in (seen for seen in plan.progress if seen.paused and seen.phase.failed):
                self.order(control.dismiss(seen.pool.short), only=plan.cluster)
                self.checker.ours.discard((plan.cluster, seen.pool.name))

    def converge(self):
        self.repair()
        self.suspended = False
        self.order(control.resume())
        for _ in range(30):
            self.settle()
            self.sync()
            plans = self.report.plans
            if self.report.result is Result.SYNCED and all(
                s.phase is Phase.DONE for p in plans for s in p.progress
            ):
                break
            self._unblock()
            self.settle()
            self.now += timedelta(minutes=170 if any(plan.next_window for plan in plans) else 20)
        else:
            self.checker.check(False, "it does not converge")
        self.settle()
        for site, pool in POOLS:
            for runs in self.runs(site, pool):
                self.checker.check(runs == self.wanted(pool), f"{site} {pool} runs {runs}")
