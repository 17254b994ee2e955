"""Puts each group of a cluster's changes before the guards, and lists the operations that may go now."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from gitsync.diff.operation import Operation
from gitsync.model.objects import Ref
from gitsync.model.plan import Impact, Result, Step, Verb, Wait
from gitsync.model.words import listed
from gitsync.nodes.impact import Assessment, assess, disrupted, exceeds
from gitsync.nodes.state import Transition
from gitsync.rollout import guards, pauses, rollbacks
from gitsync.rollout.gates import Barrier, Gate, first
from gitsync.rollout.groups import ChangeGroup
from gitsync.rollout.guards import Tally
from gitsync.rollout.operations import operations_of, transition_of
from gitsync.rollout.progress import Judged
from gitsync.rollout.situation import Situation

# A wait for one of these says that the group is next once the way is free, or that the whole plan stands.
_BLOCKS_LATER_WAVES = ("removals", "prerequisite", "clusters", "unknown", "cluster")
# A wait for one of these may end only once a paused pool has rolled, so the unpause does not wait for it.
_MAY_FOLLOW = ("wave", "budget", "referenced")
_UNPAUSE_GUARDS = ("suspension", "right-cluster", "waves", "window")


@dataclass(frozen=True)
class Schedule:
    """What the guards have made of one cluster's changes."""

    situation: Situation
    waits: Mapping[ChangeGroup, Wait | None]  # every group, in order
    unpauses: Mapping[Ref, Wait | None]  # the paused pools for which all is rendered
    gate: Gate  # what this cluster holds back, in itself and in others

    @cached_property
    def ready(self) -> list[ChangeGroup]:
        return [group for group, wait in self.waits.items() if wait is None]

    @cached_property
    def transition(self) -> Transition:
        return transition_of(self.ready, self.situation)

    @cached_property
    def caused(self) -> Assessment:
        """What the groups that go now do to nodes, without those that wait."""
        draft = self.situation.draft
        return draft.assessment if self.transition is draft.transition else assess(self.transition)

    @property
    def unguarded(self) -> set[Ref]:
        """The pools that the ready groups disrupt only because others wait, and that no guard was told of."""
        told = {pool for group in self.ready for pool in group.disrupted}
        return disrupted(self.caused.impact).keys() - told

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        return operations_of(self.ready, self.situation, self.transition, self._after_the_changes())

    @cached_property
    def trial(self) -> tuple[Operation, ...]:
        """The operations if nothing waited, for a dry run of a whole commit."""
        doubtful = ("unknown", "cluster", "rollback")
        groups = [group for group, wait in self.waits.items() if not (wait and wait.code in doubtful)]
        if groups == self.ready:
            return self.operations
        transition = transition_of(groups, self.situation)
        return operations_of(groups, self.situation, transition, self._after_the_changes())

    def _after_the_changes(self) -> Iterator[Operation]:
        situation, going = self.situation, [pool for pool, wait in self.unpauses.items() if wait is None]
        for each in (each for each in situation.judged if each.rollout.paused and each.rollout.pool in going):
            pool = each.rollout.pool
            closes = (
                situation.window(situation.wave_of(each))[1] if _keeps_to_windows(each, situation) else None
            )
            edit = pauses.PauseEdit(pool, situation.state.get(pool), None)
            note = each.detail.removeprefix("paused: ")
            yield Operation(Verb.UNPAUSE, edit, guards=_UNPAUSE_GUARDS, not_after=closes, note=note)
        taken = {*going, *(pool for group in self.ready for pool in situation.to_pause(group))}
        for edit, note in pauses.upkeep(situation.state, situation.draft.live.instance):
            # A pause that ran out would start reboots, so it is renewed even under a suspension.
            if edit.ref not in taken and (edit.note or not guards.suspension_of([edit.ref], situation)):
                yield Operation(Verb.PAUSE if edit.note else Verb.UNPAUSE, edit, note=note)

    @cached_property
    def partial(self) -> dict[Ref, str]:
        """The objects that get only part of the way now, each with the reason."""
        return {ref: why for group in self.ready for ref, why in self.situation.leg(group).partial.items()}

    @cached_property
    def _pausable(self) -> dict[Ref, ChangeGroup]:
        """The pools that gitsync pauses or holds paused, or would with rollout.oneReboot."""
        situation, groups = self.situation, [group for group in self.waits if group.disrupted]
        held = {pool: group for group in groups for pool in group.disrupted if pool in situation.paused}
        found = (pauses.worth_pausing(group, situation.leg(group), situation.state) for group in groups)
        return {pool: group for group, pools in zip(groups, found, strict=True) for pool in pools} | held

    def as_paused(self, row: Impact) -> Impact:
        """A row of impact, less the rounds that a pause saves."""
        if not row.effect.disruptive or (group := self._pausable.get(row.pool)) is None:
            return row
        if not (self.situation.rollout.one_reboot or row.pool in self.situation.paused):
            return replace(row, pausing_helps=True)
        rounds = row.rounds - max(0, pauses.rounds_saved(row, self.situation.leg(group)))
        notes = (*row.notes, "paused until the whole change is rendered")
        return replace(row, rounds=rounds, rounds_reason=row.rounds_reason if rounds > 1 else "", notes=notes)

    @property
    def steps(self) -> Iterator[Step]:
        situation, limit = self.situation, self.situation.rollout.max_disrupted_nodes
        for group, wait in self.waits.items():
            notes = [f"{ref} {why}" for ref, why in situation.leg(group).partial.items()]
            if limit is not None and exceeds(group.disrupted.values(), limit):
                pools = listed(pool.short for pool in group.disrupted)
                notes.append(f"{pools} goes alone: it exceeds the budget of {limit}")
            impact = tuple(map(self.as_paused, group.impact))
            yield Step(situation.waves[group.wave].name, group.refs, impact, wait, tuple(notes))

    @property
    def next_window(self) -> datetime | None:
        situation = self.situation
        bound = {group.wave for group in self.waits if group.disrupted and situation.keeps_to_windows(group)}
        waits = (*(guards.closed_window(wave, situation) for wave in bound), *self.unpauses.values())
        return min((wait.until for wait in waits if wait and wait.until), default=None)


