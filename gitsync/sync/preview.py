"""The commands that only look: validate and diff."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from gitsync.cluster.reader import missing_crd
from gitsync.diff.base import as_if_synced, no_cluster
from gitsync.diff.draft import Draft, Request, draft_of, validated
from gitsync.model.config import DEFAULT_CLUSTER, ClusterConfig
from gitsync.model.durations import format_duration
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.findings import Finding, Severity, errors
from gitsync.model.live import LiveState
from gitsync.model.plan import Plan, Report, Result
from gitsync.model.words import listed
from gitsync.rollout import fleet, outcome
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync import baseline, skips, unapplied
from gitsync.sync.clusters import Clusters
from gitsync.sync.reading import RECORD, read_cluster
from gitsync.sync.sources import Loaded


@dataclass(frozen=True)
class DiffOptions:
    """What a diff compares with. Without `live` or `snapshots`, only the base."""

    live: bool = True
    snapshots: Mapping[str, LiveState] | None = None
    strict: bool = False
    allow_empty: bool = False


def offline_findings(loaded: Loaded, clusters: list[ClusterConfig], *, strict: bool) -> list[Finding]:
    """Beside an error from loading. What a broken file holds may be what seems to be missing elsewhere."""
    requests = [loaded.request(cluster, strict=strict) for cluster in clusters]
    found = [finding for request in requests for finding in _doubted(validated(request), request)]
    if errors(loaded.repository.findings):
        doubtful = ("dangling-reference", "selects-nothing", "unknown-profile")
        return [finding for finding in found if finding.rule not in doubtful]
    return found


def _doubted(findings: Iterable[Finding], request: Request) -> list[Finding]:
    """Two Policies may go to different clusters, so a clash between their objects is only a warning."""
    held = {ref: desired.applied_by for ref, desired in request.desired.objects.items() if desired.applied_by}

    def judged(finding: Finding) -> Finding:
        own = held.get(finding.ref) if finding.ref else None
        if own is None or request.strict:
            return finding
        words = {word.rstrip(".") for word in re.findall(r"[a-z0-9.-]+", finding.cause)}
        across = any(ref.name in words and other != own for ref, other in held.items() if ref != finding.ref)
        return replace(finding, severity=Severity.WARNING) if across else finding

    return list(map(judged, findings))


def _requests(loaded: Loaded, strict: bool) -> list[Request]:
    config = loaded.repository.config
    return [loaded.request(cluster, strict=strict) for cluster in config.clusters if config.rollout.waves]


def validate(loaded: Loaded, clusters: Clusters, *, strict: bool, allow_empty: bool) -> Report:
    config = loaded.repository.config
    chosen = clusters.chosen(config) if config.clusters else []
    # Checking one folder of a fleet starts no rollout, so it needs none of the waves.
    kept = tuple(finding for finding in loaded.repository.findings if finding.rule != "part-of-fleet")
    loaded = replace(loaded, repository=replace(loaded.repository, findings=kept))
    found = [
        *loaded.findings(strict=strict, allow_empty=allow_empty),
        *offline_findings(loaded, chosen, strict=strict),
        *fleet.wave_warnings(_requests(loaded, strict), ()),
    ]
    plans = (Plan(c.name, unchanged=len(loaded.repository.clusters[c.name].objects)) for c in chosen)
    unassessed = baseline.unassessed(None, loaded.repository, chosen)
    return Report("validate", loaded.revision, tuple(plans), tuple(found), unassessed=unassessed)


def _snapshot_of(snapshots: Mapping[str, LiveState], cluster: ClusterConfig, alone: bool) -> LiveState | None:
    unnamed = alone and len(snapshots) == 1 and DEFAULT_CLUSTER in (cluster.name, *snapshots)
    return next(iter(snapshots.values())) if unnamed else snapshots.get(cluster.name)


def snapshot_notes(
    snapshots: Mapping[str, LiveState], chosen: list[ClusterConfig], *, alone: bool, has_base: bool
) -> Iterator[str]:
    """One note of each kind, however many clusters there are."""
    saved = {cluster.name: _snapshot_of(snapshots, cluster, alone) for cluster in chosen}
    if times := {name: live.time for name, live in saved.items() if live}:
        age = format_duration(datetime.now(UTC) - min(times.values()))
        if len(times) == 1:
            yield f"the snapshot of cluster {listed(times)} is {age} old"
        else:
            yield f"the snapshots of clusters {listed(times)} are up to {age} old"
    if has_base and (absent := [name for name in saved if name not in times]):
        whose = "its" if len(absent) == 1 else "their"
        yield f"the snapshot has no cluster {listed(absent)}, so {whose} impact is a worst case"


def drafted(
    loaded: Loaded,
    request: Request,
    clusters: Clusters,
    options: DiffOptions,
    deadline: Deadline,
) -> Draft:
    """One cluster's plan, against whatever `options` offers."""
    cluster, now = request.cluster, datetime.now(UTC)
    config = loaded.repository.config
    base = None
    if loaded.base:
        base, desired = baseline.comparable(loaded.base, loaded.repository, cluster)
        request = replace(request, desired=desired)
    if options.live:
        return read_cluster(clusters.reader(cluster), request, deadline, base=base)
    live = _snapshot_of(options.snapshots or {}, cluster, len(clusters.chosen(config)) == 1)
    if live:
        kinds = {ref.kind for ref in request.desired.objects}
        for kind in sorted(kinds & live.missing):
            raise missing_crd(kind)
        for kind in sorted(kinds - live.read):
            cause = f"the snapshot lacks the kind {kind} ({live.unknown.get(kind, 'it was not read')})"
            raise InputError(cause, "make a new one with `gitsync snapshot`", rule="bad-snapshot")
        live = replace(live, time=now)
    elif base is None:
        cause = f"the snapshot has no cluster {cluster.name}, only {listed(options.snapshots or ())}"
        raise InputError(
            cause,
            "pick one with --cluster, add --base for its worst case, or save them all",
            rule="bad-snapshot",
        )
    live = live or no_cluster(now)
    return draft_of(request, live if base is None else as_if_synced(live, base))


