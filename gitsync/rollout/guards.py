"""The guards. Each says why a group of changes has to wait, or nothing. The first that objects decides."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from gitsync.diff import absence
from gitsync.model.objects import Ref
from gitsync.model.plan import Phase, Result, Wait
from gitsync.model.words import counted, listed
from gitsync.nodes.awaited import missing
from gitsync.nodes.hosted.effects import KINDS as HOSTED_KINDS
from gitsync.nodes.impact import exceeds
from gitsync.nodes.observation import Health
from gitsync.rollout.conflicts import conflict
from gitsync.rollout.gates import Gate
from gitsync.rollout.groups import ChangeGroup
from gitsync.rollout.situation import Situation

# Where gitsync cannot see an operator let go, it gives it this long.
_HANDOVER_SECONDS = 30


@dataclass
class Tally:
    """What is in the way so far, as the groups of one cluster are let through in turn."""

    own: Gate
    others: Gate
    busy: dict[Ref, int | None]  # the pools that take up the budget, with their sizes
    done: set[Ref] = field(default_factory=set)


Guard = Callable[[ChangeGroup, Situation, Tally], Wait | None]


def _unapproved(
    why: str | None, group: ChangeGroup, situation: Situation, code: str = "approval"
) -> Wait | None:
    if why is None or situation.approval_of(group):
        return None
    return Wait(Result.HELD, code, f"the plan needs approval: {why}")


def suspension_of(pools: Collection[Ref], situation: Situation) -> Wait | None:
    if order := situation.control.suspended:
        return Wait(Result.SUSPENDED, "suspended", f"ordered {order.told}")
    for pool in sorted(pools) if situation.control.suspended_pools else ():
        if order := situation.control.suspended_pools.get(pool.short):
            reason = f"{pool} is suspended {order.told}"
            return Wait(
                Result.SUSPENDED, "suspended", f"{reason}; `gitsync resume --pool {pool.short}` ends that"
            )
    return None


def suspension(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    return suspension_of(group.pools, situation)


def right_cluster(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    return _unapproved(situation.wrong_cluster, group, situation, "cluster")


def unreadable(kinds: Collection[str], situation: Situation) -> Wait | None:
    """Without a rollout section, pools that gitsync could never see make only the impact a worst case."""
    live = situation.draft.live
    for kind in (kind for kind in kinds if kind in live.unknown and live.read):
        if situation.rollout.stated or absence.was_populated(kind, situation.record):
            fix = (
                "if that is right, run gitsync resume"
                if live.emptied
                else "nothing is written until it can be read"
            )
            return Wait(
                Result.HELD, "unknown", f"the nodes that it hits are unknown: {live.unknown[kind]}; {fix}"
            )
    return None


def known_nodes(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    hosted = group.refs[0].kind in HOSTED_KINDS
    return unreadable(("NodePool",) if hosted else ("MachineConfigPool", "CoreNode"), situation)


def _rolled_back(group: ChangeGroup, situation: Situation, tally: Tally) -> str | None:
    """Why a group may be the change that has failed. No approval lets that go on."""
    gates, revision = (tally.own, tally.others), situation.draft.request.revision
    barriers = (gate.rolled_back.get(file) for file in group.files for gate in gates)
    if barrier := next((each for each in barriers if each and each.wave <= group.wave), None):
        return barrier.reason
    undone = any(wave < group.wave and blamed == revision for gate in gates for wave, blamed in gate.reverted)
    if undone and situation.is_urgent(group):
        return "this commit is rolled back in an earlier wave; commit a fix or a revert"
    return None


def rollback(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    request = situation.draft.request
    if (held := situation.rollback_of(group)) is None:
        why = _rolled_back(group, situation, tally)
        return Wait(Result.HELD, "rollback", why) if why else None
    reason = f"{listed(held.pools)} is held at commit {held.to[:12]}"
    if request.head is None or held.to in request.unavailable:
        return Wait(Result.HELD, "rollback", reason)
    if held.automatic and (outside := {row.pool for row in group.impact}.difference(held.pools)):
        reason = f"the rollback would also hit {listed(sorted(outside))}; `gitsync rollback` does it by hand"
        return Wait(Result.HELD, "rollback", reason)
    return None


def removals(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    return _unapproved(situation.thresholds.too_many_removals, group, situation, "removals")


def same_source(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    return _unapproved(situation.thresholds.source_change(group.refs), group, situation, "source")


def no_conflict(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    why = next(filter(None, (conflict(edit, situation.draft.live) for edit in group.edits)), None)
    return Wait(Result.HELD, "fight", f"{why}; stop it, then run gitsync resume") if why else None


def approval(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    if situation.only_restores(group) or not group.disrupted.keys() - situation.failed:
        return None
    return _unapproved(situation.thresholds.too_many_nodes, group, situation)


def waves(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    if situation.is_urgent(group) or situation.only_restores(group):
        return None
    gates = (tally.own, tally.others)
    # A fix or a revert can always enter the stuck wave, unless an earlier one is stuck too.
    stuck = situation.fixes.get(group.refs[0])
    if stuck is not None and not any(gate.failed and gate.failed.wave < stuck for gate in gates):
        return None
    found = (gate.before(group.wave, group.files, disruptive=bool(group.disrupted)) for gate in gates)
    barrier = min(filter(None, found), key=lambda each: (not each.stuck, each.wave), default=None)
    return Wait(Result.HELD if barrier.stuck else Result.WAITING, "wave", barrier.reason) if barrier else None


def wave_approval(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    return _unapproved(situation.wave_approval(group), group, situation)


def order(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    first = sorted(group.needs - tally.done)
    return Wait(Result.WAITING, "referenced", f"{listed(first)} must change first") if first else None


def _handing_over(group: ChangeGroup, situation: Situation) -> str | None:
    if not (leg := situation.leg(group)).edits:
        return next(f"{ref} {why}" for ref, why in leg.partial.items())
    for each in situation.judged:
        # Only then can it be told whether what the cluster holds is the old one's or the new one's.
        renamed = each.rollout.partial and each.rollout.pool.kind != "NodePool" and each.times_out
        lack = renamed and each.rollout.pool in group.pools and missing(each.rollout, situation.state)
        if lack and lack.health is Health.NOT_BEGUN:
            return f"{each.rollout.pool} still has some of what its old PerformanceProfile generated"
    if "GeneratedConfig" in situation.state.unknown:
        for rollout in (each for each in situation.unfinished if each.partial and each.pool in group.refs):
            if (situation.now - rollout.written).total_seconds() < _HANDOVER_SECONDS:
                return f"{rollout.pool} may still have the KubeletConfig of its PerformanceProfile"
    return None


def prerequisites(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    if why := _handing_over(group, situation):
        return Wait(Result.WAITING, "prerequisite", why)
    for edit in group.edits:
        if why := edit.kind.blocked_by(edit.manifest or {}, situation.state, situation.unfinished):
            failed = any(
                r.pool in situation.failed and edit.ref.kind in r.causes for r in situation.unfinished
            )
            return Wait(Result.HELD if failed else Result.WAITING, "prerequisite", why)
    return None


def closed_window(wave: int, situation: Situation) -> Wait | None:
    is_open, until = situation.window(wave)
    return None if is_open else Wait(Result.WAITING, "window", "no maintenance window is open", until)


def window(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    return (
        closed_window(group.wave, situation)
        if group.disrupted and situation.keeps_to_windows(group)
        else None
    )


def budget(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    limit, counts = situation.rollout.max_disrupted_nodes, group.disrupted
    if limit is None or all(pool in tally.busy or count == 0 for pool, count in counts.items()):
        return None
    if any(each.rollout.assumed and each.phase is Phase.PENDING for each in situation.judged):
        reason = "the record was lost, and a rollout that it knew of may yet begin and take up the budget"
        return Wait(Result.WAITING, "budget", reason)
    others = {pool: count for pool, count in tally.busy.items() if pool not in counts and count != 0}
    if not others or not exceeds([*counts.values(), *others.values()], limit):
        return None
    nodes, where = counted(sum(filter(None, others.values())), "node"), listed(pool.short for pool in others)
    reason = f"maxDisruptedNodes is {limit}, and a rollout of {nodes} is under way in {where}"
    stuck = {pool: count for pool, count in others.items() if situation.budget.is_stuck(pool, count)}
    if stuck and exceeds([*counts.values(), *stuck.values()], limit):
        name = next(iter(stuck)).short
        return Wait(
            Result.HELD, "budget", f"{reason}; {name} is stuck, so repair it or run gitsync dismiss {name}"
        )
    return Wait(Result.WAITING, "budget", reason)


def clusters(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    limit, own = situation.waves[group.wave].max_clusters, (group.wave, situation.name)
    if limit is None or not group.impact or own in tally.own.rolling:
        return None
    if situation.is_urgent(group) or situation.only_restores(group):
        return None
    names = [cluster.name for cluster in situation.waves.config.clusters]
    ahead = {key: False for key in tally.others.queued if names.index(key[1]) < names.index(situation.name)}
    taken = {key[1]: stuck for key, stuck in (ahead | tally.others.rolling).items() if key[0] == group.wave}
    if len(taken) < limit:
        return None
    wave = situation.waves[group.wave].name
    unseen = [why for name, why in sorted(tally.others.unseen.items()) if name in taken]
    where = f"it {'may be' if unseen else 'is'} under way in {listed(sorted(taken))}"
    reason = ": ".join((f"maxClusters of wave {wave} is {limit}, and {where}", *unseen[:1]))
    return Wait(Result.HELD if sum(taken.values()) >= limit else Result.WAITING, "clusters", reason)


GUARDS: tuple[Guard, ...] = (
    suspension,
    right_cluster,
    known_nodes,
    rollback,
    removals,
    same_source,
    no_conflict,
    approval,
    waves,
    wave_approval,
    order,
    prerequisites,
    window,
    budget,
    clusters,
)
NAMES = tuple(guard.__name__.replace("_", "-") for guard in GUARDS)


def first_wait(group: ChangeGroup, situation: Situation, tally: Tally) -> Wait | None:
    return next(filter(None, (guard(group, situation, tally) for guard in GUARDS)), None)
