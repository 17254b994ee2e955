"""What goes now, what waits and why, across the clusters of a report."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from gitsync.model.plan import Impact, Plan, Report, Result, Step, Wait
from gitsync.model.words import counted, listed
from gitsync.nodes.impact import merged
from gitsync.report.parts.clusters import distinct, listed_on, named_plans, on, uncounted
from gitsync.report.parts.estimates import by_wave, statements
from gitsync.report.parts.impact import ClusterImpact, phrase
from gitsync.report.parts.layout import moment

_MOST_DETAILS = 5
_MOST_DIGESTS = 8


class StepRow(NamedTuple):
    wave: str
    state: str  # now, written, unwritten, waiting, suspended or held
    what: str
    objects: str
    details: list[str]


class Remark(NamedTuple):
    """A sentence under the schedule, and the command that it calls for."""

    text: str
    command: str = ""


def approve_command(digest: str) -> str:
    return f"gitsync approve {digest}"


def wait_text(wait: Wait) -> str:
    return f"{wait.reason} (until {moment(wait.until)})" if wait.until else wait.reason


def _at_once(report: Report) -> bool:
    steps = [step for plan in report.plans for step in plan.steps]
    if any(step.wait or step.notes for step in steps):
        return False
    return not report.staged or len({step.wave for step in steps}) <= 1


def step_rows(report: Report) -> list[StepRow]:
    """One row for the steps of a wave that share a fate, and no rows if everything goes at once."""
    if _at_once(report):
        return []
    alike: dict[tuple[str, str, Hashable], list[tuple[str, Step]]] = defaultdict(list)
    for cluster, plan in named_plans(report):
        if uncounted(report, plan):
            continue
        written = set(plan.written)
        for step in plan.steps:
            if step.wait:
                state = str(step.wait.result)
            elif report.result is None or report.dry_run:
                state = "now"
            else:
                state = "written" if written.issuperset(step.changes) else "unwritten"
            alike[step.wave, state, step.wait and step.wait.code].append((cluster, step))
    waves = wave_order(report.plans)
    keys = sorted(alike, key=lambda key: (waves.index(key[0]), key[2] is not None, key[1] == Result.HELD))
    return [_row(wave, state, alike[wave, state, code]) for wave, state, code in keys]


def wave_order(plans: tuple[Plan, ...]) -> list[str]:
    """Each plan lists only its own waves, so the fleet's order is pieced together from them."""

    def behind(plan: Plan) -> bool:
        return all(step.wait and step.wait.code == "wave" for step in plan.steps)

    order: list[str] = []
    for plan in sorted(plans, key=lambda plan: (-len({step.wave for step in plan.steps}), behind(plan))):
        position = len(order)
        for step in reversed(plan.steps):
            if step.wave not in order:
                order.insert(position, step.wave)
            position = order.index(step.wave)
    return order


def _row(wave: str, state: str, steps: list[tuple[str, Step]]) -> StepRow:
    objects = [(cluster, ref) for cluster, step in steps for ref in step.changes]
    by_cluster: dict[str, list[Impact]] = defaultdict(list)
    for cluster, step in steps:
        by_cluster[cluster] += step.impact
    # Several steps may hit one node.
    effects = phrase(
        ClusterImpact(cluster, each) for cluster, found in by_cluster.items() for each in merged(found)
    )
    details = distinct(f"why: {_why(step.wait)}" for _, step in steps if step.wait)
    details += distinct(f"note: {note}" for _, step in steps for note in step.notes)
    if len(details) > _MOST_DETAILS:
        details[_MOST_DETAILS - 1 :] = [f"... and {len(details) - _MOST_DETAILS + 1} more"]
    what = f"{counted(len(objects), 'change')}, {effects or 'no node affected'}"
    # Of changes that go, the pools say enough.
    named = "" if effects and state in ("now", "written") else listed_on(objects, 3)
    return StepRow(wave, state, what, named, details)


def _why(wait: Wait) -> str:
    """The remark under the rows gives the reason for an approval."""
    return "it needs approval" if wait.code in ("approval", "removals") else wait_text(wait)


def remarks(report: Report) -> list[Remark]:
    """How long it takes, the next window, and whether a person must approve."""
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    plans = named_plans(report)
    for cluster, plan in plans:
        if report.staged and uncounted(report, plan):
            alike["Waves unknown", "pass --snapshot or --live to see the pools", ""].append(cluster)
    for cluster, plan in plans:
        if plan.next_window:
            alike["Next window", moment(plan.next_window), ""].append(cluster)
    asking = {cluster: plan.digest for cluster, plan in plans if plan.needs_approval and plan.digest}
    together = len(asking) > 1 and not any(uncounted(report, plan) for plan in report.plans) and report.digest
    for cluster, plan in plans:
        if plan.needs_approval and uncounted(report, plan):
            alike["May need approval", plan.needs_approval, ""].append(cluster)
        elif plan.needs_approval:
            command = approve_command(plan.digest) if plan.digest and not together else ""
            alike["Needs approval", plan.needs_approval, command].append(cluster)
    found = [Remark(f"{on(what, *names)}: {text}", command) for (what, text, command), names in alike.items()]
    if together:
        own = listed((f"{cluster} {digest}" for cluster, digest in asking.items()), _MOST_DIGESTS)
        found.append(
            Remark(f"Each cluster has its digest ({own}). This approves all", approve_command(together))
        )
    if report.staged:
        found[:0] = map(Remark, statements(by_wave(report, wave_order(report.plans))))
    previewed = report.staged and report.result is None and any(plan.steps for plan in report.plans)
    if previewed and not any(plan.needs_approval or uncounted(report, plan) for plan in report.plans):
        unasked = "All at once; no approval needed" if _at_once(report) else "No approval needed"
        given = distinct(f"Approved {plan.approved}" for plan in report.plans if plan.approved)
        found += map(Remark, given or [unasked])
    return found + _all_windows(report)


def _all_windows(report: Report) -> list[Remark]:
    """After a pass, each cluster's result has only its own digest."""
    waiting = [p for p in report.plans if any(step.wait and step.wait.code == "window" for step in p.steps)]
    if not (report.result and report.digest and waiting[1:]):
        return []
    command = f"{approve_command(report.digest)} --open-window"
    return [Remark("To approve the plan of every cluster, and not wait for a window", command)]