def diff(loaded: Loaded, clusters: Clusters, options: DiffOptions, deadline: Deadline) -> Report:
    config, strict = loaded.repository.config, options.strict
    findings = loaded.findings(strict=strict, allow_empty=options.allow_empty)
    chosen = clusters.chosen(config) if config.clusters else []
    report = Report(
        "diff", loaded.revision, staged=config.rollout.stated, config_change=_config_change(loaded)
    )
    if errors(findings):
        return replace(report, findings=(*findings, *offline_findings(loaded, chosen, strict=strict)))
    report = replace(report, unassessed=baseline.unassessed(loaded.base, loaded.repository, chosen))
    notes = ["the base has errors, so some of its objects may show as added"] if _broken_base(loaded) else []

    pools: dict[str, unapplied.Unapplied] = {}

    def attempt(cluster: ClusterConfig) -> Draft | Finding:
        request = loaded.request(cluster, strict=strict)
        try:
            draft = drafted(loaded, request, clusters, options, deadline)
        except GitsyncError as error:
            return error.finding(cluster.name)
        pools[cluster.name] = unapplied.planned(
            loaded, request, lambda both, asked: drafted(both, asked, clusters, options, deadline)
        )
        return draft

    results = dict(zip((cluster.name for cluster in chosen), concurrently(attempt, chosen), strict=True))
    drafts = [result for result in results.values() if isinstance(result, Draft)]
    if options.snapshots is not None:
        notes += snapshot_notes(
            options.snapshots, chosen, alone=len(chosen) == 1, has_base=loaded.base is not None
        )
    gates = {
        cluster.name: fleet.unknown_gate(loaded.request(cluster, strict=strict), "cannot be read")
        for cluster in chosen
        if isinstance(results[cluster.name], Finding)
    }
    problems = {name: result for name, result in results.items() if isinstance(result, Finding)}
    orders = [draft.live.control for draft in drafts]
    skipped = skips.excused(problems.values(), orders, clusters, config, deadline) if options.live else {}
    plans = {name: Plan(name, result=Result.FAILED, skipped=name in skipped) for name in results}
    findings += (problems | skipped).values()
    for draft, schedule in zip(drafts, fleet.schedules(drafts, gates)[0], strict=True):
        name = draft.request.cluster.name
        plans[name] = pools[name].added_to(outcome.plan_of(schedule))
        findings += [
            *pools[name].findings,
            *_doubted(draft.findings, draft.request),
            *outcome.warnings(schedule),
            *_unseen(draft, loaded),
        ]
        if order := draft.live.control.suspended:
            notes.append(f"cluster {draft.request.cluster.name} is suspended by {order.by}: {order.reason}")
        notes += [
            f"cluster {name}: {outcome.rollback_summary(rollback)}"
            for rollback in schedule.situation.rollbacks
        ]
    report = replace(report, unassessed=unapplied.still_unassessed(report.unassessed, pools.values()))
    findings += fleet.wave_warnings(_requests(loaded, strict), drafts)
    all_plans = tuple(plans.values())
    digest = fleet.fleet_digest(plan.digest for plan in all_plans)
    return replace(
        report, plans=all_plans, findings=tuple(findings), digest=digest, notes=tuple(sorted(notes))
    )


def _unseen(draft: Draft, loaded: Loaded) -> list[Finding]:
    if RECORD not in draft.live.unknown or loaded.base or loaded.advisory:
        return []
    cause = f"removals are not shown: {draft.live.unknown[RECORD]}"
    fix = "grant that right, or check --state-namespace"
    return [Finding(Severity.WARNING, "record-unreadable", cause, fix, cluster=draft.request.cluster.name)]


def _broken_base(loaded: Loaded) -> bool:
    return loaded.base is not None and bool(baseline.broken(loaded.base))


def _config_change(loaded: Loaded) -> tuple[str, str] | None:
    if loaded.base is None or loaded.base.config_text == loaded.repository.config_text:
        return None
    return loaded.base.config_text or "", loaded.repository.config_text or ""
