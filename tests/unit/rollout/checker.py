"""Judges each write by the rules in docs/rollout.md. It imports nothing of gitsync.

Every kernel argument in the random test is a word of a known form, so what a pool is going to boot with can
be read off its objects with a regular expression.
"""

import json
import re
from collections import Counter

ARGUMENT = re.compile(r"(?:argument|simulate_failure)_\w+=\d+")
ROLE = "machineconfiguration.openshift.io/role"
SIZES = {"canary": 1, "db": 2, "worker": 2, "worker-rt": 1}
HOSTED = ("canary", "db")
POOLS = [(site, pool) for site in ("stage", "prod") for pool in SIZES]
OPEN_HOURS = {*range(10, 16), 22, 23, *range(4)}


def wave(site, pool):
    return 2 if site == "prod" else 0 if pool == "canary" else 1


def arguments(*objects):
    return frozenset(ARGUMENT.findall(json.dumps(objects)))


def _pool_object(objects, pool):
    return objects[("NodePool", "clusters", pool) if pool in HOSTED else ("MachineConfigPool", "", pool)]


def boots_with(objects, pool):
    if pool in HOSTED:
        spec = _pool_object(objects, pool)["spec"]
        names = [item["name"] for key in ("config", "tuningConfig") for item in spec.get(key) or ()]
        return arguments(*(objects.get(("ConfigMap", "clusters", name), {}).get("data") for name in names))
    stated = (
        obj
        for (kind, _, name), obj in objects.items()
        if kind in ("MachineConfig", "Tuned") and name.startswith("git-")
    )
    return arguments(
        *(
            obj["spec"]
            for obj in stated
            if pool == "worker-rt" or obj["metadata"].get("labels", {}).get(ROLE) == "worker"
        )
    )


def is_paused(objects, pool):
    spec = _pool_object(objects, pool)["spec"]
    return bool(spec.get("paused") or spec.get("pausedUntil"))


def fails(boots):
    return any(word.startswith("simulate_failure") for word in boots)


class Checker:
    """`world` tells what Git asks for, what the nodes run, and the time."""

    def __init__(self, world):
        self.world, self.reached = world, Counter()
        self.approved = {}  # by site: (what each pool was going to get, its flags, the objects written since)
        self.ours = set()  # the pools whose last change was gitsync's, and was not dismissed
        self.waves = {}  # by pool: the wave of its last change, as a shared object goes with its last pool
        self.had = {key: [frozenset()] for key in POOLS}
        self.troubled = set()  # the pools that were given something that fails, and have not recovered
        self.with_pass = set()  # the pools that this pass has disrupted

    def check(self, holds, what):
        assert holds, "\n".join([what, *self.world.log])

    def begin_pass(self):
        self.with_pass = set()
        self.troubled = {
            key for key in self.troubled if self.world.is_moving(*key) or fails(self.boots(*key))
        }

    def boots(self, site, pool):
        return boots_with(self.world.objects(site), pool)

    def approve(self, site, wanted, flags):
        self.approved[site] = (wanted, flags, set())

    def edited_by_hand(self, site, before):
        changed = {(site, pool) for pool in SIZES if self.boots(site, pool) != before[pool]}
        self.ours -= changed

    def state(self, site):
        objects = self.world.objects(site)
        return {pool: (boots_with(objects, pool), is_paused(objects, pool)) for pool in SIZES}

    def judge(self, site, ref, before):
        after = self.state(site)
        changed = [pool for pool in SIZES if after[pool][0] != before[pool][0]]
        unpaused = [pool for pool in SIZES if before[pool][1] and not after[pool][1]]
        self.world.note(f"{site}: write {ref}; changes {changed}, unpauses {unpaused}")
        self.check(not (changed or unpaused) or not self.world.suspended, "a write under a suspension")
        wanted, flags, used = self.approved.get(site, ({}, {}, set()))
        self.reached.update(["an unpause"] * len(unpaused))
        for pool in unpaused:
            if any(runs != after[pool][0] for runs in self.world.runs(site, pool)):
                self._check_window(flags.get("open_window") or flags.get("now"))
        for pool in changed:
            approved = wanted.get(pool) == self.world.planned(site, pool) and ref not in used
            self._check_write(site, pool, after[pool], changed, flags if approved else None)
        used.update([ref] * bool(changed))
        for pool in changed:
            shared = self.waves[site, pool] if (site, pool) in self.with_pass else 0
            self.waves[site, pool] = max(shared, *(wave(site, each) for each in changed))
            self.ours.add((site, pool))
            self.with_pass.add((site, pool))
            self.had[site, pool].append(after[pool][0])
            self.troubled.update([(site, pool)] * fails(after[pool][0]))

    def _check_window(self, opened):
        self.reached["a window opened by an approval"] += (
            bool(opened) and self.world.now.hour not in OPEN_HOURS
        )
        self.check(opened or self.world.now.hour in OPEN_HOURS, "a disruption starts outside the window")

    def _check_write(self, site, pool, state, together, flags):
        """`flags` are those of an approval that covers this write; None if none does."""
        self.reached["a disruption"] += 1
        now = flags is not None and flags.get("now")
        if not state[1]:
            self._check_window(now or (flags is not None and flags.get("open_window")))
        # A fix may bring along the pools that share an object with the failed one.
        family = HOSTED if pool in HOSTED else ("worker", "worker-rt")
        fix = any((site, each) in self.troubled for each in family) or self.world.is_held(site, family)
        rollback = bool(self.world.rollbacks(site)) and not fails(state[0] - self.had[site, pool][-1])
        self.reached["a fix"] += fix
        self.reached["a rollback"] += rollback
        if self.world.needs_approval(site):
            self.reached["an approved disruption"] += flags is not None
            self.check(
                flags is not None or fix or rollback, f"{site} {pool} is disrupted without an approval"
            )
        if not (now or rollback):
            self._check_waves(site, pool, together, fix)
        self._check_budget(site, pool, family)

    def _check_waves(self, site, pool, together, fix):
        for key in (key for key in POOLS if key in self.ours and self.waves[key] < wave(site, pool)):
            shared = (
                key[0] == site
                and key[1] in HOSTED
                and pool in HOSTED
                and (key[1] in together or key in self.with_pass)
            )
            if not shared and not fix:
                self.check(not fails(self.boots(*key)), f"{site} {pool} passes {key}, which fails")
                self.check(
                    not self.world.is_moving(*key), f"{site} {pool} passes {key}, which has not finished"
                )
        for key in (key for key in POOLS if wave(*key) < wave(site, pool) and key[0] != site and not fix):
            self.check(self.boots(*key) == self.world.wanted(key[1]), f"{site} {pool} goes before {key}")

    def _check_budget(self, site, pool, family):
        """Pools that one object hits go together, however large."""
        others = [
            p for p in SIZES if p not in family and (site, p) in self.ours and self.world.is_moving(site, p)
        ]
        self.reached["two pools at once"] += bool(others)
        if others and not self.world.was_moving(site, pool) and (site, pool) not in self.with_pass:
            total = SIZES[pool] + sum(map(SIZES.get, others))
            self.check(
                total <= self.world.budget or self.world.is_held(site, [pool]),
                f"{site} {pool} with {others} is over the budget",
            )
