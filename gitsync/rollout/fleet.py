"""Schedules all clusters together, since waves span them, and sums each up as a plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gitsync.diff import checks
from gitsync.diff.draft import Draft, Request
from gitsync.model.findings import Finding
from gitsync.model.objects import fingerprint
from gitsync.model.plan import Action, Phase, Plan, Result, Wait
from gitsync.model.record import Record
from gitsync.model.words import counted
from gitsync.nodes.impact import merged
from gitsync.rollout.groups import spanning
from gitsync.rollout.schedule import Schedule, Scheduler
from gitsync.rollout.waves import Barrier, Gate, Waves, joined


def unknown_gate(request: Request, why: str, *, stuck: bool = False) -> Gate:
    """A cluster that may have anything left to do holds the waves after its own."""
    waves, gate = Waves(request.config.rollout, request.cluster), Gate()
    index = waves.earliest(request.desired)
    gate.block(
        Barrier(
            index, f"wave {waves[index].name} is not through: cluster {request.cluster.name} {why}", stuck
        )
    )
    return gate


def recorded_gate(request: Request, record: Record | None, revision: str) -> Gate:
    """What a cluster of another shard holds back, going by its record."""
    if record is None or record.last is None or record.last.revision != revision:
        return unknown_gate(request, "has not synced this commit")
    if record.last.result in (Result.FAILED, Result.SUSPENDED):
        return unknown_gate(request, f"is {record.last.result}", stuck=True)
    waves, gate = Waves(request.config.rollout, request.cluster), Gate()

    def barrier(index: int | None) -> Barrier | None:
        if index is None:
            return None
        return Barrier(
            index, f"wave {waves[index].name} of cluster {request.cluster.name} is not through", record.stuck
        )

    gate.block(barrier(record.blocking))
    gate.delay(barrier(record.unfinished))
    return gate


def _under_fleet_approval(scheduler: Scheduler, whole: str | None) -> Scheduler:
    """An approval of the whole fleet's plan is one of each cluster's."""
    draft, own = scheduler.draft, scheduler.standing.digest
    approval = draft.live.control.approval
    if approval is None or approval.digest != whole or whole == own:
        return scheduler
    control = replace(draft.live.control, approval=replace(approval, digest=own))
    return Scheduler(replace(draft, live=replace(draft.live, control=control)))


def schedules(drafts: Sequence[Draft], elsewhere: Mapping[str, Gate]) -> list[Schedule]:
    """`elsewhere` has the gates of the clusters that have no draft."""
    schedulers = [Scheduler(draft) for draft in drafts]
    whole = fleet_digest([scheduler.standing.digest for scheduler in schedulers])
    schedulers = [_under_fleet_approval(scheduler, whole) for scheduler in schedulers]
    found = [scheduler.arrange() for scheduler in schedulers]
    if len(drafts) + len(elsewhere) == 1:
        return found
    gates = dict(elsewhere)
    for draft, schedule in zip(drafts, found, strict=True):
        name = draft.request.cluster.name
        gates[name] = unknown_gate(draft.request, "has errors", stuck=True) if draft.failed else schedule.gate
    fleet = joined(gates)
    return [scheduler.arrange(fleet) for scheduler in schedulers]


def warnings(draft: Draft, schedule: Schedule) -> list[Finding]:
    found = checks.filter_findings(
        spanning(draft, schedule.waves), draft.request.desired.objects, strict=False
    )
    return [replace(finding, cluster=draft.request.cluster.name) for finding in found]


def plan_of(draft: Draft, schedule: Schedule) -> Plan:
    return Plan(
        draft.request.cluster.name,
        tuple(draft.edits[ref].change for ref in sorted(draft.edits)),
        draft.comparison.unchanged,
        draft.assessment.impact,
        tuple(schedule.steps),
        schedule.progress,
        schedule.standing.digest,
        schedule.standing.removals or schedule.standing.disruption,
        schedule.next_window,
    )


def continued(earlier: Plan, later: Plan) -> Plan:
    """One account of a plan that was partly carried out, and of the plan that was made after that."""
    done = set(earlier.written)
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
        digest=later.digest if later.changes else earlier.digest,
        written=tuple(dict.fromkeys((*earlier.written, *later.written))),
    )


def outcome(schedule: Schedule) -> tuple[Result, str]:
    """How a pass ends once it has written what may go, and what for."""

    def told(wait: Wait) -> str:
        command = f"gitsync approve {schedule.standing.digest}"
        ways = {"approval": command, "removals": command, "window": f"{command} --open-window"}
        until = f" before {wait.until:%Y-%m-%d %H:%M} UTC" if wait.until else ""
        return wait.reason + until + (f"; `{ways[wait.code]}` lets it go" if wait.code in ways else "")

    failed = [seen for seen in schedule.progress if seen.phase.failed]
    if failed and schedule.waves.rollout.stated:
        pool = failed[0].pool
        advice = f"commit a fix or a revert, or run gitsync dismiss {pool.short}"
        advice = f"its fix waits: {told(schedule.fix_waits)}" if schedule.fix_waits else advice
        return Result.HELD, f"{pool} is {failed[0].phase} ({failed[0].detail}); {advice}"
    waits = [step.wait for step in schedule.steps if step.wait]
    # The first thing in the way is what to tell of; waiting for a wave only follows from it.
    if wait := min(waits, key=lambda w: (w.result is not Result.HELD, w.code == "wave"), default=None):
        return wait.result, told(wait)
    for ref, why in schedule.detours.items():
        return Result.WAITING, f"{ref} {why}"
    moving = {
        seen.pool for seen in schedule.progress if seen.phase is not Phase.DONE and not seen.phase.failed
    }
    return Result.SYNCED, f"all is written; {counted(len(moving), 'pool')} not finished yet" if moving else ""


def fleet_digest(own: Iterable[str | None]) -> str | None:
    digests = list(filter(None, own))
    return fingerprint(digests)[:12] if len(digests) > 1 else next(iter(digests), None)
