"""rollback: shows what going back to an earlier commit does, and orders it."""

from argparse import Namespace
from collections.abc import Iterable

from gitsync.cli import console, wiring
from gitsync.cli.commands import orders
from gitsync.model.errors import InputError
from gitsync.model.findings import errors
from gitsync.model.plan import Report
from gitsync.model.words import listed
from gitsync.runtime.threads import concurrently
from gitsync.sync import control, rolling_back
from gitsync.sync.sources import GitSource


def _clear(settings: Namespace) -> int:
    if settings.to or settings.dry_run:
        raise InputError("--clear ends a rollback", "leave out --to and --dry-run", rule="usage")
    done = "the rollback is over; the next pass applies what Git has"
    code, taken = orders.give(settings, lambda *_: control.end_rollback(settings.pool), done)
    if not taken:
        console.show("nothing was rolled back\n")
    return code


def rollback(settings: Namespace) -> int:
    if settings.clear:
        return _clear(settings)
    if not settings.repo:
        fix = "pass the --repo, --ref and --path that the syncs use"
        raise InputError("a rollback needs the repository, as its content comes from Git", fix, rule="usage")
    deadline, source = wiring.deadline(settings), GitSource(wiring.git_settings(settings), settings.path)
    head = source.load(deadline)
    if broken := errors(head.repository.findings):
        cause = f"the newest commit has errors, and no pass writes while it has: {broken[0]}"
        raise InputError(cause, "commit a revert", rule="bad-rollback")
    with wiring.clusters(settings) as clusters:
        chosen = clusters.chosen(head.repository.config)
        statuses = concurrently(lambda cluster: control.status_of(clusters, cluster, deadline), chosen)
        planned = []
        for cluster, status in zip(chosen, statuses, strict=True):
            found = rolling_back.targets(statuses, status, settings.pool)
            wanted: Iterable[tuple[str, list[str] | None]] = rolling_back.by_commit(found, settings.to)
            anything_failed = any(seen.needs_person for each in statuses for seen in each.progress)
            if settings.to and not status.problem and (settings.pool or not anything_failed):
                wanted = [(settings.to, [settings.pool] if settings.pool else None)]
            planner = rolling_back.RollbackPlanner(source, head, clusters, cluster, deadline)
            planned += [(cluster, *own) for to, pools in wanted if (own := planner.planned(to, pools))]
        problems = [status.problem for status in statuses if status.problem]
        if not planned:
            cause = "there is nothing to roll back" + (f": {problems[0].cause}" if problems else "")
            raise InputError(
                cause, "name a pool with --pool, or an earlier commit with --to", rule="bad-rollback"
            )
        findings = tuple(finding for *_, some in planned for finding in some)
        ordering = not (settings.dry_run or errors(findings))
        notes = tuple(
            f"{listed(each.pools)} {'is' if ordering else 'would be'} held at commit {each.to[:12]} "
            "until Git changes these objects; it skips waves, soaks and windows"
            for _, each, *_ in planned
        )
        plans = tuple(plan for _, _, plan, _ in planned)
        report = Report(
            "rollback", head.revision, plans, (*findings, *problems), dry_run=settings.dry_run, notes=notes
        )
        console.show_report(report, settings.output)
        for cluster, each, *_ in planned if ordering else ():
            control.save(
                clusters, cluster, control.roll_back(each), orders.author(settings), settings.reason, deadline
            )
    return console.ERROR if report.failed else console.FINE
