"""rollback: shows what going back to an earlier commit does, and orders it."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from gitsync.cli import console, wiring
from gitsync.cli.commands import orders
from gitsync.model.errors import InputError
from gitsync.model.findings import errors
from gitsync.model.plan import Report
from gitsync.model.status import Status
from gitsync.model.words import listed
from gitsync.rollout.outcome import rollback_summary
from gitsync.source.git import local
from gitsync.sync import control, rolling_back
from gitsync.sync.sources import GitSource, Loaded


def _clear(settings: Namespace) -> int:
    if settings.to or settings.dry_run:
        raise InputError("--clear ends a rollback", "leave out --to and --dry-run", rule="usage")
    done = "the rollback is over; the next pass applies what Git has"
    code, taken = orders.give(settings, lambda *_: control.end_rollback(settings.pool), done)
    if not taken:
        console.show("nothing was rolled back\n")
    return code


def _from_clone(settings: Namespace) -> None:
    """Makes the clone around the current folder the repository, in which --to may be any name of a commit."""
    folder = Path(settings.path).resolve()
    if not ((top := local.top_level(folder)) and (tip := local.head(folder))):
        fix = "run it in a clone, or pass the --repo, --ref and --path that the syncs use"
        raise InputError("a rollback needs the repository, as its content comes from Git", fix, rule="usage")
    settings.repo, settings.ref, settings.path = str(top), tip.sha, folder.relative_to(top).as_posix()
    settings.to = settings.to and _in_clone(settings, settings.to)


def _in_clone(settings: Namespace, name: str) -> str:
    if not (commit := local.head(Path(settings.repo), name)):
        raise InputError(f"this clone has no commit {name}", "run git fetch", rule="bad-rollback")
    return commit.sha


def _usable(head: Loaded) -> Loaded:
    if broken := errors(head.repository.findings):
        cause = f"the newest commit has errors, and no pass writes while it has: {broken[0]}"
        raise InputError(cause, "commit a revert", rule="bad-rollback")
    return head


def _nothing_to_do(settings: Namespace, statuses: Sequence[Status]) -> InputError:
    cause, fix = "no rollout has failed", "name a pool with --pool, or an earlier commit with --to"
    pools = {each.pool.short for status in statuses for each in status.receipts}
    held = [each for status in statuses for each in status.control.rollbacks]
    if problem := next((status.problem for status in statuses if status.unreadable), None):
        cause = problem.cause
    elif settings.pool and not control.one_pool(settings.pool, pools):
        cause = f"{settings.pool!r} does not name one pool with a rollout on record"
        fix = orders.near_pool(settings.pool, pools, "`gitsync report` lists them")
    elif held:
        cause, fix = rollback_summary(held[0]), "commit a fix, or go further back with --pool and --to"
    elif settings.pool or settings.to:
        cause = "that commit would change no pool"
        fix = "name another with --to; `gitsync history` lists them"
    return InputError(f"there is nothing to roll back: {cause}", fix, rule="bad-rollback")


def rollback(settings: Namespace) -> int:
    if settings.clear:
        return _clear(settings)
    if in_clone := not settings.repo:
        _from_clone(settings)
    deadline, source = wiring.deadline(settings), GitSource(wiring.git_settings(settings), settings.path)
    head = _usable(source.load(deadline))
    with wiring.clusters(settings) as clusters:
        chosen = clusters.chosen(head.repository.config)
        statuses = control.statuses_of(clusters, chosen, head.repository.config, deadline)
        anything_failed = any(seen.needs_person for each in statuses for seen in each.progress)
        planned = []
        for cluster, status in zip(chosen, statuses, strict=True):
            found = rolling_back.targets(statuses, status, settings.pool)
            wanted: Iterable[tuple[str, list[str] | None]] = rolling_back.by_commit(found, settings.to)
            if settings.to and not status.problem and (settings.pool or not anything_failed):
                wanted = [(settings.to, [settings.pool] if settings.pool else None)]
            # A clone may be ahead or behind, and a hold against other content than the syncs see would lapse.
            synced = status.record.last.revision if status.record and status.record.last else None
            if in_clone and synced and synced != head.revision:
                head = _usable(source.at(_in_clone(settings, synced)).load(deadline))
            planner = rolling_back.RollbackPlanner(source, head, clusters, cluster, deadline)
            planned += [(cluster, *own) for to, pools in wanted if (own := planner.planned(to, pools))]
        problems = [status.problem for status in statuses if status.problem]
        if not planned:
            raise _nothing_to_do(settings, statuses)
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
        for cluster, each, *_ in planned if ordering else ():
            control.save(
                clusters, cluster, control.roll_back(each), orders.author(settings), settings.reason, deadline
            )
        console.show_report(report, settings.output)
    return console.ERROR if report.failed else console.FINE