def _barrier(situation: Situation, wave: int, state: str, *, stuck: bool) -> Barrier:
    where = f" of cluster {situation.name}" if situation.waves.config.clusters[1:] else ""
    return Barrier(wave, f"wave {situation.waves[wave].name}{where} {state}", stuck)


def described(judged: Judged) -> str:
    """What a wait for this rollout is for."""
    rollout = judged.rollout
    if rollout.surprise and not judged.phase.failed:
        return f"{rollout.pool} rolled without a promise ({rollout.surprise})"
    limit = f"; it times out at {judged.times_out:%Y-%m-%d %H:%M} UTC" if judged.times_out else ""
    return f"{rollout.pool} is {judged.phase} ({judged.detail}{limit})"


def _gate_of_rollouts(situation: Situation) -> Gate:
    """What the cluster holds back before any of its changes is looked at."""
    gate, head = Gate(), situation.draft.request.head or situation.draft.request.desired
    for each in (each for each in situation.judged if not each.is_over):
        wave = situation.wave_of(each)
        gate.block(_barrier(situation, wave, f"has not finished: {described(each)}", stuck=each.needs_person))
        if each.rollout.finished is None:
            key = (wave, situation.name)
            gate.rolling[key] = gate.rolling.get(key, False) or each.phase.failed
        if each.to_blame and not each.rollout.surprise:
            gate.to_blame.add((wave, each.rollout.revision))
    gate.absorb(rollbacks.gate_of(situation.rollbacks, head, situation.waves, situation.state))
    return gate


def _note(group: ChangeGroup, wait: Wait | None, situation: Situation, tally: Tally) -> None:
    if wait is None:
        tally.done.update(ref for ref in group.refs if ref not in situation.leg(group).partial)
        tally.busy |= {pool: count for pool, count in group.disrupted.items() if pool not in tally.busy}
        if situation.rollout.waves:
            tally.own.block(_barrier(situation, group.wave, "goes first", stuck=False))
            tally.own.rolling |= {(group.wave, situation.name): False} if group.impact else {}
        return
    barrier = _barrier(situation, group.wave, "has changes to make", stuck=wait.result is not Result.WAITING)
    tally.own.delay(barrier, group.files)
    # Other shards see only this gate, so it also has to say what goes next once the way is free.
    next_up = any(gate.blocking and gate.blocking.wave < group.wave for gate in (tally.own, tally.others))
    if wait.code in _BLOCKS_LATER_WAVES or (wait.code == "wave" and next_up) or situation.control.suspended:
        tally.own.block(replace(barrier, stuck=barrier.stuck and wait.code not in ("wave", "removals")))


def _keeps_to_windows(judged: Judged, situation: Situation) -> bool:
    pool = judged.rollout.pool
    approval = situation.approval.for_pools([pool])
    by_hand = any(pool in each.pools and not each.automatic for each in situation.rollbacks)
    return not (by_hand or (approval and (approval.open_window or approval.now)))


def _unpause_wait(judged: Judged, situation: Situation, tally: Tally) -> Wait | None:
    """The unpause starts the reboots."""
    pool, wave = judged.rollout.pool, situation.wave_of(judged)
    if wait := guards.suspension_of([pool], situation):
        return wait
    if situation.wrong_cluster:
        return Wait(Result.HELD, "cluster", f"the plan needs approval: {situation.wrong_cluster}")
    approval = situation.approval.for_pools([pool])
    exempt = (
        judged.dismissed or (approval and approval.now) or any(pool in r.pools for r in situation.rollbacks)
    )
    if (failed := first((tally.own.failed, tally.others.failed))) and failed.wave < wave and not exempt:
        return Wait(Result.HELD, "wave", failed.reason)
    return guards.closed_window(wave, situation) if _keeps_to_windows(judged, situation) else None


def _is_complete(judged: Judged, waits: Mapping[ChangeGroup, Wait | None]) -> bool:
    """Whether no more is about to be written to a paused pool."""
    pool, objects = judged.rollout.pool, set(judged.rollout.objects)
    return not any(
        wait is None or (not judged.dismissed and wait.code not in _MAY_FOLLOW and objects & {*group.refs})
        for group, wait in waits.items()
        if pool in group.pools
    )


def arrange(situation: Situation, others: Gate | None = None) -> Schedule:
    """`others` is what the rest of the fleet holds back."""
    tally = Tally(_gate_of_rollouts(situation), others or Gate(), situation.budget.taken())
    waits: dict[ChangeGroup, Wait | None] = {}
    for group in situation.groups:
        waits[group] = guards.first_wait(group, situation, tally)
        _note(group, waits[group], situation, tally)
    rendered = (each for each in situation.judged if each.rollout.paused and each.may_unpause)
    unpauses = {
        each.rollout.pool: _unpause_wait(each, situation, tally)
        for each in rendered
        if each.rollout.pool in situation.paused and _is_complete(each, waits)
    }
    return Schedule(situation, waits, unpauses, tally.own)
