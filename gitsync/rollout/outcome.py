"""Sums a schedule up for people: its plan, its warnings, and how the pass ends."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitsync.diff import absence, checks
from gitsync.diff.operation import Operation
from gitsync.model.control import Rollback
from gitsync.model.findings import Finding
from gitsync.model.plan import Action, Plan, Result, Step, Wait
from gitsync.model.words import counted, listed
from gitsync.nodes.impact import merged
from gitsync.rollout import guards, provenance
from gitsync.rollout.estimates import estimates, in_window_zone
from gitsync.rollout.groups import shared_across_waves
from gitsync.rollout.progress import Judged
from gitsync.rollout.schedule import Schedule, described

_URGENCY = (Result.SUSPENDED, Result.HELD, Result.WAITING)
APPROVABLE = ("approval", "removals", "source", "cluster")


def warnings(schedule: Schedule) -> list[Finding]:
    situation, draft = schedule.situation, schedule.situation.draft
    found = [*shared_across_waves(draft, situation.waves), *provenance.warnings(draft, situation.record)]
    found = checks.filter_findings(found, draft.request.desired.objects, strict=False)
    return [replace(finding, cluster=situation.name) for finding in found]


def _steps(schedule: Schedule) -> Iterator[Step]:
    """With the opening of each window in its own time zone."""
    openings = {wait.until for wait in schedule.waits.values() if wait and wait.until}
    local = {opening: in_window_zone(opening, schedule.situation) for opening in openings}
    for step in schedule.steps:
        wait = step.wait
        yield replace(step, wait=replace(wait, until=local[wait.until])) if wait and wait.until else step


def plan_of(schedule: Schedule) -> Plan:
    situation, draft = schedule.situation, schedule.situation.draft
    return Plan(
        cluster=situation.name,
        changes=tuple(draft.edits[ref].change for ref in sorted(draft.edits)),
        unchanged=draft.comparison.unchanged,
        impact=tuple(map(schedule.as_paused, draft.assessment.impact)),
        steps=tuple(_steps(schedule)),
        progress=tuple(each.progress for each in situation.judged),
        digest=situation.approval.digest,
        needs_approval=situation.needs_approval,
        next_window=in_window_zone(schedule.next_window, situation),
        operations=tuple(operation.shown() for operation in schedule.operations),
        estimates=tuple(estimates(schedule)),
        rollbacks=situation.rollbacks,
        approved=approval.order.told if (approval := situation.approval.approval) else "",
    )


def carried_out(plan: Plan, schedule: Schedule, done: Sequence[Operation]) -> Plan:
    """The plan once these operations of its last schedule have been sent."""
    sent = set(map(id, done))
    operations = [operation.shown(done=id(operation) in sent) for operation in schedule.operations]
    written = (
        each.ref for each in schedule.operations if id(each) in sent and each.change and not each.interim
    )
    earlier = (each for each in plan.operations if each.done)
    return replace(
        plan, operations=(*earlier, *operations), written=tuple(dict.fromkeys((*plan.written, *written)))
    )


def continued(earlier: Plan, later: Plan) -> Plan:
    """One account of a plan that was partly carried out, and of the plan that was made after that."""
    done, sent = set(earlier.written), tuple(each for each in earlier.operations if each.done)
    later = replace(later, operations=(*sent, *later.operations)) if sent else later
    if not done:
        return later
    # A change that goes in two legs is told once, from where it began.
    made = [change for change in earlier.changes if change.ref in done]
    left, again = {change.ref for change in later.changes}, {step.changes for step in later.steps}
    gone = [s for s in earlier.steps if not s.wait and done.issuperset(s.changes) and s.changes not in again]
    told = {(row.pool, row.effect) for row in earlier.impact}
    now_alike = sum(c.ref not in left and c.action in (Action.ADDED, Action.MODIFIED) for c in made)
    return replace(
        later,
        changes=tuple(sorted((*made, *(c for c in later.changes if c.ref not in done)), key=lambda c: c.ref)),
        unchanged=max(0, later.unchanged - now_alike),
        impact=merged(
            (*earlier.impact, *(row for row in later.impact if (row.pool, row.effect) not in told))
        ),
        steps=(*gone, *later.steps),
        estimates=tuple({each.wave: each for each in (*later.estimates, *earlier.estimates)}.values()),
        digest=later.digest if later.changes or later.next_window else earlier.digest,
        written=tuple(dict.fromkeys((*earlier.written, *later.written))),
    )


def _told(wait: Wait, schedule: Schedule) -> str:
    command = f"gitsync approve {schedule.situation.approval.digest}"
    ways = {**dict.fromkeys(APPROVABLE, command), "window": f"{command} --open-window"}
    opening = in_window_zone(wait.until, schedule.situation)
    until = f" before {opening:%Y-%m-%d %H:%M %Z}" if opening else ""
    return wait.reason + until + (f"; `{ways[wait.code]}` lets it go" if wait.code in ways else "")


def rollback_waits(rollback: Rollback, schedule: Schedule) -> list[Wait]:
    """What keeps a rollback from being carried out."""
    situation = schedule.situation
    waits = [wait for group, wait in schedule.waits.items() if situation.rollback_of(group) is rollback]
    return list(filter(None, (*waits, *map(schedule.unpauses.get, rollback.pools))))


def rollback_summary(rollback: Rollback) -> str:
    pools, reason = listed(rollback.pools), f": {rollback.order.reason}" if rollback.order.reason else ""
    return f"{pools} is held at commit {rollback.to[:12]} (rollback by {rollback.order.by}{reason})"


def rollback_text(rollback: Rollback, schedule: Schedule) -> str:
    if problem := schedule.situation.draft.request.unavailable.get(rollback.to):
        cause = f"{listed(rollback.pools)} cannot be rolled back to commit {rollback.to[:12]}"
        return f"{cause}: {problem}; commit a fix or a revert"
    if waits := rollback_waits(rollback, schedule):
        return f"{rollback_summary(rollback)}, but that waits: {_told(waits[0], schedule)}"
    return f"{rollback_summary(rollback)}; commit a fix or a revert, and it starts at the first wave"


def _stuck(judged: Judged, schedule: Schedule) -> str:
    situation, rollout = schedule.situation, judged.rollout
    fixes = (wait for group, wait in schedule.waits.items() if wait and group.refs[0] in situation.fixes)
    if wait := next(fixes, None):
        return f"{described(judged)}; its fix waits: {_told(wait, schedule)}"
    advice = f"commit a fix or a revert, or run gitsync dismiss {rollout.pool.short}"
    if rollout.paused:
        advice = f"it stays paused, so a fix costs no reboot; {advice} to unpause it"
    elif rollout.surprise and not judged.phase.failed:
        advice = (
            f"gitsync report has the details, and gitsync dismiss {rollout.pool.short} lets later waves go"
        )
    elif situation.rollout.on_failure == "revert" and judged.to_blame and not rollout.previous:
        advice = f"no earlier commit is known to have finished there, so {advice}"
    return f"{described(judged)}; {advice}"


def _waits(schedule: Schedule) -> list[Wait]:
    situation = schedule.situation
    found = list(filter(None, schedule.waits.values()))
    for pool, wait in schedule.unpauses.items():
        found += [replace(wait, reason=f"{pool} stays paused: {wait.reason}")] if wait else []
    if any(finding.rule == "not-pruned" for finding in situation.draft.findings):
        found += filter(None, [guards.unreadable(absence.LISTS[:1], situation)])
    return found


def outcome(schedule: Schedule, judged: Sequence[Judged]) -> tuple[Result, str]:
    """How a pass ends once it has written what may go, and what for. `judged` is how the pools stand then."""
    situation = schedule.situation
    if wait := guards.suspension_of((), situation):
        return wait.result, wait.reason
    if situation.wrong_cluster and not situation.approval.approval:
        return Result.HELD, _told(
            Wait(Result.HELD, "cluster", f"nothing is written: {situation.wrong_cluster}"), schedule
        )
    if situation.rollbacks:
        return Result.HELD, rollback_text(situation.rollbacks[0], schedule)
    if stuck := [each for each in judged if each.needs_person]:
        return Result.HELD, _stuck(stuck[0], schedule)
    # The first thing in the way is what to tell of; waiting for a wave only follows from it.
    if wait := min(
        _waits(schedule), key=lambda w: (_URGENCY.index(w.result), w.code == "wave"), default=None
    ):
        return wait.result, _told(wait, schedule)
    if schedule.partial:
        return Result.WAITING, next(f"{ref} {why}" for ref, why in schedule.partial.items())
    if paused := [each for each in judged if each.rollout.paused]:
        return Result.WAITING, described(paused[0])
    moving = {each.rollout.pool for each in judged if not each.is_over}
    return Result.SYNCED, f"all is written; {counted(len(moving), 'pool')} not finished yet" if moving else ""
