"""Decides which of a cluster's changes go now, and what the others wait for."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from gitsync.diff.draft import Draft
from gitsync.diff.edit import Edit, written
from gitsync.model.objects import Object, Ref
from gitsync.model.plan import Impact, Phase, Progress, Result, Step, Wait
from gitsync.model.record import TrackedRollout
from gitsync.model.words import counted, listed
from gitsync.nodes import health
from gitsync.nodes.impact import assess, disrupted, exceeds
from gitsync.nodes.state import Transition
from gitsync.rollout import progress, windows
from gitsync.rollout.approval import Standing, standing_of
from gitsync.rollout.conflicts import fight
from gitsync.rollout.groups import Unit, units_of
from gitsync.rollout.waves import Barrier, Gate, Waves


@dataclass
class Schedule:
    """`going` is what to write now. `gate` is what this cluster holds back, itself and others."""

    waves: Waves
    standing: Standing
    watches: tuple[TrackedRollout, ...]
    progress: tuple[Progress, ...]
    gate: Gate = field(default_factory=Gate)
    steps: list[Step] = field(default_factory=list)
    going: list[Edit] = field(default_factory=list)
    detours: dict[Ref, str] = field(default_factory=dict)  # objects that only get part of the way
    reaching: dict[Ref, list[Unit]] = field(default_factory=dict)  # by pool: the units that go now
    next_window: datetime | None = None
    fix_waits: Wait | None = None  # what holds back a change to a pool that has failed


def next_step(edit: Edit) -> tuple[Edit, str | None]:
    """The edit, or the part of it that can be written now, and why that is all."""
    detour = edit.manifest and edit.live and edit.kind.detour(edit.manifest, edit.live)
    if not detour:
        return edit, None
    manifest, why = detour
    return replace(edit, manifest=manifest, after=written(edit.kind, edit.live, manifest, edit.schema)), why


class Scheduler:
    """One cluster's units, and the rollouts that it has under way."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.now = draft, draft.live.time
        self.rollout = draft.request.config.rollout
        self.waves = Waves(self.rollout, draft.request.cluster)
        self.units = units_of(draft, self.waves)
        recorded = draft.live.record.watches if draft.live.record else ()
        current = (progress.with_limits(watch, self.waves, draft.state) for watch in recorded)
        self.judged = progress.judge(current, draft.state, draft.live.control, self.now)
        self.unfinished = [watch for watch, seen in self.judged if seen.phase is not Phase.DONE]
        self.stuck = {watch.pool: self._wave(watch) for watch, seen in self.judged if seen.phase.failed}
        # Without a rollout section no guard looks at one unit's impact, so that work is saved.
        self.alone = [self._impact(unit, {}) if self.rollout.stated else () for unit in self.units]
        self.mending: dict[Ref, int] = {}
        for unit, impact in zip(self.units, self.alone, strict=True):
            for wave in sorted(self._mended(unit, impact), reverse=True):
                # A fix takes along the new objects that it names.
                new = (ref for ref in unit.needs if draft.edits[ref].live is None)
                self.mending |= dict.fromkeys((*unit.refs, *new), wave)
        risky = (unit for unit, impact in zip(self.units, self.alone, strict=True) if disrupted(impact))
        self.standing = standing_of(draft, (edit for unit in risky for edit in unit.edits), self.stuck)
        self.closed = not (windows.is_open(self.rollout.windows, self.now) or self.standing.opens_window)
        self.opening = windows.next_opening(self.rollout.windows, self.now) if self.closed else None

    def _wave(self, watch: TrackedRollout) -> int:
        return self.waves.named(watch.wave, self.draft.state.get(watch.pool))

    def _mended(self, unit: Unit, impact: tuple[Impact, ...]) -> list[int]:
        """The stuck waves that a unit may be the fix for: its own, or one that its objects brought down."""
        hit = {row.pool for row in impact}
        watches = (watch for watch, seen in self.judged if seen.phase.failed and watch.pool in hit)
        own = (w for w in watches if self._wave(w) == unit.wave or not set(w.objects).isdisjoint(unit.refs))
        return [self._wave(watch) for watch in own] if self.stuck else []

    def _impact(self, unit: Unit, done: dict[Ref, Object | None]) -> tuple[Impact, ...]:
        needed = self.draft.part(ref for ref in unit.needs if ref not in done)
        before = self.draft.state.edited(done).edited(needed) if done or needed else self.draft.state
        return assess(Transition(before, self.draft.part(unit.refs))).impact

    def _barrier(self, wave: int, state: str, *, stuck: bool) -> Barrier:
        where = f" of cluster {self.waves.cluster.name}" if self.draft.request.config.clusters[1:] else ""
        return Barrier(wave, f"wave {self.waves[wave].name}{where} {state}", stuck)

    def arrange(self, others: Gate | None = None) -> Schedule:
        """`others` is what the rest of the fleet holds back."""
        result = Schedule(
            self.waves,
            self.standing,
            tuple(w for w, _ in self.judged),
            tuple(seen for _, seen in self.judged),
        )
        for watch, seen in self.judged:
            if seen.phase is not Phase.DONE:
                state = f"is not through: {seen.pool} is {seen.phase}"
                result.gate.block(self._barrier(self._wave(watch), state, stuck=seen.phase.failed))
        # A rollout that someone has given up on would take up the budget for ever.
        orders = self.draft.live.control
        dismissed = {watch.pool for watch, _ in self.judged if progress.dismissal(watch, orders)}
        busy = {pool: n for pool, n in health.under_way(self.draft.state).items() if pool not in dismissed}
        busy |= {w.pool: w.count for w in self.unfinished if w.effect.disruptive and w.finished is None}
        done: dict[Ref, Object | None] = {}
        gates = (result.gate, others or Gate())
        for unit, impact in zip(self.units, self.alone, strict=True):
            # Hosted pools stand alone. On shared nodes, what goes first changes what the next one does.
            if (
                self.rollout.stated
                and done
                and any(ref.kind not in ("NodePool", "ConfigMap") for ref in unit.refs)
            ):
                impact = self._impact(unit, done)
            wait = self._wait(unit, impact, gates, busy, done)
            self._note(result, unit, impact, wait, gates)
            if wait is None:
                done |= self.draft.part(unit.refs)
                busy |= {pool: count for pool, count in disrupted(impact).items() if pool not in busy}
            elif unit.refs[0] in self.mending:
                result.fix_waits = result.fix_waits or wait
        if not self.rollout.stated and any(step.wait or step.notes for step in result.steps):
            # Now that there is a schedule to show, people want each step's impact after all.
            pairs = zip(self.units, result.steps, strict=True)
            result.steps = [replace(step, impact=self._impact(unit, {})) for unit, step in pairs]
        return result

    def _note(
        self,
        result: Schedule,
        unit: Unit,
        impact: tuple[Impact, ...],
        wait: Wait | None,
        gates: tuple[Gate, Gate],
    ) -> None:
        name, counts = self.waves[unit.wave].name, disrupted(impact)
        legs = [next_step(edit) for edit in unit.edits]
        notes = [f"{edit.ref} {why}" for edit, why in legs if why]
        limit = self.rollout.max_disrupted_nodes
        if limit is not None and exceeds(counts.values(), limit):
            notes.append(
                f"{listed(pool.short for pool in counts)} goes alone: it exceeds the budget of {limit}"
            )
        result.steps.append(Step(name, unit.refs, impact, wait, tuple(notes)))
        if counts and self.closed:
            result.next_window = self.opening
        if wait is None:
            result.going += [edit for edit, _ in legs]
            result.detours |= {edit.ref: why for edit, why in legs if why}
            for pool in {row.pool for row in impact}:
                result.reaching.setdefault(pool, []).append(unit)
            result.gate.block(self._barrier(unit.wave, "goes first", stuck=False))
        else:
            barrier = self._barrier(unit.wave, "has changes to make", stuck=wait.result is Result.HELD)
            result.gate.delay(barrier, unit.files)
            # Other shards see only this gate, so it also has to say what goes next once the way is free.
            next_up = any(gate.blocking and gate.blocking.wave < unit.wave for gate in gates)
            if wait.code in ("removals", "prerequisite") or (wait.code == "wave" and next_up):
                result.gate.block(replace(barrier, stuck=False))

    def _wait(
        self,
        unit: Unit,
        impact: tuple[Impact, ...],
        gates: tuple[Gate, Gate],
        busy: dict[Ref, int | None],
        done: dict[Ref, Object | None],
    ) -> Wait | None:
        counts = disrupted(impact)
        if self.standing.removals:
            return Wait(Result.HELD, "removals", f"the plan needs approval: {self.standing.removals}")
        for edit in unit.edits:
            if why := fight(edit, self.draft.live):
                return Wait(Result.HELD, "fight", f"{why}; stop it, then run gitsync resume")
        if counts.keys() - self.stuck.keys() and self.standing.disruption:
            return Wait(Result.HELD, "approval", f"the plan needs approval: {self.standing.disruption}")
        if barrier := self._earlier(unit, impact, gates):
            return Wait(Result.HELD if barrier.stuck else Result.WAITING, "wave", barrier.reason)
        if missing := sorted(unit.needs - done.keys()):
            return Wait(Result.WAITING, "referenced", f"{listed(missing)} must change first")
        for edit in unit.edits:
            if why := edit.kind.blocked_by(edit.manifest or {}, self.draft.state, self.unfinished):
                failed = any(w.pool in self.stuck and edit.ref.kind in w.causes for w in self.unfinished)
                return Wait(Result.HELD if failed else Result.WAITING, "prerequisite", why)
        if counts and self.closed:
            return Wait(Result.WAITING, "window", "no maintenance window is open", self.opening)
        return self._over_budget(counts, busy)

    def _earlier(self, unit: Unit, impact: tuple[Impact, ...], gates: tuple[Gate, Gate]) -> Barrier | None:
        disruptive = any(row.effect.disruptive for row in impact)
        found = [b for gate in gates if (b := gate.before(unit.wave, unit.files, disruptive=disruptive))]
        # A fix or a revert can always enter the stuck wave, unless an earlier one is stuck too.
        wave = self.mending.get(unit.refs[0])
        if wave is not None and not any(gate.failed and gate.failed.wave < wave for gate in gates):
            return None
        return min(found, key=lambda barrier: (not barrier.stuck, barrier.wave), default=None)

    def _over_budget(self, counts: dict[Ref, int | None], busy: dict[Ref, int | None]) -> Wait | None:
        limit = self.rollout.max_disrupted_nodes
        others = {pool: count for pool, count in busy.items() if pool not in counts and count != 0}
        if limit is None or not others or all(pool in busy or count == 0 for pool, count in counts.items()):
            return None
        if not exceeds([*counts.values(), *others.values()], limit):
            return None
        nodes = counted(sum(filter(None, others.values())), "node")
        where = listed(pool.short for pool in others)
        reason = f"maxDisruptedNodes is {limit}, and a rollout of {nodes} is under way in {where}"
        return Wait(Result.HELD if others.keys() <= self.stuck.keys() else Result.WAITING, "budget", reason)
